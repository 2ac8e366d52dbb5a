"""The shared statistics, against closed forms and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import lsq_linear
from scipy.signal import lfilter

import grnopt
from grnopt.estimation.least_squares import inverted
from grnopt.estimation.noise import noise_of

SEEDS = st.integers(0, 10_000)


def side_by_side(matrices, wanted, owner, bound, **more):
    """Each part's residuals are its matrix times its own variables, less what is wanted."""

    def residuals(positions):
        each = [positions[:, owner == part] @ matrix.T for part, matrix in enumerate(matrices)]
        return np.stack(each, axis=2) - wanted

    lower = np.full(len(owner), -bound)
    return grnopt.Problem(
        lambda x: (residuals(x) ** 2).sum(axis=1), lower, bound, residuals=residuals, parts=len(matrices),
        owner=owner, **more,
    )  # fmt: skip


@given(seed=SEEDS)
def test_parts_of_unequal_size_each_reach_scipys_bounded_minimum(seed):
    rng = np.random.default_rng(seed)
    owner, wanted = rng.permutation(np.repeat(np.arange(3), [1, 3, 5])), rng.normal(0, 3, (12, 3))
    matrices = [rng.normal(size=(12, size)) for size in (1, 3, 5)]
    end = grnopt.Posterior(side_by_side(matrices, wanted, owner, 0.5)).descend(np.zeros(9), 60)
    best = [
        2 * lsq_linear(m, w, (-0.5, 0.5), tol=1e-14).cost for m, w in zip(matrices, wanted.T, strict=True)
    ]
    np.testing.assert_allclose(end.losses[0], best, rtol=1e-6)


@given(seed=SEEDS)
def test_with_noise_and_a_prior_the_mode_is_that_of_weighted_ridge_regression(seed):
    rng = np.random.default_rng(seed)
    matrix, wanted, scale = rng.normal(size=(12, 4)), rng.normal(size=(12, 1)), rng.uniform(0.5, 2, (12, 1))
    centre, precision = rng.normal(size=4), rng.uniform(0.1, 10, 4)
    problem = side_by_side([matrix], wanted, np.zeros(4, dtype=int), 50.0)
    noise = grnopt.NoiseModel(scale, np.array([12]))
    end = grnopt.Posterior(problem, noise, centre=centre, precision=precision).descend(np.zeros(4), 20)
    weighted = matrix / scale**2
    mode = np.linalg.solve(
        weighted.T @ matrix + np.diag(precision), weighted.T @ wanted[:, 0] + precision * centre
    )
    np.testing.assert_allclose(end.positions[0], mode, atol=1e-5)


def test_variables_of_different_blocks_share_a_probe_and_keep_their_own_slopes():
    blocks = np.array([-1, 0, 1, 2]), np.repeat(np.arange(3), 4)
    matrix = np.random.default_rng(0).normal(size=(12, 4)) * (
        (blocks[0] < 0) | (blocks[0] == blocks[1][:, None])
    )
    posterior = grnopt.Posterior(side_by_side([matrix], 0.0, np.zeros(4, dtype=int), 1.0, blocks=blocks))
    assert posterior.columns.probe.tolist() == [0, 1, 1, 1]
    np.testing.assert_allclose(posterior.jacobian(np.ones((1, 4)))[0][0, 0], matrix.T, atol=1e-6)


@given(seed=SEEDS, shared=st.integers(0, 3))
def test_a_step_by_blocks_is_the_step_that_ignores_them(seed, shared):
    rng = np.random.default_rng(seed)
    block, of = rng.permutation(np.r_[[-1] * shared, rng.choice([0, 2, 3], 7)]).astype(int), np.arange(40) % 4
    owner = rng.permutation(np.arange(len(block)) % 2)
    reach = (block < 0) | (block == of[:, None])
    matrices = [(rng.normal(size=reach.shape) * reach)[:, owner == part] for part in range(2)]
    wanted, at, dampings = (
        rng.normal(size=(40, 2)),
        rng.uniform(-1, 1, (2, len(block))),
        rng.random((2, 3, 2)),
    )
    by_blocks, plain = (
        grnopt.Posterior(side_by_side(matrices, wanted, owner, 5.0, blocks=blocks)).trials(at, dampings)
        for blocks in ((block, of), None)
    )
    np.testing.assert_allclose(by_blocks, plain, atol=1e-6)


@pytest.mark.parametrize("tails", [3.0, np.inf])
def test_the_deviance_is_scipys_up_to_a_constant(tails):
    errors = np.random.default_rng(0).normal(size=(30, 1))
    ours = [
        grnopt.NoiseModel(np.array([scale]), np.array([30]), tails).deviance(errors) for scale in (0.5, 2)
    ]
    theirs = [-2 * stats.t.logpdf(errors, tails, scale=scale).sum() for scale in (0.5, 2)]
    assert ours[0] - ours[1] == pytest.approx(theirs[0] - theirs[1])


def test_the_learned_scale_is_scipys_maximum_likelihood():
    errors, noise = stats.t.rvs(5, scale=0.3, size=(400, 1), random_state=0), grnopt.NoiseModel(1.0, 400, 5.0)
    for _ in range(10):
        noise = noise.learned(errors)
    assert noise.scale == pytest.approx(stats.t.fit(errors, fdf=5, floc=0)[2], rel=1e-3)


def test_redundancy_is_the_variance_inflation_of_an_autoregression():
    errors = lfilter([1], [1, -0.5], np.random.default_rng(0).normal(size=(20_000, 1)), axis=0)
    assert grnopt.redundancy(errors) == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize(("absolute", "relative"), [(0.01, 0.1), (0.05, 0.0), (0.03, 0.1)])
def test_the_noise_is_found_at_low_and_high_levels(absolute, relative):
    levels = np.linspace(0, 1, 4000)[:, None]
    observed = np.random.default_rng(0).normal(levels, np.hypot(absolute, relative * levels))
    found = noise_of(levels, observed, np.zeros(1))[:, 0]
    for level in (0.1, 1.0):
        assert np.hypot(*found * [1, level]) == pytest.approx(np.hypot(absolute, relative * level), rel=0.2)


def test_a_prior_that_steep_slopes_round_away_leaves_a_finite_inverse():
    slopes = np.full((2, 3), 1e12)
    assert np.isfinite(inverted(slopes @ slopes.T + np.eye(2))).all()
    np.testing.assert_allclose(inverted(np.array([[2.0, 1], [1, 1]])), [[1, -1], [-1, 2]])
