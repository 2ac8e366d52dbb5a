"""What a fit's errors say of the noise."""

from dataclasses import dataclass

import numpy as np

from grnopt.run.posterior.misfit import Misfit

#: As shares of a gene's top level: the least noise, and what is assumed where too few samples are left over.
LEAST_NOISE, ASSUMED_NOISE = 1e-4, 0.1
LEAST_FREEDOM = 3
#: The variance grows with a gene's level plus this share of its top.
BACKGROUND = 0.1
#: A mutant at rest shows causes, and not only company, so it counts as this many samples.
MUTANT_WORTH = 4.0
#: The square of three standard deviations, over the median square.
OUTLYING = 20.0


@dataclass(frozen=True, eq=False)
class Noise:
    """`[target, row]`: each error's `weight` in a fit, and its `spread`. Each target has some `freedom`.

    Errors persist along a series, so a spread is what independent errors would need to be as misleading.
    """

    weight: np.ndarray
    spread: np.ndarray
    freedom: np.ndarray

    @classmethod
    def of(cls, misfit: Misfit) -> "Noise":
        experiment, counted = misfit.fitting.experiment, misfit.counts > 0
        top = experiment.top[misfit.fitting.layout.targets, None]
        count = np.maximum(counted.sum(axis=1, keepdims=True), 1)
        # A target that diverged says nothing of its noise.
        errors = np.clip(misfit.left_over, -top, top)
        level = (np.abs(misfit.observed + errors / 2) + BACKGROUND * top) * counted
        shape = np.where(counted, level * count / (level.sum(axis=1, keepdims=True) + 1e-300), 1)
        errors = errors / np.sqrt(shape)

        left_over = np.maximum(count - np.bincount(misfit.owner, minlength=len(top))[:, None], 0)
        freedom = np.maximum(left_over, LEAST_FREEDOM)
        squares = (errors**2 * count + (freedom - left_over) * (ASSUMED_NOISE * top) ** 2) / freedom * counted
        resting = misfit.row_course >= experiment.series
        in_series = counted[:, ~resting].sum(axis=1)
        moving = squares[:, ~resting].sum(axis=1) / np.maximum(in_series, 1)
        # A mutant's effect that the model misses is no noise, so it counts as three deviations at most.
        mutant = resting & (experiment.shares != 1).any(axis=1)[misfit.row_course]
        median = np.ma.median(np.ma.array(squares, mask=~counted), axis=1).filled(0)[:, None]
        capped = np.where(mutant, np.minimum(squares, OUTLYING * median), squares)
        rested = (capped[:, resting].sum(axis=1) + moving) / (counted[:, resting].sum(axis=1) + 1)
        usual = np.where(resting, rested[:, None], moving[:, None]) + (LEAST_NOISE * top) ** 2

        follows = np.diff(misfit.row_course) == 0
        kept = (errors[:, 1:] * errors[:, :-1]) @ follows / (errors**2 @ ~resting + 1e-300)
        kept = np.clip(kept, 0, 0.9)[:, None] * ~resting
        shape *= (1 + kept) / (1 - kept)
        worth = np.where(mutant, MUTANT_WORTH, 1)
        return cls(np.sqrt(worth / (usual * shape)), np.sqrt((usual + squares) / 2 * shape), freedom[:, 0])
