"""Compiled functions are kept between runs, and never go stale."""

import importlib
import os
import subprocess
import sys
import time
from collections import namedtuple

import numpy as np
import pytest

import grnopt
from grnopt.engine.cache import cache_folder

FILES = {
    "outer": """
import grnopt, kept_module
from kept_constants import SCALE
from kept_helper import shifted

@grnopt.compiled
def answer(x):
    return shifted(x) * SCALE + kept_module.TABLE[0]
""",
    "helper": "from numba import njit\nfrom kept_deep import step\nshifted = njit(lambda x: x + step())",
    "deep": "import grnopt\nstep = grnopt.compiled(lambda: 1, inner=True)",
    "constants": "SCALE = 10",
    "module": "import numpy as np\nTABLE = np.array([100])",
}


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Imports the kernel anew, as another run would."""
    for name, text in FILES.items():
        (tmp_path / f"kept_{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("GRNOPT_CACHE", str(tmp_path / "cache"))

    def imported():
        for name in FILES:
            sys.modules.pop(f"kept_{name}", None)
        return importlib.import_module("kept_outer").answer

    return imported


def outcome(kernel):
    """The answer, and whether it came from the cache."""
    return kernel(1), bool(kernel.stats.cache_hits)


def test_another_process_compiles_nothing(fresh, tmp_path):
    assert outcome(fresh()) == (120, False)
    code = "from kept_outer import answer; print(answer(1), len(answer.stats.cache_hits))"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment).split() == [
        b"120",
        b"1",
    ]
    assert not list(tmp_path.rglob("*.nb[ic]"))


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [("deep", ": 1", ": 2", 130), ("constants", "10", "20", 140), ("module", "100", "200", 220)],
)
def test_an_edit_of_any_file_that_it_reads_compiles_it_again(fresh, tmp_path, name, old, new, expected):
    before = fresh()
    assert before(1) == 120
    (tmp_path / f"kept_{name}.py").write_text(FILES[name].replace(old, new))
    assert outcome(fresh()) == (expected, False)
    assert outcome(fresh()) == (expected, True)


def test_an_edit_between_import_and_first_call_leaves_nothing_stale(fresh, tmp_path):
    before = fresh()
    (tmp_path / "kept_deep.py").write_text(FILES["deep"].replace(": 1", ": 2"))
    assert (before(1), fresh()(1)) == (120, 130)


def test_an_inner_function_refuses_a_call_from_python(fresh):
    assert fresh()(1) == 120
    with pytest.raises(TypeError, match="only compiled code"):
        sys.modules["kept_deep"].step()


def test_an_inner_function_may_allocate_and_raise(fresh):
    @grnopt.compiled(inner=True)
    def ramp(size):
        if size < 0:
            raise ValueError("negative")
        return np.arange(size)

    for _ in range(2):
        last = grnopt.compiled(lambda size: ramp(size)[-1])
        assert last(5) == 4
        with pytest.raises(ValueError, match="negative"):
            last(-1)


def test_an_upgrade_compiles_it_again(fresh, monkeypatch):
    fresh()(1)
    monkeypatch.setitem(sys.modules["grnopt.engine.kernel.dependencies"].LIBRARIES, "numba", "99")
    assert outcome(fresh()) == (120, False)


def test_the_order_of_an_arguments_fields_counts(fresh):
    def first(pair):
        return pair.a

    assert grnopt.compiled(first)(namedtuple("Pair", "a b")(1, 2)) == 1
    kernel = grnopt.compiled(first)
    assert (kernel(namedtuple("Pair", "b a")(1, 2)), bool(kernel.stats.cache_hits)) == (2, False)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-999], lambda b: b[:999] + b"x" + b[1000:]])
def test_a_damaged_copy_is_replaced(fresh, tmp_path, damage):
    fresh()(1)
    (kept,) = (tmp_path / "cache/kernels").iterdir()
    kept.write_bytes(damage(kept.read_bytes()))
    assert [outcome(fresh()), outcome(fresh())] == [(120, False), (120, True)]


@pytest.mark.parametrize("blocked", ["cache", "cache/kernels"])
def test_it_runs_where_nothing_can_be_kept(fresh, tmp_path, blocked):
    (tmp_path / blocked).parent.mkdir(exist_ok=True)
    (tmp_path / blocked).touch()
    assert fresh()(1) == 120


def test_a_user_with_no_home_gets_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("GRNOPT_CACHE", "HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert cache_folder().is_absolute()
    assert not list(tmp_path.iterdir())


def test_another_process_warms_up_once_something_has_to_be_compiled(fresh, tmp_path):
    class Warms(grnopt.Screen):
        # The other process gets this alone, and so need not import this module.
        @staticmethod
        def precompile():
            (tmp_path / "warmed").write_text(str(os.getpid()))

        def run(self, data, context):
            assert outcome(fresh()) == (120, False)
            deadline = time.monotonic() + 100
            while not (tmp_path / "warmed").exists() and time.monotonic() < deadline:
                time.sleep(0.1)
            raise InterruptedError

    with pytest.raises(InterruptedError):
        grnopt.infer(grnopt.datasets.simulate_hill(genes=3).data, screen=Warms(), model="hill", jobs=2)
    assert (tmp_path / "warmed").read_text() != str(os.getpid())


def test_the_default_screen_warms_up_the_kernels_that_it_runs():
    from grnopt_bayes.likelihood import add_residuals, whiten_rows
    from grnopt_bayes.responses import _relax

    kernels = (add_residuals, whiten_rows, _relax)
    grnopt.infer(grnopt.datasets.load("example").data, fit=False, jobs=1)
    used = [list(kernel.signatures) for kernel in kernels]
    grnopt.part("screen", "bayes").precompile()
    assert [kernel.signatures for kernel in kernels] == used
