import csv
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnopt
from grnopt.cli.summary import show_summary
from grnopt.output.exports import write_exports


def test_networkx_reads_the_same_graph_from_graphml(posed, tmp_path):
    result = posed("hill")
    count = len(result.network)
    extras = {"delay": np.r_[np.nan, np.inf, np.arange(count - 2) / 3], "added": True, "<kind>": "a & b"}
    result = replace(result, network=result.network.assign(**extras))
    write_exports(result, tmp_path)
    read, made = nx.read_graphml(tmp_path / "network.graphml"), result.to_networkx()

    assert list(read) == list(made) == list(result.genes) == [name for _, name in read.nodes(data="name")]
    assert set(read.edges) == set(made.edges)
    for edge in result.network.to_dict("records"):
        ends = edge.pop("regulator"), edge.pop("target")
        assert made.edges[ends] == pytest.approx(edge, nan_ok=True)
        verb = {1: "activates", -1: "represses", 0: "affects"}[edge["sign"]]
        known = {key: value for key, value in edge.items() if value == value}
        assert read.edges[ends] == pytest.approx(known | {"interaction": verb})


@given(st.lists(st.text(min_size=1), min_size=2, max_size=4, unique=True))
def test_any_names_stay_distinct_in_graphml(tmp_path_factory, genes):
    folder = tmp_path_factory.getbasetemp()
    edges = grnopt.ranked(pd.DataFrame({"regulator": genes[:1], "target": genes[1:2]}))
    write_exports(grnopt.Result(tuple(genes), edges), folder)
    graph = nx.read_graphml(folder / "network.graphml")
    assert (len(graph), len(graph.edges)) == (len(genes), 1)
    assert {gene for gene in genes if gene.isprintable()} <= set(graph)


def test_dream_gets_three_columns_with_no_header_and_no_self_edge(tmp_path):
    edges = pd.DataFrame({"regulator": ["A", "B", "A"], "target": ["B", "A", "A"], "score": [0.2, 0.9, 1]})
    write_exports(grnopt.Result(("A", "B"), grnopt.ranked(edges)), tmp_path)
    assert (tmp_path / "dream.tsv").read_text() == "B\tA\t0.9\nA\tB\t0.2\n"


def test_no_cell_of_any_table_is_a_formula(inferred):
    cells = set()
    for path in inferred[1].rglob("*.tsv"):
        with path.open(encoding="utf-8", newline="") as file:
            cells |= {cell for row in csv.reader(file, delimiter="\t") for cell in row}
    assert {"'=1+1", "lex-A", "lex_A", "2 β"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_loading_gives_the_names_back(inferred, names):
    result, folder = inferred
    loaded = grnopt.load(folder)
    assert set(loaded.genes) == set(names[:8])
    for table in ("network", "parameters", "curves", "fit"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(result, table), check_dtype=False)


def test_the_terminal_shows_the_names_as_they_are(posed, inferred, names, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    edges = grnopt.ranked(pd.DataFrame({"regulator": names, "target": "[bold]x[/]"}))
    show_summary(replace(inferred[0], network=edges), inferred[1])
    table = capsys.readouterr().out.partition("scored edges")[2]
    assert all(name in table for name in (*names, "[bold]x[/]"))


def test_graphs_have_symbols_responses_and_regulators_that_are_no_genes(responding, regulons, tmp_path):
    best = responding.responses.iloc[0]
    responding.save(tmp_path / "a")
    node = nx.read_graphml(tmp_path / "a/network.graphml").nodes[best.gene]
    assert (node["name"], node["gene"], node["module"]) == (best.symbol, best.gene, best.module)
    assert responding.to_networkx().nodes[best.gene]["symbol"] == best.symbol
    regulons.save(tmp_path / "b")
    assert nx.read_graphml(tmp_path / "b/network.graphml").nodes["R"] == {"name": "R"}
