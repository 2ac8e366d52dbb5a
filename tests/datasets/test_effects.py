import numpy as np
import pytest
from scipy.integrate import solve_ivp

from grnopt import InputError
from grnopt.datasets import load
from grnopt.datasets.schedules import HALF, Schedules


def log_ratios(**effect):
    clean, distorted = (load("hill", series=40, times=6, seed=3, **options).data for options in ({}, effect))
    return np.log(distorted.samples / clean.samples).reshape(40, 6, 10)


@pytest.mark.parametrize(("effect", "same_along"), [("loading", 2), ("gain", (1, 2)), ("batch", 1)])
def test_a_factor_has_its_size_and_is_shared_where_it_should_be(effect, same_along):
    logs = log_ratios(**{effect: 0.3})
    assert np.ptp(logs, axis=same_along).max() < 1e-12
    assert logs.std() == pytest.approx(0.3, rel=0.3)


def test_slips_come_at_their_rate_whatever_else_is_added():
    outliers = log_ratios(outliers=0.05) > 1
    assert outliers.mean() == pytest.approx(0.05, abs=0.015)
    assert np.array_equal(outliers, log_ratios(outliers=0.05, loading=0.01) > 1)


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ({"dropouts": 2}, "give a share"),
        ({"gain": "big"}, "cannot be 'big'"),
        ({"steady_unit": 2}, "needs steady"),
    ],
)
def test_a_wrong_effect_gets_advice(effect, message):
    with pytest.raises(InputError, match=message):
        load("hill", **effect)


def test_drugs_act_as_one_solution_with_small_steps_says():
    times, decay = np.linspace(0, 10, 8), np.array([0.5, 1.0, 2.0])
    drugs = Schedules.random(1, 2, 3, times, np.random.default_rng(0))
    control, treated = np.exp(drugs.solve(lambda x: decay * (1 - x), decay, np.ones((2, 3)), times))
    dose = drugs.profiles[1]["drug1"]

    def rate(t, x):
        return decay * (1 + drugs.strength[0] * dose(t) / (HALF + dose(t)) - x)

    expected = solve_ivp(rate, (0, 10), np.ones(3), t_eval=times, max_step=0.05, rtol=1e-8).y.T
    assert control == pytest.approx(1)
    assert treated == pytest.approx(expected, rel=1e-4)
    assert treated.max() > 1.2


@pytest.mark.parametrize("name", ["hill", "stochastic"])
def test_a_knockout_moves_its_targets_the_way_that_their_edges_say(name):
    simulated = load(name, genes=30, noise=0, perturbations=True)
    *mutants, wild = simulated.data.steady
    index, edges = simulated.data.index, simulated.network
    changes = [
        (mutants[index[r]].levels - wild.levels)[index[t]]
        for r, t in zip(edges.regulator, edges.target, strict=True)
    ]
    assert np.mean(np.sign(changes) == -edges.sign) > 0.75
    assert all(state.levels[number] == 0 for number, state in enumerate(mutants))
