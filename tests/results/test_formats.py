"""Folders that released versions wrote, less their reports. They must never be written again."""

from pathlib import Path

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


def test_format_1_predicts_what_it_did_when_it_was_written(tmp_path):
    grnopt.load(FORMATS / "1").save(tmp_path)
    result = grnopt.load(tmp_path)
    knockout = result.simulate(knockout="lex-A", series="1", times=[20], bands=True)
    assert knockout.value.tolist() == pytest.approx([1.393048, 0.816779, 0], abs=1e-5)
    assert knockout.upper.tolist() == pytest.approx([1.845, 1.073, 0], abs=0.02)
    assert set(result.suggest(3).gene) == set(result.genes)
