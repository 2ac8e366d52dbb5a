"""Scaled units, in which every search runs, so that the user's own units do not matter."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from grnopt.data.binning import oversampling
from grnopt.data.dataset import Dataset, Series

Scaling = Literal["max", "area", "none"]
# Rounding removes the last-bit differences between hours and minutes, which a search would amplify.
KEPT_BITS = 32


def rounded(values: np.ndarray | float) -> np.ndarray:
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.rint(np.ldexp(mantissa, KEPT_BITS)), exponent - KEPT_BITS)


@dataclass(frozen=True, eq=False)
class Units:
    """The size of one scaled unit of `time`, and of each gene's level: `levels[gene]`."""

    time: float
    levels: np.ndarray

    @classmethod
    def of(cls, data: Dataset, scaling: Scaling = "max") -> "Units":
        """Levels by each gene's maximum or area, and time in steps that follow the genes' courses.

        A step is the median sampling interval, or several of them where the samples are far denser.
        """
        if scaling == "none":
            return cls(1.0, np.ones(len(data.genes)))
        time = float(np.median(np.concatenate([np.diff(part.times) for part in data.series])))
        time *= oversampling(data.series)
        if scaling == "max":
            levels = np.fmax.reduce(np.abs(data.samples))
        else:
            levels = np.mean([_areas(part.times / time, part.levels) for part in data.series], axis=0)
        return cls(time, np.where(levels > 0, levels, 1.0))

    def scaled(self, data: Dataset) -> Dataset:
        """Inputs keep their values."""

        def in_scaled_time(part: Series) -> Series:
            inputs = {name: replace(p, times=self.scaled_time(p.times)) for name, p in part.inputs.items()}
            return replace(part, times=self.scaled_time(part.times), inputs=inputs)

        series = tuple(map(in_scaled_time, data.series))
        return replace(data, series=series).with_values(lambda values: rounded(values / self.levels))

    def scaled_time(self, times: np.ndarray | float) -> np.ndarray:
        return rounded(times / self.time)


def _areas(times: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return np.trapezoid(np.abs(np.nan_to_num(filled(times, levels))), times, axis=0)


def filled(times: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """`levels[time, gene]` with straight lines across the gaps. A gene with no values keeps its NaN."""
    levels, seen = levels.copy(), np.isfinite(levels)
    for gene in np.flatnonzero(seen.any(axis=0) & ~seen.all(axis=0)):
        known = seen[:, gene]
        levels[:, gene] = np.interp(times, times[known], levels[known, gene])
    return levels
