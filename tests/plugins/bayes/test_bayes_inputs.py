"""Inputs as regulators. In both cases a drug raises A and D, A activates B, and B represses C."""

from pathlib import Path

import pytest

import grnopt

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    ("file", "inputs", "name"),
    [("drug_windows.csv", CASES / "drug_windows.inputs.csv", "drug"), ("doses.csv", "dose", "dose")],
    ids=["windows", "doses"],
)
def test_the_true_edges_are_confident_and_no_others(file, inputs, name):
    result = grnopt.infer(grnopt.read(CASES / file, inputs=inputs), fit=False, jobs=1)
    confident = result.network.query("score > 0.8")[["regulator", "target", "sign"]]
    assert set(map(tuple, confident.to_numpy())) == {
        (name, "A", 1),
        (name, "D", 1),
        ("A", "B", 1),
        ("B", "C", -1),
    }
    assert "stimulus" not in " ".join(result.findings.notes)
