"""The prior of each edge: what the user gave, and what the other targets have shown.

Each regulator has an unknown share of the genes as its targets, and the user's prior an unknown
reliability. Both are inferred from the edges' Bayes factors, and an edge is left out of its own prior.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_softmax, logit, logsumexp, softmax

from grnopt import Dataset, Knowledge

from .chains import Candidates

#: A gene's expected number of regulators, and possible spreads of the logarithm of a regulator's targets.
REGULATORS, HUB_SPREADS = 2.0, (0.4, 0.8, 1.2, 1.7)
MOST_USUAL, MOST_SHARE, MOST_EXCESS = 0.35, 0.6, 1.25
#: Values that the reliability of the user's prior may take, and their prior weights.
TRUST = np.array([0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97])
TRUST_WEIGHTS = np.array([1, 1, 1, 1, 2, 2, 2]) / 10
REQUIRED_ODDS = 25.0
#: Chains cannot tell a probability from 0 or 1 more finely than this.
RESOLUTION = 1e-7, 1 - 1e-4


@dataclass(frozen=True, eq=False)
class EdgePrior:
    """`regulators` are nodes, of which the last few are `inputs`. `given[target]` has rows of regulator
    (an index into those), probability, sign, and whether the edge is required (1) or forbidden (-1).
    `varies[target]` scales the prior of all its edges.
    """

    regulators: np.ndarray
    inputs: int
    given: dict[int, np.ndarray]
    trust: float = float(TRUST @ TRUST_WEIGHTS)
    varies: np.ndarray | None = None

    @classmethod
    def of(cls, data: Dataset, known: Knowledge) -> "EdgePrior":
        index = {name: node for node, name in enumerate(data.genes + data.inputs)}
        regulators = sorted(data.index.keys() & known.regulators) + list(data.inputs)
        nodes, prior = np.array([index[name] for name in regulators], int), known.prior
        if prior is None:
            return cls(nodes, len(data.inputs), {})
        prior = prior[prior.regulator.isin(regulators) & prior.target.isin(data.genes)]
        prior = prior[prior.regulator != prior.target]
        places = prior.regulator.map({name: place for place, name in enumerate(regulators)})
        rules = prior.rule.map({"required": 1, "forbidden": -1, "": 0})
        rows = np.column_stack([places, prior.probability, prior.sign, rules]).astype(float)
        given = {index[name]: rows[at] for name, at in prior.groupby("target").indices.items()}
        return cls(nodes, len(data.inputs), given)

    @property
    def usual_share(self) -> float:
        return min(REGULATORS / max(len(self.regulators), 1), MOST_USUAL)

    def is_input(self, regulators: np.ndarray) -> np.ndarray:
        return regulators >= len(self.regulators) - self.inputs

    def allowed(self, target: int, barred: Sequence[int] | np.ndarray = ()) -> np.ndarray:
        """The places of a target's candidates. Those that are `barred` stay only if they are required."""
        kept = self.regulators != target
        kept[list(barred)] = False
        if (rows := self.given.get(target)) is not None:
            ruled = rows[rows[:, 3] != 0]
            kept[ruled[:, 0].astype(int)] = ruled[:, 3] > 0
        return np.flatnonzero(kept)

    def stated(self, target: int, regulators: np.ndarray) -> np.ndarray:
        """The user's probability (NaN if there is none), sign and rule for each of these regulators."""
        stated = np.zeros((3, len(regulators)))
        stated[0] = np.nan
        if (rows := self.given.get(target)) is not None:
            _, here, there = np.intersect1d(regulators, rows[:, 0], assume_unique=True, return_indices=True)
            stated[:, here] = rows[there, 1:].T
        return stated

    def candidates(self, target: int, regulators: np.ndarray, shares: np.ndarray | None = None) -> Candidates:
        """`shares` are the priors of these edges, had the user said nothing."""
        shares = (
            np.where(self.is_input(regulators), MOST_USUAL, self.usual_share) if shares is None else shares
        )
        if self.varies is not None:
            shares = shares * self.varies[target]
        if target not in self.given:
            return Candidates(regulators, logit(shares))
        probability, _, rule = self.stated(target, regulators)
        log_odds = np.where(rule > 0, REQUIRED_ODDS, logit(_blend(probability, shares, self.trust)))
        return Candidates(regulators, log_odds)

    def updated(
        self, candidates: dict[int, Candidates], probabilities: list[np.ndarray], weight: float
    ) -> tuple["EdgePrior", list[Candidates], list[np.ndarray]]:
        """New priors, from each target's `probabilities` under the old ones, and what those become.

        `weight` is what one target's evidence counts for, beside that of the others.
        """
        priors = list(candidates.values())
        regulator = np.concatenate([prior.regulators for prior in priors])
        log_factor = logit(np.clip(np.concatenate(probabilities, dtype=float), *RESOLUTION))
        log_odds = np.concatenate([prior.log_odds for prior in priors])
        log_factor -= log_odds
        said, _, rule = np.hstack([self.stated(gene, prior.regulators) for gene, prior in candidates.items()])
        factor, weighed = np.exp(log_factor), np.isfinite(said) & (rule == 0)
        shares = self._hub_shares(regulator, np.where(rule > 0, 1e4, factor), weight)
        for place in range(len(self.regulators) - self.inputs, len(self.regulators)):
            # An input's share of the genes has a Beta(1, 2) prior.
            own = expit(log_factor + log_odds)[regulator == place]
            shares[regulator == place] = (own.sum() - own + 1) / (len(own) + 2)

        chances = _blend(said[weighed], shares[weighed], TRUST[:, None])
        support = np.log1p(chances * (factor[weighed] - 1)).sum(axis=1)
        revised = replace(self, trust=float(TRUST @ softmax(support + np.log(TRUST_WEIGHTS))))

        cuts = np.cumsum([len(prior.regulators) for prior in priors])[:-1]
        parts = zip(candidates.items(), np.split(shares, cuts), strict=True)
        priors = [revised.candidates(gene, old.regulators, share) for (gene, old), share in parts]
        chances = expit(log_factor + np.concatenate([prior.log_odds for prior in priors]))
        return revised, priors, np.split(np.where(rule > 0, 1, np.minimum(chances, RESOLUTION[1])), cuts)

    def _hub_shares(self, regulator: np.ndarray, factor: np.ndarray, weight: float) -> np.ndarray:
        """For each edge, the expected share of its regulator, given that regulator's other edges."""
        usual = self.usual_share
        grid = np.geomspace(usual / 30, min(MOST_SHARE, 100 * usual), 14)
        support = weight * np.log1p(grid[:, None] * (factor - 1)).astype(np.float32)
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


def _blend(said: np.ndarray, shares: np.ndarray, trust: float | np.ndarray) -> np.ndarray:
    return np.where(np.isnan(said), shares, trust * said + (1 - trust) * shares)
