"""Samples that are far denser than the genes' changes: how much denser, and their bins."""

from collections.abc import Sequence

import numpy as np

from grnopt.data.dataset import Series
from grnopt.data.robust import mean

#: A series keeps about this many times, at least.
LEAST_TIMES = 20
#: The second differences that a time step may leave, over the genes' standard deviation: 12 steps to a cycle.
BEND = 0.25
#: Evenly spaced genes tell as much as all of them.
MOST_GENES = 200
#: A bin's samples are dealt into this many replicates.
REPLICATES = 3


def oversampling(series: Sequence[Series]) -> int:
    """How many sampling intervals make the longest step that still follows the genes' courses."""
    size = int(np.median([len(part.times) for part in series])) // LEAST_TIMES
    while size > 1 and _blurred(series, size):
        size = int(size / 1.2)
    return max(size, 1)


def _blurred(series: Sequence[Series], size: int) -> bool:
    """Whether bins of this many samples bend by more than `BEND`, and by more than their noise."""
    bends, noises, deviations = [], [], []
    for part in series:
        if len(part.times) >= 3 * size:
            levels = part.levels[:, :: 1 + part.levels.shape[1] // MOST_GENES]
            means = mean(levels[: len(levels) // size * size].reshape(-1, size, levels.shape[1]), 1)
            bends.append(np.diff(means, 2, axis=0))
            noises.append(np.diff(levels, 2, axis=0) / np.sqrt(size))
            deviations.append(means - mean(means))
    bend, noise, variance = (mean(np.vstack(rows) ** 2) for rows in (bends, noises, deviations))
    variance = np.where(variance > 0, variance, np.nan)
    # A gene of pure noise bends as much as its noise says, and so has no say.
    moving = 1 - np.minimum(noise / 6 / variance, 1)
    signal, noise = (mean(part / variance, weights=moving) for part in (bend - noise, noise))
    return not signal <= max(BEND**2, noise)


def binned(part: Series, size: int, width: float) -> Series:
    """The series in bins of at most `size` times and this `width`, which end where an input switches.

    Each bin has its mean time. Its samples are moved to that time along the course's slope, and dealt into
    a few replicates, so that their scatter measures the noise. Their weights count the samples.
    """
    starts = _bin_starts(part, size, width)
    sizes = np.diff(starts, append=len(part.times))
    if sizes.max() == 1 or len(starts) < 3:
        return part
    which, times = np.repeat(np.arange(len(starts)), sizes), np.add.reduceat(part.times, starts) / sizes
    weights = np.isfinite(part.replicates) * (1.0 if part.weights is None else part.weights)
    hands = min(REPLICATES, sizes.max()) if len(weights) == 1 else len(weights)
    hand = (np.arange(len(weights))[:, None] + np.arange(len(which)) % hands * (len(weights) == 1), which)

    def dealt(values: np.ndarray) -> np.ndarray:
        totals = np.zeros((hands, len(times), weights.shape[-1]))
        np.add.at(totals, hand, np.nan_to_num(values) * weights)
        return totals

    counts = dealt(np.ones_like(weights))
    known = np.where(counts > 0, counts, np.nan)
    means, offsets = dealt(part.replicates) / known, dealt((part.times - times[which])[:, None]) / known
    moved = means - offsets * np.nan_to_num(np.gradient(mean(means, weights=counts), times, axis=0))
    # The slope must not take a level out of the range that the gene was seen in.
    moved = np.clip(moved, *(f.reduce(part.replicates, (0, 1)) for f in (np.fmin, np.fmax)))
    weights = counts * hands / size / len(weights)
    return Series(part.name, times, moved, part.perturbation, inputs=part.inputs, weights=weights)


def _bin_starts(part: Series, size: int, width: float) -> np.ndarray:
    switches = [p.times[np.diff(p.values, prepend=0) != 0] for p in part.inputs.values() if not p.estimated]
    # An input that changes at nearly every sample, as a logged temperature does, is a curve like any other.
    switches = [times for times in switches if len(times) * size <= len(part.times)]
    stretch = np.searchsorted(np.sort(np.concatenate([[], *switches])), part.times)
    starts = [0]
    for at, time in enumerate(part.times):
        first = starts[-1]
        if at - first == size or time - part.times[first] > width or stretch[at] != stretch[first]:
            starts.append(at)
    return np.array(starts)
