from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pymoo.algorithms.moo.nsga2 import NSGA2 as StockNSGA2
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.nds.non_dominated_sorting import find_non_dominated

import grnopt
from grnopt import Problem, minimise
from grnopt_nsga2 import NSGA2
from grnopt_nsga2.fronts import front_of


@pytest.mark.parametrize("check", grnopt.testing.checks(NSGA2()), ids=str)
def test_keeps_the_contract(check):
    check()


@pytest.mark.parametrize("name", ["zdt1", "zdt2", "zdt3"])
def test_reaches_the_hypervolume_of_stock_nsga2(name):
    zdt, volume = get_problem(name, n_var=6), HV(ref_point=np.array([1.1, 1.1]))
    ours = minimise(Problem(zdt.evaluate, zdt.xl, zdt.xu, goals=2), NSGA2(generations=70))
    stock = minimize(zdt, StockNSGA2(), ("n_gen", 71), seed=0)
    assert volume(ours.state.losses) == pytest.approx(volume(stock.F), rel=0.01)


def test_finds_switches_and_reals_together():
    wanted = np.r_[np.arange(20) % 3 == 0, 0.3, 0.8]
    problem = Problem(
        lambda x: ((x - wanted) ** 2).sum(axis=1), np.zeros(22), 1.0, switches=np.arange(22) < 20
    )
    best = minimise(problem, NSGA2()).best
    assert (best[:20] == wanted[:20]).all()
    assert best[20:] == pytest.approx(wanted[20:], abs=0.01)


def test_each_part_of_a_separable_problem_is_selected_on_its_own_loss():
    wanted, owner = np.random.default_rng(0).random(60), np.arange(60) % 30

    def losses(x):
        return ((x - wanted) ** 2).reshape(len(x), 2, 30).sum(axis=1) * 10.0 ** np.arange(30) / 1e15

    problem = Problem(losses, np.zeros(60), np.ones(60), owner=owner, parts=30)
    state = minimise(problem, NSGA2(generations=40)).state
    assert state.positions[0] == pytest.approx(wanted, abs=0.01)
    assert (state.losses == losses(state.positions)).all()


def test_never_ends_worse_than_the_guess():
    needle = Problem(lambda x: (x != 0.123).any(axis=1) * 1.0, np.zeros(3), 1.0)
    assert minimise(replace(needle, guess=np.full(3, 0.123)), NSGA2(generations=3)).loss == 0


@given(arrays(float, st.tuples(st.integers(1, 30), st.just(2)), elements=st.integers(0, 6)))
def test_a_front_is_pymoos_with_each_point_once(losses):
    assert np.array_equal(losses[front_of(losses)], np.unique(losses[find_non_dominated(losses)], axis=0))
