"""From a data set to a result."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from numbers import Integral
from typing import Any

import numpy as np
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from grnopt.data.dataset import Dataset
from grnopt.errors import InputError
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.part import Part
from grnopt.results.result import Result
from grnopt.run.choices import Choices
from grnopt.run.context import Context
from grnopt.run.knowledge import Edges, Names, Window, gather, varying
from grnopt.run.method import Recipe
from grnopt.run.registry import registry
from grnopt.run.scheduling import LocalScheduler, Progress

DEFAULT_METHOD = "bayes"
LIBRARIES = ("grnopt", "numpy", "scipy", "numba", "sympy", "pandas")


def infer(
    data: Dataset,
    *,
    method: str | Part | None = None,
    screen: str | Part | None = None,
    model: str | Part | None = None,
    objective: str | Part | None = None,
    strategy: str | Part | None = None,
    hooks: Sequence[str | Part] | None = None,
    options: Mapping[str, Any] | None = None,
    fit: bool = True,
    regulators: Names | None = None,
    network: Edges | None = None,
    prior: Edges | None = None,
    stimulus: Window | None = None,
    seed: int = 0,
    jobs: int | None = None,
    evaluations: int | None = None,
    time_limit: float | None = None,
    plugins: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Result:
    """Infer a signed, ranked network from time courses and, unless `fit` is false, an ODE model.

    Parts are given by name or as objects, and `options` as `{"part.option": value}`. `evaluations` and
    `time_limit` (seconds) are budgets for the whole run. `plugins` loads only those named. `jobs` is all
    cores by default, and never changes the result.
    """
    began = time.monotonic()
    if not isinstance(data, Dataset):
        raise InputError(
            f"infer takes a Dataset, and not a {type(data).__name__}. Call grnopt.read on it first."
        )
    _require_counts(seed=(seed, 0), jobs=(jobs, 1), evaluations=(evaluations, 1))
    if time_limit is not None and not time_limit > 0:
        raise InputError(f"--time-limit is {time_limit}. Give a number of seconds above 0.")

    installed = registry(plugins)
    if (
        isinstance(method, str)
        and ("method", method) not in installed.offers
        and ("screen", method) in installed.offers
    ):
        method, screen = Recipe(), screen or method
    elif method is None:
        # With the default's plugin left out on purpose, the parts that were named are the whole method.
        left_out = plugins is not None and ("method", DEFAULT_METHOD) not in installed.offers
        method = Recipe() if left_out else DEFAULT_METHOD
    single = {
        "method": method,
        "screen": screen,
        "model": model,
        "objective": objective,
        "strategy": strategy,
    }
    chosen: dict[str, Sequence[str | Part]] = {
        kind: [part] for kind, part in single.items() if part is not None
    }
    if hooks is not None:
        chosen["hook"] = [hooks] if isinstance(hooks, str | Part) else hooks
    choices = Choices(installed, chosen, options or {})

    kept, constant = varying(data)
    knowledge = gather(data, kept.genes, regulators, network, prior, stimulus)
    scheduler = LocalScheduler(jobs or cpu_count(), progress)
    context = Context(
        kept, knowledge, choices, scheduler, seed, fit, evaluations or np.inf, began + (time_limit or np.inf)
    )
    with threadpool_limits(1):
        result: Result = choices.part("method", None).run(context)

    notes = [f"Set aside, since they never change: {_some(constant)}."] if constant else []
    warnings = [f"This method made no use of {what}." for what in choices.unused()]
    run = {
        "parts": choices.record(),
        "settings": {
            "fit": fit,
            "stimulus": knowledge.stimulus,
            "evaluations": evaluations,
            "time_limit": time_limit,
        },
        "seed": int(seed),
        "versions": {name: version(name) for name in LIBRARIES} | choices.packages(),
        "inputs": dict(data.sources),
        "data": [*data.describe(), *data.notes],
        "time_unit": data.time_unit,
        "set_aside": constant,
        "probabilities": any(getattr(part, "probabilities", False) for part in choices.used.values()),
        "losses": {} if result.fit is None else _totals(result),
        "evaluations": context.spent,
        "timings": context.timings | {"total": time.monotonic() - began},
    }
    findings = Findings(tuple(notes), tuple(warnings)) + result.findings
    return replace(result, genes=tuple(sorted(data.genes)), findings=findings, run=run)


def _require_counts(**counts: tuple[int | None, int]) -> None:
    for name, (value, least) in counts.items():
        if value is not None and not (isinstance(value, Integral) and value >= least):
            raise InputError(f"--{name} is {value!r}. Give a whole number from {least} up.")


def _totals(result: Result) -> dict[str, float | None]:
    """Losses are summed over the genes, and errors averaged. None stands for a model that diverged."""
    assert result.fit is not None
    table = result.fit.drop(columns="gene")
    totals = {
        name: table[name].mean(skipna=False) if name.endswith("error") else table[name].sum()
        for name in table
    }
    return {name: float(value) if np.isfinite(value) else None for name, value in totals.items()}


def _some(names: Sequence[str], most: int = 20) -> str:
    rest = f" and {len(names) - most:,} more, which run.json lists" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
