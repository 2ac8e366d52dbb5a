"""A real dask scheduler and two worker processes, on the loopback address only."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cloudpickle
import numpy as np
import psutil
import pytest

import grnopt
from grnopt import InputError, Method, PluginError, Screen, Screening
from grnopt.cli import main
from grnopt.run import registry

distributed = pytest.importorskip("distributed")
cloudpickle.register_pickle_by_value(sys.modules[__name__])

DATA = grnopt.datasets.simulate_hill(genes=5, series=2, times=9).data
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PLUGIN = """
import grnopt
GRNOPT_INTERFACE = 1

class Rare(grnopt.Screen):
    def run(self, data, context):
        return context.map(str, data.genes, "Rare")

@grnopt.hookimpl
def grnopt_parts():
    return [Rare]
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("dask"), []

    def start(*arguments):
        line = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            *LOOPBACK,
            "--scheduler-file",
            folder / "address.json",
        ]
        processes.append(psutil.Popen(line, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder)
        with distributed.Client(
            scheduler_file=folder / "address.json", set_as_default=False, timeout=120
        ) as client:
            client.wait_for_workers(2, timeout=120)
            assert {link.laddr.ip for each in processes for link in each.net_connections()} == {"127.0.0.1"}
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def local_plugin(tmp_path, monkeypatch):
    """Installed here, and not on the workers."""
    (tmp_path / "grnopt_rare.py").write_text(PLUGIN)
    (info := tmp_path / "grnopt_rare-2.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: grnopt-rare\nVersion: 2.0\n")
    (info / "entry_points.txt").write_text("[grnopt]\nrare = grnopt_rare\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry._load.cache_clear()
    yield
    registry._load.cache_clear()
    sys.modules.pop("grnopt_rare", None)


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.tsv")}


def test_the_command_gives_the_same_tables_on_a_cluster(client, tmp_path, monkeypatch):
    monkeypatch.setattr("grnopt.output.report.write_report", lambda *_: None)
    DATA.tidy().assign(series=lambda table: "s" + table.series).to_csv(tmp_path / "course.csv", index=False)
    with distributed.get_task_stream(client) as stream:
        for name, where in {
            "here": ["--jobs", "1"],
            "there": ["--scheduler", client.scheduler.address],
        }.items():
            with pytest.raises(SystemExit, match="0"):
                main(["infer", str(tmp_path / "course.csv"), "-o", str(tmp_path / name), *where])
    assert "parameters.tsv" in tables(tmp_path / "here")
    assert tables(tmp_path / "there") == tables(tmp_path / "here")
    assert len({task["worker"] for task in stream.data}) == 2


def test_a_genome_with_a_prior_gives_the_same_tables_on_a_cluster(client, tmp_path):
    grnopt.datasets.load("rnaseq", genes=500, regulators=15).write(tmp_path)
    data = grnopt.read(tmp_path / "counts.tsv", samples=tmp_path / "samples.tsv", scale="counts")
    with distributed.get_task_stream(client) as stream:
        for name, where in {"here": {"jobs": 1}, "there": {"scheduler": client}}.items():
            grnopt.infer(data, prior=tmp_path / "prior.tsv", output=tmp_path / name, **where)
    assert {"genes.tsv", "network.tsv", "parameters.tsv"} <= tables(tmp_path / "here").keys()
    assert tables(tmp_path / "there") == tables(tmp_path / "here")
    assert len({task["worker"] for task in stream.data}) == 2


def test_a_study_gives_the_same_table_on_a_client(client):
    study = {
        "seeds": 3,
        "validate": False,
        "methods": {"bayes": {}},
        "data": {"hill": {"genes": 4, "series": 2}},
    }
    runs = grnopt.compare(study, scheduler=client).runs
    benchmark = grnopt.datasets.load("hill", genes=4, series=2)
    here = [grnopt.infer(benchmark.data, seed=seed, jobs=1) for seed in range(3)]
    assert runs.aupr.tolist() == [result.score(benchmark.network)["aupr"] for result in here]
    assert runs.error.tolist() == [result.run["losses"]["error"] for result in here]
    assert client.status == "running"


@dataclass(frozen=True)
class Borrower(Method):
    def run(self, context):
        return context.result(context.screen(context.named("screen", "rare")))


@pytest.mark.parametrize(
    "run",
    [
        lambda client: grnopt.infer(DATA, method="rare", scheduler=client),
        lambda client: grnopt.compare({"methods": {"rare": {}}, "data": {"example": {}}}, scheduler=client),
        lambda client: grnopt.compare(
            {"methods": {"mine": {"method": Borrower()}}, "data": {"example": {}}}, scheduler=client
        ),
    ],
)
def test_a_worker_that_lacks_a_plugin_says_which(client, local_plugin, run):
    with pytest.raises(PluginError, match=r'lacks the plugin "rare" \(package grnopt-rare 2.0\)'):
        run(client)


@dataclass(frozen=True)
class Draws(Screen):
    """Its third task kills its process, if the file `fuse` is there."""

    fuse: str

    def run(self, data, context):
        def draw(gene):
            time.sleep(0.05)
            if gene == data.genes[2] and os.path.exists(self.fuse):  # noqa: PTH110
                os.remove(self.fuse)  # noqa: PTH107
                os._exit(1)
            return context.rng(gene).random(len(data.genes))

        scores = np.array(context.map(draw, data.genes, "Drawing"))
        return Screening(grnopt.network_from_matrix(data.genes, data.genes, scores, scores))


def test_a_killed_worker_changes_nothing(client, tmp_path):
    screen = Draws(str(tmp_path / "fuse"))
    expected = grnopt.infer(DATA, screen=screen, jobs=1)
    (tmp_path / "fuse").touch()
    result = grnopt.infer(DATA, screen=screen, scheduler=client)
    assert len(client.nthreads()) == 1
    assert result.network.equals(expected.network)
    assert result.parameters.equals(expected.parameters)


@pytest.mark.parametrize("listening", [False, True])
def test_a_scheduler_that_does_not_answer_is_refused_before_anything_is_written(
    listening, tmp_path, monkeypatch
):
    monkeypatch.setattr("grnopt.run.scheduling.cluster.CONNECTION_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listening:
            ours.listen()
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match="Cannot reach a dask scheduler"):
            grnopt.infer(DATA, scheduler=address, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("shown", ["progress", "log"])
def test_a_cluster_with_no_worker_says_so_and_the_run_ends_when_one_comes(shown, caplog):
    where = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp", **where) as cluster,
        ThreadPoolExecutor(1) as thread,
    ):
        said = []
        progress = (lambda label, *_: said.append(label)) if shown == "progress" else None
        how = {"scheduler": cluster.scheduler_address, "progress": progress}
        run = thread.submit(grnopt.infer, DATA, screen=Draws(""), fit=False, **how)
        expected, limit = f"dask worker {cluster.scheduler_address}", time.monotonic() + 60
        while expected not in f"{said}{caplog.text}" and time.monotonic() < limit:
            time.sleep(0.02)
        told = expected in f"{said}{caplog.text}"
        cluster.scale(1)
        assert len(run.result().network) == 20
    assert told


def test_a_local_run_does_not_import_dask():
    program = """
import json, sys, grnopt
grnopt.infer(grnopt.datasets.example().data, method="correlation"), grnopt.compare
print(json.dumps(list(sys.modules)))
"""
    modules = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    assert "grnopt.comparison" in modules
    assert not {"dask", "distributed"} & set(modules)
