"""The `bayes` screen with a prior, on simulated RNA-seq in which TF1 is switched as a protein."""

import numpy as np
import pandas as pd
import pytest

import grnopt
from grnopt.datasets import load

PAIR = ["regulator", "target"]


@pytest.fixture(scope="module")
def truth():
    return load("rnaseq", genes=600, regulators=20, responding=0.25)


@pytest.fixture(scope="module")
def tf1(truth):
    return next(gene for gene, symbol in truth.data.symbols.items() if symbol == "TF1")


@pytest.fixture(scope="module")
def result(truth):
    return grnopt.infer(truth.data, prior=truth.prior, regulators=truth.regulators, jobs=1)


def screened(data, prior, **how):
    return grnopt.infer(data, prior=prior, fit=False, jobs=1, **how)


def test_the_network_beats_the_prior_and_marks_what_is_new(truth, result):
    found, alone = (
        grnopt.score(grnopt.ranked(edges), truth.network, truth.data.genes)["aupr"]
        for edges in (result.network, truth.prior)
    )
    assert found > alone + 0.1
    network = result.network.merge(truth.prior[PAIR], how="left", indicator=True)
    assert ((network._merge == "both") == (network.prior == "known")).all()
    assert (network.support.str.contains("prior") == (network.prior == "known")).all()
    assert "direction" in network
    sure = network[network.score > 0.8]
    assert len(sure.merge(truth.network, on=PAIR)) >= 0.8 * len(sure)
    accuracy = result.findings.tables["prior_accuracy"].set_index("evidence").aupr
    assert accuracy["all evidence"] > 1.3 * accuracy["regulon sizes alone"]


def test_a_regulator_with_a_flat_transcript_is_seen_to_switch(truth, result, tf1):
    row = result.findings.tables["regulators"].set_index("regulator").loc[tf1]
    assert (row.switches, row.series, row.direction, row.transcript) == (True, "treated", "up", "flat")
    switching = result.findings.tables["regulators"].query("switches").regulator.map(truth.data.symbols)
    assert set(switching) <= {f"TF{n}" for n in range(1, 8)}
    both = result.activities.merge(truth.activities, on=["series", "time", "regulator"])
    both = both[both.regulator == tf1]
    assert both.value_x.corr(both.value_y) > 0.9
    assert both.value_x.between(both.lower, both.upper).all()


def test_knocking_it_out_silences_its_targets(truth, result, tf1):
    targets = truth.network.merge(truth.prior).query("regulator == @tf1 and sign > 0").target
    usual, without = (
        table.query("series == 'treated' and gene in @targets").groupby("gene").value.max()
        for table, targets in ((result.simulate(), targets), (result.simulate(knockout="TF1"), targets))
    )
    assert (without / usual).median() < 0.6


def test_an_unmeasured_regulator_finds_its_other_targets(truth, tf1):
    true = truth.network[truth.network.regulator == tf1].target
    found = screened(truth.data, pd.DataFrame({"regulator": "p53", "target": true[:6]}), regulators="p53")
    new = found.network.query("prior == 'new'").head(10)
    assert set(found.network.regulator) == set(found.activities.regulator) == {"p53"}
    assert new.target.isin(true).mean() >= 0.7


def test_a_shuffled_prior_is_called_useless_and_nothing_is_sure(truth):
    other = dict(zip(truth.data.genes, np.random.default_rng(0).permutation(truth.data.genes), strict=True))
    found = screened(
        truth.data, truth.prior.assign(target=truth.prior.target.map(other)), regulators=truth.regulators
    )
    assert any("useless" in warning for warning in found.findings.warnings)
    assert (found.network.query("prior == 'known'").score < 0.8).all()
    assert not found.findings.tables["regulators"].switches.any()


@pytest.mark.parametrize(
    "rows",
    [
        [("G1", "G2", "")],
        [("G1", "G1", "")],
        [("G1", "G2", "forbidden")],
        [("X", "G2", "required")],
        [("X", f"G{n}", "") for n in range(1, 9)],
    ],
)
def test_the_smallest_priors_work_and_their_rules_hold(rows):
    prior = pd.DataFrame(rows, columns=[*PAIR, "rule"])
    network = screened(load("hill", genes=8, series=2, times=8).data, prior).network
    scores = prior.merge(network, how="left").fillna({"score": 0})
    assert network.score.between(0, 1).all()
    assert ((scores.score == 1) == (scores.rule == "required")).all()
    assert (scores.score[scores.rule == "forbidden"] == 0).all()


def test_a_few_regulators_are_not_given_the_whole_genome():
    truth = load("rnaseq", genes=1200, regulators=60, seed=3)
    chosen = [
        gene for gene in truth.regulators if int(truth.data.symbols[gene][2:]) in (1, 2, 3, *range(10, 19))
    ]
    result = screened(truth.data, truth.prior[truth.prior.regulator.isin(chosen)], regulators=chosen)
    new = result.network.query("prior == 'new'")
    # A fifth of the regulators is not expected to hold much more than a fifth of each gene's two edges.
    assert new.score.sum() / len(truth.data.genes) < 0.5
    assert result.network.score.max() < 0.99
    assert truth.data.symbols[result.suggest(1).gene[0]] in ("TF1", "TF2", "TF3")
