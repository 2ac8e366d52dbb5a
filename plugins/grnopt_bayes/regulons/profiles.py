"""Each gene's expression as a direction, so that a dot product says how alike two genes are."""

from dataclasses import dataclass

import numpy as np

from grnopt import Dataset

from ..hyperparameters import unit

#: How much of a sample's two neighbours in time is mixed into it.
SMOOTHING = 0.3
#: A pattern with v times the mean variance is divided by sqrt(1 + DAMPING v).
DAMPING = 4.0


@dataclass(frozen=True, eq=False)
class Expression:
    """`shapes[gene]` are the directions of the log levels about each gene's mean.

    A shape's length falls from 1 as far as replicates show it to be noise. `level` and `spread` are the
    logarithms of each gene's mean and variation, standardised.
    """

    shapes: np.ndarray
    level: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, linear: Dataset) -> "Expression":
        data = logarithmic(linear)
        level = np.nanmean(data.samples, axis=0)
        logs = np.nan_to_num(data.samples - level).T
        shapes = _damped(_smoothed(logs, data)) * _reliability(logs, data)[:, None]
        spread = np.log(logs.std(axis=1) + 0.015)
        return cls(*(part.astype(np.float32) for part in (shapes, _standard(level), _standard(spread))))


def logarithmic(linear: Dataset) -> Dataset:
    """In log2, with an offset of about the least level that can be measured."""
    offset = np.quantile(linear.samples[linear.samples > 0], 0.01)
    return linear.with_values(lambda values: np.log2(np.maximum(values, 0) + offset))


def _smoothed(logs: np.ndarray, data: Dataset) -> np.ndarray:
    joined = np.ones(logs.shape[1] - 1) * SMOOTHING
    ends = np.cumsum([len(part.times) for part in data.series]) - 1
    joined[ends[:-1]] = joined[ends[-1] :] = 0
    total = logs.copy()
    total[:, 1:] += joined * logs[:, :-1]
    total[:, :-1] += joined * logs[:, 1:]
    return total / (1 + np.r_[0, joined] + np.r_[joined, 0])


def _damped(logs: np.ndarray) -> np.ndarray:
    """Patterns that many genes share, such as growth, say little about any one regulator."""
    rows = unit(logs)
    variances, patterns = np.linalg.eigh(rows.T @ rows)
    return unit(rows @ (patterns / np.sqrt(1 + DAMPING * np.maximum(variances, 0) / variances.mean())))


def _reliability(logs: np.ndarray, data: Dataset) -> np.ndarray:
    """The root of the share of each gene's variation that lies between samples, and not among replicates."""
    within = sum(np.nansum((part.replicates - part.levels) ** 2, axis=(0, 1)) for part in data.series)
    between = (logs**2).sum(axis=1) * max(len(part.replicates) for part in data.series)
    return np.sqrt(between / np.maximum(between + within, 1e-12))


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(values.std(), 1e-9)
