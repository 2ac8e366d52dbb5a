"""Strains that each keep their own level of genes that follow time, and not one another."""

from dataclasses import replace

import numpy as np
import pytest

import grnopt

TIMES = np.arange(9.0)
SHAPES = 1 + np.column_stack(
    [np.sin(TIMES / 1.5) ** 2, 2 / (1 + np.exp(4 - TIMES)), TIMES * np.exp(1 - TIMES / 2)]
)


@pytest.fixture(scope="module")
def strains():
    rng = np.random.default_rng(0)
    levels = SHAPES * rng.lognormal(0, 0.3, (10, 1, 1, 3)) * rng.lognormal(0, 0.03, (10, 1, *SHAPES.shape))
    series = tuple(grnopt.Series(f"s{k}", TIMES, values) for k, values in enumerate(levels))
    data = grnopt.Dataset(("a", "b", "c"), series, scale="linear")
    return data, grnopt.infer(data, corrections=False, jobs=1)


def test_a_new_strain_follows_the_shared_course_at_its_own_level(strains, tmp_path):
    strains[1].save(tmp_path)
    truth = SHAPES * [1.4, 0.7, 1.2]
    table = grnopt.load(tmp_path).simulate(start=dict(zip("abc", truth[0], strict=True)))
    misses = (table.value.to_numpy().reshape(truth.shape) - truth) / truth.max(axis=0)
    assert np.sqrt((misses**2).mean(axis=0)).max() < 0.05
    assert '"cause of a"' in table.attrs["notes"][0]


def test_a_cause_is_in_the_model_and_not_in_the_network(strains):
    data, result = strains
    fit = grnopt.fit_of(result, data)
    assert fit.loss == pytest.approx(result.fit.loss.sum(), rel=1e-4)
    assert "cause of a" in set(result.parameters.regulator)
    assert {*result.network.regulator, *grnopt.network_of(fit).regulator} <= set(data.genes)


def test_a_network_that_explains_its_series_gets_none():
    data = grnopt.datasets.simulate_hill(genes=5, series=3, noise=0.05).data
    repeats = tuple(replace(part, name=f"{part.name} again") for part in data.series)
    assert not grnopt.infer(replace(data, series=data.series + repeats), jobs=1).model.inputs
