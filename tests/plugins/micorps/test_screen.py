import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnopt
from grnopt import Dataset, InputError, Knowledge, Series
from grnopt_micorps import Micorps


@pytest.fixture(scope="module")
def rhythms():
    return grnopt.datasets.simulate_connections(genes=24).data


def noise(genes, times):
    levels = np.random.default_rng(0).normal(size=(1, times, genes))
    return Dataset(tuple(f"G{k}" for k in range(genes)), (Series("1", np.arange(float(times)), levels),))


def infer(data, prior=None, regulators=None, **options):
    options = {f"micorps.{name}": value for name, value in options.items()}
    return grnopt.infer(data, method="micorps", options=options, prior=prior, regulators=regulators, jobs=1)


def pairs_of(network):
    return {frozenset(ends) for ends in zip(network.regulator, network.target, strict=True)}


def test_two_dozen_genes_keep_40_to_45_percent_of_their_pairs(rhythms):
    assert 0.40 <= len(pairs_of(infer(rhythms).network)) / 276 <= 0.45


def test_many_genes_keep_about_five_pairs_each():
    network = infer(grnopt.datasets.simulate_connections(genes=100).data).network
    assert len(pairs_of(network)) == pytest.approx(500, abs=10)


def test_any_point_of_the_front_can_be_read_from_the_tables_or_the_analysis(rhythms):
    tables, analysis = infer(rhythms).findings.tables, Micorps().analyse(rhythms)
    pairs, point = tables["micorps-pairs"], tables["micorps-front"].iloc[40]
    passing = pairs[(pairs.mi >= point.mi) & (pairs.r.abs() >= point.r) & (pairs.p <= 0.05)]
    network = infer(rhythms, point=int(point.point)).network
    assert pairs_of(network) == pairs_of(passing.rename(columns={"first": "regulator", "second": "target"}))
    pd.testing.assert_frame_equal(analysis.network(point.point), network)
    groups = analysis.classified(point.point).group.value_counts()
    assert (point.apg, point.qpg, point.upg) == (groups.APG, groups.QPG, groups.UPG)


def test_a_point_beyond_the_front_is_refused(rhythms):
    with pytest.raises(InputError, match="no point 9999"):
        infer(rhythms, point=9999)


def test_an_aim_of_millions_of_pairs_is_refused():
    with pytest.raises(InputError, match="per_gene"):
        Micorps(per_gene=1000).analyse(noise(3000, 8))


def test_units_and_names_do_not_change_the_network(rhythms):
    (part,) = rhythms.series
    names = {gene: f"X{99 - column}" for column, gene in enumerate(rhythms.genes)}
    minutes = replace(part, times=part.times * 60, replicates=part.replicates * 3.7 ** np.arange(24))
    other = infer(Dataset(tuple(names.values()), (minutes,))).network
    both = infer(rhythms).network.replace(names).merge(other, on=["regulator", "target", "sign", "direction"])
    assert len(both) == len(other)
    np.testing.assert_allclose(both.score_x, both.score_y)
    np.testing.assert_allclose(both.delay_x * 60, both.delay_y)


def test_noise_gets_a_warning_and_p_is_relaxed_only_on_request():
    data = noise(30, 14)
    result = infer(data)
    assert len(pairs_of(result.network)) == 30
    assert (result.network.query("group == 'APG'").p <= 0.05).all()
    assert "false-discovery" in result.findings.warnings[0]
    assert len(pairs_of(infer(data, p=0.8).network)) == pytest.approx(150, abs=3)


def test_the_best_questionable_pairs_make_up_too_few_authentic_ones():
    data = noise(30, 14)
    questionable = infer(data).findings.tables["micorps-pairs"].query("group == 'QPG'")
    assert (
        questionable.associativity[questionable.kept].min()
        >= questionable.associativity[~questionable.kept].max()
    )
    assert set(infer(data, promote=0).network.group) == {"APG"}


def test_required_and_forbidden_edges_are_constraints(rhythms):
    free = infer(rhythms)
    best = free.network.query("direction == 'leads'").iloc[0]
    either = free.network.query("direction == 'undirected'").iloc[0]
    worst = free.findings.tables["micorps-pairs"].iloc[-1]
    rows = [
        (best.regulator, best.target, 0, "forbidden"),
        (either.regulator, either.target, 0, "forbidden"),
        (worst["second"], worst["first"], -1, "required"),
    ]
    network = infer(rhythms, pd.DataFrame(rows, columns=["regulator", "target", "sign", "rule"])).network
    edges = list(zip(network.regulator, network.target, network.sign, strict=True))
    assert edges[0] == rows[2][:3]
    assert frozenset(rows[0][:2]) not in pairs_of(network)
    assert (either.regulator, either.target, either.sign) not in edges
    assert (either.target, either.regulator, either.sign) in edges


def test_the_front_counts_required_pairs_as_authentic_and_forbidden_ones_as_unauthentic(rhythms):
    rows = [
        ("G1", "G2", "forbidden"),
        ("G2", "G1", "forbidden"),
        ("G3", "G9", "required"),
        ("G9", "G3", "required"),
    ]
    prior = grnopt.read_edges(pd.DataFrame(rows, columns=["regulator", "target", "rule"]))
    analysis = Micorps().analyse(rhythms, Knowledge(rhythms.genes, prior=prior))
    for point in analysis.front[::20].itertuples():
        groups = analysis.classified(point.Index).group
        assert [sum(groups == name) for name in ("APG", "QPG", "UPG")] == [point.apg, point.qpg, point.upg]


def test_certain_rows_of_a_prior_are_rules_and_the_rest_are_reported(rhythms):
    best = infer(rhythms).network.iloc[0]
    rows = [("G5", "G20", 1), (best.regulator, best.target, 0), ("G6", "G21", 0.7)]
    result = infer(rhythms, pd.DataFrame(rows, columns=["regulator", "target", "probability"]))
    edges = list(zip(result.network.regulator, result.network.target, strict=True))
    assert edges[0] == rows[0][:2]
    assert rows[1][:2] not in edges
    assert "no use of 1 of the rows" in result.findings.warnings[0]


def test_only_the_named_regulators_regulate(rhythms):
    assert set(infer(rhythms, regulators=["G2", "G9"]).network.regulator) == {"G2", "G9"}


@pytest.mark.parametrize("times", [3, 5])
def test_short_series_give_undirected_edges_and_say_why(times):
    result = infer(noise(12, times))
    assert set(result.network.direction) == {"undirected"}
    assert len(result.network) == 2 * len(pairs_of(result.network))
    assert "too short for a phase" in result.findings.warnings[0]


@pytest.mark.parametrize("options", [{}, {"p": 1e-9, "promote": 0}], ids=["edges", "no edges"])
def test_the_figures_draw_and_keep_names_as_text(options):
    data = replace(noise(6, 14), genes=(r"$\oops$", *"BCDEF"))
    result = infer(data, **options)
    figures = {name: draw() for name, draw in result.findings.figures.items()}
    for figure in figures.values():
        figure.savefig(io.BytesIO(), format="svg")
    labels = {text.get_text() for text in figures["micorps-network"].axes[0].texts}
    assert labels >= {*result.network.regulator, *result.network.target}
    assert len(figures) == 3


@pytest.mark.parametrize("least_kept", [50_000, 20], ids=["all pairs held", "strong pairs held"])
def test_the_users_thresholds_keep_exactly_the_pairs_that_pass_both(rhythms, least_kept, monkeypatch):
    pairs = Micorps().analyse(rhythms).pairs
    expected = (pairs.mi >= 0.3) & (pairs.r.abs() >= 0.5) & (pairs.p <= 0.05)
    monkeypatch.setattr("grnopt_micorps.analysis.LEAST_KEPT", least_kept)
    network = infer(rhythms, mi=0.3, r=0.5, per_gene=0.1).network
    assert len(pairs_of(network)) == expected.sum() > 50


def test_the_users_weights_make_the_associativity(rhythms):
    network = infer(rhythms, mi_weight=2, r_weight=0.5).network
    assert network.score.to_numpy() == pytest.approx(np.hypot(2 * network.mi, 0.5 * network.r))


def test_the_summary_counts_the_networks_own_pairs_and_calls_them_associations(rhythms):
    result = infer(rhythms, regulators=rhythms.genes[:8])
    both_ways = (result.network.direction == "undirected").sum()
    linked = len(pairs_of(result.network))
    assert linked == len(result.network) - both_ways / 2
    assert f"associations, and need not be regulation: {linked} of" in " ".join(result.findings.notes)


def test_an_input_regulates_and_is_never_a_target():
    data = noise(6, 40)
    (series,) = data.series
    light = grnopt.Profile(np.arange(0.0, 40, 5), np.arange(8.0) % 2)
    series.replicates[0, :, 2] += 10 * light(series.times - 0.5)
    network = infer(replace(data, series=(replace(series, inputs={"light": light}),))).network
    assert network.loc[0, ["regulator", "target", "sign"]].tolist() == ["light", "G2", 1]
    assert "light" not in set(network.target)
