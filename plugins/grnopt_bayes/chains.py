"""Running one target's chain."""

from dataclasses import dataclass

import numpy as np

from .design import DECAYS, FIXED
from .noise import DECAY, Columns, Target
from .sampler import SWEEPS, Chain, Dice, sample

#: For each trait: the prior's mean and standard deviation, and its lowest and highest value.
TRAIT_PRIOR = np.array(
    [
        (4.0, 3.0, 0, len(DECAYS) - 1),
        (np.log(0.05), 1.0, np.log(0.005), 1),
        (np.log(0.03), 1.0, np.log(0.005), 1),
        (np.log(0.05), 1.5, np.log(0.005), 1),
        (np.log(0.05), 1.0, np.log(0.005), 1),
    ]
)


@dataclass(frozen=True, eq=False)
class Run:
    """The rows of a chain after burn-in, and `included[sign, column]`, each column's probability."""

    chain: Chain
    included: np.ndarray


def empty_chain(slots: int) -> Chain:
    start = np.r_[np.arange(FIXED), np.full(slots, -1)]
    return Chain(start[None], np.zeros((1, len(start)), np.float32), TRAIT_PRIOR[None, :, 0], np.zeros(1))


def advance(
    start: Chain,
    columns: Columns,
    target: Target,
    log_odds: np.ndarray,
    trait_prior: np.ndarray,
    temperature: float,
    rows: int,
    burn: int,
    rng: np.random.Generator,
) -> Run:
    """Go on from the last row of `start`."""
    chain = Chain(*(np.repeat(part[-1:], 1 + burn + rows, axis=0) for part in start))
    dice = _dice(chain, np.sqrt(temperature / max(np.count_nonzero(target.precision), 1)), rng)
    included = sample(columns, target, log_odds, trait_prior, float(temperature), dice, chain, burn)
    return Run(Chain(*(part[1 + burn :] for part in chain)), included)


def _dice(chain: Chain, error: float, rng: np.random.Generator) -> Dice:
    """Proposals change one trait each, by steps that range from the standard `error` to the prior's width."""
    rows, traits = chain.traits.shape
    steps = rng.standard_normal((rows, traits)) * 1.5 * min(2 * error, 1) ** rng.random((rows, traits))
    steps[:, DECAY] = rng.choice([-2, -1, -1, -1, 1, 1, 1, 2], rows)
    moves = steps[:, None, :] * np.eye(traits + 1, traits, -1)
    picks = rng.random((rows, SWEEPS, chain.slots.shape[1]))
    return Dice(picks, moves, -rng.standard_exponential((rows, traits + 1)))
