"""One run of a study, as a worker does it."""

import ctypes
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import psutil

from grnopt.comparison.accuracy import accuracy
from grnopt.comparison.study import Setup, StudyRun
from grnopt.errors import GrnoptError, InputError
from grnopt.output.result import Result
from grnopt.run.fingerprint import digest, plugin_digest
from grnopt.run.inference import infer
from grnopt.run.knowledge import varying
from grnopt.run.registry import registry
from grnopt.run.scheduling.interface import lacking
from grnopt.run.validation import validated

#: A run's `measures`, its convergence `curve`, and the digest of the `code` of each plugin that it used.
Record: TypeAlias = dict[str, Any]
#: The plugin, package and version of each part that the caller has.
Origins: TypeAlias = Mapping[tuple[str, str], tuple[str, str, str]]

WARM_UP_GENES = 5
WARM_UP_EVALUATIONS = 1000
SAMPLING_SECONDS = 0.02
_warm: set[str] = set()
_code = cache(plugin_digest)


def measure(setups: Sequence[Setup], origins: Origins, run: StudyRun) -> Record:
    setup = setups[run.setup]
    try:
        _precompile(setup)
        return _measured(setup, run.seed)
    except (Exception, SystemExit) as error:
        # A method may ask for a part that the study does not name. Its lack is no fault of the method's.
        for (kind, name), (plugin, package, version) in origins.items():
            if isinstance(error, InputError) and f'{kind} called "{name}"' in str(error):
                raise lacking(f'the plugin "{plugin}" (package {package} {version})') from None
        return failure(run, error)


def failure(run: StudyRun, error: BaseException) -> Record:
    why = str(error) if isinstance(error, GrnoptError) else f"{type(error).__name__}: {error}"
    code = {plugin: _code(plugin) for plugin in run.plugins}
    return {"measures": {"failure": " ".join(why.split()) or type(error).__name__}, "curve": [], "code": code}


def _precompile(setup: Setup) -> None:
    """Import and compile on a few genes, so that a worker's first run is not charged for it."""
    given = {key: setup.settings[key] for key in ("network", "prior") if setup.settings[key] is not None}
    key = digest({kind: part for kind, part in setup.parts.items() if kind != "options"}, list(given))
    if key in _warm:
        return
    _warm.add(key)
    with suppress(Exception):
        data = varying(setup.benchmark.data)[0]
        ends = [gene for edges in given.values() for gene in edges[["regulator", "target"]].to_numpy().flat]
        genes = [gene for gene in dict.fromkeys([*ends, *data.genes]) if gene in data.index][:WARM_UP_GENES]
        few = {
            key: edges[edges.regulator.isin(genes) & edges.target.isin(genes)] for key, edges in given.items()
        }
        few |= {"stimulus": setup.settings["stimulus"], "evaluations": WARM_UP_EVALUATIONS, "jobs": 1}
        infer(data.select(genes), **setup.parts, **few)


def _measured(setup: Setup, seed: int) -> Record:
    data = setup.benchmark.data
    arguments: dict[str, Any] = setup.parts | setup.settings | {"seed": seed, "jobs": 1}
    with _costs() as costs:
        result = infer(data, **arguments)
    if setup.validate and result.model:
        result = validated(result, data, lambda training: infer(training, **arguments))

    # A model that diverged is worse than any other, and not a missing value.
    losses = {name: np.inf if value is None else value for name, value in result.run["losses"].items()}
    measures = (
        _own_figures(result)
        | costs
        | losses
        | accuracy(result, setup)
        | {"time_limited": result.run["time_limited"]}
    )
    used = [(part["kind"], part["name"]) for part in result.run["parts"]]
    if losses:
        objective = "+".join(name for kind, name in used if kind == "objective")
        measures |= {"objective": objective, "loss": next(iter(losses.values()))}
        measures["evaluations"] = int(result.run["evaluations"])
    history = result.history
    curve = (
        [] if history is None else list(zip(history.evaluations.tolist(), history.loss.tolist(), strict=True))
    )
    plugins = {offer.plugin for key in used for offer in registry().offers.get(key, [])}
    return {
        "measures": measures,
        "curve": curve,
        "code": {plugin: _code(plugin) for plugin in sorted(plugins)},
    }


def _own_figures(result: Result) -> dict[str, Any]:
    """The numbers in a one-row table called `metrics`, if the method gives one."""
    table = result.findings.tables.get("metrics")
    if table is None or len(table) != 1:
        return {}
    return {str(name): float(value) for name, value in table.select_dtypes("number").iloc[0].items()}


@contextmanager
def _costs() -> Iterator[dict[str, float]]:
    """The wall-clock seconds, and how far the process's memory rose meanwhile."""
    # glibc keeps what earlier runs freed, and this run would seem to need none.
    with suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
    process, done = psutil.Process(), threading.Event()
    costs, before = {"memory_mb": 0.0}, process.memory_info().rss

    def sample() -> None:
        costs["memory_mb"] = max(costs["memory_mb"], round((process.memory_info().rss - before) / 1e6, 1))

    def watch() -> None:
        while not done.wait(SAMPLING_SECONDS):
            sample()

    threading.Thread(target=watch, daemon=True).start()
    began = time.perf_counter()
    try:
        yield costs
        costs["seconds"] = round(time.perf_counter() - began, 4)
        sample()
    finally:
        done.set()
