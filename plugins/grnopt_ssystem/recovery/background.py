"""How much of the measurement error does not shrink with the level.

A purely relative error would let the faintest samples, which on most platforms are the least exact, decide
the fit. The error is taken as proportional to level + background x the gene's maximum.
"""

import numpy as np

from grnopt import Dataset, background


def background_of(data: Dataset) -> float:
    """The likeliest, from how far each sample lies off the line through its two neighbours."""
    data = data.linear()
    top, lines, samples = np.nanmax(np.abs(data.samples), axis=0), [], []
    for series in data.series:
        levels, times = series.levels / top, series.times[:, None]
        share = (times[1:-1] - times[:-2]) / (times[2:] - times[:-2])
        # The first interval is left out, since what happens in it is often too fast for the samples.
        lines.append((levels[:-2] + share * (levels[2:] - levels[:-2]))[1:])
        samples.append(levels[2:-1])
    line, sample = np.vstack(lines), np.vstack(samples)
    # A run of zeros lies below detection, and is no sign of exactness. Gaps fail the test too.
    seen = line + sample > 0
    if not seen.any():
        return 0.0
    found = background((line - sample)[seen], (line + sample)[seen] / 2, power=1)
    return min(round(float(found), 2), 1.0)
