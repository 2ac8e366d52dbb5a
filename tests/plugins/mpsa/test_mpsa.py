import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnopt
from grnopt import Budget, Problem, minimise
from grnopt_mpsa.analysis import analyse, sensitivity
from grnopt_mpsa.hook import Mpsa

#: The first variable matters a hundred times more than the second, and the others not at all.
TROUGH = Problem(lambda x: 1 + 800 * x[:, 0] ** 2 + 8 * x[:, 1] ** 2, np.full(4, -1.0), np.full(4, 1.0))


@given(st.lists(st.booleans(), min_size=2, max_size=40).filter(lambda draws: 0 < sum(draws) < len(draws)))
def test_sensitivity_is_the_correlation_of_the_two_cumulative_curves(draws):
    good, bad = np.cumsum([0, *draws]), np.cumsum([0, *(not draw for draw in draws)])
    assert sensitivity(np.array([draws]))[0] == pytest.approx(np.corrcoef(good, bad)[0, 1])


def test_all_acceptable_gives_one_and_none_gives_zero():
    assert list(sensitivity(np.array([[True] * 5, [False] * 5]))) == [1, 0]


def test_the_share_rejected_is_that_of_the_range_past_three_times_the_loss():
    found = analyse(TROUGH, np.zeros(4), 1.0, np.random.default_rng(0), draws=4000, tolerance=3)
    assert found.rejected == pytest.approx([0.95, 0.5, 0, 0], abs=0.02)


@pytest.mark.parametrize("name", ["pso", "ga-pso", "nsga2"])
def test_it_steers_any_population_and_its_draws_are_counted(name):
    calls = []

    def counted(positions):
        calls.append(positions.copy())
        return TROUGH.function(positions)

    problem, hook = Problem(counted, TROUGH.lower, TROUGH.upper), Mpsa(every=10, explore_every=20, draws=100)
    outcome = minimise(problem, grnopt.part("strategy", name, generations=30, population=20), hooks=[hook])
    table = outcome.tables["sensitivity_by_generation"]
    assert list(table.generation) == [10, 20, 30]
    assert np.diff(table.threshold) == pytest.approx(0.01)
    assert outcome.evaluations == sum(map(len, calls)) > 3 * 400
    assert (np.diff(outcome.history[:, 2]) <= 0).all()


def test_a_sensitive_variable_is_confined_more_tightly_than_the_rest():
    strategy = grnopt.part("strategy", "ga-pso", generations=20)
    swarm = minimise(TROUGH, strategy, hooks=[Mpsa(every=20)]).state
    reach = np.abs(swarm.places - swarm.positions[0]).max(axis=0)
    assert 0.35 < reach[:2].min() <= 0.41
    assert (reach[2:] > 0.9).all()


@pytest.mark.parametrize("bound", [0.02, 0.05])
def test_the_two_reaches_are_two_and_five_velocity_bounds(bound):
    strategy = grnopt.part("strategy", "ga-pso", generations=20, velocity_bound=bound)
    outcome = minimise(TROUGH, strategy, hooks=[Mpsa(every=20, ccr=0.99)])
    reach = np.ptp(outcome.state.positions, axis=0) / 2 / (2 * bound)
    assert reach[:2] == pytest.approx([2, 2], rel=0.05)
    assert ((reach[2:] > 2.4) & (reach[2:] <= 5)).all()
    assert outcome.tables["sensitivity_by_generation"].threshold.tolist() == [0.99]


def test_the_papers_score_ranks_a_few_rejected_at_one_end_above_most_around_an_optimum():
    place = np.linspace(0, 1, 500)
    at_one_end, around_an_optimum = sensitivity(np.array([place < 0.98, abs(place - 0.5) < 0.01]))
    assert (at_one_end, around_an_optimum) == pytest.approx((0.21, 0.87), abs=0.015)


def test_an_analysis_never_passes_the_budget():
    strategy = grnopt.part("strategy", "pso", population=10)
    assert minimise(TROUGH, strategy, hooks=[Mpsa(every=2)], budget=Budget(1000)).evaluations <= 1000


def test_alone_it_analyses_a_stored_result_of_another_method(tmp_path):
    simulated = grnopt.datasets.simulate_s_system("kikuchi", series=4)
    grnopt.infer(simulated.data, method="s-system", output=tmp_path / "out", jobs=1)
    tables = Mpsa(draws=50).findings(grnopt.fit_of(grnopt.load(tmp_path / "out"), simulated.data)).tables
    keys = ["target", "regulator", "parameter"]
    true = tables["sensitivity"].merge(simulated.parameters[keys].fillna(""))
    assert len(true) == len(simulated.parameters)
    assert true.rejected.mean() > 0.9
    assert (tables["robustness"].perturbed_loss > 1000 * tables["robustness"].loss).all()
