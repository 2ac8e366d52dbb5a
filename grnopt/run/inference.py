"""From a data set to a result."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from grnopt.corrections import Corrected, correct
from grnopt.data.dataset import Dataset
from grnopt.data.design import design_of
from grnopt.errors import InputError
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.part import Part
from grnopt.interfaces.screen import Knowledge
from grnopt.output.folder import install
from grnopt.output.ownership import InputFiles
from grnopt.output.result import Result
from grnopt.run.choices import NONE
from grnopt.run.conformance import returned
from grnopt.run.context import Context
from grnopt.run.knowledge import Edges, Names, Window, changing, gather, with_regulators
from grnopt.run.method import Recipe
from grnopt.run.resuming import claimed
from grnopt.run.runner import Runner, keeping
from grnopt.run.scheduling import Progress, scheduled
from grnopt.run.selection import Selection
from grnopt.run.settings import Settings, require_counts
from grnopt.run.validation import validated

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
    stages: Sequence[str | Part] | None = None,
    options: Mapping[str, Any] | None = None,
    fit: bool = True,
    validate: bool = False,
    regulators: Names | None = None,
    network: Edges | None = None,
    prior: Edges | None = None,
    stimulus: Window | None = None,
    fdr: float | None = None,
    corrections: bool = True,
    seed: int = 0,
    evaluations: int | None = None,
    time_limit: float | None = None,
    plugins: Sequence[str] | None = None,
    output: str | PathLike[str] | None = None,
    force: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> Result:
    """Infer a signed, ranked network from time courses and, unless `fit` is false, an ODE model.

    Parts are given by name or as objects, and `options` as `{"part.option": value}`. `evaluations` and
    `time_limit` (seconds) are budgets for the whole run. `plugins` loads only those named. `validate` also
    predicts held-out data. Of a genome, the method sees the genes that respond and those that were named;
    `fdr` sets the false discovery rate up to which all are taken, so 1 takes every gene. Loading,
    batches, slips and the like are corrected first, if the data shows them, unless `corrections` is false.

    With an `output` folder the result is saved there, and after an interruption the same call carries on.
    The run uses `jobs` cores (all by default), or a dask `scheduler` (an address or a Client), and neither
    changes the result.
    """
    began = time.time()
    if not isinstance(data, Dataset):
        raise InputError(
            f"infer takes a Dataset, and not a {type(data).__name__}. Call grnopt.read on it first."
        )
    require_counts(jobs=(jobs, 1))
    settings = Settings(
        method, screen, model, objective, strategy, hooks, stages, options or {}, fit, validate, regulators,
        network, prior, stimulus, fdr, corrections, seed, evaluations, time_limit, plugins,
    )  # fmt: skip
    settings.choices()
    data = with_regulators(data, regulators)
    knowledge = gather(data, changing(data), regulators, network, prior, stimulus)
    folder = None if output is None else Path(output)
    origin = {
        "command": settings.command(data, folder),
        "inputs": {**data.sources, **settings.inputs()},
    }

    with ExitStack() as stack:
        runner = Runner(
            stack.enter_context(scheduled(jobs, scheduler, progress)),
            progress,
            began + (time_limit or np.inf),
        )
        if folder:
            fingerprint = settings.fingerprint(data, knowledge)
            given = [*vars(settings).values(), *settings.options.values(), *data.read_with.values()]
            claim = claimed(
                folder, fingerprint, _versions(), InputFiles.among(given, data.sources), force=force
            )
            runner.checkpoints = stack.enter_context(claim)
        with threadpool_limits(1), keeping(runner.keeper, runner.meter):
            result = _run(data, knowledge, settings, runner)
            if validate:
                rerun = partial(_rerun, settings, runner, knowledge.stimulus)
                result = validated(result, data, rerun, corrections=corrections)
        costs = {"resumed": runner.resumed, "timings": runner.timings | {"total": time.time() - began}}
        result = replace(result, run={**origin, **result.run, **costs})
        if folder:
            install(result, folder)
    return result


def _run(
    data: Dataset, knowledge: Knowledge, settings: Settings, runner: Runner, *, uncertainty: bool = True
) -> Result:
    choices = settings.choices()
    budget = settings.evaluations or np.inf
    corrected = correct(data) if settings.corrections else Corrected(data)
    # No screen at all asks for all pairs.
    genes = Selection.of(
        corrected.data, knowledge, settings.fdr, whole=settings.screen == NONE and not settings.fdr
    )
    context = Context(
        genes.modelled, genes.genome, genes.narrowed(knowledge), choices, runner, settings.seed, settings.fit,
        budget, wants_uncertainty=uncertainty,
    )  # fmt: skip
    runner.meter.evaluations = 0
    method = choices.part("method", Recipe())
    result: Result = returned(method, method.run(context), Result, "context.result does")
    warnings = [f"This method made no use of {what}." for what in choices.unused()]
    if runner.cut:
        warnings.insert(
            0, f"The time limit of {settings.time_limit:g} s ended the run early. This is the best so far."
        )
    run = {
        "parts": choices.record(),
        "settings": settings.record(knowledge),
        "seed": int(settings.seed),
        "versions": _versions() | dict(choices.plugins().values()),
        "probabilities": False,
        **result.run,
        "corrections": list(corrected.methods),
        "losses": {} if result.fit is None else _totals(result),
        "evaluations": context.spent,
        "time_limited": runner.cut,
    }
    findings = Findings(warnings=tuple(warnings)) + corrected.findings + knowledge.findings + result.findings
    return genes.added_to(replace(result, findings=findings, run=run | _about(data)), knowledge)


def _rerun(settings: Settings, runner: Runner, stimulus: Window | None, training: Dataset) -> Result:
    """Validation gets the time that the run itself left. A fold cut short would misjudge the method."""
    if not runner.out_of_time():
        if isinstance(stimulus, tuple) and stimulus[0] >= max(part.times[-1] for part in training.series):
            raise InputError("the stimulus begins in the held-out times.")
        known = gather(
            training, changing(training), settings.regulators, settings.network, settings.prior, stimulus
        )
        result = _run(training, known, settings, runner, uncertainty=False)
        if not runner.cut:
            return result
    raise InputError("the time limit passed first.")


def _about(data: Dataset) -> dict[str, Any]:
    parts = data.series + data.steady
    return {
        "data": [*data.describe(), *data.notes],
        "design": design_of(data),
        "time_unit": data.time_unit,
        "input_names": list(data.inputs),
        "knocked_out": sorted(
            {gene for part in parts for gene, left in part.perturbation.items() if not left}
        ),
    }


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def _totals(result: Result) -> dict[str, float | None]:
    """Losses are summed over the genes, and errors averaged. None stands for a model that diverged."""
    assert result.fit is not None
    table = result.fit.drop(columns="gene")
    totals = {
        name: table[name].mean(skipna=False) if name.endswith("error") else table[name].sum()
        for name in table
    }
    return {name: float(value) if np.isfinite(value) else None for name, value in totals.items()}
