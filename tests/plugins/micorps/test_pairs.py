import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mutual_info_score

from grnopt import Dataset, Knowledge, Series
from grnopt_micorps import Micorps, analysis, pairs
from grnopt_micorps.front import pareto_front


def related(genes, times, gaps=0.0):
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(times, 3)) @ rng.normal(size=(3, genes)) + rng.normal(size=(times, genes))
    levels[rng.random(levels.shape) < gaps] = np.nan
    names = tuple(f"G{number:03}" for number in range(genes))
    return Dataset(names, (Series("1", np.arange(float(times)), levels[None]),))


@pytest.mark.parametrize(("times", "gaps"), [(14, 0), (30, 0.1), (150, 0.1)])
def test_measures_equal_scipys_and_scikit_learns(times, gaps):
    data = related(8, times, gaps)
    found = Micorps().analyse(data)
    assert len(found.pairs) == 28
    edges = [np.histogram_bin_edges(gene[np.isfinite(gene)], found.sweep.bins) for gene in data.samples.T]
    binned = np.array([np.digitize(gene, at[1:-1]) for gene, at in zip(data.samples.T, edges, strict=True)])
    for pair in found.pairs.itertuples():
        ends = [pair.first, pair.second]
        both = np.isfinite(data.samples[:, ends]).all(axis=1)
        r, p = stats.pearsonr(*data.samples[both][:, ends].T)
        assert (pair.r, pair.p, pair.samples) == pytest.approx((r, p, both.sum()), rel=1e-7, abs=0)
        assert pair.mi == pytest.approx(mutual_info_score(*binned[ends][:, both]) / np.log(2), abs=1e-10)
        assert (pair.strength > 0) == (p <= 0.05)
    np.testing.assert_allclose(found.pairs.fdr, stats.false_discovery_control(found.pairs.p))
    vector = found.pairs.mi / found.pairs.mi.mean() + 1j * found.pairs.r.abs() / found.pairs.r.abs().mean()
    np.testing.assert_allclose(found.pairs.associativity, np.abs(vector))
    np.testing.assert_allclose(found.pairs.angle, np.angle(vector, deg=True))


@pytest.mark.parametrize("level", [0.1, np.nan])
def test_a_constant_or_unmeasured_gene_scores_0(level):
    data = related(5, 14)
    data.series[0].replicates[..., 0] = level
    found = Micorps(p=1).analyse(data)
    assert (
        found.pairs.query("first == 0")[["mi", "r", "associativity", "p"]].to_numpy().tolist()
        == [[0, 0, 0, 1]] * 4
    )
    assert "G000" not in {*found.network().regulator, *found.network().target}


def test_a_gene_with_few_samples_does_not_top_the_ranking():
    data = related(12, 60)
    data.series[0].replicates[0, 4:, 0] = np.nan
    assert Micorps(overlap=0).analyse(data).pairs["first"][0] == 0
    assert not Micorps().analyse(data).pairs.query("first == 0").associativity.any()


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=40))
def test_the_front_is_that_of_trying_all_thresholds(points):
    mi, r = np.array(points, dtype=float).reshape(-1, 2).T

    def sizes(a, b):
        return np.sum((mi >= a) & (r >= b)), np.sum((mi < a) & (r < b))

    tried = {sizes(a, b) for a, b in itertools.product(range(1, 10), repeat=2)}
    best = {x for x in tried if x[0] and not any(y != x and y[0] >= x[0] and y[1] >= x[1] for y in tried)}
    front = pareto_front(mi, r, (-1, -1))
    assert [sizes(point.mi, point.r) for point in front.itertuples()] == sorted(best)
    assert list(zip(front.apg, len(mi) - front.apg - front.qpg, strict=True)) == sorted(best)


@pytest.mark.parametrize("regulators", [120, 40])
def test_keeping_only_strong_pairs_changes_no_result(monkeypatch, regulators):
    data, screen = related(120, 30, 0.05), Micorps(per_gene=1)
    knowledge = Knowledge(data.genes[-regulators:])
    whole = screen.analyse(data, knowledge)
    monkeypatch.setattr(analysis, "LEAST_KEPT", 0)
    monkeypatch.setattr(pairs, "PAIRS_PER_TASK", 1000)
    part = screen.analyse(data, knowledge)
    assert len(part.pairs) < len(whole.pairs) / 2 == whole.sweep.count / 2
    assert part.front.equals(whole.front[: len(part.front)])
    assert (
        part.network().drop(columns=["fdr", "angle"]).equals(whole.network().drop(columns=["fdr", "angle"]))
    )
    excess = part.network().fdr / whole.network().fdr
    assert excess.between(1 - 1e-9, 1.05).all()


def test_the_heat_maps_count_the_groups():
    found = Micorps().analyse(related(20, 30))
    passed = (found.pairs.mi >= np.log2(found.sweep.bins) / 4).astype(int) + (found.pairs.strength >= 0.5)
    assert [found.sizes[group][9, 19] for group in ("UPG", "QPG", "APG")] == np.bincount(passed).tolist()
