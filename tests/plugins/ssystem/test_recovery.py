from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import grnopt
from grnopt.datasets import simulate_s_system
from grnopt_ssystem.recovery import method
from grnopt_ssystem.recovery.background import background_of
from grnopt_ssystem.recovery.moves import Linearised

KIKUCHI = simulate_s_system("kikuchi")


def recover(data=KIKUCHI.data, **how):
    return grnopt.infer(data, method="s-system", jobs=1, **how)


def values(table):
    table = table[table.parameter.isin(["alpha", "beta", "g", "h"]) & (table.value != 0)].fillna("")
    return {(row.parameter, row.target, row.regulator): row.value for row in table.itertuples()}


def edges(network):
    return set(zip(network.regulator, network.target, strict=True))


def dataset(times, courses):
    series = tuple(grnopt.Series(str(k), times, levels[None]) for k, levels in enumerate(courses))
    return grnopt.Dataset(tuple(f"G{k + 1}" for k in range(courses[0].shape[1])), series, scale="linear")


@pytest.mark.parametrize("system", ["kikuchi", "hsiao-lee-5", "hsiao-lee-10", 6, 12])
def test_clean_data_gives_every_parameter_within_one_percent(system):
    truth = simulate_s_system(system, series=15, seed=40)
    result = recover(truth.data)
    assert values(result.parameters) == pytest.approx(values(truth.parameters), rel=0.01)
    assert len(result.network.merge(truth.network)) == len(truth.network) == len(result.network)


def test_a_branched_pathway_with_regulated_degradation_is_recovered():
    def slope(_, x):
        return [
            12 * x[2] ** -0.8 - 10 * x[0] ** 0.5,
            8 * x[0] ** 0.5 - 3 * x[1] ** 0.75,
            3 * x[1] ** 0.75 - 5 * x[2] ** 0.5 * x[3] ** 0.2,
            2 * x[0] ** 0.5 - 6 * x[3] ** 0.8,
        ]

    times, starts = np.linspace(0, 3, 21), np.random.default_rng(0).uniform(0.5, 3, (6, 4))
    courses = [solve_ivp(slope, (0, 3), start, t_eval=times, rtol=1e-10, atol=1e-12).y.T for start in starts]
    found = values(recover(dataset(times, courses)).parameters)
    truth = [12, 8, 3, 2, 10, 3, 5, 6, -0.8, 0.5, 0.75, 0.5, 0.5, 0.75, 0.5, 0.2, 0.8]
    assert [found[key] for key in sorted(found)] == pytest.approx(truth, rel=0.01)


def test_noise_leaves_most_orders_right():
    truth = simulate_s_system("kikuchi", series=15, noise=0.1, seed=40)
    result = recover(truth.data)
    found, true = ({key for key in values(each.parameters) if key[2]} for each in (result, truth))
    assert 2 * len(found & true) / (len(found) + len(true)) > 0.8
    assert result.findings.tables["noise"].noise.between(0.06, 0.12).all()


def test_gaps_do_not_stop_an_exact_recovery():
    rng = np.random.default_rng(0)
    gappy = KIKUCHI.data.with_values(lambda levels: np.where(rng.random(levels.shape) < 0.1, np.nan, levels))
    assert values(recover(gappy).parameters) == pytest.approx(values(KIKUCHI.parameters), rel=0.01)


@pytest.mark.parametrize("walk", [False, True])
def test_unrelated_genes_give_no_confident_edge(walk):
    steps = np.random.default_rng(0).normal(0, 0.15, (4, 15, 6))
    network = recover(dataset(np.arange(15.0), np.exp(steps.cumsum(axis=1) if walk else steps))).network
    assert (network.score < 0.5).all()
    assert len(network) <= (5 if walk else 1)


def test_a_single_series_is_fitted_with_a_warning():
    result = recover(simulate_s_system("hsiao-lee-5", series=1, times=31, noise=0.02).data)
    assert (result.fit.free_running_error < 0.04).all()
    assert "single series" in result.findings.warnings[0]


def test_three_times_are_too_few_for_any_edge():
    result = recover(simulate_s_system("kikuchi", series=1, times=3).data)
    assert result.network.empty
    assert np.isfinite(result.fit.error).all()


def test_real_data_with_zeros_runs_free_better_than_a_flat_line(public_data):
    fit = recover(grnopt.datasets.load("sos", series="Exp1").data).fit
    assert fit.free_running_error.mean() < fit.flat_error.mean()


def test_units_change_no_order():
    series = tuple(replace(part, times=60 * part.times) for part in KIKUCHI.data.series)
    other = replace(KIKUCHI.data, series=series).with_values(lambda levels: levels * [1, 1e3, 1e-3, 7, 1])
    one, two = (
        {k: v for k, v in values(recover(d).parameters).items() if k[2]} for d in (KIKUCHI.data, other)
    )
    assert one == pytest.approx(two)


def test_a_prior_forbids_and_requires():
    prior = pd.DataFrame(
        {"regulator": ["G1", "G2"], "target": ["G2", "G5"], "rule": ["forbidden", "required"]}
    )
    found = edges(recover(prior=prior, fit=False).network)
    assert ("G1", "G2") not in found
    assert ("G2", "G5") in found


def test_a_given_network_is_the_network():
    given = KIKUCHI.network[1:][["regulator", "target"]]
    assert edges(recover(network=given).network) == edges(given)


def test_too_many_genes_are_fitted_alone(monkeypatch):
    monkeypatch.setattr(method, "LARGEST_JACOBIAN", 1000)
    result = recover()
    assert any("fitted alone" in note for note in result.findings.notes)
    assert edges(result.network) >= edges(KIKUCHI.network.query("sign != 0"))


def test_a_passed_time_limit_still_gives_a_model():
    result = recover(time_limit=1e-3)
    assert result.run["time_limited"]
    assert np.isfinite(result.fit.error).all()


@pytest.mark.parametrize(
    "part", [{"model": "hill"}, {"objective": "sparse"}, {"objective": "structure-prior"}]
)
def test_parts_that_it_cannot_use_are_refused(part):
    with pytest.raises(grnopt.InputError, match="s-system"):
        recover(**part)


def test_the_background_tells_added_noise_from_relative_noise():
    rng, times = np.random.default_rng(0), np.arange(40.0)
    levels, noise = np.exp(-times / 12)[:, None] * np.ones((4, 40, 3)), rng.normal(size=(4, 40, 3))
    assert background_of(dataset(times, levels * np.exp(0.1 * noise))) == 0
    assert background_of(dataset(times, levels + 0.01 * noise)) >= 0.3


@given(st.integers(0, 1000))
def test_a_moves_predicted_change_is_that_of_a_linear_refit(seed):
    rng = np.random.default_rng(seed)
    design, observed, used = rng.normal(size=(20, 6)), rng.normal(size=20), rng.random(6) < 0.5

    def refit(columns):
        position = np.zeros(6)
        position[columns] = np.linalg.lstsq(design[:, columns], observed)[0]
        return position, ((design @ position - observed) ** 2).sum() + 2 * columns.sum()

    linear = Linearised.of(design.T @ design, design.T @ observed, np.zeros(6), used)
    for move in linear.best_moves(np.arange(6), np.full(6, 2.0), count=4, most=6, samples=1e12):
        position, criterion = refit(used ^ np.isin(np.arange(6), move.variables))
        assert move.change == pytest.approx(criterion - refit(used)[1], abs=1e-8)
        assert linear.after(list(move.variables)) == pytest.approx(position, abs=1e-8)
