"""Each gene's levels as the response of a regression, on a scale where its regulators' effects add."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import boxcox, inv_boxcox

from .likelihood import Target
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


LINEAR, ROOT, LOG = (
    Power("linear", 1.0, 0.015),
    Power("square-root", 0.5, 0.015),
    Power("logarithmic", 0.0, 0.002),
)
#: Noise in proportion to the level, but for a background.
PROPORTIONAL = Power("logarithmic", 0.0, 0.05)


class Scale(NamedTuple):
    """The scale on which `effects` add and decay, and that on which the `noise` has one size."""

    effects: Power
    noise: Power

    def log_precision(self, levels: np.ndarray) -> np.ndarray:
        return 2 * (self.noise.log_slope(levels) - self.effects.log_slope(levels))

    def log_jacobian(self, samples: Samples) -> float:
        """What makes densities on different scales comparable."""
        among = np.maximum(samples.replicates - 1, 0) * self.log_precision(samples.typical) / 2
        return float((self.effects.log_slope(samples.levels) * samples.replicates + among).sum())


SCALES = Scale(ROOT, ROOT), Scale(LINEAR, LINEAR), Scale(LOG, LOG), Scale(LINEAR, PROPORTIONAL)


def targets(samples: Samples, scale: Scale, damping: np.ndarray | None = None) -> list[Target]:
    data, seen = samples.data.with_values(scale.effects.of), samples.precision > 0
    relative = np.exp(scale.log_precision(samples.typical))
    scatter = [
        np.nansum(
            (part.replicates - part.levels) ** 2 * (1 if part.weights is None else part.weights), axis=0
        )
        for part in data.series
    ]
    squares = np.vstack([*scatter, np.zeros((len(data.steady), len(data.genes)))]) * seen * relative
    values = np.where(seen, data.samples - scale.effects.of(samples.levels).mean(axis=0), 0).T
    values = (values if damping is None else values @ damping).astype(np.float32, order="C")
    freedom = np.maximum(samples.replicates - 1, 0).sum(axis=0).astype(float)
    volatility = (1 / relative + 1 / relative[np.arange(len(relative)) - (samples.kind == 0)]) / 2
    precision, volatility = (np.ascontiguousarray(a.T) for a in (samples.precision * relative, volatility))
    return list(
        map(
            Target,
            values,
            precision,
            volatility,
            squares.sum(axis=0),
            freedom,
            np.ptp(values, axis=1).astype(float),
        )
    )
