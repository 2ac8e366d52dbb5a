"""Statistics that a few wild values do not move, on arrays with NaN for gaps."""

import numpy as np

#: A normal variable's standard deviation, over the median of its size.
MAD = 1.4826


def quantile(values: np.ndarray, share: np.ndarray | float, axis: int = 0) -> np.ndarray:
    """As `np.nanquantile`, but many times faster, silent where all are gaps, and with a share for each."""
    if not values.shape[axis]:
        return np.full(np.delete(values.shape, axis), np.nan)
    ordered = np.sort(values, axis)
    place = np.expand_dims(share * np.maximum(np.sum(~np.isnan(values), axis) - 1, 0), axis)
    low, high = (np.take_along_axis(ordered, f(place).astype(int), axis) for f in (np.floor, np.ceil))
    return np.squeeze(low + (high - low) * (place % 1), axis)


def median(values: np.ndarray, axis: int = 0) -> np.ndarray:
    return quantile(values, 0.5, axis)


def spread(residuals: np.ndarray, axis: int = 0) -> np.ndarray:
    """The standard deviation about 0, from the median size."""
    return MAD * median(np.abs(residuals), axis)


def mean(values: np.ndarray, axis: int = 0, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """The weighted mean of the measured values, or NaN."""
    weights = np.isfinite(values) * np.nan_to_num(weights)
    total = weights.sum(axis)
    return (weights * np.where(weights > 0, values, 0)).sum(axis) / np.where(total > 0, total, np.nan)


def biweights(standardised: np.ndarray) -> np.ndarray:
    """Tukey's weights, which fall to 0 at 4.685 standard deviations, and are 0 for a gap."""
    return np.fmax(1 - (standardised / 4.685) ** 2, 0) ** 2


def neighbours(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest measured value before and after each of `levels[time, ...]`, or NaN."""
    padded = np.full((len(levels) + 2, *levels.shape[1:]), np.nan)
    padded[1:-1] = levels
    if not np.isnan(levels).any():
        return padded[:-2], padded[2:]
    steps = np.arange(len(padded)).reshape(-1, *[1] * (levels.ndim - 1))
    last = np.maximum.accumulate(np.where(np.isnan(padded), 0, steps))
    coming = np.minimum.accumulate(np.where(np.isnan(padded), len(padded) - 1, steps)[::-1])[::-1]
    return np.take_along_axis(padded, last[:-2], 0), np.take_along_axis(padded, coming[2:], 0)


def departures(values: np.ndarray) -> np.ndarray:
    """How far each of `values[replicate, time, gene]` lies from its replicates, or else its two neighbours.

    They are scaled to have the variance of the noise.
    """
    count, levels = np.isfinite(values).sum(axis=0), mean(values)
    between = np.add(*neighbours(levels)) / 2
    among = (values - levels) * np.sqrt(count / np.maximum(count - 1, 1))
    return np.where(count > 1, among, (values - between) / np.sqrt(1.5))
