"""The paper's tables and figures, over all runs."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from grnopt import DIVERGED, Findings
from grnopt_ssystem.model import ORDERS
from grnopt_ssystem.pathways import pathways
from grnopt_ssystem.pio.agreement import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KEYS = ["target", "regulator", "parameter"]
#: A kinetic order below this size is no regulation, however closely the fit holds it there.
LEAST_ORDER = 0.1
#: The columns of the parts' tables that describe a run, and how each is taken over its rows.
MEASURES = {
    "sensitivity": {"sensitivity": "mean", "rejected": "mean"},
    "robustness": {"perturbed_loss": "sum"},
    "prior_disagreement": {"sp1": "mean", "sp2": "mean"},
}


def summarised(runs: Sequence[Run]) -> Findings:
    table = pd.DataFrame([_measures(run) for run in runs])
    losses, deviation = table.loss, table.loss.std() if len(runs) > 1 else 0.0
    spread = {"mean": losses.mean(), "deviation": deviation, "best": losses.min(), "worst": losses.max()}
    metrics = {f"{name}_loss": value for name, value in spread.items()}
    tables = {
        "runs": table.assign(run=range(1, len(runs) + 1))[["run", *table]],
        "metrics": pd.DataFrame([metrics | table.drop(columns=["loss", "evaluations"]).mean().to_dict()]),
    }
    note = (
        f"Loss over {len(runs)} runs: {', '.join(f'{name} {value:.3g}' for name, value in spread.items())}."
    )
    found = Findings(
        (note,) * (len(runs) > 1), tables=tables, figures={"generations": partial(_progress, runs)}
    )
    return found + _critical(runs)


def _measures(run: Run) -> dict[str, float]:
    measures = {
        "loss": run.fit.loss,
        "evaluations": sum(each.evaluations for each in run.fit.outcomes.values()),
    }
    for name, columns in MEASURES.items():
        if name in run.findings.tables:
            measures |= run.findings.tables[name].agg(columns).to_dict()
    return measures


def _critical(runs: Sequence[Run]) -> Findings:
    """`sensitive` is the paper's measure, and `critical` ours. Each holds if it does in half of the runs."""
    analysed = [run for run in runs if "sensitivity" in run.findings.tables]
    if not analysed:
        return Findings()
    rows = pd.concat(
        run.findings.tables["sensitivity"].merge(run.fit.fitting.parameters[[*KEYS, "value"]], on=KEYS)
        for run in analysed
    )
    table = rows.groupby(KEYS, as_index=False).agg(
        value=("value", "median"),
        rejected=("rejected", "mean"),
        critical_runs=("critical", "sum"),
        sensitivity=("sensitivity", "mean"),
        sensitive_runs=("sensitive", "sum"),
    )
    table = table.assign(
        critical=2 * table.critical_runs >= len(runs), sensitive=2 * table.sensitive_runs >= len(runs)
    )
    table = table[table.critical | table.sensitive].sort_values("rejected", ascending=False, kind="stable")

    orders = table[table.parameter.isin(ORDERS)]
    acting = orders[orders.critical & (orders.value.abs() >= LEAST_ORDER)]
    counted = {
        "critical": acting,
        "synthesis": acting[acting.parameter == "g"],
        "degradation": acting[acting.parameter == "h"],
        "sensitive": orders[orders.sensitive],
    }
    genes = pd.Index(runs[0].fit.fitting.experiment.genes, name="gene")
    counts = pd.DataFrame({name: of.regulator.value_counts() for name, of in counted.items()}, index=genes)
    counts = counts.fillna(0).astype(int).sort_values("critical", ascending=False, kind="stable")
    # Orders have no unit. The other values are in scaled units, and parameters.tsv has the user's.
    table = table.assign(value=table.value.where(table.parameter.isin(ORDERS))).rename(
        columns={"value": "order"}
    )
    return Findings(
        tables={
            "critical_parameters": table.reset_index(drop=True),
            "critical_regulations": counts.reset_index(),
        },
        figures={"critical_pathways": partial(pathways, acting, "Critical orders")} if len(acting) else {},
    )


def _progress(runs: Sequence[Run]) -> "Figure":
    from matplotlib.figure import Figure

    steered = [
        table for run in runs if (table := run.findings.tables.get("sensitivity_by_generation")) is not None
    ]
    figure = Figure(figsize=(4.5 + 4 * bool(steered), 3.2), layout="constrained")
    panels = figure.subplots(1, 1 + bool(steered), squeeze=False, sharex=True)[0]
    histories = [[each.history[:, 2] for each in run.fit.outcomes.values()] for run in runs]
    last = max(len(history) for run in histories for history in run) - 1
    generations = np.unique(np.linspace(0, last, 300).astype(int))
    losses = np.array([sum(history.take(generations, mode="clip") for history in run) for run in histories])
    lines = [(generations, np.where(losses < DIVERGED, losses, np.nan), "best loss, summed over genes")]
    if steered:
        means = pd.DataFrame([table.groupby("generation").sensitivity.mean() for table in steered])
        lines.append((means.columns.to_numpy(), means.to_numpy(), "mean sensitivity (low is sensitive)"))
    for axes, (at, values, label) in zip(panels, lines, strict=True):
        axes.plot(at, values.T, color="#0072b2", alpha=0.25, linewidth=0.7)
        axes.plot(at, pd.DataFrame(values).median(), color="#0072b2", marker="o" * (len(at) < 30))
        axes.set(xlabel="generation", ylabel=label)
    panels[0].set_yscale("log" if ((losses > 0) & (losses < DIVERGED)).any() else "linear")
    figure.suptitle("Each run, and their median" if len(runs) > 1 else "The search", size=10)
    return figure
