"""Running one target's chain."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit, xlogy

from .design import DECAYS, FIXED, Design
from .noise import DECAY, Target, residuals
from .sampler import Chain, Dice, sample
from .tableau import BARRED, Menu

#: For each trait: the prior's mean and standard deviation, and its lowest and highest value.
TRAIT_PRIOR = np.array(
    [
        (6.0, 4.0, 0, len(DECAYS) - 1),
        (np.log(0.05), 1.0, np.log(0.005), 1),
        (np.log(0.04), 1.0, np.log(0.005), 1),
        (np.log(0.05), 1.5, np.log(0.005), 1),
        (np.log(0.05), 1.0, np.log(0.005), 1),
    ]
)
#: Each row makes this many passes over the slots, which cost less than a change of traits.
SWEEPS = 4
#: Room for this many regulators, beside the required ones, and for as many stimuli.
SLOTS = 9
LEAST_ROWS = 3
#: Prior standard deviations of an effect and of a fixed weight, in shares of the target's maximum.
EFFECT_SD, FIXED_SD = 0.3, 0.5
#: The first grows to this share of the target's largest effect.
WIDENING = 0.8


class Candidates(NamedTuple):
    """One target's possible `regulators`, in order, with the prior `log_odds` and expected sign of each."""

    regulators: np.ndarray
    log_odds: np.ndarray
    leaning: np.ndarray

    def likeliest(self, probability: np.ndarray, count: int) -> np.ndarray:
        """The places of the `count` most probable, and of those that the prior favours."""
        best = np.argsort(-probability, kind="stable")[:count]
        return np.union1d(best, np.flatnonzero(self.log_odds > 0))

    def at(self, places: np.ndarray) -> "Candidates":
        return Candidates(*(part[places] for part in self))


@dataclass(frozen=True, eq=False)
class Run:
    """A chain after burn-in, and its averages: each candidate's `probability`, that times its expected
    sign (`signed`), and the probabilities of `stimuli[series, window]`.

    `evidence` estimates the log marginal likelihood. `innovations[sample]` are the standardised residuals,
    and `errors[sample]` the expected measurement errors.
    """

    chain: Chain
    probability: np.ndarray
    signed: np.ndarray
    stimuli: np.ndarray
    evidence: float
    innovations: np.ndarray
    errors: np.ndarray


@dataclass(frozen=True, eq=False)
class Sampler:
    """What the chains of one round share. `stimulus_share` is the prior that one hits a gene in a series."""

    design: Design
    temperature: float
    trait_prior: np.ndarray
    stimulus_share: float = 0.2

    def run(
        self, target: Target, candidates: Candidates, start: Chain | None, rows: int, rng: np.random.Generator
    ) -> Run:
        """Go on from the last row of `start`, or else begin with no regulators."""
        menu, burn = self._menu(candidates, start), rows // 3 if start is None else min(rows // 5, 3)
        chain = self._blank(target, menu, candidates, start, rows)
        dice = _dice(chain, np.sqrt(self.temperature / max((target.precision > 0).sum(), 1)), rng)
        columns = self.design.columns
        included = sample(columns, target, menu, self.trait_prior, self.temperature, dice, chain, burn)
        chain = chain._replace(slots=np.where(chain.slots < 0, -1, menu.columns[chain.slots]))
        chain = Chain(*(part[1 + burn :] for part in chain))

        stimuli = FIXED + len(candidates.regulators) * len(self.design.shapes)
        late = range(len(chain.fit) - 1, -1, -max(len(chain.fit) // 5, 1))
        left = [residuals(columns, target, chain.traits[k], chain.slots[k], chain.weights[k]) for k in late]
        innovations, errors = np.mean(left, axis=0)
        probability, signed = included[:, FIXED:stimuli].reshape(2, len(self.design.shapes), -1).sum(axis=1)
        return Run(
            chain,
            probability,
            signed,
            included[0, stimuli : len(menu.columns)].reshape(self.design.series, -1),
            float(chain.fit.mean() - _divergence(included[0], menu)),
            innovations,
            errors,
        )

    def _menu(self, candidates: Candidates, start: Chain | None) -> Menu:
        design, shapes, windows = self.design, self.design.shapes, max(len(self.design.windows), 1)
        columns, count = design.offered(candidates.regulators), len(candidates.regulators)
        edges = slice(FIXED, FIXED + count * len(shapes))
        stimuli = slice(edges.stop, len(columns))
        width = (len(columns) + 8) // 8 * 8

        group = np.arange(width, dtype=np.int32)
        group[edges] = np.tile(group[edges][:count], len(shapes))
        group[stimuli] -= np.arange(len(columns) - edges.stop) % windows

        # Too tight a prior would split a strong effect among several regulators.
        effects = 0 if start is None else np.abs(start.weights * design.reach(start.slots)).max(axis=1).mean()
        ridge = np.full(width, FIXED_SD**-2, np.float32)
        ridge[FIXED : len(columns)] = (
            design.reach(columns[FIXED:]) / max(EFFECT_SD, WIDENING * effects)
        ) ** 2

        log_odds, leaning = np.full(width, BARRED), np.zeros(width, np.float32)
        log_odds[edges] = np.tile(candidates.log_odds - np.log(len(shapes)), len(shapes))
        leaning[edges] = np.tile(candidates.leaning, len(shapes))
        log_odds[stimuli] = logit(self.stimulus_share) - np.log(windows)
        return Menu(columns, FIXED, group, ridge, log_odds, leaning)

    def _blank(
        self, target: Target, menu: Menu, candidates: Candidates, start: Chain | None, rows: int
    ) -> Chain:
        likely = int((candidates.log_odds > 0).sum())
        room = min(SLOTS + likely, len(candidates.regulators)) + min(SLOTS, self.design.series) * bool(
            self.design.windows
        )
        if start is None:
            # With all of the variation taken for noise, the strongest regulators enter first.
            noise = np.clip(np.log(target.values.std() + 1e-9) - 0.7, *TRAIT_PRIOR[1, 2:])
            held, traits = np.arange(FIXED), np.r_[round(self.trait_prior[DECAY, 0]), [noise] * 4]
        else:
            places = np.searchsorted(menu.columns, start.slots[-1]).clip(max=len(menu.columns) - 1)
            held, traits = places[menu.columns[places] == start.slots[-1]][: FIXED + room], start.traits[-1]
        slots = np.full((1 + rows, FIXED + room), -1)
        slots[0, : len(held)] = held
        return Chain(
            slots, np.zeros(slots.shape, np.float32), np.tile(traits, (1 + rows, 1)), np.zeros(1 + rows)
        )


def _dice(chain: Chain, error: float, rng: np.random.Generator) -> Dice:
    """Proposals change one trait each, by steps that range from the standard `error` to the prior's width."""
    rows, traits = chain.traits.shape
    steps = rng.standard_normal((rows, traits)) * 1.5 * min(2 * error, 1) ** rng.random((rows, traits))
    steps[:, DECAY] = np.array([-3, -2, -1, -1, 1, 1, 2, 3])[rng.integers(8, size=rows)]
    moves = steps[:, None, :] * np.eye(traits + 1, traits, -1)
    picks = rng.random((rows, SWEEPS, chain.slots.shape[1]))
    return Dice(picks, moves, -rng.standard_exponential((rows, traits + 1)))


def _divergence(chance: np.ndarray, menu: Menu) -> float:
    """How far the posterior has moved from the prior, in nats, were the groups independent."""
    unused = np.maximum(1 - np.bincount(menu.group, chance), 0)
    odds = np.bincount(menu.group, np.exp(menu.log_odds))
    used = xlogy(chance, chance).sum() - chance @ menu.log_odds
    return float(used + (xlogy(unused, unused) + np.log1p(odds)).sum())
