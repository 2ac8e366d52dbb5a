from dataclasses import replace

import numpy as np
import pytest

from grnopt import Profile, Units
from grnopt.corrections import correct
from grnopt.datasets import simulate_hill


def cycles(count, times=600):
    return np.sin(2 * np.pi * (count * np.arange(times)[:, None] / times + np.arange(6) / 6))


@pytest.mark.parametrize(("count", "least", "most"), [(1, 20, 21), (5, 50, 90), (60, 600, 600)])
def test_bins_are_as_wide_as_the_dynamics_allow(experiment, count, least, most):
    (part,) = correct(experiment([cycles(count)])).data.series
    assert least <= len(part.times) <= most


def test_bins_keep_the_course_and_their_scatter_measures_the_noise(experiment):
    (part,) = correct(experiment([cycles(1)], noise=0.1)).data.series
    logs = np.log(part.replicates)
    errors = logs.mean(axis=0) - np.sin(2 * np.pi * (part.times[:, None] / 600 + np.arange(6) / 6))
    assert errors.std(axis=0).mean() == pytest.approx(0.1 / np.sqrt(30), rel=0.3)
    assert np.sqrt(logs.var(axis=0, ddof=1).mean()) == pytest.approx(0.1 / np.sqrt(10), rel=0.15)


def test_no_bin_spans_the_switch_of_an_input(experiment):
    data = experiment([np.where(np.arange(600)[:, None] > 100, 0.2, 0) * np.linspace(-1, 1, 6)])
    drug = {"drug": Profile(np.array([100.0]), np.array([1.0]))}
    (part,) = correct(replace(data, series=(replace(data.series[0], inputs=drug),))).data.series
    assert part.times[2:5].tolist() == [74.5, 95, 115.5]


def test_the_unit_of_time_does_not_shrink_with_denser_sampling():
    units = [Units.of(simulate_hill(times=times, noise=0).data).time for times in (21, 201, 2001)]
    assert units == pytest.approx([1, 1, 1], rel=0.35)


def test_dense_exact_curves_are_thinned_and_keep_their_values():
    data = simulate_hill(series=1, times=301, noise=0).data
    (dense,), (thinned,) = data.series, correct(data).data.series
    assert len(thinned.times) < 40
    assert np.array_equal(thinned.levels, dense.levels[np.isin(dense.times, thinned.times)])
