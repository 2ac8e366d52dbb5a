"""Priors and regulator lists as they are published, matched to the data."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grnopt import Dataset, InputError, Series, infer, read, read_edges
from grnopt.results.scoring import read_gold
from grnopt.run.knowledge import gather, varying

GENES = ("abcA", "defB", "ghiC", "jklD", "flat")
LEVELS = np.c_[np.random.default_rng(0).uniform(1, 9, (6, 4)), np.ones(6)]
DATA = Dataset(GENES, (Series("course", np.arange(6.0), LEVELS[None]),))
EDGES = [["abcA", "defB", 1], ["abcA", "ghiC", 1], ["defB", "jklD", -1]]


def known(data=DATA, regulators=None, prior=None, network=None):
    return gather(data, varying(data)[0].genes, regulators, network, prior, None)


def rows(edges):
    return edges[["regulator", "target", "sign"]].to_numpy().tolist()


@pytest.fixture
def file(tmp_path):
    def written(text, name="list.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


@pytest.mark.parametrize(
    "text",
    [
        "\tabcA\tdefB\nghiC\t1\t0\njklD\t0\t-1\ndefB\t1\t0\n",
        "abcA\tdefB\nghiC\t1\t0\njklD\t0\t-1\ndefB\t1\t0\n",
        ",abcA,defB,note,\nghiC,1,0,x,\njklD,0,-1,y,\ndefB,1,0,z,\n",
        "gene,abcA,defB\nghiC,1,\njklD,,-1\ndefB,1,\n",
        ",ghiC,jklD,defB\nabcA,1,0,1\ndefB,0,-1,0\n",
        "TF,ghiC,jklD,defB\nabcA,1,0,1\ndefB,0,-1,0\njklD,0,0,0\n",
        "target,abcA,defB,jklD\nghiC,1,0,0\njklD,0,-1,0\ndefB,1,0,0\n",
        "source\ttarget\tsource_genesymbol\ttarget_genesymbol\tis_stimulation\tis_inhibition\n"
        "P1\tP2\tabcA\tdefB\t1\t0\nP1\tP3\tabcA\tghiC\t1\t0\nP2\tP4\tdefB\tjklD\t0\t1\n",
        "tf,confidence,target,mor\nabcA,A,defB,1\nabcA,C,ghiC,1\ndefB,B,jklD,-1\n",
        "1)regulatorId\t2)regulatorName\t3)regulatedId\t4)regulatedName\t5)function\n"
        "R1\tabcA\tR2\tdefB\t+\nR1\tabcA\tR3\tghiC\t+\nR2\tdefB\tR4\tjklD\t-\n",
        "abcA(+)\t\tdefB\tghiC\ndefB(-)\t\tjklD\n",
    ],
)
def test_a_prior_is_read_in_any_published_layout(text, file):
    assert rows(known(prior=file(text)).prior) == EDGES


def test_gene_sets_are_named_after_their_regulators(file):
    sets = (
        "abcA_TARGET_GENES\thttps://x.org\tdefB\tzzz\nabcA 123 ChIP\tmouse\tghiC,1.0\nSTRESS_UP\t\tjklD\t\n"
    )
    assert rows(known(prior=file(sets, "sets.gmt")).regulons) == [
        ["STRESS_UP", "jklD", 0], ["abcA", "defB", 0], ["abcA", "ghiC", 0],
    ]  # fmt: skip


def test_the_regulators_tell_which_way_a_square_matrix_lies(file):
    square = file(",abcA,defB,ghiC\nabcA,0,0,0\ndefB,1,0,0\nghiC,0,1,0\n")
    with pytest.raises(InputError, match=r'top left cell.*"regulator" or "target"'):
        known(prior=square)
    assert rows(known(regulators="abcA,defB", prior=square).prior) == [
        ["abcA", "defB", 0],
        ["defB", "ghiC", 0],
    ]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 99), st.integers(1, 4), st.integers(1, 4))
def test_a_matrix_gives_the_same_edges_either_way_round(seed, regulators, more):
    weights = np.random.default_rng(seed).choice([-1, -0.5, 0, 0.25, 1], (regulators + more, regulators))
    matrix = pd.DataFrame(weights).rename(index="G{}".format, columns="R{}".format)
    for table in (matrix, matrix.T):
        edges = read_edges(table)
        assert len(edges) == np.count_nonzero(weights)
        assert [abs(matrix.loc[e.target, e.regulator]) for e in edges.itertuples()] == list(edges.probability)


def test_a_file_s_absent_names_are_skipped_counted_and_listed(file):
    found = known(regulators=file("abcA\ndefB\nzzzY\nGHIC\n"))
    assert found.regulators == ("abcA", "defB")
    assert "skipped 2 of 4 names" in found.findings.notes[0]
    assert '"GHIC" (did you mean "ghiC"?)' in found.findings.notes[0]
    assert found.findings.tables["unmatched"].name.tolist() == ["GHIC", "zzzY"]


def test_a_table_of_regulators_is_read_by_its_symbols(file):
    found = known(regulators=file("Species\tSymbol\tFamily\ndemo\tabcA\tfamX\ndemo\tdefB\tfamY\n"))
    assert (found.regulators, found.findings.notes) == (("abcA", "defB"), ())


def test_a_typed_list_or_a_file_that_barely_matches_is_refused(file):
    for typed in ("abcA,zzzY", ["abcA", "zzzY"]):
        with pytest.raises(InputError, match="zzzY"):
            known(regulators=typed)
    with pytest.raises(InputError, match="barely matches"):
        known(regulators=file("abcA\n" + "\n".join(f"Z{n}" for n in range(50))))
    with pytest.raises(InputError, match=r'barely matches.*did you mean "defB"'):
        known(prior=file("abcA,DEFB\nabcA,GHIC\n"))


def test_a_regulator_need_not_be_measured_or_vary(file):
    prior = file("source,target\nabcA,defB\nP53,abcA\nflat,ghiC\nP63,zzz\n")
    found = known(prior=prior)
    assert rows(found.prior) == [["abcA", "defB", 0]]
    assert list(found.regulons.regulator) == ["P53", "abcA", "flat"]
    found = known(prior=prior, regulators="P53,flat")
    assert (found.regulators, list(found.regulons.regulator)) == ((), ["P53", "flat"])
    with pytest.raises(InputError, match="P63"):
        known(prior=prior, regulators="P63")
    assert pickle.loads(pickle.dumps(found)).regulons is None


def test_symbols_stand_for_their_genes_in_every_list():
    data = replace(DATA, symbols={"abcA": "TP53", "flat": "TP53", "defB": "P21", "ghiC": "P21"})
    edges = pd.DataFrame({"regulator": ["TP53"], "target": ["P21"]})
    found = known(data, ["TP53"], edges, edges)
    assert found.regulators == ("abcA",)
    assert rows(found.regulons) == rows(found.network) == [["abcA", "defB", 0], ["abcA", "ghiC", 0]]


def test_a_list_with_no_targets_is_no_matrix(file):
    with pytest.raises(InputError, match="only one end"):
        read_edges(file("regulator,sign,probability\nabcA,1,0.5\ndefB,-1,0.9\n"))


def test_a_regulator_need_not_be_among_the_chosen_genes():
    table = pd.DataFrame(LEVELS, columns=GENES).assign(time=np.arange(6))
    data = read(table, genes="ghiC,jklD")
    result = infer(data, regulators="abcA,defB", screen="correlation", fit=False, jobs=1)
    assert set(result.network.regulator) == {"abcA", "defB"}
    assert {"ghiC", "jklD"} <= set(result.network.target)


def test_ensembl_identifiers_match_without_their_versions(file):
    data = replace(DATA, genes=tuple(f"ENSG0{at}.7" for at in range(len(DATA.genes))))
    found = gather(data, data.genes, "ENSG00", None, file("source,target\nENSG00,ENSG01\n"), None)
    assert rows(found.prior) == [["ENSG00.7", "ENSG01.7", 0]]
    gold = read_gold(file("source,target\nENSG00,ENSG01\n"), ["ENSG00.7", "ENSG01.7", "ENSG01.8"], {})
    assert rows(gold) == [["ENSG00.7", "ENSG01.7", 0], ["ENSG00.7", "ENSG01.8", 0]]


def test_a_database_s_absent_names_are_not_taken_for_misprints(file):
    found = known(regulators=file("abcA\ndefB\nGHIC\n" + "\n".join(f"abcA{n}" for n in range(12))))
    assert found.findings.notes[0].count("did you mean") == 1
