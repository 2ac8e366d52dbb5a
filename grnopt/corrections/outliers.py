"""Values that lie far outside all that their replicates and their neighbours in time measured."""

import numpy as np
from scipy.special import bdtrc

from grnopt.corrections.logarithms import moderated_noise, stacked, unmutated
from grnopt.corrections.witnesses import beyond_chance, shared_between_series
from grnopt.data.dataset import LOG_BASES, Dataset
from grnopt.data.robust import departures, median, neighbours, spread

#: An outlier is this many standard deviations from its nearest witness.
FAR = 6.0
#: It is also this fold from it; the second in a series so short that a real pulse could fit in one sample.
FOLD, SPARSE_FOLD, SPARSE_TIMES = 2.0, 10.0, 12
#: With no other slip in the data, a series' first or last value must be this fold from any other.
END_FOLD = 30.0


def find_outliers(data: Dataset) -> list[np.ndarray]:
    """For each series, which of its `[replicate, time, gene]` are outliers."""
    courses = _Courses(data)
    rises, falls = (courses.outliers(direction) for direction in (1, -1))
    return [up | down for up, down in zip(rises, falls, strict=True)]


class _Courses:
    """The `levels`, and their inverse hyperbolic sines, in which noise is about as large at any level."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        levels = [unmutated(data, part.replicates, part.perturbation) for part in data.series]
        if data.scale in LOG_BASES:
            levels = [LOG_BASES[data.scale] ** values for values in levels]
        usual = median(np.abs(stacked(levels)))
        # A gene that is mostly 0 shows nothing of its noise when it is on.
        self.levels = [values / np.where(usual > 0, usual, np.nan) for values in levels]
        self.values = [np.arcsinh(values) for values in self.levels]
        if data.scale in LOG_BASES:
            self.values = [np.log(values) for values in self.levels]
        apart = [departures(values) for values in self.values]
        self.noise = moderated_noise(apart)
        self.level = np.exp if data.scale in LOG_BASES else np.sinh

    def outliers(self, direction: int) -> list[np.ndarray]:
        found = [self._suspects(direction * values, direction) for values in self.values]
        suspects, gaps, ends = (list(part) for part in zip(*found, strict=True))
        if not any(flags.any() for flags in suspects):
            return suspects
        measured = [np.isfinite(values) for values in self.values]
        suspects = self._without_real_ends(suspects, ends, measured, direction)
        count, cells = (sum(int(flags.sum()) for flags in part) for part in (suspects, measured))
        # Responses crowd into a few samples, and slips do not, so the usual sample gives their rate.
        crowds = np.concatenate([flags.sum(axis=2) for flags in suspects], axis=None)
        rate = np.minimum(crowds, np.median(crowds) + 2 + 3 * np.sqrt(np.median(crowds))).sum() / cells
        alike = [(gap > FAR / 2).any(axis=0) for gap in gaps]
        by_time: list[list] = [[flags.any(axis=0) for flags in part] for part in (suspects, measured)]
        each = rate * np.mean([len(values) for values in self.values])
        shared = shared_between_series(self.data, by_time[0], alike, by_time[1], each)
        for flags, seen, real in zip(suspects, measured, shared, strict=True):
            crowded = beyond_chance(flags.sum(axis=2) - 1, seen.sum(axis=2), rate, count)
            # Replicates that lack the spike outvote the other genes and series.
            flags &= (seen.sum(axis=0) > 2) | ~(real | (crowded[..., None] & (seen.sum(axis=0) < 2)))
        return suspects

    def _suspects(self, values: np.ndarray, direction: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which values stand far above their witnesses, by how many deviations, and which lack one side."""
        top = np.fmax.reduce(values)
        highest = values == top
        second = np.fmax.reduce(np.where(highest, np.nan, values))
        replicates = np.where(highest & (highest.sum(axis=0) == 1), second, top)
        typical = median(values)
        before, after = neighbours(typical)
        nearest = np.fmax(replicates, np.fmax(before, after))
        # A real pulse has shoulders, and comes where other genes move too.
        outer = neighbours(before)[0] - before, neighbours(after)[1] - after, before - after
        shoulders = np.nan_to_num(np.fmax.reduce(np.abs(outer)))
        unrest = np.fmax(spread((values - nearest) / self.noise, 2) / 2, 1)[..., None]
        gap, alone = values - nearest, np.isnan(replicates)
        deviations = gap / self.noise
        suspects = (deviations > FAR * unrest) & (gap > 2 * shoulders * alone)

        pair = np.abs(self.level(direction * np.array([values[suspects], nearest[suspects]])))
        sparse = alone[suspects] & (values.shape[1] < SPARSE_TIMES)
        suspects[suspects] = pair.max(axis=0) > np.where(sparse, SPARSE_FOLD, FOLD) * pair.min(axis=0)
        return suspects, deviations, alone & np.isnan(before + after)

    def _without_real_ends(
        self, suspects: list[np.ndarray], ends: list[np.ndarray], measured: list[np.ndarray], direction: int
    ) -> list[np.ndarray]:
        """A fast start or a late response looks like a slip, so ends are judged only where slips abound."""
        odd, end, seen = stacked(suspects), stacked(ends), stacked(measured)
        inside = (odd & ~end).sum()
        rate = inside / max((seen & ~end).sum(), 1)
        usual = inside > 1 and bdtrc((odd & end).sum() - 1, (seen & end).sum(), rate) > 0.001
        levels = stacked(self.levels)
        others = np.where(odd, np.nan, levels)
        fold = FOLD if usual else END_FOLD if len(suspects) > 1 else np.inf
        low, high = np.fmin.reduce(others) / fold, np.fmax.reduce(others) * fold
        return [
            flags & (~at_end | (values > high if direction > 0 else (values < low) & (values > 0)))
            for flags, at_end, values in zip(suspects, ends, self.levels, strict=True)
        ]
