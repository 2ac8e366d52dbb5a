"""Folders that released versions wrote, less their reports. They must never be written again."""

from pathlib import Path
from shutil import copytree

import numpy as np
import pandas as pd
import pytest

import grnopt

FORMATS = Path(__file__).parent / "formats"


def test_format_1_opens_whole():
    result = grnopt.load(FORMATS / "1")
    assert result.genes == ("2 β", "=1+1", "lex-A")
    assert tuple(result.network.iloc[1])[:4] == ("=1+1", "lex-A", pytest.approx(0.736128, abs=1e-6), -1)
    assert len(result.parameters) == len(result.intervals) == 30
    assert len(result.validation) == 9
    assert (result.model.system.lag, result.model.stimulus) == (1.75, (0, 10))
    assert result.simulate().value.tolist() == pytest.approx(result.curves.free_running.tolist(), rel=1e-6)


@pytest.mark.parametrize("name", ["parameters.tsv", *(f"model/{p.name}" for p in FORMATS.glob("1/model/*"))])
def test_sorting_a_table_of_the_model_changes_no_simulation(tmp_path, name):
    path = copytree(FORMATS / "1", tmp_path / "out") / name
    heading, *rows = path.read_text("utf-8").splitlines(keepends=True)
    path.write_text("".join([heading, *reversed(rows)]), "utf-8")
    before, after = (grnopt.load(at).simulate(bands=True) for at in (FORMATS / "1", tmp_path / "out"))
    assert after.equals(before)


def test_format_1_predicts_what_it_did_when_it_was_written(tmp_path):
    grnopt.load(FORMATS / "1").save(tmp_path)
    result = grnopt.load(tmp_path)
    knockout = result.simulate(knockout="lex-A", series="1", times=[20], bands=True)
    assert knockout.value.tolist() == pytest.approx([1.393048, 0.816779, 0], abs=1e-5)
    assert knockout.upper.tolist() == pytest.approx([1.845, 1.073, 0], abs=0.02)
    assert set(result.suggest(3).gene) == set(result.genes)


def test_responses_modules_symbols_and_captions_come_back(tmp_path):
    tables = {
        "responses": {
            "gene": ["007", "NA"],
            "symbol": ["1", ""],
            "change": [2.0, 0.1],
            "fdr": 0.5,
            "module": [1, 0],
        },
        "modules": {"module": [1], "genes": [1], "series": ["1"], "regulators": ["007"], "regulons": [""]},
        "activities": {"series": ["1"], "time": [0.5], "regulator": ["=R"], "value": [0.25]},
    }
    tables = {name: pd.DataFrame(table) for name, table in tables.items()}
    added = pd.DataFrame({"first": ["007"], "=remark": [""], "size": [np.nan]})
    findings = grnopt.Findings(
        tables={"front": added}, captions={"front": grnopt.Caption("The front", "Lower is better.", -1)}
    )
    network = grnopt.ranked(pd.DataFrame({"regulator": ["007"], "target": ["NA"]}))
    grnopt.Result(("007", "NA"), network, findings=findings, symbols={"007": "1"}, **tables).save(tmp_path)
    loaded = grnopt.load(tmp_path)
    assert (tmp_path / "genes.tsv").exists()
    assert (loaded.symbols, loaded.findings.captions) == ({"007": "1"}, findings.captions)
    pd.testing.assert_frame_equal(loaded.findings.tables["front"], added)
    for name, table in tables.items():
        pd.testing.assert_frame_equal(getattr(loaded, name), table)
