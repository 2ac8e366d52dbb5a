"""Each gene's levels as the response of a regression, on a scale where its regulators' effects add."""

from dataclasses import dataclass

import numpy as np
from scipy.special import boxcox, inv_boxcox

from .noise import Target
from .samples import Samples


@dataclass(frozen=True)
class Power:
    """A Box-Cox scale that keeps 0 and 1 in place. At exponent 1 effects add, and at 0 they multiply.

    The `offset` is added to levels, which peak at 1, so that the slope at 0 is finite.
    """

    name: str
    exponent: float
    offset: float

    def of(self, levels: np.ndarray) -> np.ndarray:
        low, high = self._ends
        return (boxcox(np.maximum(levels, 0) + self.offset, self.exponent) - low) / (high - low)

    def undo(self, values: np.ndarray) -> np.ndarray:
        low, high = self._ends
        return np.maximum(
            inv_boxcox(low + np.maximum(values, 0) * (high - low), self.exponent) - self.offset, 0
        )

    def log_slope(self, levels: np.ndarray) -> np.ndarray:
        low, high = self._ends
        return (self.exponent - 1) * np.log(np.maximum(levels, 0) + self.offset) - np.log(high - low)

    @property
    def _ends(self) -> np.ndarray:
        return boxcox(np.array([self.offset, 1 + self.offset]), self.exponent)


POWERS = Power("square-root", 0.5, 0.015), Power("linear", 1.0, 0.015), Power("logarithmic", 0.0, 0.002)


def targets(samples: Samples, power: Power) -> list[Target]:
    data, counts = samples.data.with_values(power.of), samples.counts
    scatter = [np.nansum((part.replicates - part.levels) ** 2, axis=0) for part in data.series]
    squares = np.vstack([*scatter, np.zeros((len(data.steady), len(data.genes)))]) * (counts > 0)
    values = np.where(counts > 0, data.samples - power.of(samples.levels).mean(axis=0), 0).T.copy()
    freedom = np.maximum(counts - 1, 0).sum(axis=0).astype(float)
    return list(map(Target, values, counts.T.astype(float, order="C"), squares.sum(axis=0), freedom))
