import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grnopt import Dataset, Series, SteadyState
from grnopt.corrections import correct

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def ragged(seed: int) -> Dataset:
    """Small, uneven data with any mixture of gaps, zeros, constants, batches, depths and mutants."""
    rng = np.random.default_rng(seed)
    genes, scale = rng.choice([1, 2, 4, 9, 30]), rng.choice([None, "linear", "log2"])
    gaps, zeros, noise, loading = (rng.choice([0, 0, 0.1, 0.6]) for _ in range(4))
    known = {name: rng.random() < 0.3 for name in ("batches", "depths", "cells", "fold", "whole")}

    def values(*shape):
        logs = rng.normal(0, noise, (*shape, genes)) + rng.normal(0, loading, (*shape, 1))
        levels = np.exp(logs + np.arange(genes) % 3) * (rng.random(logs.shape) >= zeros)
        levels[rng.random(logs.shape) < gaps] = np.nan
        levels[rng.random(shape) < gaps / 2] = np.nan
        return np.round(levels) if known["whole"] else levels

    series = []
    for number in range(rng.choice([1, 2, 5])):
        shape = (rng.choice([1, 1, 3]), rng.choice([2, 3, 5, 13, 70]))
        about = {
            "batches": rng.choice(np.array(["a", "b", "c", ""], object), shape),
            "depths": rng.lognormal(0, 1, shape),
            "cells": rng.integers(0, 50, shape),
        }
        replicates = values(*shape)
        if known["fold"]:
            replicates[:, 0] = scale != "log2"
        mutated = {"g0": 0.0} if rng.random() < 0.2 else {}
        about = {name: array for name, array in about.items() if known[name]}
        series.append(Series(str(number), np.cumsum(rng.random(shape[1])), replicates, mutated, **about))
    states = values(rng.choice([0, 0, 1, 7])) * rng.choice([1, 5])
    steady = tuple(SteadyState(f"s{n}", row, {f"g{n}": 0.0}) for n, row in enumerate(states))
    return Dataset(tuple(f"g{n}" for n in range(genes)), tuple(series), steady, scale=scale and str(scale))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_any_data_keeps_its_shape_and_loses_only_the_values_that_are_named(seed):
    data = ragged(seed)
    before = data.samples.copy()
    corrected = correct(data)
    assert (corrected.data.genes, corrected.data.scale) == (data.genes, data.scale)
    assert np.array_equal(
        np.vstack([p.levels for p in data.with_values(np.array).series]),
        before[: len(before) - len(data.steady)],
        equal_nan=True,
    )
    assert not np.isinf(corrected.data.samples).any()
    named = corrected.table[corrected.table.factor.isna()]
    for old, new in zip(data.series, corrected.data.series, strict=True):
        assert new.weights is None or (np.isfinite(new.weights) & (new.weights >= 0)).all()
        if len(old.times) == len(new.times):
            lost = np.isfinite(old.replicates) & np.isnan(new.replicates)
            assert set(old.times[lost.any(axis=(0, 2))]) == set(named.time[named.series == old.name])
    for old, new in zip(data.steady, corrected.data.steady, strict=True):
        assert np.array_equal(np.isnan(old.levels), np.isnan(new.levels))
