"""How every benchmark takes its timings."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil


def best_seconds(*functions: Callable[[], object], rounds: int = 7) -> list[float]:
    """The least time of each, after a warm-up. They take turns, so that noise falls on all alike."""
    best = [float("inf")] * len(functions)
    for turn in range(rounds + 1):
        for position, function in enumerate(functions):
            began = time.perf_counter()
            function()
            if turn:
                best[position] = min(best[position], time.perf_counter() - began)
    return best


def command(*arguments: object, **environment: str) -> tuple[float, float]:
    """Run `grnopt`. Returns the seconds, and the peak GB of it and its workers together."""
    line = [sys.executable, "-m", "grnopt", *map(str, arguments)]
    began, peak = time.perf_counter(), 0
    with TemporaryFile("w+") as log:
        process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=log, env=os.environ | environment)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
            # Each look takes a millisecond from a core, so a long command gets fewer.
            time.sleep(min(0.02 + (time.perf_counter() - began) / 500, 0.1))
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{line} failed:\n{log.read()}")
    return time.perf_counter() - began, peak / 1e9


def public_data() -> Path:
    if "GRNOPT_DATA" not in os.environ:
        raise SystemExit("Set GRNOPT_DATA to the folder of public data sets.")
    return Path(os.environ["GRNOPT_DATA"])
