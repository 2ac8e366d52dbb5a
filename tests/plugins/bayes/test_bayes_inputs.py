"""Inputs as regulators. In both cases a drug raises A and D, A activates B, and B represses C."""

from pathlib import Path

import numpy as np
import pandas as pd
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


@pytest.mark.parametrize("seed", range(3))
def test_genes_that_only_share_a_drug_get_no_edge_in_the_model(seed):
    """They decay at 0.6, which lies between two of the rates that the screen tries."""
    hours, rng, tables = np.arange(13.0), np.random.default_rng(seed), []
    for series, dose, washout in [("control", 0, 99), ("low", 1, 99), ("high", 10, 99), ("washout", 10, 4)]:
        effect = dose / (dose + 2) * (np.exp(-0.6 * np.maximum(hours - washout, 0)) - np.exp(-0.6 * hours))
        levels = np.column_stack([1 + 9 * effect, 5 - 4 * effect]) * rng.lognormal(0, 0.05, (13, 2))
        table = pd.DataFrame({"series": series, "time": hours, "drug": dose * (hours < washout)})
        tables.append(table.assign(A=levels[:, 0], B=levels[:, 1]))
    result = grnopt.infer(grnopt.read(pd.concat(tables), inputs=["drug"]), jobs=1)
    assert set(result.parameters.regulator) == {"", "drug"}
