"""What else makes genes move together, and that true regulation is still found beside it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.stats import multivariate_normal

import grnopt
from grnopt import Dataset, Series, SteadyState
from grnopt.datasets import load
from grnopt_bayes import screen
from grnopt_bayes.mutants import denoised
from grnopt_bayes.rivals import _log_factors
from grnopt_bayes.samples import Samples

PAIR = ["regulator", "target"]


def inferred(data, **how):
    return grnopt.infer(data, fit=False, jobs=1, corrections=False, **how)


def with_gene(data, name, make):
    """`make` gives the new gene's values from those of the others."""
    extended = data.with_values(lambda values: np.concatenate([values, make(values)[..., None]], axis=-1))
    return replace(extended, genes=(*data.genes, name))


@given(st.integers(0, 10**6))
@settings(max_examples=10, deadline=None, derandomize=True)
def test_bayes_factors_are_ratios_of_dense_normal_densities(seed):
    rng = np.random.default_rng(seed)
    rows, ridge = rng.standard_normal((10, 12)), rng.uniform(0.5, 4, 3)

    def log_density(columns, precisions):
        covariance = np.eye(12) + rows[columns].T / precisions @ rows[columns]
        return multivariate_normal(cov=covariance).logpdf(rows[-1])

    plain, _, undelayed = _log_factors(np.stack([rows @ rows.T] * 2), np.array([[0, 2]]), ridge, 3.0)[:, 0, 0]
    without = log_density([2], ridge[[2]])
    assert plain == pytest.approx(log_density([0, 2], ridge[[0, 2]]) - without)
    assert undelayed == pytest.approx(max(log_density([k, 2], [3, ridge[2]]) for k in (3, 6)) - without)


@pytest.mark.parametrize("pattern", ["waves", "switches", "rhythms", "doses", "loading", "probes"])
def test_genes_that_only_move_together_get_no_confident_edge(pattern):
    for genes, series in (6, 1), (16, 3):
        data = load("unregulated", pattern=pattern, genes=genes, series=series, seed=100).data
        assert (inferred(data).network.score <= 0.8).all()


def test_they_are_said_to_move_together():
    result = inferred(load("unregulated", pattern="waves", genes=12, noise=0.05, seed=100).data)
    table = result.findings.tables["moving_together"]
    assert (table.association > 0.5).all() and (table.score < 0.8).all()
    assert f"{table.gene[0]} and {table.moves_with[0]}" in " ".join(result.findings.notes)


def test_replicates_called_series_give_no_more_edges():
    data = load("unregulated", pattern="switches", genes=10, series=1, replicates=12, seed=100).data
    (part,) = data.series
    apart = tuple(Series(str(k), part.times, values[None]) for k, values in enumerate(part.replicates))
    assert inferred(replace(data, series=apart)).network.score.max() < 0.6


def test_a_second_probe_is_named_and_shares_its_edges():
    rng = np.random.default_rng(0)
    data = with_gene(
        load("example").data, "G1b", lambda v: 3 * v[..., 0] * rng.lognormal(0, 0.04, v.shape[:-1])
    )
    result = inferred(data)
    assert result.findings.tables["near_copies"][["gene", "copy_of"]].to_numpy().tolist() == [["G1", "G1b"]]
    score = result.network.set_index(PAIR).score
    assert ("G1", "G1b") not in score and ("G1b", "G1") not in score
    assert [score["G1", "G2"], score["G1b", "G2"]] == pytest.approx([0.5, 0.5], abs=0.1)
    assert min(score["G3", "G1"], score["G3", "G1b"]) > 0.9


def test_genes_that_move_at_once_get_neither_direction_nor_sign():
    rng = np.random.default_rng(0)
    hidden = rng.standard_normal((8, 1, 15, 1))
    logs = np.concatenate([hidden, hidden, 0 * hidden], axis=3) + 0.6 * rng.standard_normal((8, 1, 15, 3))
    series = tuple(Series(str(k), np.arange(15.0), part) for k, part in enumerate(logs / 3))
    pair = inferred(Dataset(tuple("ABC"), series, scale="ln")).network.head(2)
    assert set(pair.regulator) == set(pair.target) == {"A", "B"}
    assert (
        pair.score.between(0.3, 0.6).all() and (pair.direction == "undirected").all() and not pair.sign.any()
    )


@pytest.mark.parametrize("sign", [1, -1], ids=["mutual activation", "toggle switch"])
def test_true_mutual_regulation_is_found(sign):
    rng, times = np.random.default_rng(0), np.arange(15.0)

    def rate(_, level):
        return 0.1 + np.r_[1.2 / (1 + level[1::-1] ** (-2 * sign)), 0.4] - [0.5, 0.4, 0.3] * level

    runs = [solve_ivp(rate, (0, 14), rng.uniform(0.05, 3, 3), t_eval=times).y.T for _ in range(8)]
    series = tuple(
        Series(str(k), times, run * rng.lognormal(0, 0.05, (1, 15, 3))) for k, run in enumerate(runs)
    )
    sure = inferred(Dataset(tuple("ABC"), series, scale="linear")).network.query("score > 0.8")
    assert set(map(tuple, sure[[*PAIR, "sign", "direction"]].to_numpy())) == {
        ("A", "B", sign, ""),
        ("B", "A", sign, ""),
    }


def test_a_lone_regulators_clear_targets_are_likely_and_flat_genes_are_not():
    result = inferred(grnopt.read(Path(__file__).parent / "cases" / "one_regulator.csv"), regulators=["TF"])
    driven = result.network.target.str.startswith("target")
    assert driven.sum() == 20 and result.network.score[driven].median() > 0.6
    assert result.network.score[~driven].max() < 0.15


def test_a_strong_response_is_not_called_free_of_any_stimulus():
    data = load("unregulated", pattern="waves", genes=8, series=1, seed=100).data
    notes = " ".join(inferred(with_gene(data, "EGR1", lambda values: values[..., 0] ** 3)).findings.notes)
    assert "EGR1 by" in notes or "points to a stimulus" in notes


def test_only_real_changes_remain_in_mutants_at_rest():
    levels = 0.5 + 0.02 * np.random.default_rng(0).standard_normal((40, 20))
    levels[0, 1] = 0.9
    steady = tuple(SteadyState(str(k), levels[k], {f"G{k}": 0.5}) for k in range(20))
    data = Dataset(
        tuple(f"G{k}" for k in range(20)), (Series("s", np.arange(20.0), levels[None, 20:]),), steady
    )
    course, mutants = np.split(denoised(Samples(data)), 2)
    assert (course == levels[20:]).all() and (np.diag(mutants) == np.diag(levels)).all()
    assert mutants[0, 1] == pytest.approx(0.9, abs=0.01)
    left, noise = (np.abs(part - np.median(part, axis=0)) for part in (mutants, levels[:20]))
    assert np.median(left) < 0.2 * np.median(noise)


def test_a_long_network_keeps_its_likeliest_edges(monkeypatch):
    data = load("example").data
    whole = inferred(data).network
    monkeypatch.setattr(screen, "MOST_EDGES", 10)
    assert inferred(data).network.equals(whole.head(10))
