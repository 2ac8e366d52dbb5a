"""What real experiments do to clean levels, for testing a method against it."""

from dataclasses import replace
from typing import Literal

import numpy as np

from grnopt.data.dataset import Dataset, Series
from grnopt.data.scales import size_factors
from grnopt.datasets.simulated import at_least
from grnopt.errors import InputError


def distort(
    data: Dataset,
    *,
    loading: float = 0.0,
    gain: float = 0.0,
    steady_unit: float = 1.0,
    batch: float = 0.0,
    batches: Literal["series", "samples"] = "series",
    outliers: float = 0.0,
    outlier_fold: float = 20.0,
    dropouts: float = 0.0,
    failed: int = 0,
    counts: float = 0.0,
    fold_change: bool = False,
    seed: int = 0,
) -> Dataset:
    """The data as linear levels, with these effects in this order.

    `loading`, `gain` and `batch` are standard deviations of log-normal factors: one for each sample, for
    each series, and for each gene in each of two `batches`, which split the series or the samples. The
    steady states are multiplied by `steady_unit`. A share `outliers` of the series' values is multiplied by
    `outlier_fold`, a share `dropouts` is set to 0, and so is all of that many `failed` samples. `counts`
    draws Poisson counts with that mean for each gene, and normalises them as `read` does. `fold_change`
    divides each series by its first time.
    """
    at_least(loading=(loading, 0), gain=(gain, 0), batch=(batch, 0), failed=(failed, 0), seed=(seed, 0))
    at_least(steady_unit=(steady_unit, 1e-12), outlier_fold=(outlier_fold, 0), counts=(counts, 0))
    for name, share in {"outliers": outliers, "dropouts": dropouts}.items():
        if not 0 <= share < 1:
            raise InputError(f"Cannot simulate with {name}={share}: give a share from 0 to below 1.")
    if steady_unit != 1 and not data.steady:
        raise InputError("steady_unit needs steady states. Add perturbations=true, or leave it out.")
    data = data.linear()
    # Each effect has its own stream, so that adding one leaves the others as they were.
    rngs = iter(np.random.default_rng([seed, 1]).spawn(7))
    sizes = [part.replicates[..., 0].size for part in data.series]
    series, genes = np.repeat(np.arange(len(sizes)), sizes), len(data.genes)
    values = np.vstack([part.replicates.reshape(-1, genes) for part in data.series])
    at_rest = np.array([state.levels for state in data.steady]).reshape(-1, genes) * steady_unit

    values = values * next(rngs).lognormal(0, loading, (len(values), 1))
    values *= next(rngs).lognormal(0, gain, (len(sizes), 1))[series]
    rng = next(rngs)
    second = 2 * series >= len(sizes) if batches == "series" else rng.permutation(len(values)) % 2 == 1
    values *= rng.lognormal(0, batch, (2, genes))[second.astype(int)]
    values[next(rngs).random(values.shape) < outliers] *= outlier_fold
    values[next(rngs).random(values.shape) < dropouts] *= 0
    values[next(rngs).permutation(len(values))[:failed]] *= 0
    known = {"batches": np.where(second, "B", "A").astype(object)} if batch else {}
    if counts:
        every = np.vstack([values, at_rest])
        means = np.maximum(every, 0) * counts / np.nanmean(every, axis=0)
        drawn = np.where(np.isnan(means), np.nan, next(rngs).poisson(np.nan_to_num(means)))
        depths = size_factors(drawn)
        values, at_rest = np.split(drawn / depths[:, None], [len(values)])
        known["depths"] = depths[: len(values)]

    def distorted(number: int, part: Series) -> Series:
        shape = part.replicates.shape
        about = {name: array[series == number].reshape(shape[:2]) for name, array in known.items()}
        part = replace(part, replicates=values[series == number].reshape(shape), **about)
        first = np.where(part.levels[0] > 0, part.levels[0], np.nan)
        return replace(part, replicates=part.replicates / first) if fold_change else part

    return replace(
        data,
        series=tuple(distorted(number, part) for number, part in enumerate(data.series)),
        steady=tuple(replace(state, levels=row) for state, row in zip(data.steady, at_rest, strict=True)),
    )
