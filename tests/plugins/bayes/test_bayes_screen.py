"""The screen as a user meets it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnopt
from grnopt import Dataset, InputError, Series, SteadyState
from grnopt.datasets import load
from grnopt_bayes import Bayes, posterior

PAIR = ["regulator", "target"]


def inferred(data, **how):
    return grnopt.infer(data, **{"fit": False, "jobs": 1} | how)


def screened(data, lag=None, **how):
    """The Screening itself, which the fit and the predictions build on."""
    kept = []

    class Kept(Bayes):
        def run(self, data, context):
            kept.append(super().run(data, context))
            return kept[0]

    inferred(data, screen=Kept(lag=lag), **how)
    return kept[0]


def chance(network, regulator, target):
    return network.set_index(PAIR).score.get((regulator, target), 0)


def aupr(network, truth):
    return grnopt.score(network, truth.network, truth.data.genes)["aupr"]


def dataset(levels, **how):
    """From `levels[series, time, gene]`."""
    series = (Series(str(k), np.arange(float(len(part))), part[None]) for k, part in enumerate(levels))
    return Dataset(tuple(f"G{k}" for k in range(levels.shape[2])), tuple(series), **{"scale": "linear"} | how)


def flat(*shape, seed=0):
    return 1 + 0.05 * np.random.default_rng(seed).standard_normal(shape)


@pytest.fixture(scope="module")
def example():
    return load("example")


@pytest.fixture(scope="module")
def plain(example):
    return screened(example.data)


def test_it_finds_a_hill_network_with_its_signs_and_no_stimulus(example, plain):
    assert aupr(plain.network, example) > 0.9
    sure = plain.network[plain.network.score > 0.9]
    assert len(sure.merge(example.network, on=[*PAIR, "sign"])) == len(sure) >= 8
    assert plain.drive.stimulus is None
    assert not plain.findings.warnings


def test_draws_and_starting_values_agree_with_the_network(example, plain):
    share = plain.draws.groupby(PAIR).size() / plain.draws.draw.nunique()
    assert share.sub(plain.network.set_index(PAIR).score, fill_value=0).abs().max() < 0.35
    assert len(plain.supported.merge(example.network, on=[*PAIR, "sign"])) >= 10
    found, true = (
        table.query("parameter == 'decay'").set_index("target").value
        for table in (plain.starts["hill"], example.parameters)
    )
    assert np.median(np.abs(np.log(found / true))) < 0.5


def test_gene_order_units_and_workers_change_nothing(example, plain):
    data = example.data.with_values(lambda values: values * np.geomspace(0.003, 700, 8))
    data = replace(data, series=tuple(replace(part, times=part.times * 60) for part in data.series))
    other = screened(data.select(data.genes[::-1]), jobs=2)
    pd.testing.assert_frame_equal(other.network, plain.network)
    assert other.drive.lag == pytest.approx(60 * plain.drive.lag)


def test_gaps_and_replicates_are_used(example):
    rng = np.random.default_rng(0)

    def doubled(values):
        twice = values * np.exp(0.05 * rng.standard_normal((2, *values.shape[1:])))
        return np.where(rng.random(twice.shape) < 0.3, np.nan, twice)

    data = example.data.with_values(doubled)
    assert aupr(inferred(data).network, example) > 0.85
    data.series[0].replicates[:, :, 2] = np.nan
    assert aupr(inferred(data.with_values(np.copy)).network, example) > 0.7


@pytest.mark.parametrize("window", [(0, 8), (5, 11), (6, 15)])
def test_it_finds_the_window_of_a_stimulus(window):
    since_on, since_off = (np.maximum(np.arange(16.0) - edge, 0) for edge in window)
    pushes = np.random.default_rng(1).choice([0, 0, -0.6, 0.9], (4, 1, 6))
    data = dataset(flat(4, 16, 6) + pushes * (np.exp(-since_off) - np.exp(-since_on))[:, None])
    found = screened(data)
    assert found.drive.stimulus == window
    assert found.network.score.max() < 0.5
    assert f"from time {window[0]} to {window[1]}" in " ".join(found.findings.notes)


def test_the_users_stimulus_and_lag_stand():
    data = load("stochastic", genes=6, series=4, stimulus=True).data
    assert screened(data, stimulus="none").drive.stimulus is None
    drive = screened(data, stimulus=(1.5, 7), lag=0.4).drive
    assert (drive.stimulus, drive.lag) == ((1.5, 7), pytest.approx(0.4))


def test_a_slow_protein_shows_as_a_longer_lag():
    rng, lags = np.random.default_rng(0), []
    source = 1 + 0.8 * np.sin(
        np.arange(420)[:, None] / 20 * rng.uniform(0.4, 1.3, (4, 1, 3)) + rng.uniform(0, 6, (4, 1, 3))
    )
    for lag in (0.05, 1.6):
        protein, follower = source.copy(), source**2 / (0.5 + source**2)
        for k in range(1, 420):
            protein[:, k] = protein[:, k - 1] + (source[:, k] - protein[:, k - 1]) * 0.05 / lag
            made = protein[:, k] ** 2 / (0.5 + protein[:, k] ** 2)
            follower[:, k] = follower[:, k - 1] + 0.05 * (made - follower[:, k - 1])
        data = dataset(np.dstack([source, follower])[:, ::20] * flat(4, 21, 6) ** 0.4)
        lags.append(screened(data, regulators=["G0", "G1", "G2"], stimulus="none").drive.lag)
    assert lags[0] <= 0.3 < 0.7 <= lags[1]


@pytest.mark.parametrize("walk", [False, True], ids=["white noise", "random walks"])
def test_independent_genes_give_no_edges_and_a_warning(walk):
    values = np.random.default_rng(0).standard_normal((3, 15, 20))
    values = values.cumsum(axis=1) if walk else values
    result = inferred(dataset(values - values.min() + 1))
    assert result.network.score.max() < 0.5
    assert "cannot identify the network" in result.findings.warnings[0]


def test_one_short_series_is_said_to_identify_nothing():
    result = inferred(load("hill", genes=20, series=1, times=7).data)
    assert result.network.score.max() < 0.8
    assert "cannot identify the network" in result.findings.warnings[0]


def test_a_hidden_cause_tempers_the_evidence():
    rng = np.random.default_rng(0)
    causes = rng.standard_normal((2, 12, 6)) @ rng.standard_normal((6, 60))
    result = inferred(
        dataset(causes / 3 + 0.1 * rng.standard_normal(causes.shape), scale="log2"), regulators=["G0", "G1"]
    )
    assert "the evidence was divided by" in " ".join(result.findings.notes)


@pytest.mark.parametrize("share", [0, 0.3], ids=["knockouts", "knockdowns"])
def test_steady_mutants_show_an_edge_and_its_direction(share):
    levels = flat(12, 4, seed=1)
    for row in range(12):
        levels[row, row % 4] *= share
    levels[::4, 1] *= 0.2 + share
    steady = tuple(SteadyState(str(k), row, {f"G{k % 4}": share}) for k, row in enumerate(levels))
    network = inferred(dataset(flat(2, 8, 4), steady=steady)).network
    assert network.query("score > 0.5")[[*PAIR, "sign"]].to_numpy().tolist() == [["G0", "G1", 1]]


def test_series_of_mutants_show_an_edge_and_its_direction():
    levels = flat(5, 8, 4)
    levels[1:3, :, 0], levels[3:, :, 1] = 0, 0
    levels[1:3, :, 1] *= 3
    data, mutations = dataset(levels), [{}, {"G0": 0}, {"G0": 0}, {"G1": 0}, {"G1": 0}]
    series = tuple(
        replace(part, perturbation=lost) for part, lost in zip(data.series, mutations, strict=True)
    )
    network = inferred(replace(data, series=series), stimulus="none").network
    assert network.query("score > 0.5")[[*PAIR, "sign"]].to_numpy().tolist() == [["G0", "G1", -1]]


def test_required_and_forbidden_edges_are_obeyed(example, plain):
    best = plain.network.iloc[0]
    pairs = [(a, b) for a in example.data.genes for b in example.data.genes if a != b]
    worst = min(pairs, key=lambda pair: chance(plain.network, *pair))
    prior = pd.DataFrame([(*best[PAIR], "forbidden"), (*worst, "required")], columns=[*PAIR, "rule"])
    found = screened(example.data, prior=prior)
    assert chance(found.network, *best[PAIR]) == chance(found.supported, *best[PAIR]) == 0
    assert chance(found.network, *worst) == chance(found.supported, *worst) == 1


def test_a_right_prior_helps_weak_data_with_edges_and_signs():
    weak = load("hill", genes=8, series=1, times=8, noise=0.15)
    informed = inferred(weak.data, prior=weak.network.assign(probability=0.8)).network
    assert aupr(informed, weak) > aupr(inferred(weak.data).network, weak) + 0.3
    assert grnopt.score(informed, weak.network, weak.data.genes)["sign_accuracy"] > 0.85


def test_good_data_overrules_a_wrong_prior_and_says_so(example):
    true = set(zip(example.network.regulator, example.network.target, strict=True))
    false = [(a, b) for a in example.data.genes for b in example.data.genes if a != b and (a, b) not in true]
    prior = pd.DataFrame(
        [(*pair, 1) for pair in false[::2]] + [(*pair, 0) for pair in true], columns=[*PAIR, "probability"]
    )
    result = inferred(example.data, prior=prior)
    assert aupr(result.network, example) > 0.9
    assert "contradicts the prior" in result.findings.warnings[0]


def test_a_shortlist_keeps_the_true_regulators(example, monkeypatch):
    monkeypatch.setattr(posterior, "SHORTLIST", 4)
    monkeypatch.setattr(posterior, "FOCUS", (4, 3, 3))
    network = inferred(example.data).network
    assert network.groupby("target").size().max() <= 4
    assert aupr(network, example) > 0.85


def test_the_floor_only_cuts_the_list(example, plain):
    network = inferred(example.data, options={"bayes.floor": 0.3}).network
    pd.testing.assert_frame_equal(network, plain.network.query("score >= 0.3"))


def test_the_smallest_data_and_a_lone_regulator_work():
    network = grnopt.infer(dataset(flat(1, 3, 2)), regulators=["G0"], jobs=1).network
    assert network[PAIR].to_numpy().tolist() == [["G0", "G1"]]


def test_a_time_limit_gives_a_rough_network(example):
    result = inferred(example.data, time_limit=1e-3)
    assert result.run["time_limited"]
    assert aupr(result.network, example) > 0.5


def test_a_time_limit_on_many_genes_leaves_some_unscreened_and_says_so():
    result = inferred(dataset(flat(2, 6, 240)), time_limit=1e-3)
    assert "genes unscreened" in " ".join(result.findings.warnings)


def test_a_time_limit_during_the_survey_gives_starting_values():
    found = screened(
        dataset(np.exp(flat(3, 12, 150).cumsum(axis=1) - np.arange(12)[:, None])), time_limit=1e-3
    )
    assert found.starts["hill"].target.nunique() == 150
    assert len(found.supported.merge(found.network, on=PAIR)) == len(found.supported)


@pytest.mark.parametrize("name", ["floor", "lag", "effort"])
def test_a_bad_option_is_refused(name):
    with pytest.raises(InputError, match=f"bayes.{name} cannot be -1"):
        Bayes(**{name: -1})


def test_dream4_is_found_without_being_told_of_its_stimulus(public_data):
    dream = load("dream4-10-1")
    found = screened(dream.data)
    assert found.drive.stimulus == (0, 500)
    assert aupr(found.network, dream) > 0.8


def test_exact_and_dense_data_is_not_taken_for_confounded():
    exact = load("hill", genes=8, series=3, times=39, noise=0)
    result = inferred(exact.data)
    assert aupr(result.network, exact) > 0.9
    assert "the evidence was divided" not in " ".join(result.findings.notes)


def test_nearly_exact_replicates_keep_the_sums_finite():
    data = load(
        "unregulated", pattern="switches", genes=8, series=4, times=30, replicates=10, noise=1e-4, seed=1
    )
    assert len(inferred(data.data, corrections=False).network.dropna()) > 8


def test_a_survey_with_one_curve_for_each_regulator_loses_little(example, monkeypatch):
    monkeypatch.setattr(posterior, "CROWD", 0)
    assert aupr(inferred(example.data).network, example) > 0.95
