"""Measurement error: its size, how it grows with the level, and how it persists along a series.

    error = scale * Student's t,    scale proportional to sqrt(level^2 + (background * top level)^2)

This is the two-component model of Rocke and Durbin 2001, J Comput Biol 8:557.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

BACKGROUNDS = np.array([0.001, 0.03, 0.1, 0.3, 1.0, 10.0])
MOST_CORRELATION = 0.8


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """Student's t with `tails` degrees of freedom, which is normal if they are infinite.

    `scale` is `[target]` or `[sample, target]`, and each target has some `samples` to judge it by. Errors
    are `[..., sample, target]`, and 0 at a gap. No scale is learned below the `least`.
    """

    scale: np.ndarray
    samples: np.ndarray
    tails: float = np.inf
    least: float = 0.0

    def deviance(self, errors: np.ndarray) -> np.ndarray:
        """-2 log likelihood, `[..., target]`, less a constant."""
        if np.isinf(self.tails):
            scaled = errors / self.scale
            return np.einsum("...st,...st->...t", scaled, scaled) + self._normaliser
        terms = np.log1p(errors**2 / (self.tails * self.scale**2))
        return (self.tails + 1) * terms.sum(axis=-2) + self._normaliser

    @cached_property
    def _normaliser(self) -> np.ndarray:
        return 2 * self.samples * np.log(np.atleast_2d(self.scale)).mean(axis=0)

    def weights(self, errors: np.ndarray) -> np.ndarray:
        """With these weights, least squares has the slope of the deviance at these errors."""
        return (1 + 1 / self.tails) / (self.scale**2 + errors**2 / self.tails)

    def learned(self, errors: np.ndarray) -> Self:
        """A few steps of expectation-maximisation towards each target's likeliest scale."""
        squares, variance = errors**2, self.scale**2
        for _ in range(4):
            weighted = (squares / (1 + squares / (self.tails * variance))).sum(axis=0) * (1 + 1 / self.tails)
            variance = np.maximum(weighted / self.samples, self.least**2)
        return replace(self, scale=np.sqrt(variance))

    def select(self, targets: np.ndarray) -> Self:
        """Only the targets at these positions."""
        return replace(self, scale=self.scale[..., targets], samples=self.samples[targets])


def redundancy(errors: np.ndarray, least: np.ndarray | float = 0.0, inflation: float = 1.0) -> np.ndarray:
    """How many of `errors[sample, target]` are worth one: (1 + r) / (1 - r), at the lag-one correlation r.

    A slow drift from the model is one error, and not many. Errors whose squares sum to less than the
    `least` count as independent. A fit absorbs part of any drift, for which `inflation` raises r.
    """
    total = np.maximum((errors**2).sum(axis=0), least) + 1e-300
    correlation = np.clip(inflation * (errors[1:] * errors[:-1]).sum(axis=0) / total, 0, MOST_CORRELATION)
    return (1 + correlation) / (1 - correlation)


def background(errors: np.ndarray, levels: np.ndarray, power: float = 2.0) -> np.ndarray:
    """Each column's likeliest background, from `[sample, column]` in shares of the top level, NaN at gaps.

    The likelihood is Laplace's, at its best scale, so that a few wild errors do not decide. With a
    `power` of 1, the background adds to the level, and not to its square.
    """
    seen = np.isfinite(errors + levels)
    sizes, levels = np.abs(np.where(seen, errors, 0)), np.where(seen, levels, 0)
    deviances = []
    for each in BACKGROUNDS:
        shape = (np.abs(levels) ** power + each**power) ** (1 / power)
        scale = (sizes / shape).sum(axis=0) + 1e-12
        deviances.append((np.log(shape) * seen).sum(axis=0) + seen.sum(axis=0) * np.log(scale))
    return BACKGROUNDS[np.argmin(deviances, axis=0)]


def noise_of(predicted: np.ndarray, observed: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """`[absolute and relative, gene]`: the likeliest errors whose variance is a^2 + (b level)^2.

    The levels are `[sample, gene]`, NaN at gaps, and each gene's fit had some `parameters`.
    """
    errors = predicted - observed
    top, count = np.fmax.reduce(np.abs(observed), initial=1e-300), np.isfinite(errors).sum(axis=0)
    absolute = background(errors / top, predicted / top) * top
    squares = np.nansum((errors / np.hypot(predicted, absolute)) ** 2, axis=0)
    relative = np.sqrt(squares / np.maximum(count - parameters, np.maximum(count, 1) / 3))
    return np.array([absolute * relative, relative])
