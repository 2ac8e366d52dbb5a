"""The data as natural logarithms, in which a factor is a shift, and each gene's noise there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grnopt.data.dataset import LOG_BASES, Dataset, Series
from grnopt.data.robust import departures, mean, median, spread

#: A factor that all genes share is estimated from no more than this many, and no fewer.
MOST_GENES, LEAST_GENES = 600, 4
#: A gene's noise is drawn toward the usual gene's as if by this many values. Their median is worth a third.
MODERATION = 30


@dataclass(frozen=True, eq=False)
class Logarithms:
    """Each series' `[replicate, time, gene]`, and `steady[state, gene]`. Zeros and mutated genes are gaps."""

    series: list[np.ndarray]
    steady: np.ndarray

    @classmethod
    def of(cls, data: Dataset) -> "Logarithms":
        def logs(values: np.ndarray, mutated: Mapping[str, float]) -> np.ndarray:
            values = unmutated(data, values, mutated)
            if data.scale in LOG_BASES:
                return values * np.log(LOG_BASES[data.scale])
            return np.log(np.where(values > 0, values, np.nan))

        steady = np.array([logs(state.levels, state.perturbation) for state in data.steady])
        series = [logs(part.replicates, part.perturbation) for part in data.series]
        return cls(series, steady.reshape(len(steady), len(data.genes)))

    @classmethod
    def of_panel(cls, data: Dataset) -> "Logarithms":
        """Only genes that change and are nearly always measured, and of a genome an even sample."""
        present = data.samples > (-np.inf if data.scale in LOG_BASES else 0)
        seen = present.sum(axis=0)
        usable = (seen >= 0.75 * seen.max()) & (np.fmax.reduce(data.samples) > np.fmin.reduce(data.samples))
        names = sorted(np.array(data.genes, dtype=object)[usable])
        return cls.of(data.select(names[:: 1 + len(names) // MOST_GENES]))

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """Each series' means, `[time, gene]`."""
        return [mean(values) for values in self.series]

    @cached_property
    def noise(self) -> np.ndarray:
        return moderated_noise([departures(values) for values in self.series])


def unmutated(data: Dataset, values: np.ndarray, mutated: Mapping[str, float]) -> np.ndarray:
    """`values[..., gene]` with gaps for the mutated genes."""
    values = values.astype(float)
    values[..., [data.index[gene] for gene in mutated if gene in data.index]] = np.nan
    return values


def stacked(series: Sequence[np.ndarray]) -> np.ndarray:
    """Several `[..., gene]` as one `[sample, gene]`."""
    return np.vstack([values.reshape(np.prod(values.shape[:-1]), values.shape[-1]) for values in series])


def moderated_noise(departures: Sequence[np.ndarray]) -> np.ndarray:
    """Each gene's standard deviation. One that is small by chance is raised toward the usual one."""
    residuals = stacked(departures)
    own, count = np.nan_to_num(spread(residuals)), np.isfinite(residuals).sum(axis=0)
    usual = np.nan_to_num(median(own[own > 0]), nan=1)
    return np.maximum(own, np.sqrt((count * own**2 + MODERATION * usual**2) / (count + MODERATION)))


def is_noisy(series: Sequence[Series]) -> bool:
    """Noise turns a course's curvature over at most steps, and smooth dynamics seldom do."""
    bends = [np.diff(part.levels[1:], 2, axis=0) for part in series]
    turns = stacked([np.sign(bend[1:] * bend[:-1]) for bend in bends if len(bend) > 1] or [np.zeros((1, 1))])
    return bool(mean(turns.ravel()) < 0)
