from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr

import grnopt
from grnopt import Dataset, InputError, Series, SteadyState
from grnopt_baselines import Correlation, Forest, forest

SCREENS = pytest.mark.parametrize("screen", [Correlation(), Forest(trees=10)], ids=lambda screen: screen.name)


@pytest.fixture(scope="module")
def simulated():
    return grnopt.datasets.simulate_hill(genes=6, regulators=1, series=12, times=11, noise=0.02)


def network(data, screen, **how):
    return grnopt.infer(data, screen=screen, method=screen.name, jobs=1, **how).network


@pytest.mark.parametrize("lag", [0, 1, 3])
def test_correlation_is_pearsons_within_each_series(simulated, lag):
    data = simulated.data
    before = np.vstack([part.levels[: 11 - lag] for part in data.series])
    after = np.vstack([part.levels[lag:] for part in data.series])
    found = network(data, Correlation(lag=lag))
    assert len(found) == 30
    for edge in found.itertuples():
        r = pearsonr(before[:, data.index[edge.regulator]], after[:, data.index[edge.target]]).statistic
        assert edge.score * edge.sign == pytest.approx(r)


@SCREENS
def test_true_edges_rank_high_with_their_signs(simulated, screen):
    scores = grnopt.score(network(simulated.data, screen), simulated.network, simulated.data.genes)
    assert scores["auroc"] > 0.85
    assert scores["sign_accuracy"] == 1


@SCREENS
def test_units_and_gene_order_do_not_matter(simulated, screen):
    data = simulated.data
    other = data.with_values(lambda values: values * 7.3 ** np.arange(6)).select(data.genes[::-1])
    other = replace(other, series=tuple(replace(part, times=part.times * 60) for part in other.series))
    pd.testing.assert_frame_equal(network(other, screen), network(data, screen))


@SCREENS
def test_only_the_named_regulators_regulate(simulated, screen):
    found = network(simulated.data, screen, regulators=["G2", "G5"])
    assert set(found.regulator) == {"G2", "G5"}


@SCREENS
def test_gaps_cost_little(simulated, screen):
    rng = np.random.default_rng(0)
    data = simulated.data.with_values(lambda values: np.where(rng.random(values.shape) < 0.1, np.nan, values))
    data.series[0].replicates[..., 0] = np.nan
    assert grnopt.score(network(data, screen), simulated.network, data.genes)["auroc"] > 0.8


@SCREENS
def test_steady_states_count_but_not_for_their_own_mutated_gene(screen):
    rng = np.random.default_rng(0)
    levels = rng.uniform(1, 2, (60, 4))
    levels[:, 1] = 4 - levels[:, 0]
    course = (Series("1", np.arange(15.0), rng.uniform(1, 2, (1, 15, 4))),)

    def score(mutated):
        steady = tuple(SteadyState(str(row), state, mutated) for row, state in enumerate(levels))
        found = network(Dataset(tuple("ABCD"), course, steady), screen)
        return found.query("regulator == 'A' and target == 'B'").score.sum()

    alone = network(Dataset(tuple("ABCD"), course), screen).query("regulator == 'A' and target == 'B'")
    assert score({}) > alone.score.sum() + 0.2
    assert score({"B": 0.5}) <= alone.score.sum() + 1e-9


def test_a_limit_on_edges_keeps_each_targets_best(simulated):
    everything = network(simulated.data, Correlation())
    result = grnopt.infer(simulated.data, method="correlation", options={"correlation.edges": 12}, jobs=1)
    pd.testing.assert_frame_equal(result.network, everything.groupby("target").head(2).reset_index(drop=True))
    assert "best 2 regulators" in result.findings.notes[0]


def test_a_lag_longer_than_the_series_is_refused(simulated):
    with pytest.raises(InputError, match="Only 0 pairs"):
        network(simulated.data, Correlation(lag=11))


def test_decay_rates_are_those_of_pure_decay():
    times = np.array([0, 1, 2.5, 4])
    levels = np.exp(-np.outer(times, [0.2, 1, 0, np.nan]))
    data = Dataset(tuple("ABCD"), (Series("1", times, levels[None]),))
    np.testing.assert_allclose(forest.decay_rates(data), [0.2, 1, 0, 0])


def test_forest_names_the_extra_that_it_needs(simulated, monkeypatch):
    monkeypatch.setattr(forest, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"grnopt\[forest\]"):
        network(simulated.data, Forest())
