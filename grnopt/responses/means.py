"""A data set as mean log2 levels, one for each time of each series and for each steady state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grnopt.data.dataset import LOG_BASES, Dataset, Series

#: Before a logarithm, levels gain this quantile of the positive ones, and counts this many reads.
BACKGROUND_QUANTILE, PRIOR_COUNT = 0.05, 1.0
#: The squared biological variation that is assumed in weighing a deep sample against a shallow one.
DISPERSION = 0.05


@dataclass(frozen=True, eq=False)
class LogMeans:
    """`means[sample, gene]`, NaN at gaps, and their `weights`, in the order of `data.samples`.

    `scatter[gene]` is the weighted sum of squares among replicates, on `freedom[gene]` degrees of freedom.
    """

    data: Dataset
    means: np.ndarray
    weights: np.ndarray
    scatter: np.ndarray
    freedom: np.ndarray

    @classmethod
    def of(cls, data: Dataset) -> "LogMeans":
        logs, usual = _in_log2(data), np.nanmean(data.samples, axis=0)
        means, weights = [], []
        scatter, freedom = np.zeros((2, len(data.genes)))
        for part in logs.series:
            measured = np.isfinite(part.replicates)
            weight = measured * _precision(part, usual)
            values, total = np.where(measured, part.replicates, 0), weight.sum(axis=0)
            mean = (weight * values).sum(axis=0) / np.where(total > 0, total, 1)
            scatter += (weight * (values - mean) ** 2).sum(axis=(0, 1))
            freedom += np.maximum((weight > 0).sum(axis=0) - 1, 0).sum(axis=0)
            means.append(np.where(total > 0, mean, np.nan))
            weights.append(total)
        means += [state.levels for state in logs.steady]
        weights += [np.isfinite(state.levels) for state in logs.steady]
        return cls(data, np.vstack(means), np.vstack(weights).astype(float), scatter, freedom)

    @cached_property
    def spans(self) -> list[slice]:
        """Each series' samples. The steady states follow the last."""
        ends = np.cumsum([len(part.times) for part in self.data.series]).tolist()
        return list(map(slice, [0, *ends[:-1]], ends))

    @cached_property
    def average(self) -> np.ndarray:
        return np.nansum(self.weights * self.means, axis=0) / np.maximum(self.weights.sum(axis=0), 1e-300)

    @cached_property
    def reference(self) -> int:
        """The series that is most like a control: no mutant if that can be, and the one that moves least."""

        def unrest(place: int) -> tuple[bool, float]:
            steps = self.means[self.spans[place]] - self.means[self.spans[place].start]
            return bool(self.data.series[place].perturbation), np.nansum(steps**2) / len(steps)

        return min(range(len(self.spans)), key=unrest)

    @cached_property
    def changes(self) -> np.ndarray:
        """`changes[sample, gene]`: log2 fold changes from each gene's first value in the reference series."""
        means = np.roll(self.means, -self.spans[self.reference].start, axis=0)
        return self.means - means[np.isfinite(means).argmax(axis=0), np.arange(means.shape[1])]


def _in_log2(data: Dataset) -> Dataset:
    """Values of a doubtful scale that may well be logarithms are left as they are."""
    if data.scale in LOG_BASES:
        return data.with_values(lambda values: values * np.log2(LOG_BASES[data.scale or ""]))
    levels = data.samples[np.isfinite(data.samples)]
    if not (levels > 0).any() or (data.scale_doubt() and levels.max() <= 50):
        return data
    # Noise that takes levels below 0 shows how far above 0 they still mean nothing.
    floor = min(np.nanmin(part.replicates) for part in data.series)
    depths = [part.depths[part.depths > 0] for part in data.series if part.depths is not None]
    if depths:
        background = PRIOR_COUNT / np.median(np.concatenate(depths))
    else:
        # A gene on a far smaller scale than the others keeps its own fold changes.
        background = np.quantile(levels[levels > 0], BACKGROUND_QUANTILE) - min(floor, 0)
        background = np.fmin(background, np.fmax.reduce(np.abs(data.samples)) / 20 + 1e-300)
    return data.with_values(lambda values: np.log2(np.maximum(values, 0) + background))


def _precision(part: Series, usual: np.ndarray) -> np.ndarray | float:
    """The logarithm of a negative binomial count has a variance of about 1 / mean + dispersion."""
    if part.depths is None:
        return 1.0 if part.weights is None else part.weights
    depths = np.nan_to_num(part.depths)[..., None]
    return depths * (1 + DISPERSION * usual) / (1 + DISPERSION * usual * depths)
