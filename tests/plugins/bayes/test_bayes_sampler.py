"""The kernels, against dense linear algebra and exact enumeration."""

from itertools import product

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.stats import multivariate_normal

from grnopt import Dataset, Drive, Profile, Series, SteadyState
from grnopt_bayes import chains
from grnopt_bayes.chains import FIXED_SD, Candidates, Sampler
from grnopt_bayes.design import CURVES, FIXED, Design
from grnopt_bayes.responses import DECAYS, gene_responses, hill, input_responses
from grnopt_bayes.sampler import Chain
from grnopt_bayes.samples import Samples
from grnopt_bayes.targets import LINEAR, LOG, ROOT, Scale, targets

TIMES = np.array([0, 0.5, 1.5, 2.5, 4, 5, 6, 8])
RATE, MEASUREMENT, INTRINSIC, START, STEADY = 5, 0.1, 0.07, 0.15, 0.12
NUISANCE = np.r_[RATE, np.log([MEASUREMENT, INTRINSIC, START, STEADY])]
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
    shares = np.isin(np.arange(15), SHAPES).reshape(3, 5)
    return Design.of(samples, samples.levels, np.arange(3), shares, Drive(), [])


def covariance():
    """Of the noise: an Ornstein-Uhlenbeck process in each series, and measurement error."""
    decay, dense = DECAYS[RATE], np.diag([0] * 16 + [STEADY**2] * 2)
    apart, together = np.abs(TIMES[:, None] - TIMES), TIMES[:, None] + TIMES
    lasting = INTRINSIC**2 / (1 - np.exp(-2 * decay))
    block = lasting * np.exp(-decay * apart) + (START**2 - lasting) * np.exp(-decay * together)
    dense[:8, :8] = dense[8:16, 8:16] = block
    return dense + MEASUREMENT**2 * np.eye(18)


def test_chains_give_the_probabilities_of_exact_enumeration(samples, design, monkeypatch):
    monkeypatch.setattr(chains, "NEGLIGIBLE", 1e-4)
    target, log_odds = targets(samples, Scale(LINEAR, LINEAR))[3], np.array([-1.0, 0.5, 0.0])
    seen, responses = target.precision > 0, design.columns.responses[RATE].astype(float)
    weights, size = {}, max(chains.EFFECT_SD, chains.RANGE * target.span)
    for picks in product([None, *SHAPES], repeat=3):
        dense, prior = covariance() + FIXED_SD**2 * responses[:FIXED].T @ responses[:FIXED], 0
        for regulator, shape in enumerate(picks):
            if shape is not None:
                column = responses[FIXED + 3 * shape + regulator]
                dense = dense + np.outer(column, column) * (size / hill(1, CURVES[0, shape])) ** 2
                prior += log_odds[regulator] - np.log(len(SHAPES))
        weights[picks] = np.exp(prior) * multivariate_normal(cov=dense[seen][:, seen]).pdf(
            target.values[seen]
        )
    exact = [sum(w for picks, w in weights.items() if picks[k] is not None) for k in range(3)]

    pinned = np.c_[NUISANCE, np.ones(5), NUISANCE, NUISANCE]
    start = Chain(np.array([[0, 1]]), np.zeros((1, 2), np.float32), NUISANCE[None], np.zeros(1))
    candidates = Candidates(np.arange(3), log_odds)
    run = Sampler(design, 1.0, pinned).run(target, candidates, start, 2000, np.random.default_rng(0))
    assert run.probability == pytest.approx(np.array(exact) / sum(weights.values()), abs=0.015)
    assert 0.05 < run.probability.min() < run.probability.max() < 0.95


def test_expected_measurement_errors_are_those_of_the_dense_covariance(samples, design):
    target = targets(samples, Scale(LINEAR, LINEAR))[3]
    slots, weights, seen = np.array([0, -1, 5]), np.array([0.1, 9, 0.3], np.float32), target.precision > 0
    left = target.values - weights[[0, 2]] @ design.columns.responses[RATE, [0, 5]]
    dense = covariance()[seen][:, seen]
    chain = Chain(slots[None], weights[None], NUISANCE[None], np.zeros(1))
    innovations, errors, _ = Sampler(design, 1.0, chains.NUISANCE_PRIOR).residuals(target, chain)[:, seen]
    assert innovations == pytest.approx(np.linalg.solve(np.linalg.cholesky(dense), left[seen]), abs=1e-4)
    assert errors == pytest.approx(MEASUREMENT**2 * np.linalg.solve(dense, left[seen]), abs=1e-5)


@pytest.mark.parametrize("curve", [2, 4])
def test_a_response_solves_the_lagged_hill_equation(curve):
    (exponent, threshold), decay, lag = CURVES[0, curve], DECAYS[RATE], 0.8

    def course(time):
        return np.interp(time, TIMES, [1, 0.8, 0.3, 0.5, 0.9, 0.4, 0.2, 0.1])

    def bound(protein):
        return protein**exponent / (protein**exponent + threshold**exponent)

    def rate(time, state):
        return (course(time) - state[0]) / lag, decay * (bound(state[0]) - state[1])

    solved = solve_ivp(rate, (0, 8), [1, bound(1)], t_eval=TIMES, max_step=0.05).y[1]
    samples = Samples(Dataset(("A",), (Series("s", TIMES, course(TIMES)[None, :, None]),)))
    found = gene_responses(samples, samples.levels, np.array([0]), CURVES[0, [curve]], Drive(lag))
    assert found[RATE, 0] == pytest.approx(solved, rel=0.02)


@pytest.mark.parametrize("estimated", [False, True], ids=["schedule", "estimated"])
def test_a_response_to_an_input_solves_its_equation_between_the_samples_too(estimated):
    dose, curve = (
        Profile(np.array([0.7, 2.2, 5.5]), np.array([4.0, 1.0, 0.0]), estimated),
        np.array([[2, 0.3]]),
    )
    parts = (
        Series("treated", TIMES, np.ones((1, 8, 1)), inputs={"u": dose}),
        Series("control", TIMES, np.ones((1, 8, 1))),
    )
    samples = Samples(Dataset(("A",), parts, (SteadyState("s", np.ones(1), inputs={"u": 2.0}),)))

    def rate(time, level):
        return DECAYS[RATE] * (hill(dose(time) / 4, curve) - level)

    solved = solve_ivp(rate, (0, 8), hill(dose(0) / 4, curve), t_eval=TIMES, max_step=0.005).y[0]
    found = input_responses(samples, "u", curve)[RATE, 0]
    assert found == pytest.approx(
        np.r_[solved, np.zeros(8), hill(0.5, curve)], abs=0.01 if estimated else 0.002
    )


def test_a_replicate_of_weight_two_pulls_as_two_do():
    values = np.random.default_rng(0).uniform(0.1, 1, (2, 8, 1))
    weighed = Series("s", TIMES, values, weights=np.ones_like(values) * [[[2]], [[1]]])
    one, other = (
        targets(Samples(Dataset(("A",), (part,))), Scale(ROOT, ROOT))[0]
        for part in (weighed, Series("s", TIMES, values[[0, 0, 1]]))
    )
    assert np.r_[one.values, one.precision, one.scatter] == pytest.approx(
        np.r_[other.values, other.precision, other.scatter], abs=1e-6
    )
    assert one.freedom == 8


@pytest.mark.parametrize("power", [LINEAR, ROOT, LOG], ids=lambda power: power.name)
def test_a_scale_keeps_its_ends_and_knows_its_inverse_and_slope(power):
    levels = np.linspace(0, 1, 11)
    assert power.of(levels)[[0, -1]] == pytest.approx([0, 1])
    assert power.undo(power.of(levels)) == pytest.approx(levels, abs=1e-12)
    slope = (power.of(levels + 1e-8) - power.of(levels)) / 1e-8
    assert np.exp(power.log_slope(levels)) == pytest.approx(slope, rel=1e-4)
