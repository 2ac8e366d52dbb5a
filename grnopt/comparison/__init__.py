"""Fair comparisons: methods and option grids x data sets x seeds, under equal budgets."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from grnopt.comparison.measuring import Record, failure, measure
from grnopt.comparison.standings import Comparison
from grnopt.comparison.statistics import paired_tests, summarised
from grnopt.comparison.store import Store, opened
from grnopt.comparison.study import Study, StudyRun
from grnopt.run.registry import registry
from grnopt.run.scheduling import Progress, WorkerLost, scheduled
from grnopt.run.settings import require_counts

#: Every table of runs has these. A method's further losses come after them.
COLUMNS = (
    "aupr", "chance", "prior_aupr", "auroc", "sign_accuracy", "f1", "precision", "recall", "edges",
    "confident_edges", "confident_precision", "confident_false", "objective", "loss", "error",
    "free_running_error", "flat_error", "held_out_error", "held_out_flat_error", "evaluations", "seconds",
    "memory_mb", "time_limited", "failure",
)  # fmt: skip


def compare(
    study: str | PathLike[str] | Mapping[str, Any],
    output: str | PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    scheduler: Any = None,
    retry_failed: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    """Run a study, which is a TOML file or the same as a dictionary.

    With an `output` folder, only the runs that it lacks are run, or all with `force`, and the tables and a
    page are written there. `scheduler` is the address of a dask scheduler, or a Client.
    """
    require_counts(jobs=(jobs, 1))
    plan = Study.of(study)
    with ExitStack() as stack:
        workers = stack.enter_context(scheduled(jobs, scheduler, progress, isolated=True))
        store = Store(None) if output is None else stack.enter_context(opened(Path(output)))
        stored = {} if force else store.current(retry_failed=retry_failed)
        records = {run.key: stored[run.key] for run in plan.runs if run.key in stored}
        reused = sum(run.key in records for run in plan.runs)
        new = list({run.key: run for run in plan.runs if run.key not in records}.values())
        before, report = len(records), progress or (lambda *_: None)

        def keep(position: int, answer: Record | WorkerLost) -> None:
            run = new[position]
            records[run.key] = failure(run, answer) if isinstance(answer, WorkerLost) else answer
            store.add(run.key, records[run.key])
            report("Running the study", len(records) - before, len(new))

        report("Running the study", 0, len(new))
        offered = {key: offers[0] for key, offers in registry().offers.items()}
        origins = {key: (offer.plugin, offer.package, offer.version) for key, offer in offered.items()}
        workers.run(partial(measure, plan.setups, origins), new, keep, packages=plan.packages)

        runs, curves = _tables(plan.runs, records)
        measures = plan.measures_in(runs)
        comparison = Comparison(
            runs,
            summarised(runs, measures),
            paired_tests(runs, measures),
            curves,
            reused,
            tuple(plan.measures or ()),
        )
        store.write(comparison, plan)
    return comparison


def _tables(runs: Sequence[StudyRun], records: Mapping[str, Record]) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = [records[run.key]["measures"] | run.labels for run in runs]
    further = sorted({name for row in rows for name in row} - {*runs[0].labels, *COLUMNS})
    table = pd.DataFrame(rows, columns=[*runs[0].labels, *COLUMNS, *further])
    counts = ("edges", "confident_edges", "confident_false", "evaluations")
    kinds = dict.fromkeys(counts, "Int64") | {"time_limited": "boolean"}
    numbers = dict.fromkeys({*COLUMNS, *further} - {"objective", "failure"}, float)
    table = table.astype(numbers | kinds).assign(
        objective=[row.get("objective", "") for row in rows], failure=[row.get("failure", "") for row in rows]
    )
    points = [(*run.labels.values(), *point) for run in runs for point in records[run.key]["curve"]]
    return table, pd.DataFrame(points, columns=[*runs[0].labels, "evaluations", "loss"])
