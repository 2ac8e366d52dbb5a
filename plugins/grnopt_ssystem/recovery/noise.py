"""What a fit leaves unexplained: Student's t, with a scale for each target.

The heavy tails keep a few wild residuals, such as those of an interval that the samples do not resolve,
from choosing an order.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from grnopt import Fitting

FREEDOM = 5.0
MOST_CORRELATION = 0.8
#: A fit absorbs part of any drift, so the correlation of neighbouring residuals is raised by this factor.
ABSORBED = 1.3


@dataclass(frozen=True, eq=False)
class Noise:
    """`samples` and `scale` are `[target]`, and residuals are `[..., sample, target]`, 0 at a gap."""

    samples: np.ndarray
    least: float
    scale: np.ndarray

    @classmethod
    def of(cls, fitting: Fitting, residuals: np.ndarray, least: float) -> Self:
        scale = np.maximum(np.quantile(np.abs(residuals), 0.75, axis=0), least)
        return cls(sample_counts(fitting), least, scale).learned(residuals)

    def misfit(self, residuals: np.ndarray) -> np.ndarray:
        """-2 log likelihood."""
        tails = np.log1p(residuals**2 / (FREEDOM * self.scale**2)).sum(axis=(-2, -1))
        return (FREEDOM + 1) * tails + 2 * self.samples @ np.log(self.scale)

    def weights(self, residuals: np.ndarray) -> np.ndarray:
        """With these weights, least squares has the likelihood's slope."""
        return (FREEDOM + 1) / (FREEDOM * self.scale**2 + residuals**2)

    def learned(self, residuals: np.ndarray) -> Self:
        """A few steps of expectation-maximisation towards the likeliest scale."""
        squares, variance = residuals**2, self.scale**2
        for _ in range(4):
            spread = (squares / (FREEDOM + squares / variance)).sum(axis=0) * (FREEDOM + 1) / self.samples
            variance = np.maximum(spread, self.least**2)
        return replace(self, scale=np.sqrt(variance))

    def redundancy(self, residuals: np.ndarray) -> np.ndarray:
        """How many samples are worth one, since a slow drift from the model is one error and not many."""
        tamed = residuals * np.sqrt(self.weights(residuals))
        # Errors below the least noise count as independent.
        total = np.maximum((tamed**2).sum(axis=0), self.samples)
        correlation = (ABSORBED * (tamed[1:] * tamed[:-1]).sum(axis=0) / total).clip(0, MOST_CORRELATION)
        return (1 + correlation) / (1 - correlation)


def sample_counts(fitting: Fitting) -> np.ndarray:
    """Each target's measured samples, less the first of each series, which only gives its start."""
    measured = fitting.trial().weights > 0
    experiment = fitting.experiment
    begun = np.logical_or.reduceat(measured, experiment.timeline.first_sample[:-1])[: experiment.series]
    return np.maximum(measured.sum(axis=0) - begun.sum(axis=0), 1)
