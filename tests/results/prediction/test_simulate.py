"""Simulations of linear systems, against their closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.stats import norm

import grnopt

CHAIN = [[0, 0, 0], [0.5, 0, 0], [0, -0.4, 0]]


def levels(table, column="value"):
    return table[column].to_numpy().reshape(-1, table.gene.nunique())


@given(st.integers(0, 1000), st.floats(-5, 5))
def test_new_starts_and_times_follow_the_matrix_exponential(linear, seed, first):
    rng = np.random.default_rng(seed)
    weights, start = rng.normal(0, 0.4, (3, 3)) * (1 - np.eye(3)), rng.random(3)
    result, times = linear(weights), first + np.array([0, 0.3, 2, 7])
    table = result.simulate(start=dict(zip(result.genes, start, strict=True)), times=times)
    matrix = weights - np.eye(3)
    rest = np.linalg.solve(matrix, -np.ones(3))
    expected = [rest + expm(matrix * (time - first)) @ (start - rest) for time in times]
    np.testing.assert_allclose(levels(table), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("lag", [0, 2])
@pytest.mark.parametrize(
    ("mutation", "expected"),
    [
        ({}, [1, 1.5, 0.4]),
        ({"knockout": "g0"}, [0, 1, 0.6]),
        ({"knockout": ["g0", "g1"]}, [0, 0, 1]),
        ({"knockdown": "g1"}, [1, 0.75, 0.7]),
        ({"knockdown": {"g0": 0.2}}, [0.2, 1.1, 0.56]),
        ({"overexpress": "g0"}, [2, 2, 0.2]),
        ({"overexpress": {"g0": 3}, "knockout": "g2"}, [3, 2.5, 0]),
        ({"stimulate": {"g1": 0.5}}, [1, 2, 0.2]),
    ],
)
def test_mutants_come_to_rest_where_algebra_says(linear, mutation, expected, lag):
    table = linear(CHAIN, lag=lag).simulate(steady=True, **mutation)
    assert table.value.tolist() == pytest.approx(expected, abs=1e-5)


def test_a_stimulus_can_be_moved_replaced_or_removed(linear):
    result, times = linear([[0]], start=1, stimulus=(0, 1), push=2), np.arange(5.0)

    def pulse(size, begin, end):
        return 1 + size * (np.exp(-np.maximum(times - end, 0)) - np.exp(-np.maximum(times - begin, 0)))

    assert result.simulate().value.tolist() == pytest.approx(pulse(2, 0, 1))
    assert result.simulate(stimulus="1.5:3").value.tolist() == pytest.approx(pulse(2, 1.5, 3))
    assert result.simulate(stimulate={"g0": -1}).value.tolist() == pytest.approx(pulse(-1, 0, 1))
    assert result.simulate(stimulus="none").value.tolist() == pytest.approx(np.ones(5))


def test_later_times_still_start_where_the_series_did(linear):
    table = linear([[0]]).simulate(times="0.1:0.3:0.1")
    assert table.time.tolist() == [0.1, 0.2, 0.3]
    assert table.value.tolist() == pytest.approx(1 - np.exp(-table.time))


def test_a_divergence_names_its_gene_and_time(linear):
    with pytest.raises(grnopt.DivergenceError) as caught:
        linear([[0, 0], [0, 3]], basal=0, start=1).simulate(times=[0, 1000])
    assert (caught.value.gene, caught.value.series) == ("g1", "s")
    assert caught.value.time == pytest.approx(np.log(1e12) / 2, rel=0.02)


def test_an_oscillator_is_said_not_to_rest(linear):
    with pytest.raises(grnopt.GrnoptError, match="does not come to rest"):
        linear([[0, 1], [-1, 0]], decay=0).simulate(steady=True)


def test_a_wide_stiff_network_comes_to_rest(linear):
    rng = np.random.default_rng(0)
    weights, decay = np.eye(80, k=-1) * rng.uniform(-1, 1, 80), 10 ** rng.uniform(-3, 1, 80)
    table = linear(weights * decay[:, None], decay, decay, lag=1).simulate(steady=True)
    np.testing.assert_allclose(table.value, np.linalg.solve(np.eye(80) - weights, np.ones(80)), atol=1e-4)


def with_members(result, basals, noise):
    system = result.model.system
    members = tuple(replace(system, gene_values=np.array([[basal], [1.0]])) for basal in basals)
    return replace(result, model=replace(result.model, ensemble=members, noise=np.array([[noise], [0.0]])))


def test_bands_are_quantiles_of_the_members_blurred_by_noise(linear):
    basals = [0.8, 1.0, 1.1, 1.5]
    row = with_members(linear([[0]]), basals, 0.1).simulate(steady=True, bands=True).iloc[0]
    assert [norm.cdf(end, basals, 0.1).mean() for end in (row.lower, row.upper)] == pytest.approx(
        [0.05, 0.95], abs=1e-3
    )


def test_a_band_is_unbounded_where_many_members_diverge(linear):
    result = with_members(linear([[0]]), [1.0], 0.1)
    wild = replace(result.model.system, gene_values=np.array([[1.0], [-20.0]]))
    result = replace(result, model=replace(result.model, ensemble=(*result.model.ensemble, wild)))
    assert np.isinf(result.simulate(bands=True).upper.iloc[-1])


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"knockout": "G0"}, "g0"),
        ({"knockout": "g0", "knockdown": "g0"}, "another way"),
        ({"knockdown": {"g0": 2}}, "from 0 to 1"),
        ({"overexpress": {"g0": 0.5}}, "from 1 up"),
        ({"start": {"g0": "high"}}, "a number for each gene"),
        ({"start": {"g0": np.nan}}, "finite"),
        ({"series": "t"}, "series"),
        ({"times": "1:0:1"}, "FIRST:LAST:STEP"),
        ({"times": "0:1:0"}, "FIRST:LAST:STEP"),
        ({"times": "0:1e9:1e-3"}, "at most"),
        ({"times": [-1, 2]}, "--start"),
        ({"times": [1], "steady": True}, "no times"),
        ({"stimulus": "3:1"}, "START:END"),
        ({"stimulus": "1:3"}, "No stimulus was fitted"),
        ({"bands": True}, "no ensemble"),
    ],
)
def test_a_bad_request_says_what_to_do(linear, request_, message):
    with pytest.raises(grnopt.InputError, match=message):
        linear(CHAIN).simulate(**request_)


def test_a_crowd_of_genes_follows_the_matrix_exponential(linear):
    weights = np.eye(600, k=-1) * np.random.default_rng(0).uniform(-1, 1, 600)
    rest = np.linalg.solve(np.eye(600) - weights, np.ones(600))
    expected = rest - expm(2 * (weights - np.eye(600))) @ rest
    np.testing.assert_allclose(linear(weights).simulate(times=[2]).value, expected, atol=1e-5)


def test_a_jacobian_that_cannot_be_factorised_is_a_divergence(linear, monkeypatch):
    def singular(_):
        raise RuntimeError("Factor is exactly singular")

    monkeypatch.setattr("grnopt.engine.reference.PATIENCE", 1)
    monkeypatch.setattr("scipy.integrate.BDF._step_impl", singular)
    with pytest.raises(grnopt.DivergenceError):
        linear(np.eye(80, k=-1)).simulate()
