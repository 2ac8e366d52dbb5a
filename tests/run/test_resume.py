import errno
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import psutil
import pytest

import grnopt
from grnopt import Hook, InputError, Population, Screen, Screening, Strategy, hookimpl
from grnopt.cli import main
from grnopt.output import folder as result_folder
from grnopt.run import checkpoints

STEPS = []
#: The number of steps, over all searches, after which Ctrl-C is pressed, and the seconds that a step takes.
SCRIPT = {}


@dataclass(frozen=True)
class Jitter(Strategy):
    name = "jitter"

    def start(self, problem, rng):
        return Population(problem.guess[None], problem.losses(problem.guess[None]))

    def step(self, problem, state, rng):
        if len(STEPS) == SCRIPT.get("interrupt"):
            raise KeyboardInterrupt
        time.sleep(SCRIPT.get("seconds", lambda: 0)())
        STEPS.append(1)
        positions = np.vstack([state.positions, 0.9 * state.positions + 0.1 * problem.uniform(8, rng)])
        losses = problem.losses(positions)
        return Population(positions[[losses.argmin()]], losses[[losses.argmin()]])


@dataclass(frozen=True)
class Squeeze(Hook):
    @hookimpl
    def grnopt_after_generation(self, search):
        search.memory["calls"] = search.memory.get("calls", 0) + 1
        if search.memory["calls"] % 4 == 0:
            search.narrow((search.problem.lower + search.best) / 2, (search.problem.upper + search.best) / 2)


@dataclass(frozen=True)
class Slow(Screen):
    def run(self, data, context):
        scores = context.map(lambda _: time.sleep(0.3) or 1.0, range(100), "Slow", hurried=lambda _: 0.5)
        return Screening(
            pd.DataFrame({"regulator": "G1", "target": ["G2", "G3"], "score": [scores[0], scores[-1]]})
        )


DATA = grnopt.datasets.simulate_hill(genes=4, series=2, times=9).data
RUN = {"screen": "correlation", "strategy": Jitter(generations=20), "hooks": [Squeeze()], "jobs": 1}


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    """The folder of this test's checkpoints."""
    STEPS.clear()
    SCRIPT.clear()
    (tmp_path / "cache").mkdir()
    monkeypatch.setattr("grnopt.run.resuming.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(checkpoints, "LEAST_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "BYTES_PER_SECOND", np.inf)
    # The page is slow to draw, and plays no part here.
    monkeypatch.setattr("grnopt.output.report.write_report", lambda *_: None)
    return tmp_path / "cache" / "checkpoints"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.suffix in (".tsv", ".sbml")}


def interrupt(after, folder, **changes):
    SCRIPT["interrupt"] = after
    with pytest.raises(KeyboardInterrupt):
        grnopt.infer(DATA, output=folder, **(RUN | changes))
    STEPS.clear()
    SCRIPT.clear()


def uninterrupted(folder, **changes):
    """Its tables, and the steps that it took."""
    grnopt.infer(DATA, output=folder, **(RUN | changes))
    steps = len(STEPS)
    STEPS.clear()
    return tables(folder), steps


def test_finished_tasks_are_not_run_again_and_the_tables_are_the_same(tmp_path, out, stored):
    expected, steps = uninterrupted(tmp_path / "whole")
    interrupt(50, out)
    with pytest.raises(InputError, match="unfinished"):
        grnopt.load(out)
    assert sorted(path.name for path in out.iterdir()) == [".pending.json", "UNFINISHED"]

    assert grnopt.infer(DATA, output=out, **RUN).run["resumed"] == 2
    assert len(STEPS) == steps - 40
    assert tables(out) == expected
    assert not list(stored.iterdir())
    assert not list(out.glob(".*"))


def test_one_long_search_goes_on_from_its_last_stored_state(tmp_path, out, monkeypatch):
    coupled = {"options": {"bayes.form": "coupled"}}
    expected, steps = uninterrupted(tmp_path / "whole", **coupled)
    monkeypatch.setattr(checkpoints, "SNAPSHOT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "STEPS_TO_STORING", 0)
    interrupt(10, out, **coupled)
    grnopt.infer(DATA, output=out, **RUN, **coupled)
    assert len(STEPS) == steps - 10
    assert tables(out) == expected


@pytest.mark.parametrize(
    "damage", [lambda kept: kept[:-7], lambda kept: kept[:-9] + bytes(9), lambda _: bytes(99)]
)
def test_a_torn_checkpoint_costs_time_only(out, stored, damage):
    expected = grnopt.infer(DATA, **RUN).parameters
    STEPS.clear()
    interrupt(50, out)
    [journal] = stored.glob("*/" + "?" * 24)
    journal.write_bytes(damage(journal.read_bytes()))
    result = grnopt.infer(DATA, output=out, **RUN)
    assert result.run["resumed"] < 2
    assert result.parameters.equals(expected)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed"),
        ({"strategy": Jitter(generations=21)}, "strategy"),
        ({"options": {"correlation.lag": 0}}, "options"),
        ({"regulators": ["G1", "G2"]}, "regulators"),
        ({"prior": pd.DataFrame({"regulator": ["G1"], "target": ["G2"]})}, "prior"),
        ({"data": DATA.with_values(lambda values: values + 1e-9)}, "data"),
    ],
)
def test_changed_input_or_settings_are_refused_and_nothing_is_lost(out, stored, change, named):
    interrupt(30, out)
    kept = sorted(stored.rglob("*"))
    with pytest.raises(InputError, match=rf"differs from this one in: {named}\."):
        grnopt.infer(**({"data": DATA, "output": out} | RUN | change))
    assert sorted(stored.rglob("*")) == kept


def test_force_starts_a_changed_run_afresh(out):
    interrupt(30, out)
    assert grnopt.infer(DATA, output=out, force=True, seed=1, **RUN).run["resumed"] == 0


def test_a_refused_run_leaves_nothing_behind(out):
    with pytest.raises(InputError, match="nothing to do"):
        grnopt.infer(DATA, output=out, screen="none", fit=False)
    assert not out.exists()


def test_two_runs_cannot_write_one_folder(out):
    other, refusals = grnopt.infer(DATA, method="correlation"), []

    def intrude(*_):
        for write in (lambda: grnopt.infer(DATA, output=out, **RUN), lambda: other.save(out, force=True)):
            with pytest.raises(InputError, match="Another run is writing") as refusal:
                write()
            refusals.append(refusal)

    grnopt.infer(DATA, output=out, progress=intrude, **RUN)
    assert refusals
    assert grnopt.load(out).model


def test_an_earlier_result_survives_an_interruption_and_a_full_disk(tmp_path, out, monkeypatch):
    expected, _ = uninterrupted(tmp_path / "whole")
    earlier, _ = uninterrupted(out, seed=5)
    interrupt(30, out, force=True)

    def fill_disk(result, draft):
        (draft / "network.tsv").write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(result_folder, "write_files", fill_disk)
        grnopt.infer(DATA, output=out, force=True, **RUN)
    assert grnopt.load(out).run["seed"] == 5
    assert tables(out) == earlier != expected

    STEPS.clear()
    grnopt.infer(DATA, output=out, force=True, **RUN)
    assert not STEPS
    assert tables(out) == expected


def test_a_run_that_cannot_store_checkpoints_still_finishes(out, stored):
    stored.write_text("a file, where the folder should be")
    assert grnopt.infer(DATA, output=out, **RUN).model


def test_the_time_limit_gives_the_best_so_far_and_says_so(out):
    start = grnopt.infer(DATA, **RUN | {"strategy": Jitter(generations=0)})
    endless = RUN | {"strategy": Jitter(generations=10**9), "hooks": []}
    grnopt.infer(DATA, output=out, time_limit=1.5, validate=True, **endless)
    result = grnopt.load(out)
    assert result.run["time_limited"]
    assert "time limit of 1.5 s" in result.findings.warnings[0]
    assert any(warning.startswith("Not validated") for warning in result.findings.warnings)
    assert result.run["losses"]["error"] < start.run["losses"]["error"]


def test_a_limit_that_suffices_changes_nothing_though_one_search_outlasts_its_share(monkeypatch):
    expected = grnopt.infer(DATA, **RUN)
    STEPS.clear()
    SCRIPT["seconds"] = lambda: 0.03 * (len(STEPS) < 20)
    monkeypatch.setattr("grnopt.run.runner.Runner.share", lambda *_: 0.1)
    result = grnopt.infer(DATA, time_limit=600, **RUN)
    assert not result.run["time_limited"]
    assert not result.run["resumed"]
    assert result.parameters.equals(expected.parameters)
    assert result.history.equals(expected.history)


def test_the_time_limit_hurries_a_screen():
    result = grnopt.infer(DATA, screen=Slow(), fit=False, time_limit=1, jobs=1)
    assert result.run["time_limited"]
    assert result.network.score.tolist() == [1, 0.5]


def test_a_shorter_limit_takes_what_an_interrupted_run_had_found(out):
    expected = grnopt.infer(DATA, stages=["none"], **RUN).parameters
    STEPS.clear()
    interrupt(30, out)
    result = grnopt.infer(DATA, output=out, time_limit=1e-6, **RUN)
    assert result.run["time_limited"]
    assert result.parameters.query("target == 'G1'").equals(expected.query("target == 'G1'"))
    assert not result.parameters.equals(expected)


def test_the_recorded_command_repeats_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.tidy().assign(series=lambda table: "s" + table.series).to_csv("course.csv", index=False)
    (tmp_path / "prior.tsv").write_text("regulator\ttarget\nG1\tG2\n")
    how = {"genes": ["G1", "G2", "G3"], "mutants": {"s1": {"G2": 0.5}}}
    result = grnopt.infer(
        grnopt.read(tmp_path / "course.csv", **how), screen="correlation", seed=3, jobs=1,
        strategy=replace(grnopt.part("strategy", "least-squares"), starts=2), options={"correlation.lag": 0},
        regulators=["G1", "G3"], prior=tmp_path / "prior.tsv", stimulus=(0, 2.5), evaluations=900,
    )  # fmt: skip
    assert str(tmp_path) not in json.dumps(result.run)
    assert set(result.run["inputs"]) == {"course.csv", "prior.tsv"}
    with pytest.raises(SystemExit, match="0"):
        main(result.run["command"][1:])
    again = grnopt.load("out")
    assert again.parameters.value.tolist() == result.parameters.value.tolist()
    assert again.run["parts"] == result.run["parts"]


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
def test_ctrl_c_ends_the_command_and_its_workers_without_a_traceback(tmp_path, out):
    DATA.tidy().assign(series=lambda table: "s" + table.series).to_csv(tmp_path / "course.csv", index=False)
    line = [sys.executable, "-m", "grnopt", "infer", tmp_path / "course.csv", "-o", out, "--jobs", "2"]
    line += ["--screen", "correlation", "--strategy", "ga-pso", "--set", "ga-pso.generations=100000000"]
    with psutil.Popen(line, stderr=subprocess.PIPE, text=True, process_group=0) as command:
        try:
            while not any(child.num_threads() > 1 for child in command.children()):
                assert command.poll() is None, command.stderr.read()
                time.sleep(0.05)
            os.killpg(command.pid, signal.SIGINT)
            # The pipe closes only when the workers, which share it, have gone too.
            said = command.communicate(timeout=60)[1]
        finally:
            if command.poll() is None:
                command.kill()
    unlogged = [line for line in said.splitlines() if not line[:2].isdigit()]
    assert unlogged == ["Error: Interrupted. Run the same command again to carry on."]
    assert command.returncode == 1
    assert (out / "UNFINISHED").exists()
