import gc
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

import grnopt
from grnopt_lsq import LeastSquares


def problem_of(residuals, lower, upper, **more):
    return grnopt.Problem(
        lambda x: (residuals(x) ** 2).sum(axis=1), lower, upper, residuals=residuals, **more
    )


def test_it_finds_the_bottom_of_rosenbrocks_valley():
    def valley(x):
        return np.column_stack([10 * (x[:, 1] - x[:, 0] ** 2), 1 - x[:, 0]])

    outcome = grnopt.minimise(
        problem_of(valley, [-2, -2], [2, 2], guess=np.array([-1.2, 1])), LeastSquares(starts=1)
    )
    np.testing.assert_allclose(outcome.best, [1, 1], atol=1e-6)


@given(seed=st.integers(0, 10_000))
def test_it_matches_scipy_where_bounds_bind(seed):
    rng = np.random.default_rng(seed)
    matrix, wanted = rng.normal(size=(12, 6)), rng.normal(0, 3, 12)
    problem = problem_of(lambda x: x @ matrix.T - wanted, np.full(6, -0.5), 0.5)
    outcome = grnopt.minimise(problem, LeastSquares(tolerance=1e-12), seed=seed)
    assert outcome.loss == pytest.approx(
        2 * lsq_linear(matrix, wanted, (-0.5, 0.5), tol=1e-14).cost, rel=1e-6
    )


def test_it_throws_a_switch_that_lowers_the_loss():
    def residuals(x):
        return np.column_stack([x[:, 0] - 0.3, x[:, 1] >= 0.5])

    problem = problem_of(residuals, [0, 0], 1, switches=np.array([False, True]), guess=np.array([0.9, 1.0]))
    assert grnopt.minimise(problem, LeastSquares(starts=1)).loss == pytest.approx(0, abs=1e-12)


def test_more_starts_escape_a_local_minimum():
    problem = problem_of(lambda x: np.hstack([np.sin(3 * x), 0.3 * x]), [-4], [4], guess=np.array([1.0]))
    assert grnopt.minimise(problem, LeastSquares(starts=1)).loss > 0.05
    assert grnopt.minimise(problem, LeastSquares(starts=8)).loss < 1e-10


def test_a_finished_search_lets_go_of_its_problem_at_once():
    """A genome has hundreds of searches, and Python may not look for cycles until all have ended."""

    def residuals(positions):
        return positions - 0.5

    problem = grnopt.Problem(
        lambda x: ((x - 0.5) ** 2).sum(axis=1), np.zeros(2), np.ones(2), residuals=residuals
    )
    held = weakref.ref(residuals)
    gc.disable()
    try:
        grnopt.minimise(problem, grnopt.part("strategy", "least-squares"))
        del problem, residuals
        assert held() is None
    finally:
        gc.enable()
