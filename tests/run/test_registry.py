"""Plugins as pip would leave them, in a folder that is on the path for one test."""

import sys

import pytest

import grnopt
from grnopt.cli import main
from grnopt.run.registry import _load, registry

PLUGIN = '''
import numpy as np
import grnopt

GRNOPT_INTERFACE = 1

class Even(grnopt.Screen):
    """Scores all pairs alike."""
    name = "even"

    def run(self, data, context):
        regulators = context.knowledge.regulators
        ones = np.ones((len(regulators), len(data.genes)))
        return grnopt.Screening(grnopt.network_from_matrix(regulators, data.genes, ones, ones))

@grnopt.hookimpl
def grnopt_parts():
    return [Even]
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    def write(source):
        (tmp_path / "outsider.py").write_text(source)
        record = tmp_path / "their_package-2.0.dist-info"
        record.mkdir()
        (record / "METADATA").write_text("Metadata-Version: 2.1\nName: their-package\nVersion: 2.0\n")
        (record / "entry_points.txt").write_text("[grnopt]\nalien = outsider\n")
        monkeypatch.syspath_prepend(tmp_path)
        _load.cache_clear()

    yield write
    sys.modules.pop("outsider", None)
    _load.cache_clear()


@pytest.fixture
def command(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(["plugins", *arguments])
        return ending.value.code, "".join(capsys.readouterr())

    return run


def infer(**how):
    return grnopt.infer(grnopt.datasets.example().data, jobs=1, **how)


def test_an_installed_plugin_is_listed_used_and_recorded(install, command):
    install(PLUGIN)
    assert "even (plugin alien): Scores all pairs alike." in command()[1]
    result = infer(method="even")
    assert set(result.network.score) == {1}
    assert result.run["versions"]["their-package"] == "2.0"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import numpy", "import no_such_library", "No module named 'no_such_library'"),
        ("import numpy as np", "raise SystemExit(3)", "SystemExit"),
        ("class Even(", "class Even((", "SyntaxError"),
        (
            "GRNOPT_INTERFACE = 1",
            "GRNOPT_INTERFACE = 99",
            "interface version 99, and this grnopt has version 1",
        ),
        ("GRNOPT_INTERFACE = 1", "", "Put GRNOPT_INTERFACE = 1 in outsider"),
        ("@grnopt.hookimpl", "", "offers no parts"),
        ("def grnopt_parts", "def grnopt_prats", "grnopt_prats"),
        ("[Even]", "[Even()]", "no subclass"),
        ("def run", "def walk", "does not define run"),
    ],
)
def test_a_broken_plugin_says_why_and_stops_no_other(old, new, message, install, command):
    install(PLUGIN.replace(old, new))
    assert len(infer(method="correlation").network)
    with pytest.raises(grnopt.InputError, match=f'Plugin "alien" did not load.*{message}'):
        infer(method="even")
    for arguments, expected in (((), 0), (("check", "alien"), 1)):
        status, output = command(*arguments)
        assert (status, message in output) == (expected, True)


def test_a_clashing_name_is_refused_until_the_user_chooses(install, command):
    install(PLUGIN.replace('"even"', '"correlation"'))
    with pytest.raises(grnopt.InputError, match=r'"alien" \(package their-package\) and "baselines"'):
        infer(method="correlation")
    assert set(infer(method="correlation", plugins=["alien"]).network.score) == {1}
    assert len(set(infer(method="correlation", plugins=["baselines"]).network.score)) > 1
    assert "is offered by the plugins" in command()[1]
    status, output = command("check", "alien")
    assert (status, "FAILED  has a name of its own" in output) == (1, True)


def test_only_the_plugins_that_are_named_are_imported(install):
    install(PLUGIN)
    assert registry(["linear"]).names("model", "screen") == ["linear"]
    assert "outsider" not in sys.modules
    with pytest.raises(grnopt.InputError, match='Did you mean "alien"'):
        registry(["alein"])


@pytest.mark.parametrize("name", ["alien", "their-package", "even"])
def test_check_takes_a_plugin_a_package_or_a_part(name, install, command):
    install(PLUGIN)
    status, output = command("check", name)
    assert (status, "ok      keeps to the regulators" in output) == (0, True)


def test_check_fails_a_part_that_breaks_the_contract(install, command):
    install(PLUGIN.replace("context.knowledge.regulators", "data.genes"))
    status, output = command("check", "alien")
    assert (status, "FAILED  keeps to the regulators" in output) == (1, True)
    assert command("check", "alein")[0] == 2
