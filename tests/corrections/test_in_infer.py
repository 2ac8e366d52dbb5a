import pytest

import grnopt
from grnopt.datasets import example, load


@pytest.mark.parametrize(
    ("effect", "cost"),
    [({"gain": 0.2}, 0.05), ({"dropouts": 0.1}, 0.1), ({"outliers": 0.004, "outlier_fold": 100}, 0.05)],
)
def test_an_effect_costs_the_example_little_accuracy(effect, cost):
    clean = example()
    aupr = [
        grnopt.infer(data, fit=False, jobs=1).score(clean.network)["aupr"]
        for data in (clean.data, load("example", **effect).data)
    ]
    assert aupr[1] > aupr[0] - cost


def test_corrections_are_saved_and_can_be_turned_off(tmp_path):
    data = load("example", failed=1).data
    grnopt.infer(data, method="correlation", output=tmp_path / "on", jobs=1)
    saved = grnopt.load(tmp_path / "on")
    findings = saved.findings
    assert saved.run["corrections"] == ["Failed samples were excluded."]
    assert list(findings.tables["corrections"].correction) == ["failed sample"]
    assert any("1 failed sample" in note for note in findings.notes)

    off = grnopt.infer(data, method="correlation", corrections=False, jobs=1)
    assert "corrections" not in off.findings.tables
    assert off.run["settings"]["corrections"] is False
    assert "--no-corrections" in off.run["command"]
