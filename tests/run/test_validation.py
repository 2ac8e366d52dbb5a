from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnopt


@pytest.fixture(scope="module")
def truth():
    return grnopt.datasets.simulate_hill(genes=4, series=4, noise=0.02, seed=1)


def validated(data, network, **how):
    return grnopt.infer(data, network=network, validate=True, jobs=1, **how)


def test_each_error_is_that_of_a_run_without_the_series(truth):
    result, (held_out, *others) = validated(truth.data, truth.network), truth.data.series
    blind = grnopt.infer(replace(truth.data, series=tuple(others)), network=truth.network, jobs=1)
    start = dict(zip(truth.data.genes, held_out.levels[0], strict=True))
    misses = blind.simulate(start=start).value.to_numpy().reshape(-1, 4) - held_out.levels
    expected = np.sqrt((misses[1:] ** 2).mean(axis=0)) / truth.data.samples.max(axis=0)
    np.testing.assert_allclose(result.validation.query("series == '1'").error, expected, rtol=1e-4)
    assert result.run["losses"]["held_out_error"] < result.run["losses"]["held_out_flat_error"] / 1.5
    assert not result.findings.warnings


def test_a_single_series_has_its_last_times_held_out(truth):
    series = truth.data.series[0]
    jumped = series.replicates * np.where(np.arange(21) >= 15, 3, 1)[:, None]
    before, after = (
        validated(replace(truth.data, series=(replace(series, replicates=values),)), truth.network)
        for values in (series.replicates, jumped)
    )
    assert before.validation.error.max() < 0.1
    assert after.validation.error.min() > 0.3


def test_noise_is_said_to_be_unpredictable(truth):
    rng = np.random.default_rng(0)
    result = validated(truth.data.with_values(lambda values: rng.uniform(1, 2, values.shape)), truth.network)
    assert any("no better than" in warning for warning in result.findings.warnings)


def test_the_rival_is_the_other_series_mean_course_scaled_to_the_start():
    times, gains = np.arange(9.0), np.array([1, 1.3, 2, 0.7])
    shape = 2 + np.column_stack([np.sin(2 * times), np.cos(3 * times)])
    series = [grnopt.Series(f"s{k}", times, gain * shape[None]) for k, gain in enumerate(gains)]
    data = grnopt.Dataset(("a", "b"), tuple(series), scale="linear")
    result = validated(data, pd.DataFrame({"regulator": ["a"], "target": ["b"]}))
    assert result.run["losses"]["held_out_rival_error"] < 0.002 < result.run["losses"]["held_out_flat_error"]
    assert result.run["losses"]["rival_error"] < 0.002
    assert any("no better than the other series' mean course" in text for text in result.findings.warnings)


def test_too_little_data_keeps_the_result_and_says_why(truth):
    series = truth.data.series[0]
    short = replace(series, times=series.times[:4], replicates=series.replicates[:, :4])
    result = validated(replace(truth.data, series=(short,)), truth.network)
    assert result.validation is None
    assert any("Not validated" in warning for warning in result.findings.warnings)


def treatments(count, times=12):
    """A control at rest, and series that each rise from there to their own level."""
    time, rng = np.arange(float(times)), np.random.default_rng(0)
    rises = [1 + k * (1 - np.exp(-np.outer(time, [1 / 6, 1 / 9]))) for k in 3.0 * np.arange(count + 1)]
    series = [
        grnopt.Series(f"s{k}", time, rise * rng.normal(1, 0.01, (2, times, 2)))
        for k, rise in enumerate(rises)
    ]
    network = pd.DataFrame({"regulator": ["a"], "target": ["b"]})
    return grnopt.Dataset(("a", "b"), tuple(series), scale="linear"), network


@pytest.mark.parametrize("count", [1, 2])
def test_a_control_and_its_treatments_have_their_last_times_held_out(count):
    data, network = treatments(count)
    result = validated(data, network, stimulus=(0, 11))
    assert set(result.validation.series) == {series.name for series in data.series}
    assert result.validation.error.max() < 0.06
    assert any("last times of every series" in note for note in result.findings.notes)
    assert not any("held out" in warning for warning in result.findings.warnings)


def test_a_short_control_and_treatment_are_not_said_to_fail():
    result = validated(*treatments(1, times=4))
    assert result.validation is None
    assert any("Not validated: that takes more than 4 times" in text for text in result.findings.warnings)
    assert not any("held out" in warning for warning in result.findings.warnings)
