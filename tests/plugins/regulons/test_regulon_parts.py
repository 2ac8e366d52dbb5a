"""The pieces of the regulon model, each against an independent calculation."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.special import expit

from grnopt import Dataset, Series
from grnopt_bayes.regulons import neighbours
from grnopt_bayes.regulons.activities import LAGS, Activity, Timing
from grnopt_bayes.regulons.evidence import KERNELS, SOURCES, EdgeEvidence
from grnopt_bayes.regulons.prior import Prior
from grnopt_bayes.regulons.profiles import Expression
from grnopt_bayes.regulons.switches import standardised
from grnopt_bayes.regulons.weights import Examples, Weights

GENES = pd.Index([f"G{n:02}" for n in range(60)])
SERIAL = SimpleNamespace(map=lambda task, items, *_, **__: list(map(task, items)))


def course(levels, times=None):
    times = np.arange(len(levels), dtype=float) if times is None else times
    return Dataset(tuple(GENES[: levels.shape[1]]), (Series("1", times, levels[None]),))


def random_case(seed):
    rng = np.random.default_rng(seed)
    listed = (rng.random((60, 20)) < 0.1) | (np.arange(60)[:, None] % 20 == np.arange(20))
    gene, regulator = np.nonzero(listed)
    edges = pd.DataFrame({"regulator": [f"R{n:02}" for n in regulator], "target": GENES[gene]})
    return Expression.of(course(rng.lognormal(size=(12, 60)))), edges.assign(probability=1.0, sign=0), rng


def test_the_closed_form_equals_a_regression_without_the_gene():
    profiles, edges, rng = random_case(0)
    prior, kernel, others = Prior.of(edges, GENES, (), rng), KERNELS[0], np.arange(1, 60)
    known, gene = prior.strength.toarray(), np.array([0])
    gram = kernel(profiles, others, others) + kernel.noise * np.eye(59)
    expected = kernel(profiles, gene, others) @ np.linalg.solve(gram, known[others])
    found = neighbours.Regression.of(profiles, prior, kernel).at(gene, known[gene], 0.0)
    assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("landmarks", [20, 2000])
def test_a_gene_s_own_edges_have_no_say_in_its_features(landmarks, monkeypatch):
    monkeypatch.setattr(neighbours, "LANDMARKS", landmarks)
    profiles, edges, rng = random_case(1)
    moved = pd.concat([edges[edges.target != "G00"], edges[:1].assign(regulator="R07")])
    first, second = (
        EdgeEvidence.of(profiles, Prior.of(table, GENES, (), rng), SERIAL) for table in (edges, moved)
    )
    features = [e.at(np.array([0]), np.zeros((1, 20))) for e in (first, replace(second, scales=first.scales))]
    own = np.isin(SOURCES, ["neighbours", "activity"])
    assert features[0][own] == pytest.approx(features[1][own], abs=2e-3)


def test_the_weights_of_a_noisy_prior_are_recovered():
    rng, count = np.random.default_rng(0), 100_000
    features = np.zeros((len(SOURCES), count))
    features[1:3] = rng.normal(size=(2, count))
    real = rng.random(count) < expit(-6 + 2 * features[1])
    listed = (real & (rng.random(count) < 0.7)) | (rng.random(count) < 0.01)
    rate, ones = np.full(count, listed.mean()), np.ones(count)
    weights = Weights.learned(Examples(features, listed, ones, rate, rate, ones), real.mean(), 0)
    assert weights.slopes[1:3] == pytest.approx([2, 0], abs=0.3)
    assert weights.noise == pytest.approx(0.01 / listed.mean(), abs=0.08)
    assert weights.sensitivity == pytest.approx(0.7, abs=0.1)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(0, 99), st.integers(2, len(LAGS) - 1))
def test_a_filter_solves_the_target_s_equation(seed, lag):
    rng = np.random.default_rng(seed)
    times, activity = np.cumsum(rng.uniform(0.2, 3, 6)), rng.random(6)
    timing = Timing(course(np.ones((6, 2)), times))
    solved = solve_ivp(
        lambda t, x: (np.interp(t, times, activity) - x) / (LAGS[lag] * timing.interval),
        times[[0, -1]], activity[:1], t_eval=times, rtol=1e-8, atol=1e-10,
    )  # fmt: skip
    assert timing.filters[lag] @ activity == pytest.approx(solved.y[0], abs=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_activity_is_recovered_from_slow_targets_of_which_some_are_wrong(sign):
    rng, times = np.random.default_rng(0), np.arange(13.0)
    peaks, decays = np.r_[[4.0] * 7, 1, 8, 11], rng.lognormal(-0.5, 0.5, 10)
    courses = solve_ivp(
        lambda t, x: decays * (5 + 4 * sign * np.exp(-((t - peaks) ** 2) / 4) - x),
        (0, 12), np.full(10, 5.0), t_eval=times, max_step=0.2,
    ).y.T  # fmt: skip
    data, truth = course(courses * rng.lognormal(0, 0.04, courses.shape)), np.exp(-((times - 4) ** 2) / 4)
    found = Activity.of(Timing(data), standardised(data), np.ones(10), np.full(10, sign))
    assert np.corrcoef(found.value, truth)[0, 1] > 0.9 > abs(np.corrcoef(courses.mean(axis=1), truth)[0, 1])
    assert np.mean(np.abs(found.value - truth) < 2 * found.error + found.value[0]) > 0.75
