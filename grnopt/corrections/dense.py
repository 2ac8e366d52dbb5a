"""Averaging series that were sampled far more densely than their genes change."""

from dataclasses import replace

import numpy as np

from grnopt.corrections.corrected import Corrected
from grnopt.corrections.logarithms import is_noisy
from grnopt.data.binning import LEAST_TIMES, binned, oversampling
from grnopt.data.dataset import Dataset
from grnopt.data.wording import counted

#: Exact curves are thinned only if they are this many times too dense.
THINNED = 4


def bin_dense_series(data: Dataset) -> Corrected:
    """Exact curves have no noise to average out, so the times that are kept keep their values."""
    series = list(data.series)
    # Series of about one density share a bin size.
    intervals = np.array([np.median(np.diff(part.times)) for part in series])
    long = np.array([len(part.times) >= 2 * LEAST_TIMES for part in series])
    density = np.round(np.log2(intervals / intervals.min()))
    for alike in (np.flatnonzero(long & (density == octave)) for octave in set(density[long])):
        parts = [series[number] for number in alike]
        size, noisy = oversampling(parts), is_noisy(parts)
        for number, part in zip(alike, parts, strict=True):
            if noisy and size > 1:
                series[number] = binned(part, size, 2 * size * intervals[number])
            elif size >= THINNED:
                last = len(part.times) - 1
                series[number] = part.at(np.linspace(0, last, last // size + 1).round().astype(int))
    changed = [(old, new) for old, new in zip(data.series, series, strict=True) if new is not old]
    if not changed:
        return Corrected(data)
    before, after = (sum(len(part.times) for part in parts) for parts in zip(*changed, strict=True))
    note = (
        f"Reduced the {before:,} times of {counted(len(changed), 'series')} to {after:,} bins, since the "
        "genes change far more slowly than they were sampled."
    )
    return Corrected(replace(data, series=tuple(series)), (note,))
