import json
import shutil
from dataclasses import replace
from io import StringIO

import pandas as pd
import pytest

import grnopt
from grnopt.cli import main

NAMES = ("=1+1", "lex-A", "lex_A", "2 β", "a=2")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    data = replace(grnopt.datasets.simulate_hill(genes=5, series=3, noise=0.1).data, genes=NAMES)
    folder = tmp_path_factory.mktemp("predicting") / "out"
    return folder, grnopt.infer(data, output=folder, jobs=1)


@pytest.fixture
def run(finished, tmp_path, monkeypatch, capsys):
    shutil.copytree(finished[0], tmp_path / "out")
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        return stop.value.code, capsys.readouterr()[bool(stop.value.code)]

    return run


def test_the_command_and_the_api_simulate_alike(run, finished):
    status, text = run(
        *("simulate", "out", "--knockout", "=1+1", "--knockdown", "a=2", "--overexpress", "2 β=3"),
        *("--start", "lex-A=0.5", "--times", "0:6:2", "--bands"),
    )
    expected = finished[1].simulate(
        "=1+1", knockdown="a=2", overexpress={"2 β": 3}, start={"lex-A": 0.5}, times=[0, 2, 4, 6], bands=True
    )
    table = pd.read_csv(StringIO(text))
    assert status == 0
    assert set(table.gene) == {"'=1+1", *NAMES[1:]}
    pd.testing.assert_frame_equal(table.drop(columns="gene"), expected.drop(columns="gene"), rtol=1e-3)


def test_timed_changes_are_read_from_the_command_line(run, finished):
    text = run("simulate", "out", "--inhibit", "a=2@2:5", "--induce", "a=2=3@8:", "--top", "3")[1]
    expected = finished[1].simulate(inhibit={"a=2": (0, 2, 5)}, induce={"a=2": (3, 8, 1e9)}, top=3)
    assert pd.read_csv(StringIO(text)).change.tolist() == pytest.approx(expected.change.tolist(), rel=1e-4)


def test_a_knockout_that_can_change_nothing_is_pointed_out(tmp_path, capsys):
    data = grnopt.datasets.simulate_hill(genes=3, series=1).data
    grnopt.infer(data, network=pd.DataFrame({"regulator": ["G1"], "target": ["G2"]}), output=tmp_path, jobs=1)
    with pytest.raises(SystemExit, match="0"):
        main(["simulate", str(tmp_path), "--knockout", "G1", "--knockout", "G2"])
    assert capsys.readouterr().err.startswith('"G2" regulates no gene')


def test_a_file_is_replaced_only_with_force(run):
    statuses = [run("simulate", "out", "-o", "a.csv", *more)[0] for more in ([], [], ["--force"])]
    assert statuses == [0, 2, 0]
    assert len(pd.read_csv("a.csv")) == 3 * 21 * 5


def test_the_command_and_the_api_suggest_alike(run, finished):
    expected = finished[1].suggest(2)
    listed = json.loads(run("suggest", "out", "-n", "2", "--json")[1])
    assert [entry["gene"] for entry in listed] == list(expected.gene)
    assert [tuple(edge.values()) for edge in listed[0]["edges"]] == expected.edges[0]
    assert expected.gene[0] in run("suggest", "out")[1]


@pytest.mark.parametrize(
    "line",
    [
        "simulate nowhere",
        "simulate out --knockout lexA",
        "simulate out --start lex-A",
        "simulate out --knockdown lex-A=0,5",
        "simulate out -o nowhere/a.csv",
        "simulate out --stimulate lex-A=1 --stimulus 0:2 --stimulus 4:6",
        "simulate out --start lex-A=1 --start lex-A=2",
        "simulate out --inhibit lex-A@3",
        "infer out/curves.tsv --seed 1 --seed=2",
        "suggest out -n 0",
    ],
)
def test_bad_input_exits_with_2(run, line):
    status, text = run(*line.split())
    assert (status, text[:6]) == (2, "Error:")


@pytest.mark.parametrize("damage", ["gone", "empty", "half", "header"])
@pytest.mark.parametrize(
    "name",
    ["run.json", "parameters.tsv", "model/genes.tsv", "model/ensemble_edges.tsv", "model/times.tsv"],
)
def test_a_damaged_folder_is_refused(run, tmp_path, name, damage):
    path = tmp_path / "out" / name
    text = path.read_text("utf-8")
    path.unlink()
    if damage != "gone":
        path.write_text({"empty": "", "half": text[: len(text) // 2], "header": "x\n1\n"}[damage], "utf-8")
    status, said = run("simulate", "out")
    assert (status, said[:6]) == (2, "Error:")


def test_suggestions_go_by_symbols(run, finished, tmp_path):
    symbols = {gene: f"SYM{at}" for at, gene in enumerate(NAMES)}
    replace(finished[1], symbols=symbols).save(tmp_path / "named")
    text = run("suggest", "named")[1]
    assert "->SYM" in text
    assert "lex" not in text


def test_a_terminal_gets_four_digits_and_a_pipe_all(run, monkeypatch):
    exact = pd.read_csv(StringIO(run("simulate", "out")[1])).value
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = pd.read_csv(StringIO(run("simulate", "out")[1])).value
    assert shown.tolist() == pytest.approx(exact.tolist(), rel=5e-4)
    assert max(map(len, map(str, shown))) < max(map(len, map(str, exact)))
