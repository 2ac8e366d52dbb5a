"""The kernels, against dense linear algebra and exact enumeration."""

from itertools import product

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.stats import multivariate_normal

from grnopt import Dataset, Drive, Series, SteadyState
from grnopt_bayes.chains import EFFECT_SD, FIXED_SD, Candidates, Sampler
from grnopt_bayes.design import CURVES, DECAYS, FIXED, REACH, Design, encode, hill_responses
from grnopt_bayes.noise import residuals
from grnopt_bayes.sampler import Chain
from grnopt_bayes.samples import Samples
from grnopt_bayes.targets import POWERS, targets

TIMES = np.array([0, 0.5, 1.5, 2.5, 4, 5, 6, 8])
RATE, MEASUREMENT, INTRINSIC, START, STEADY = 5, 0.1, 0.07, 0.15, 0.12
TRAITS = np.r_[RATE, np.log([MEASUREMENT, INTRINSIC, START, STEADY])]
SHAPES = np.array([1, 3])


@pytest.fixture(scope="module")
def samples():
    """Gene D follows A loosely, and has a gap."""
    levels = np.random.default_rng(0).uniform(0.1, 0.9, (18, 4))
    levels[:, 3] = 0.3 + 0.3 * levels[:, 0] + 0.2 * levels[:, 3]
    levels[3, 3] = np.nan
    series = tuple(Series(str(k), TIMES, levels[None, 8 * k : 8 * k + 8]) for k in range(2))
    return Samples(Dataset(tuple("ABCD"), series, tuple(SteadyState("s", row) for row in levels[16:])))


@pytest.fixture(scope="module")
def design(samples):
    return Design.of(samples, samples.levels, np.arange(3), SHAPES, Drive(), [])


def covariance():
    """Of the noise: an Ornstein-Uhlenbeck process in each series, and measurement error."""
    decay, dense = DECAYS[RATE], np.diag([0] * 16 + [STEADY**2] * 2)
    apart, together = np.abs(TIMES[:, None] - TIMES), TIMES[:, None] + TIMES
    lasting = INTRINSIC**2 / (1 - np.exp(-2 * decay))
    block = lasting * np.exp(-decay * apart) + (START**2 - lasting) * np.exp(-decay * together)
    dense[:8, :8] = dense[8:16, 8:16] = block
    return dense + MEASUREMENT**2 * np.eye(18)


def test_chains_give_the_probabilities_of_exact_enumeration(samples, design):
    target, log_odds = targets(samples, POWERS[1])[3], np.array([-1.0, 0.5, 0.0])
    seen, responses = target.precision > 0, design.columns.responses[RATE].astype(float)
    weights = {}
    for picks in product([None, *SHAPES], repeat=3):
        dense, prior = covariance() + FIXED_SD**2 * responses[:FIXED].T @ responses[:FIXED], 0
        for regulator, shape in enumerate(picks):
            if shape is not None:
                column = responses[encode(np.array([shape]), np.array([regulator]), 3)[0]]
                dense = dense + np.outer(column, column) * (EFFECT_SD / REACH[shape]) ** 2
                prior += log_odds[regulator] - np.log(len(SHAPES))
        weights[picks] = np.exp(prior) * multivariate_normal(cov=dense[seen][:, seen]).pdf(
            target.values[seen]
        )
    exact = [sum(w for picks, w in weights.items() if picks[k] is not None) for k in range(3)]

    pinned = np.c_[TRAITS, np.ones(5), TRAITS, TRAITS]
    start = Chain(np.array([[0, 1]]), np.zeros((1, 2), np.float32), TRAITS[None], np.zeros(1))
    candidates = Candidates(np.arange(3), log_odds, np.zeros(3))
    run = Sampler(design, 1.0, pinned).run(target, candidates, start, 2000, np.random.default_rng(0))
    assert run.probability == pytest.approx(np.array(exact) / sum(weights.values()), abs=0.015)
    assert 0.05 < run.probability.min() < run.probability.max() < 0.95


def test_expected_measurement_errors_are_those_of_the_dense_covariance(samples, design):
    target = targets(samples, POWERS[1])[3]
    slots, weights, seen = np.array([0, -1, 5]), np.array([0.1, 9, 0.3], np.float32), target.precision > 0
    left = target.values - weights[[0, 2]] @ design.columns.responses[RATE, [0, 5]]
    dense = covariance()[seen][:, seen]
    innovations, errors = residuals(design.columns, target, TRAITS, slots, weights)[:, seen]
    assert innovations == pytest.approx(np.linalg.solve(np.linalg.cholesky(dense), left[seen]), abs=1e-4)
    assert errors == pytest.approx(MEASUREMENT**2 * np.linalg.solve(dense, left[seen]), abs=1e-5)


@pytest.mark.parametrize("curve", [2, 4])
def test_a_response_solves_the_lagged_hill_equation(samples, curve):
    (exponent, threshold), decay, lag, level = CURVES[curve], DECAYS[RATE], 0.8, samples.levels[:8, 0]

    def bound(protein):
        return protein**exponent / (protein**exponent + threshold**exponent)

    def rate(time, state):
        return (np.interp(time, TIMES, level) - state[0]) / lag, decay * (bound(state[0]) - state[1])

    solved = solve_ivp(rate, (0, 8), [level[0], bound(level[0])], t_eval=TIMES, max_step=0.05).y[1]
    found = hill_responses(samples, samples.levels, np.array([0]), np.array([curve]), Drive(lag))
    assert found[RATE, :8, 0] == pytest.approx(solved, rel=0.02)


@pytest.mark.parametrize("power", POWERS, ids=lambda power: power.name)
def test_a_scale_keeps_its_ends_and_knows_its_inverse_and_slope(power):
    levels = np.linspace(0, 1, 11)
    assert power.of(levels)[[0, -1]] == pytest.approx([0, 1])
    assert power.undo(power.of(levels)) == pytest.approx(levels, abs=1e-12)
    slope = (power.of(levels + 1e-8) - power.of(levels)) / 1e-8
    assert np.exp(power.log_slope(levels)) == pytest.approx(slope, rel=1e-4)
