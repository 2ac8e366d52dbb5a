"""The weight that a sample earns by its depth, or by the cells that it sums.

A negative binomial count with mean m has the relative variance 1/m + dispersion. Only that variance is
used, so counts need not be whole numbers. A weight compares a sample with the usual one at the same level,
and so it holds on any scale that a method works in.
"""

from dataclasses import replace

import numpy as np

from grnopt.corrections.corrected import Corrected
from grnopt.corrections.logarithms import stacked
from grnopt.data.dataset import Dataset
from grnopt.data.robust import departures, mean, median

LEAST_DISPERSION = 1e-3


def weigh_samples(data: Dataset) -> Corrected:
    depths, cells = (_usual([getattr(part, name) for part in data.series]) for name in ("depths", "cells"))
    if np.isnan(depths) and np.isnan(cells):
        return Corrected(data)
    counting, dispersion = 1 / np.fmax(mean(data.samples), 1e-3), dispersions(data)
    series = []
    for part in data.series:
        share = np.ones(part.replicates.shape[:2]) if part.cells is None else part.cells / cells
        weights = np.where(share > 0, share, 1)[..., None] * np.ones(len(data.genes))
        if part.depths is not None:
            depth = np.where(part.depths > 0, part.depths, depths)[..., None]
            weights = (counting / depths + dispersion) / (counting / depth + dispersion / weights)
        series.append(replace(part, weights=weights if part.weights is None else weights * part.weights))
    by = [
        name
        for name, usual in {"its sequencing depth": depths, "its number of cells": cells}.items()
        if np.isfinite(usual)
    ]
    return Corrected(replace(data, series=tuple(series)), (f"Weighted each sample by {' and '.join(by)}.",))


def dispersions(data: Dataset) -> np.ndarray:
    """Each gene's relative variance beyond that of counting, by moments, and no less than the usual one."""
    excess, squares = [], []
    for part in data.series:
        counting = 0 if part.depths is None else part.levels / np.fmax(part.depths, 1e-9)[..., None]
        excess.append(departures(part.replicates) ** 2 - counting)
        squares.append(part.levels**2 + 0 * excess[-1])
    power = mean(stacked(squares))
    own = mean(stacked(excess)) / np.where(power > 0, power, np.nan)
    return np.fmax(np.fmax(own, median(own)), LEAST_DISPERSION)


def _usual(arrays: list[np.ndarray | None]) -> float:
    values = np.concatenate([[], *(array.ravel() for array in arrays if array is not None)])
    return float(median(values[values > 0]))
