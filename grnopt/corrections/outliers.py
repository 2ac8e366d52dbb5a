"""Values that lie far outside all that their replicates and their neighbours in time measured."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from grnopt.corrections.logarithms import moderated_noise, stacked, unmutated
from grnopt.corrections.weights import weigh_samples
from grnopt.corrections.witnesses import beyond_chance, shared_between_series
from grnopt.data.dataset import LOG_BASES, Dataset
from grnopt.data.robust import departures, median, neighbours, spread

#: An outlier is this many standard deviations from its nearest witness; the second where slips abound.
FAR, LESS_FAR = 6.0, 4.0
#: Slips abound where at least this many values, and this share of them, are far out.
MANY, OFTEN = 5, 1e-3
#: It is also this fold from it; the second in a series so short that a real pulse could fit in one sample.
FOLD, SPARSE_FOLD, SPARSE_TIMES = 2.0, 10.0, 12
#: With no other slip in the data, a series' first or last value must be this fold from any other.
END_FOLD = 15.0


class _Spikes(NamedTuple):
    """Of a series' `[replicate, time, gene]`: which stand far out, and which half as far.

    Of those with no replicate, `ends` have one neighbour, and `sparse` are in a short series.
    """

    far: np.ndarray
    halfway: np.ndarray
    ends: np.ndarray
    sparse: np.ndarray


def find_outliers(data: Dataset) -> list[np.ndarray]:
    """For each series, which of its `[replicate, time, gene]` are outliers."""
    courses = _Courses(data)
    rises, falls = (courses.outliers(direction) for direction in (1, -1))
    return [up | down for up, down in zip(rises, falls, strict=True)]


class _Courses:
    """The `levels` over each gene's median, and as `values` on a scale where noise hardly depends on them."""

    def __init__(self, data: Dataset) -> None:
        levels = [unmutated(data, part.replicates, part.perturbation) for part in data.series]
        if data.scale in LOG_BASES:
            levels = [LOG_BASES[data.scale] ** values for values in levels]
        usual = median(np.abs(stacked(levels)))
        # A gene that is mostly 0 shows nothing of its noise when it is on.
        self.levels = [values / np.where(usual > 0, usual, np.nan) for values in levels]
        self.restored: np.ufunc
        steadied, self.restored = (np.log, np.exp) if data.scale in LOG_BASES else (np.arcsinh, np.sinh)
        self.values = [steadied(values) for values in self.levels]
        self.noise = moderated_noise([departures(values) for values in self.values])
        # A sample of few cells or reads is noisier than the rest, and has less weight for that already.
        weighed = weigh_samples(data).data.series
        self.shallow = [1.0 if p.weights is None else np.clip(p.weights, 1e-6, 1) ** -0.5 for p in weighed]
        self.data, self.measured = data, [np.isfinite(values) for values in self.values]

    def outliers(self, direction: int) -> list[np.ndarray]:
        found = self._outliers(direction, abound=False)
        if stacked(found).sum() >= max(MANY, OFTEN * stacked(self.measured).sum()):
            return self._outliers(direction, abound=True)
        return found

    def _outliers(self, direction: int, *, abound: bool) -> list[np.ndarray]:
        spikes = [self._spikes(series, direction, abound) for series in range(len(self.values))]
        suspects = self._without_real_ends(spikes, direction)
        if not (count := int(stacked(suspects).sum())):
            return suspects
        # Responses crowd into a few samples, and slips do not, so the usual sample gives their rate.
        crowds = stacked(suspects).sum(axis=1)
        usual = np.median(crowds)
        rate = np.minimum(crowds, usual + 2 + 3 * np.sqrt(usual)).sum() / stacked(self.measured).sum()
        shared = shared_between_series(
            self.data, suspects, [found.halfway for found in spikes], self.measured
        )
        for flags, seen, real in zip(suspects, self.measured, shared, strict=True):
            crowded = beyond_chance(flags.sum(axis=2) - 1, seen.sum(axis=2), rate, count)
            # Replicates that lack the spike outvote the other genes and series.
            flags &= (seen.sum(axis=0) > 2) | ~(real | (crowded[..., None] & (seen.sum(axis=0) < 2)))
        return suspects

    def _spikes(self, series: int, direction: int, abound: bool) -> _Spikes:
        values = direction * self.values[series]
        top = np.fmax.reduce(values)
        highest = values == top
        second = np.fmax.reduce(np.where(highest, np.nan, values))
        replicates = np.where(highest & (highest.sum(axis=0) == 1), second, top)
        before, after = neighbours(median(values))
        earlier, later = neighbours(before)[0], neighbours(after)[1]
        alone, limit = np.isnan(replicates), LESS_FAR if abound else FAR
        sparse = alone & (values.shape[1] < SPARSE_TIMES)

        def standing(witness: np.ndarray, shoulders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            nearest = np.fmax(replicates, witness)
            gap, pair = values - nearest, np.abs(self.restored(direction * np.array([values, nearest])))
            high, low = pair.max(axis=0), pair.min(axis=0)
            # A gene that is noisy because it is faint is measured like the others when it is high.
            least = np.minimum(self.noise, 2 * np.median(self.noise))
            noise = np.maximum(self.noise / np.sqrt(np.maximum(low, 1)), least) * self.shallow[series]
            # A real pulse has shoulders, and comes where other genes move too.
            noise = noise * np.fmax(spread(gap / noise, 2) / 2, 1)[..., None]
            far = gap > np.fmax(limit * noise, limit / 3 * shoulders * alone)
            halfway = (gap > FAR / 2 * noise) & (high > np.sqrt(FOLD) * low)
            return far & (high > np.where(sparse, SPARSE_FOLD, FOLD) * low), halfway

        far, halfway = standing(np.fmax(before, after), np.fmax(before - earlier, after - later))
        if abound:
            # Two slips then fall side by side now and again.
            around = np.sort([earlier, before, after, later], axis=0)
            far |= standing(around[2], 2 * (around[2] - around[0]))[0] & np.isfinite(around[3]) & ~sparse
        return _Spikes(far, halfway, alone & np.isnan(before + after) & np.isfinite(values), sparse)

    def _without_real_ends(self, spikes: list[_Spikes], direction: int) -> list[np.ndarray]:
        """A fast start, a late response or a brief pulse looks like a slip, unless it is out of range."""
        far, ends = stacked([found.far for found in spikes]), stacked([found.ends for found in spikes])
        others = np.where(far, np.nan, stacked(self.levels))
        low, high = np.fmin.reduce(others), np.fmax.reduce(others)

        def outside(levels: np.ndarray, fold: float) -> np.ndarray:
            return levels > high * fold if direction > 0 else (levels < low / fold) & (levels > 0)

        inside, at_ends = (far & ~ends).sum(), (far & ends & outside(stacked(self.levels), FOLD)).sum()
        rate = inside / max((stacked(self.measured) & ~ends).sum(), 1)
        usual = inside > 1 and bdtrc(at_ends - 1, ends.sum(), rate) > 0.001
        return [
            found.far
            & (~found.sparse | outside(levels, FOLD))
            & (~found.ends | (outside(levels, FOLD if usual else END_FOLD) & (usual or len(spikes) > 2)))
            for found, levels in zip(spikes, self.levels, strict=True)
        ]
