"""The prior of each edge, and what the other targets add to it.

Each regulator has an unknown share of the genes as its targets, with a log-normal prior, so hubs are allowed
for. The shares are inferred from the edges' Bayes factors, and an edge is left out of its own prior.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax, logit, logsumexp, softmax

from grnopt import Dataset, Knowledge

from .chains import Candidates

#: A gene's expected number of regulators, and possible spreads of the logarithm of a regulator's targets.
REGULATORS, HUB_SPREADS = 2.0, (0.4, 0.8, 1.2, 1.7)
#: The most that the usual share may be, that any may be, and that their mean may exceed the usual one by.
MOST_USUAL, MOST_SHARE, MOST_EXCESS = 0.35, 0.6, 1.25
REQUIRED_ODDS = 25.0
#: Chains cannot tell a probability from 0 or 1 more finely than this.
RESOLUTION = 1e-7, 1 - 1e-4


@dataclass(frozen=True, eq=False)
class EdgePrior:
    """`regulators` are nodes, of which the last few are `inputs`. `varies[target]` scales its edges' priors.

    `rules[target]` has rows of a regulator's place, 1 if the edge is required or -1 if forbidden, and a sign.
    """

    regulators: np.ndarray
    inputs: int
    rules: dict[int, np.ndarray]
    varies: np.ndarray

    @classmethod
    def of(cls, data: Dataset, known: Knowledge) -> "EdgePrior":
        index = {name: node for node, name in enumerate(data.genes + data.inputs)}
        regulators = sorted(data.index.keys() & known.regulators) + list(data.inputs)
        rules = {}
        if (ruled := known.prior) is not None:
            ruled = ruled[ruled.regulator.isin(regulators) & ruled.target.isin(data.genes)]
            ruled = ruled[(ruled.regulator != ruled.target) & (ruled.rule != "")]
            places = ruled.regulator.map({name: place for place, name in enumerate(regulators)})
            rows = np.array([places, np.where(ruled.rule == "required", 1, -1), ruled.sign], int).T
            rules = {index[name]: rows[at] for name, at in ruled.groupby("target").indices.items()}
        nodes = np.array([index[name] for name in regulators], int)
        return cls(nodes, len(data.inputs), rules, np.ones(len(data.genes)))

    @property
    def usual_share(self) -> float:
        return min(REGULATORS / max(len(self.regulators), 1), MOST_USUAL)

    def required(self, target: int, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each of these edges is required, and with which sign."""
        if target not in self.rules:
            return np.zeros(len(places), bool), np.zeros(len(places), int)
        place, rule, sign = self.rules[target].T
        matches = (places[:, None] == place) & (rule > 0)
        return matches.any(axis=1), matches @ sign

    def everyone(self, target: int, barred: Sequence[int] | np.ndarray = ()) -> Candidates:
        """All of a target's candidates. Those at the `barred` places stay only if they are required."""
        kept = self.regulators != target
        kept[list(barred)] = False
        if target in self.rules:
            place, rule, _ = self.rules[target].T
            kept[place] = rule > 0
        places = np.flatnonzero(kept)
        is_input = places >= len(self.regulators) - self.inputs
        log_odds = np.where(is_input, *logit(self.varies[target] * np.array([MOST_USUAL, self.usual_share])))
        return Candidates(places, np.where(self.required(target, places)[0], REQUIRED_ODDS, log_odds))

    def pooled(
        self, candidates: dict[int, Candidates], probabilities: list[np.ndarray], weight: float
    ) -> list[tuple[Candidates, np.ndarray]]:
        """New priors, from each target's `probabilities` under the old ones, and what those become.

        `weight` is what one target's evidence counts for, beside that of the others.
        """
        regulator, old = (np.concatenate(part) for part in zip(*candidates.values(), strict=True))
        counts = [len(own.regulators) for own in candidates.values()]
        chance, required = (
            np.clip(np.concatenate(probabilities, dtype=float), *RESOLUTION),
            old == REQUIRED_ODDS,
        )
        log_factor, varies = logit(chance) - old, np.repeat(self.varies[list(candidates)], counts)
        shares = self._hub_shares(regulator, np.where(required, 1e4, np.exp(log_factor)), weight)
        for place in range(len(self.regulators) - self.inputs, len(self.regulators)):
            # An input's share of the genes has a Beta(1, 2) prior.
            own = chance[regulator == place]
            shares[regulator == place] = (own.sum() - own + 1) / (len(own) + 2)
        log_odds = np.where(required, REQUIRED_ODDS, logit(shares * varies))
        chance = np.where(required, 1, np.minimum(expit(log_factor + log_odds), RESOLUTION[1]))
        parts = (np.split(part, np.cumsum(counts)[:-1]) for part in (regulator, log_odds, chance))
        return [(Candidates(places, odds), revised) for places, odds, revised in zip(*parts, strict=True)]

    def _hub_shares(self, regulator: np.ndarray, factor: np.ndarray, weight: float) -> np.ndarray:
        """For each edge, the expected share of its regulator, given that regulator's other edges."""
        usual = self.usual_share
        grid = np.geomspace(usual / 30, min(MOST_SHARE, 100 * usual), 14)
        support = np.log1p(np.multiply.outer(grid, factor - 1, dtype=np.float32)) * np.float32(weight)
        totals = np.array([np.bincount(regulator, row, len(self.regulators)) for row in support])
        # Networks differ in how far hubs dominate, so the spreads are weighed by their evidence too.
        spreads = np.array([_log_normal(grid, usual, spread) for spread in HUB_SPREADS])
        evidence = logsumexp(spreads[:, :, None] + totals, axis=1).sum(axis=1)
        belief = np.log(softmax(evidence) @ np.exp(spreads) + 1e-30)
        belief = belief[:, None] + totals
        # Weak effects can never be ruled out, so left alone the shares would creep up together.
        excess = max((grid @ softmax(belief, axis=0)).mean() / usual / MOST_EXCESS, 1)
        return grid @ softmax(belief.astype(np.float32)[:, regulator] - support, axis=0) / excess


def _log_normal(grid: np.ndarray, mean: float, spread: float) -> np.ndarray:
    """Log probabilities on the grid, which keep to their `mean` although the grid cuts off the tails."""
    centres = np.log(mean) + np.linspace(-4, 2, 61)[:, None]
    choices = log_softmax(-0.5 * ((np.log(grid) - centres) / spread) ** 2, axis=1)
    return choices[np.argmin(np.abs(np.exp(choices) @ grid - mean))]
