import random
from dataclasses import replace

import numpy as np
import pytest
from deap import base, tools
from deap.tools import Logbook
from hypothesis import given
from hypothesis import strategies as st

import grnopt
from grnopt import DIVERGED, InputError, Problem, minimise
from grnopt_gapso import operators
from grnopt_gapso.records import honoured
from grnopt_gapso.stock import adapted
from grnopt_gapso.strategies import GaPso, Pso

BOTH = pytest.mark.parametrize("strategy", [Pso, GaPso])
BOWL = Problem(lambda x: ((x - [1, -2, 0.5]) ** 2).sum(axis=1), np.full(3, -5.0), np.full(3, 5.0))


@BOTH
def test_it_finds_the_end_of_rosenbrocks_valley(strategy):
    valley = Problem(
        lambda x: 100 * (x[:, 1] - x[:, 0] ** 2) ** 2 + (1 - x[:, 0]) ** 2, np.full(2, -3.0), np.full(2, 3.0)
    )
    assert minimise(valley, strategy(generations=300, population=40)).best == pytest.approx([1, 1], abs=1e-3)


@given(st.integers(0, 1000), st.integers(2, 9), st.floats(0, 0.99))
def test_a_generation_keeps_its_size_its_bounds_and_its_best(seed, size, replaced):
    strategy, rng = GaPso(population=size, replaced=replaced), np.random.default_rng(seed)
    before = strategy.start(BOWL, rng)
    after = strategy.step(BOWL, before, rng)
    assert after.places.shape == (size, 3)
    assert (np.abs(after.places) <= 5).all()
    assert (np.abs(after.velocities) <= 1).all()
    assert after.losses[0] <= before.losses[0]
    assert after.losses == pytest.approx(BOWL.losses(after.positions))


def test_tournaments_have_the_odds_of_deaps_own():
    winners = operators.select(np.arange(5.0), 20_000, np.random.default_rng(0), tournament=3)
    beaten_by_none = (1 - np.arange(6) / 5) ** 3
    assert np.bincount(winners) / 20_000 == pytest.approx(-np.diff(beaten_by_none), abs=0.01)


@BOTH
def test_a_swarm_that_has_all_diverged_looks_elsewhere(strategy):
    needle = Problem(lambda x: np.where(x[:, 0] > 0.99, x[:, 0], np.nan), np.zeros(1), np.ones(1))
    outcome = minimise(needle, strategy(generations=400, population=2))
    assert outcome.history[0, 2] == DIVERGED
    assert 0.99 < outcome.loss <= 1


def test_the_history_is_the_logbook_and_the_answer_is_the_hall_of_fames():
    hook = grnopt.part("hook", "m-mpsa", every=7, explore_every=14, draws=10)
    outcome = minimise(BOWL, GaPso(generations=60, population=20), hooks=[hook])
    assert outcome.state.logbook.select("generation") == list(range(61))
    assert outcome.state.logbook.select("best") == list(outcome.history[:, 2])
    assert outcome.state.hall_of_fame[0] == list(outcome.best)


def test_the_history_is_read_from_the_logbook(monkeypatch):
    record = Logbook.record
    monkeypatch.setattr(
        Logbook, "record", lambda book, **row: record(book, **row | {"best": -row["generation"]})
    )
    assert minimise(BOWL, GaPso(generations=3, population=20)).history[:, 2].tolist() == [0, -1, -2, -3]


def test_the_history_keeps_a_best_that_a_hook_threw_away():
    class Forgets(grnopt.Hook):
        @grnopt.hookimpl
        def grnopt_after_generation(self, search):
            search.reseed(keep=0)

    outcome = minimise(BOWL, GaPso(generations=30, population=20), hooks=[Forgets()])
    assert outcome.history[-1, 2] == outcome.loss


@BOTH
def test_the_hall_of_fame_leads_the_swarm(strategy):
    strategy, rng = strategy(population=20), np.random.default_rng(0)
    state = strategy.start(BOWL, rng)
    state = replace(state, hall_of_fame=honoured(state.hall_of_fame, np.array([1, -2, 0.5]), 0.0))
    assert strategy.step(BOWL, state, rng).positions[0].tolist() == [1, -2, 0.5]


def test_a_second_step_from_one_state_leaves_the_first_steps_logbook_alone():
    strategy, rng = GaPso(population=20), np.random.default_rng(0)
    start = strategy.start(BOWL, rng)
    for state in [strategy.step(BOWL, start, rng) for _ in range(2)]:
        assert state.logbook.select("median") == [start.losses[10, 0], state.losses[10, 0]]


@pytest.mark.parametrize("name", ["selRoulette", "selStochasticUniversalSampling"])
def test_a_roulette_favours_the_best_by_rank(name):
    select = adapted(f"select={name}", 0.2)["select"]
    chosen = select(np.array([-1.0, 0.0, 5.0, DIVERGED]), 4000, np.random.default_rng(0))
    assert np.bincount(chosen) / 4000 == pytest.approx([0.4, 0.3, 0.2, 0.1], abs=0.025)


def test_stock_operators_are_the_same_as_text_and_as_a_toolbox():
    toolbox = base.Toolbox()
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxBlend, alpha=0.5)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.1, indpb=0.5)
    text = "select=selTournament(tournsize=3), mate=cxBlend(alpha=0.5), "
    text += "mutate=mutGaussian(mu=0, sigma=0.1, indpb=0.5)"
    state = random.getstate()
    ours, one, other = (
        minimise(BOWL, GaPso(generations=40, population=20, toolbox=given)) for given in (None, toolbox, text)
    )
    assert one.loss == other.loss != ours.loss
    assert one.loss < 1e-3
    assert random.getstate() == state


@pytest.mark.parametrize(
    "text", ["mate=print('x')", "mate=cxNothing", "fly=cxTwoPoint", "mate=", "mate=cxBlend"]
)
def test_a_wrong_toolbox_is_explained(text):
    with pytest.raises(InputError, match=r"ga-pso\.toolbox"):
        minimise(BOWL, GaPso(generations=1, toolbox=text))
