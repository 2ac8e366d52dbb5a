"""Running one target's chain."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit, xlogy

from .design import FIXED, SHAPES, Design
from .likelihood import DECAY, Target, add_residuals
from .responses import DECAYS
from .sampler import TRADE, Chain, Uniforms, Workspace, sample
from .tableau import BARRED, ColumnPrior, Tableau

#: For each nuisance parameter: the prior's mean and standard deviation, and its lowest and highest value.
NUISANCE_PRIOR = np.array(
    [
        (6.0, 4.0, 0, len(DECAYS) - 1),
        (np.log(0.05), 1.0, np.log(0.005), 1),
        (np.log(0.04), 1.0, np.log(0.005), 1),
        (np.log(0.05), 1.5, np.log(0.005), 1),
        (np.log(0.05), 1.0, np.log(0.005), 1),
    ]
)
#: The passes over the slots in an iteration: a tenth of the chain's length, within these bounds.
SWEEPS = 2, 4
#: More samples pin the noise down more tightly, so a new chain takes longer to find it. Past this many,
#: its burn-in makes more passes over the noise. With fewer, noise that falls slowly anneals the chain.
SETTLING, MOST_PASSES = 200, 20
#: Room for this many regulators, beside the required ones, and for as many stimuli.
SLOTS = 9
LEAST_ITERATIONS = 3
#: No real weight comes near this.
RUNAWAY = 1e4
#: Prior standard deviations of an effect and of a fixed weight, in shares of the target's maximum.
EFFECT_SD, FIXED_SD = 0.3, 0.5
#: The first grows to this share of the target's largest effect, which counts as at most this much.
WIDENING, LARGEST = 0.8, 3.0
#: It is at least this share of the target's span, and an effect below the second share is no edge.
RANGE, NEGLIGIBLE = 0.6, 0.05
#: Before the genes have been pooled, the prior that a stimulus reaches a gene in a series.
STIMULUS_SHARE = 0.2


class Candidates(NamedTuple):
    """One target's possible `regulators`, in order, with the prior `log_odds` of each."""

    regulators: np.ndarray
    log_odds: np.ndarray

    def likeliest(self, probability: np.ndarray, count: int) -> np.ndarray:
        """The places of the `count` most probable, and of those that the prior favours."""
        kept = self.log_odds > 0
        kept[np.argsort(-probability, kind="stable")[:count]] = True
        return np.flatnonzero(kept)

    def at(self, places: np.ndarray) -> "Candidates":
        return Candidates(self.regulators[places], self.log_odds[places])


@dataclass(frozen=True, eq=False)
class Draws:
    """A chain after burn-in, and its averages: each candidate's `probability`, that times its expected
    sign (`signed`), and the probabilities of `stimuli[series x window]`. `evidence` is as `Sampler.run` says.
    """

    chain: Chain
    probability: np.ndarray
    signed: np.ndarray
    stimuli: np.ndarray
    evidence: float = np.nan

    @classmethod
    def of(cls, runs: Sequence["Draws"]) -> "Draws":
        """Chains of one length, as one."""
        chain = Chain(*map(np.concatenate, zip(*(run.chain for run in runs), strict=True)))
        each = zip(*((run.probability, run.signed, run.stimuli) for run in runs), strict=True)
        probability, signed, stimuli = (np.mean(parts, axis=0) for parts in each)
        return cls(chain, probability, signed, stimuli)

    @property
    def sign(self) -> np.ndarray:
        """Each candidate's expected sign, were it a regulator."""
        return self.signed / np.maximum(self.probability, 1e-30)


@dataclass(frozen=True, eq=False)
class Sampler:
    """What the chains of one round share. The log likelihood is divided by the `temperature`.

    `stimulus_share[series]` is the prior that the stimulus reaches a gene there.
    """

    design: Design
    temperature: float
    nuisance_prior: np.ndarray = field(default_factory=NUISANCE_PRIOR.copy)
    stimulus_share: np.ndarray | float = STIMULUS_SHARE

    def run(
        self,
        target: Target,
        candidates: Candidates,
        start: Chain | None,
        iterations: int,
        rng: np.random.Generator,
        *,
        evidence: bool = False,
        faster: int = 0,
    ) -> Draws:
        """Go on from the last draw of `start`, or else begin with no regulators, and with a decay rate that
        is so many steps `faster` than usual.

        The `evidence` is a variational one: mean log likelihood, less the divergence from the prior.
        """
        prior, count = self._prior(target, candidates, start), len(candidates.regulators)
        burn_in = iterations // 3 if start is None else min(iterations // 5, 3)
        chain = self._blank(target, prior, candidates, start, iterations, faster)
        (draws, size), width = chain.slots.shape, len(prior.ridge)
        sweeps = min(max(iterations // 10, SWEEPS[0]), SWEEPS[1])
        passes = 1 if start else int(min(max(len(target.values) / SETTLING, 1) ** 2, MOST_PASSES))
        uniforms = Uniforms(rng.random((draws, sweeps, size)), rng.random((draws, passes * (TRADE + 1), 3)))
        room, included = (len(target.values), width, size), np.zeros((3, width), np.float32)
        sample(
            self.design.columns, target, prior, self.nuisance_prior, self.temperature, uniforms, chain,
            burn_in, Tableau.blank(*room), Workspace.blank(*room), included,
        )  # fmt: skip
        if not (np.isfinite(included).all() and np.abs(chain.weights[chain.slots >= 0]).max() < RUNAWAY):
            # Single precision gave way, as it can for collinear columns and next to no noise.
            hotter = replace(self, temperature=4 * self.temperature)
            return hotter.run(target, candidates, start, iterations, rng, evidence=evidence, faster=faster)
        slots, weights, nuisance, fit = (part[1 + burn_in :] for part in chain)
        chain = Chain(np.where(slots < 0, -1, prior.columns[slots]), weights, nuisance, fit)
        probability, signed = (
            np.bincount(prior.group, row)[:count].astype(np.float32) for row in included[1:]
        )
        stimuli = included[0, : len(prior.columns)][
            prior.columns >= FIXED + SHAPES * len(self.design.regulators)
        ]
        score = float(fit.mean() - _divergence(included[0], prior)) if evidence else np.nan
        return Draws(chain, np.minimum(probability, 1), signed, stimuli, score)

    def residuals(self, target: Target, chain: Chain) -> np.ndarray:
        """Each sample's mean standardised innovation, expected measurement error, and fitted value."""
        work, sums = (
            np.empty((4, len(target.values)), np.float32),
            np.zeros((3, len(target.values)), np.float32),
        )
        add_residuals(self.design.columns, target, chain.nuisance, chain.slots, chain.weights, work, sums)
        return sums / len(chain.fit)

    def effect_size(self, target: Target, chain: Chain | None) -> float:
        """The prior's standard deviation. Too tight a one would split a strong effect among regulators."""
        least = max(EFFECT_SD, RANGE * target.span)
        if chain is None:
            return least
        # The chain may come from a design that had a stimulus.
        known = np.where(chain.slots < len(self.design.reach), np.maximum(chain.slots, 0), 0)
        effects = np.abs(chain.weights * self.design.reach[known])
        return max(least, WIDENING * min(float(effects.max(axis=1).mean()), LARGEST))

    def _prior(self, target: Target, candidates: Candidates, start: Chain | None) -> ColumnPrior:
        design, count, all_regulators = self.design, len(candidates.regulators), len(self.design.regulators)
        log_shares = design.log_shares[:, candidates.regulators]
        shape, place = np.nonzero(log_shares > -np.inf)
        stimuli = np.arange(FIXED + SHAPES * all_regulators, len(design.source))
        edges = FIXED + shape * all_regulators + candidates.regulators[place]
        columns = np.concatenate([np.arange(FIXED), edges, stimuli])
        series, end = design.source[stimuli] - all_regulators, FIXED + len(edges)

        # The fixed columns and the padding, which holds the target, make up the group after the candidates'.
        width = (len(columns) + 16) // 16 * 16
        group, ridge = np.full(width, count, np.int32), np.full(width, FIXED_SD**-2, np.float32)
        log_odds = np.full(width, BARRED)
        group[FIXED:end], group[end : len(columns)] = place, count + 1 + series
        size = self.effect_size(target, start)
        ridge[FIXED : len(columns)] = (design.reach[columns[FIXED:]] / size) ** 2
        log_odds[FIXED:end] = candidates.log_odds[place] + log_shares[shape, place]
        if design.windows:
            log_odds[end : len(columns)] = logit(self.stimulus_share) - np.log(design.windows)
        return ColumnPrior(columns, FIXED, group, ridge, log_odds, NEGLIGIBLE * (target.span + 1e-6) / size)

    def _blank(
        self,
        target: Target,
        prior: ColumnPrior,
        candidates: Candidates,
        start: Chain | None,
        iterations: int,
        faster: int,
    ) -> Chain:
        room = min(SLOTS + int((candidates.log_odds > 0).sum()), len(candidates.regulators))
        room += min(SLOTS, int(self.design.source[-1]) + 1 - len(self.design.regulators))
        slots, nuisance = (
            np.full((1 + iterations, FIXED + room), -1),
            np.empty((1 + iterations, len(NUISANCE_PRIOR))),
        )
        if start is None:
            # With all of the variation taken for noise, the strongest regulators enter first.
            nuisance[0] = max(np.log(target.values.std() + 1e-9) - 0.7, NUISANCE_PRIOR[1, 2])
            nuisance[0, DECAY] = min(max(round(self.nuisance_prior[DECAY, 0]) + faster, 0), len(DECAYS) - 1)
            held = np.arange(FIXED)
        else:
            places = np.minimum(np.searchsorted(prior.columns, start.slots[-1]), len(prior.columns) - 1)
            held, nuisance[0] = (
                places[prior.columns[places] == start.slots[-1]][: FIXED + room],
                start.nuisance[-1],
            )
        slots[0, : len(held)] = held
        return Chain(slots, np.zeros(slots.shape, np.float32), nuisance, np.zeros(1 + iterations))


def _divergence(chance: np.ndarray, prior: ColumnPrior) -> float:
    """The Kullback-Leibler divergence of the posterior from the prior, were the groups independent."""
    unused = np.maximum(1 - np.bincount(prior.group, chance), 0)
    odds = np.bincount(prior.group, np.exp(prior.log_odds))
    used = xlogy(chance, chance).sum() - chance @ prior.log_odds
    return float(used + (xlogy(unused, unused) + np.log1p(odds)).sum())
