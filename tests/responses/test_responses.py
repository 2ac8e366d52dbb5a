import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse import csr_array

import grnopt
from grnopt.responses.candidates import enriched
from grnopt.responses.modules import timing
from grnopt.responses.significance import false_discovery_rates, moderated
from grnopt.responses.tables import Responses

TIMES = np.array([0, 1, 2, 4, 6, 8, 12, 24.0])
SHAPES = np.array([1 - np.exp(-TIMES), -TIMES / 24, TIMES / 2 * np.exp(1 - TIMES / 2)])


def experiment(genes=3000, replicates=3, counts=True, gaps=0.0, seed=0):
    """The first 300 genes change fourfold under treatment, in three shapes. The rest are flat."""
    rng = np.random.default_rng(seed)
    level = np.exp(rng.normal(4.5, 1.8, genes))
    level[:300] += 50
    change = np.zeros((len(TIMES), genes))
    change[:, :300] = 2 * np.repeat(SHAPES, 100, axis=0).T
    spread = 0.15 * np.exp(rng.normal(0, 0.3, genes))
    series = []
    for name, treated in (("treated", 1), ("control", 0)):
        values = level * 2 ** (treated * change) * rng.lognormal(0, spread, (replicates, *change.shape))
        depths = rng.uniform(0.4, 2, values.shape[:2]) * (1 + treated) if counts else None
        if counts:
            values = rng.poisson(values * depths[..., None]) / depths[..., None]
        values[rng.random(values.shape) < gaps] = np.nan
        series.append(grnopt.Series(name, TIMES, values, depths=depths))
    return grnopt.Dataset(tuple(f"g{n:04}" for n in range(genes)), tuple(series), scale="linear")


@pytest.mark.parametrize("counts", [True, False])
@pytest.mark.parametrize(("replicates", "gaps"), [(3, 0), (2, 0.1), (1, 0), (1, 0.03)])
def test_clear_responses_are_found_and_few_flat_genes(counts, replicates, gaps):
    found = Responses.of(experiment(replicates=replicates, counts=counts, gaps=gaps), 0.05).fdr <= 0.05
    assert found[:300].mean() >= (0.95 if replicates > 1 else 0.7)
    assert found[300:].sum() <= 0.07 * found.sum()


def test_a_constant_difference_between_series_is_a_response():
    data = experiment(genes=600)
    data.series[0].replicates[..., 500] *= 4
    row = Responses.of(data, 0.05).genes([]).set_index("gene").loc["g0500"]
    assert row.fdr < 1e-3
    assert row.change == pytest.approx(2, abs=0.7)


def test_logarithms_in_any_base_give_the_same_table():
    data = experiment(genes=400, counts=False)
    tables = [
        Responses.of(grnopt.Dataset(data.genes, data.with_values(log).series, scale=scale), 0.05).genes([])
        for log, scale in ((np.log2, "log2"), (np.log10, "log10"))
    ]
    pd.testing.assert_frame_equal(*tables)


def test_moderation_recovers_the_prior_that_the_variances_came_from():
    rng = np.random.default_rng(0)
    true = 0.04 * 8 / rng.chisquare(8, 20_000)
    scatter = true * rng.chisquare(4, 20_000)
    variance, freedom = moderated(scatter, np.full(20_000, 4.0), rng.random(20_000))
    assert freedom[0] == pytest.approx(12, rel=0.1)
    assert np.median(variance / ((scatter + 8 * 0.04) / 12)) == pytest.approx(1, abs=0.03)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_false_discovery_rates_are_scipys(p):
    assert false_discovery_rates(np.array(p)) == pytest.approx(stats.false_discovery_control(p))


def test_modules_are_the_planted_shapes_with_their_timing():
    responses = Responses.of(experiment(), 0.05)
    planted = [np.bincount(block).argmax() for block in responses.module[:300].reshape(3, 100)]
    assert sorted(planted) == [1, 2, 3]
    assert (responses.module[:300] == np.repeat(planted, 100)).mean() > 0.95
    table = responses.modules([], None, None).set_index("module").loc[planted]
    assert list(table.series) == ["treated"] * 3
    assert list(table.onset) == pytest.approx([0.8, 12, 0.6], rel=0.15)
    assert list(table.peak)[1:] == [24, 2]
    assert list(table.change) == pytest.approx([2, -2, 2], abs=0.2)


def test_regulators_of_one_shape_are_named_as_a_set():
    responses = Responses.of(experiment(), 0.05)
    table = responses.modules(["g0100", "g0101", "g0200", "g2000"], None, None).set_index("module")
    assert set(table.regulators[responses.module[150]].split(", ")) == {"g0100", "g0101"}
    assert table.regulators[responses.module[250]] == "g0200"


def test_a_network_that_is_sure_names_a_modules_regulator():
    responses = Responses.of(experiment(genes=400), 0.05)
    edges = pd.DataFrame({"regulator": "g0399", "target": responses.names[:100], "score": 0.9})
    table = responses.modules(responses.names, edges, None).set_index("module")
    assert table.regulators[responses.module[50]] == "g0399"


def test_enriched_regulons_are_those_of_fishers_test():
    rng = np.random.default_rng(0)
    members = np.arange(500) < 60
    regulons = rng.random((40, 500)) < 0.1 + np.linspace(0, 0.3, 40)[:, None] * members
    p = stats.hypergeom.sf(regulons[:, members].sum(axis=1) - 1, 500, regulons.sum(axis=1), 60)
    expected = np.argsort(p)[: (stats.false_discovery_control(p) < 0.05).sum()]
    assert 5 < len(expected) < 40
    assert list(enriched(members, csr_array(regulons * 1))) == list(expected)


def test_onset_is_halfway_to_the_peak():
    assert timing(np.array([0, 2, 4, 8.0]), np.array([1, 1, -3, -1.0])) == (3, 4)


def run(data, **how):
    return grnopt.infer(data, method="correlation", jobs=1, **how)


def seen(result):
    return set(result.network.regulator) | set(result.network.target)


def test_every_gene_is_listed_and_only_responding_ones_are_modelled():
    result = run(experiment(genes=1000))
    assert sorted(result.responses.gene) == list(result.genes)
    assert result.responses.fdr.is_monotonic_increasing
    assert (
        seen(result) == set(result.responses.gene[result.responses.fdr <= 0.05]) == set(result.changes.gene)
    )


def test_named_genes_are_never_filtered_out():
    data = experiment(genes=1000)
    data.series[0].perturbation["g0900"] = 0.5
    assert {"g0900", "g0901"} <= seen(run(data, regulators=["g0001", "g0901"]))
    assert len(seen(run(data.select(data.genes[:500])))) == 500
    assert len(seen(run(data, fdr=1))) == 1000


@pytest.mark.parametrize("how", [{"fdr": 0}, {"fdr": "0.05"}, {"seed": None}])
def test_a_bad_setting_is_refused(how):
    with pytest.raises(grnopt.InputError, match=next(iter(how))):
        run(experiment(genes=300), **how)


def test_the_known_targets_of_p53_lead_the_responding_probes(public_data):
    data = grnopt.read(public_data / "p53" / "expression.tsv", scale="linear")
    known = pd.read_csv(public_data / "p53" / "known_targets.tsv", sep="\t").probe
    assert set(known) <= set(Responses.of(data, 0.05).genes([]).gene[:30])


def test_a_method_that_reads_only_transcripts_refuses_unmeasured_regulators():
    prior = pd.DataFrame({"regulator": "X", "target": ["g0001", "g0002", "g0003"]})
    with pytest.raises(grnopt.InputError, match="default method"):
        run(experiment(genes=300), prior=prior, regulators=["X"])


def test_the_fit_of_a_corrected_and_filtered_genome_can_be_posed_again():
    data = experiment(genes=400)
    result = grnopt.infer(data, screen="correlation", model="linear", stages=["none"], jobs=1)
    assert len(result.fit) < 400
    assert grnopt.fit_of(result, data).loss == pytest.approx(result.fit.loss.sum(), rel=1e-3)
