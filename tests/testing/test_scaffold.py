"""`grnopt plugins new`, and the example packages. They are imported from their folders, never installed."""

import runpy
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

import grnopt
from grnopt.cli import main
from grnopt.run.registry import KINDS, registry

EXAMPLES = Path(__file__).parents[2] / "examples"


def status(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(["plugins", "new", *arguments])
    return ending.value.code


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_package_passes_its_own_tests(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert status(f"my-{kind}", "--kind", kind) == 0
    folder = tmp_path / f"my-{kind}"
    monkeypatch.syspath_prepend(folder)
    ((plugin, module),) = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"][
        "grnopt"
    ].items()
    try:
        (part,) = import_module(module).grnopt_parts()
        assert (plugin, part.name, part.kind) == (f"my-{kind}", f"my-{kind}", kind)
        grnopt.testing.check(part())
        tests = runpy.run_path(str(folder / "tests" / f"test_{module}.py"))
        (own,) = (test for name, test in tests.items() if name.startswith("test_") and "contract" not in name)
        own()
    finally:
        del sys.modules[module], sys.modules[f"{module}.{kind}"]


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("mine", "modle", 'Did you mean "model"'),
        ("my model", "model", "ASCII letters"),
        ("2fast", "model", "ASCII letters"),
        ("s-system", "model", "in use"),
        ("lsq", "model", "in use"),
        ("none", "screen", "in use"),
    ],
)
def test_a_bad_name_or_kind_writes_nothing(name, kind, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert status(name, "--kind", kind) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_earlier_work_is_never_overwritten(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert status("mine", "--kind", "model", "-o", str(tmp_path)) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_model_of_thirty_lines_works_with_every_strategy():
    source = EXAMPLES / "grnopt-sigmoid" / "grnopt_sigmoid.py"
    assert len(source.read_text().splitlines()) <= 30
    assert "numba" not in source.read_text()
    model, simulated = runpy.run_path(str(source))["Sigmoid"](), grnopt.datasets.simulate_hill(genes=3)
    outsider = runpy.run_path(str(EXAMPLES / "grnopt-de" / "grnopt_de.py"))["DifferentialEvolution"]()
    for strategy in [*registry().names("strategy"), outsider]:
        result = grnopt.infer(
            simulated.data,
            model=model,
            strategy=strategy,
            network=simulated.network,
            evaluations=12_000,
            jobs=1,
        )
        assert result.fit.error.mean() < 0.7 * result.fit.flat_error.mean(), strategy
