"""Two cores against one, the cost of scheduling, and a run that is killed at 20 random moments.

Name any of cores, study, tasks and kills to run only those.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from distributed import Client
from timing import command

import grnopt
from grnopt.run.scheduling import scheduled

KILLS, RUNS, TASKS = 20, 1000, 5000


def long_job(folder: Path, name: str, jobs: int, generations: int, runs: int = 1) -> list[object]:
    course = folder / "course.csv"
    if not course.exists():
        data = grnopt.datasets.simulate_s_system("hsiao-lee-10", series=10).data
        data.tidy().to_csv(course, index=False)
        command("infer", course, "-o", folder / "warm", "--method", "pio", "--evaluations", 5000)
    sizes = "--set", f"ga-pso.generations={generations}", "--set", f"pio.runs={runs}"
    return ["infer", course, "-o", folder / name, "--method", "pio", "--jobs", jobs, *sizes]


def tables(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.rglob("*.tsv")}


def cores(folder: Path) -> None:
    lines = (long_job(folder, f"on-{jobs}", jobs, generations=2000, runs=4) for jobs in (1, 2))
    one, two = (command(*line)[0] for line in lines)
    same = tables(folder / "on-1") == tables(folder / "on-2")
    print(f"one core {one:.1f} s, two {two:.1f} s: {one / two:.2f} times; identical tables: {same}")


def study(folder: Path) -> None:
    plan = {
        "seeds": RUNS,
        "validate": False,
        "methods": {"bayes": {}},
        "data": {"hill": {"genes": 4, "series": 2}},
    }
    began = time.perf_counter()
    runs = grnopt.compare(plan, folder / "study", jobs=2).runs
    spent = 2 * (time.perf_counter() - began)
    print(
        f"{len(runs):,} runs of {runs.seconds.mean():.2f} s: {1 - runs.seconds.sum() / spent:.1%} is not "
        "theirs"
    )


def tasks(_: Path) -> None:
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        for name, cluster in (("local processes", None), ("dask", client)):
            with scheduled(2, cluster, None, isolated=True) as workers:
                for _round in range(2):
                    began = time.perf_counter()
                    workers.run(abs, range(TASKS), lambda *_: None)
                print(f"{name}: {1e3 * (time.perf_counter() - began) / TASKS:.2f} ms for each empty task")


def kills(folder: Path) -> None:
    whole = command(*long_job(folder, "whole", 2, generations=600))[0]
    rng, killed, finished, ended = random.Random(0), 0, [], False
    while killed < KILLS or not ended:
        name = f"killed-{len(finished)}"
        line = [
            sys.executable,
            "-m",
            "grnopt",
            *map(str, long_job(folder, name, 2, generations=600)),
            "--force",
        ]
        try:
            patience = rng.uniform(0, whole / 2) if killed < KILLS else None
            subprocess.run(line, stdout=subprocess.DEVNULL, check=True, timeout=patience)
            finished, ended = [*finished, name], True
        except subprocess.TimeoutExpired:
            killed, ended = killed + 1, False
    same = all(tables(folder / name) == tables(folder / "whole") for name in finished)
    print(f"{killed} kills over {len(finished)} runs; identical tables: {same}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (cores, study, tasks, kills):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(scratch))
