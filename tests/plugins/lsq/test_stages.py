"""Intervals, ensembles and the other stages, against the simulator's truth and textbook least squares."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import grnopt

KEYS = ["target", "regulator", "parameter"]
EDGE = pd.DataFrame({"regulator": ["a"], "target": ["b"]})


@pytest.fixture(scope="module")
def truth():
    return grnopt.datasets.simulate_hill(genes=8, series=8, decades=2, seed=3)


@pytest.fixture(scope="module")
def result(truth):
    return grnopt.infer(replace(truth.data, series=truth.data.series[3:]), jobs=1)


def test_intervals_hold_most_true_values_and_some_are_determined(truth, result):
    table = result.intervals.merge(truth.parameters, on=KEYS, suffixes=("", "_true"))
    table = table[table.parameter != "activates"]
    assert table.value.between(table.lower, table.upper).all()
    assert 0.75 < table.value_true.between(table.lower, table.upper).mean() < 1
    assert table.query("parameter == 'decay'").determined.all()
    assert not table.query("parameter == 'n'").determined.all()


def test_bands_cover_most_held_out_points_but_not_all(truth, result):
    inside = []
    for series in truth.data.series[:3]:
        start = dict(zip(truth.data.genes, series.levels[0], strict=True))
        table = result.simulate(start=start, times=series.times, bands=True)
        inside.append(pd.Series(series.levels.ravel()).between(table.lower, table.upper)[len(start) :])
    assert 0.8 < np.mean(inside) < 0.97


def test_members_differ_in_their_edges(result):
    assert len({tuple(member.edge_regulator) for member in result.model.ensemble}) > 1


def test_a_stored_result_gives_the_same_bands_intervals_and_suggestions(result, tmp_path):
    result.save(tmp_path)
    stored = grnopt.load(tmp_path)
    pd.testing.assert_frame_equal(
        *(r.simulate("G1", steady=True, bands=True) for r in (stored, result)), rtol=1e-3
    )
    pd.testing.assert_frame_equal(stored.intervals, result.intervals, check_dtype=False)
    pd.testing.assert_frame_equal(stored.suggest(), result.suggest())


def relaxing(noise, rate):
    times, rng = np.linspace(0, 600, 61), np.random.default_rng(0)
    levels = 50 + 20 * np.exp(-np.outer(times, [rate, 0.01])) + rng.normal(0, noise, (61, 2))
    data = grnopt.Dataset(("a", "b"), (grnopt.Series("s", times, levels[None]),), scale="linear")
    table = grnopt.infer(data, model="linear", network=EDGE, jobs=1).intervals
    return times, levels[:, 0], table.set_index(KEYS).loc["a", "", "decay"]


def test_an_interval_is_as_wide_as_textbook_least_squares_makes_it():
    times, levels, decay = relaxing(0.3, 0.008)
    best, covariance = curve_fit(lambda t, a, b, k: a + b * np.exp(-k * t), times, levels, [50, 20, 0.01])
    assert decay.value == pytest.approx(best[2], rel=0.02)
    assert decay.upper - decay.lower == pytest.approx(2 * 1.67 * covariance[2, 2] ** 0.5, rel=0.3)
    assert decay.determined


def test_the_decay_of_a_gene_at_rest_is_not_determined():
    assert not relaxing(0.3, 0.0)[2].determined


@pytest.fixture(scope="module")
def both_needed():
    """T needs A and B, which saturate it in the series, so that only their knockouts show the edges."""
    rng, times = np.random.default_rng(0), np.arange(12.0)

    def measured(levels):
        return np.array(levels) * np.exp(rng.normal(0, 0.02, np.shape(levels)))

    courses = [1 + np.outer(np.exp(-times / 2), rng.uniform(-0.3, 0.3, 3)) for _ in range(3)]
    series = tuple(grnopt.Series(str(k), times, measured(course)[None]) for k, course in enumerate(courses))
    steady = (
        grnopt.SteadyState("wild type", measured([1, 1, 1])),
        grnopt.SteadyState("no A", measured([0, 1, 0.01]), {"A": 0.0}),
        grnopt.SteadyState("no B", measured([1, 0, 0.01]), {"B": 0.0}),
    )
    return grnopt.Dataset(("A", "B", "T"), series, steady, scale="linear")


class OneEdge(grnopt.Screen):
    def run(self, data, context):
        return grnopt.Screening(pd.DataFrame({"regulator": ["A"], "target": ["T"], "sign": [1]}))


def test_a_mutant_adds_the_edge_that_the_screen_missed(both_needed):
    result = grnopt.infer(both_needed, screen=OneEdge(), jobs=1)
    for knockout, expected in (((), 1), ("A", 0), ("B", 0), (("A", "B"), 0)):
        assert result.simulate(knockout, steady=True).value.iloc[-1] == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize(
    "knowledge",
    [
        {"regulators": ["A"]},
        {"prior": pd.DataFrame({"regulator": ["B"], "target": ["T"], "rule": ["forbidden"]})},
        {"network": pd.DataFrame({"regulator": ["A"], "target": ["T"]})},
    ],
    ids=lambda knowledge: next(iter(knowledge)),
)
def test_no_edge_is_added_against_what_the_user_knows(both_needed, knowledge):
    result = grnopt.infer(both_needed, screen=OneEdge(), jobs=1, **knowledge)
    assert "B" not in set(result.parameters.query("target == 'T'").regulator)


def test_blocks_and_workers_do_not_change_the_fit(truth, monkeypatch):
    whole = grnopt.infer(truth.data, network=truth.network, jobs=1)
    monkeypatch.setattr("grnopt.estimation.posterior.BLOCK", 3)
    split = grnopt.infer(truth.data, network=truth.network, jobs=2)
    np.testing.assert_allclose(split.fit.error, whole.fit.error, rtol=0.02)
    decays = [each.intervals.query("parameter == 'decay'").upper for each in (split, whole)]
    np.testing.assert_allclose(*decays, rtol=0.02)
