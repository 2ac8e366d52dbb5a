import pickle
from dataclasses import replace

import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES, SimpleCMAES
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.optimize import minimize
from pymoo.problems import get_problem

import grnopt
from grnopt import InputError, Problem, minimise
from grnopt_nsga2 import Pymoo
from grnopt_nsga2.stock import ALGORITHMS

BOWL = Problem(lambda x: ((x - 0.3) ** 2).sum(axis=1), -np.ones(3), np.ones(3), guess=np.full(3, -0.5))
ZDT = get_problem("zdt1", n_var=3)
TWO_GOALS = Problem(ZDT.evaluate, ZDT.xl, ZDT.xu, goals=2, guess=np.full(3, 0.5))


@pytest.mark.parametrize("check", grnopt.testing.checks(Pymoo(population=10)), ids=str)
def test_keeps_the_contract(check):
    check()


@pytest.mark.parametrize("algorithm", ["NSGA-II", "DE", "CMA-ES", "pso", DE(20), CMAES(), SimpleCMAES()])
def test_minimises_silently_and_leaves_global_randomness_alone(algorithm, capsys):
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    outcome = minimise(BOWL, Pymoo(algorithm=algorithm, population=20, generations=30))
    assert outcome.best == pytest.approx(np.full(3, 0.3), abs=0.03)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_stored_state_goes_on_as_the_live_one_does(name):
    problem = BOWL if ALGORITHMS[name].startswith("soo") else TWO_GOALS
    strategy, rng = Pymoo(algorithm=name, population=12), np.random.default_rng(0)
    state = strategy.step(problem, strategy.start(problem, rng), rng)
    live, stored = (strategy.step(problem, each, rng) for each in (state, pickle.loads(pickle.dumps(state))))
    assert len(live.told[-1]) and np.array_equal(live.positions, stored.positions)
    assert live.losses == pytest.approx(problem.losses(live.positions))


def test_an_object_runs_exactly_as_it_does_in_pymoo():
    state = minimise(TWO_GOALS, Pymoo(algorithm=NSGA2(pop_size=12), generations=5)).state
    stock = minimize(ZDT, NSGA2(pop_size=12), ("n_gen", 6), seed=state.seed)
    assert np.array_equal(np.unique(state.positions, axis=0), np.unique(stock.pop.get("X"), axis=0))


@pytest.mark.parametrize("algorithm", ["annealing", DE, 3])
def test_an_unknown_algorithm_gets_the_list(algorithm):
    with pytest.raises(InputError, match="Choose from nsga2"):
        Pymoo(algorithm=algorithm)


@pytest.mark.parametrize("algorithm", ["pso", DE()])
def test_a_single_goal_algorithm_refuses_two(algorithm):
    with pytest.raises(InputError, match="minimises one goal"):
        minimise(TWO_GOALS, Pymoo(algorithm=algorithm))


@pytest.mark.parametrize("name", sorted(ALGORITHMS.keys() - {"moead", "rvea", "smsemoa"}))
def test_on_one_goal_each_searches_with_its_population_and_keeps_the_guess(name):
    outcome = minimise(BOWL, Pymoo(algorithm=name, population=20, generations=25))
    assert outcome.loss < 0.02
    assert outcome.evaluations > 25 * (15 if ALGORITHMS[name].startswith("moo") else 1)
    exact = replace(BOWL, guess=np.full(3, 0.3))
    assert minimise(exact, Pymoo(algorithm=name, population=20, generations=2)).loss < 1e-20


@pytest.mark.parametrize("name", ["pso", "cmaes", "rvea"])
def test_a_fixed_variable_and_divergence_trouble_no_algorithm(name):
    checks = {str(check): check for check in grnopt.testing.checks(Pymoo(algorithm=name, population=10))}
    assert checks["survives divergence"].failure() is None


@pytest.mark.parametrize("name", ["moead", "rvea", "smsemoa"])
def test_an_algorithm_that_needs_several_goals_refuses_one(name):
    with pytest.raises(InputError, match="objective has one"):
        minimise(BOWL, Pymoo(algorithm=name))
