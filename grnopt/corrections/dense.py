"""Averaging series that were sampled far more densely than their genes change."""

from dataclasses import replace

import numpy as np

from grnopt.corrections.corrected import Corrected
from grnopt.corrections.logarithms import is_noisy
from grnopt.data.binning import LEAST_TIMES, binned, oversampling
from grnopt.data.dataset import Dataset
from grnopt.data.wording import counted


def bin_dense_series(data: Dataset) -> Corrected:
    """Exact curves lose nothing by being dense, and are left as they are."""
    series = list(data.series)
    # Series of about one density share a bin size.
    intervals = np.array([np.median(np.diff(part.times)) for part in series])
    long = np.array([len(part.times) >= 2 * LEAST_TIMES for part in series])
    density = np.round(np.log2(intervals / intervals.min()))
    for alike in (np.flatnonzero(long & (density == octave)) for octave in set(density[long])):
        parts = [series[number] for number in alike]
        if is_noisy(parts) and (size := oversampling(parts)) > 1:
            for number in alike:
                series[number] = binned(series[number], size, 2 * size * intervals[number])
    changed = [(old, new) for old, new in zip(data.series, series, strict=True) if new is not old]
    if not changed:
        return Corrected(data)
    before, after = (sum(len(part.times) for part in parts) for parts in zip(*changed, strict=True))
    note = (
        f"Averaged the {before:,} times of {counted(len(changed), 'series')} in {after:,} bins, since the "
        "genes change far more slowly than they were sampled."
    )
    return Corrected(replace(data, series=tuple(series)), (note,))
