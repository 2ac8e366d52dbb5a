"""The paper's tables and figures, over all runs."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from grnopt import DIVERGED, Caption, Findings, Outcome, Result
from grnopt_ssystem.model import ORDERS
from grnopt_ssystem.pathways import pathways
from grnopt_ssystem.pio.agreement import Examined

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
_ORDERS = "A kinetic order is the power of a regulator in a gene's synthesis (g) or degradation (h)."
_COLUMNS = (
    "order is the median over the runs. sensitivity is the paper's score, in which low is sensitive, and "
    "rejected is the share of other values that the fit rejects."
)
CAPTIONS = {
    "sensitive_pathways": Caption(
        "The most sensitive regulations",
        f"{_ORDERS} These are the orders that m-MPSA found sensitive in at least half of the runs, with "
        "their median values, as in the paper's pathway diagrams. One near 0 says that the fit needs that "
        "regulation to be absent.",
        -2,
    ),
    "sensitive_regulations": Caption(
        "The regulators with the most sensitive regulations",
        "How many of those orders each regulator has: in all, on synthesis and on degradation.",
        -1,
    ),
    "sensitive_parameters": Caption(
        "The sensitive parameters",
        f"Those at or under the threshold CCR in at least half of the runs. {_COLUMNS}",
        1,
    ),
    "critical_pathways": Caption(
        "The critical regulations",
        f"The same diagram by a more direct measure than the paper's: orders of size {LEAST_ORDER} or more, "
        "of which the fit rejects most other values, in at least half of the runs.",
        4,
    ),
    "critical_regulations": Caption(
        "The regulators with the most critical regulations",
        "How many of those orders each regulator has.",
        4.1,
    ),
    "critical_parameters": Caption(
        "The critical parameters",
        f"Those in their gene's most rejected quarter in half of the runs. {_COLUMNS}",
        4.2,
    ),
    "paper_fit": Caption(
        "The paper's own fit",
        "Each gene fitted alone, with its regulators read from the data. Errors are shares of the gene's "
        "peak: as fitted, when all genes are simulated together (blank if they diverge), and of a flat line.",
        2,
    ),
    "paper_parameters": Caption("The parameters of the paper's own fit", f"In your units. {_ORDERS}", 2.1),
    "generations": Caption(
        "How the search went",
        "The best loss and the mean sensitivity: each run in a pale line, and their median.",
        5,
    ),
    "runs": Caption(
        "Each run",
        "Its loss, with genes fitted one by one, the means of m-MPSA's measures, and its loss under small "
        "random changes. With a prior, sp1 is the share of unlisted orders that are not 0, and sp2 the share "
        "of listed edges that are missing. inf marks a run in which a gene diverged.",
        5.1,
    ),
    "metrics": Caption("The runs together", "The spread of their losses, and the means of the rest.", 5.2),
}


def summarised(runs: Sequence[Examined]) -> Findings:
    table = pd.DataFrame([_measures(run) for run in runs])
    losses = table.loss[np.isfinite(table.loss)]
    deviation = losses.std() if len(losses) > 1 else 0.0
    spread = {"mean": losses.mean(), "deviation": deviation, "best": losses.min(), "worst": losses.max()}
    metrics = {f"{name}_loss": value for name, value in spread.items()}
    tables = {
        "runs": table.assign(run=range(1, len(runs) + 1))[["run", *table]],
        "metrics": pd.DataFrame([metrics | table.drop(columns=["loss", "evaluations"]).mean().to_dict()]),
    }
    about = ", ".join(f"{name} {value:.3g}" for name, value in spread.items())
    notes = [f"Loss over {len(losses)} runs: {about}."] * (len(losses) > 1)
    if len(runs) > 1 and (failed := len(runs) - len(losses)):
        notes.append(
            f"In {failed} of the {len(runs)} runs some gene had no finite fit, so they have no loss."
        )
    found = Findings(tuple(notes), (), tables, {"generations": partial(_progress, runs)}, CAPTIONS)
    return found + _identified(runs)


def before_the_stages(paper: Result) -> Findings:
    """The paper's own result, where the stages have gone on from it."""
    assert paper.fit is not None
    note = (
        f"The paper's own fit takes each gene alone, and is off by {paper.fit.error.mean():.1%} of a gene's "
        "peak. The network and the sensitive parameters come from it, and the table paper_parameters holds "
        "it. The model and its predictions come from the stages that followed."
    )
    return Findings((note,), tables={"paper_fit": paper.fit, "paper_parameters": paper.parameters})


def _measures(run: Examined) -> dict[str, float]:
    measures = {
        "loss": np.inf if run.fit.failed.any() else run.fit.loss,
        "evaluations": sum(each.evaluations for each in run.fit.outcomes.values()),
    }
    for name, columns in MEASURES.items():
        if name in run.findings.tables:
            measures |= run.findings.tables[name].agg(columns).to_dict()
    return measures


def _identified(runs: Sequence[Examined]) -> Findings:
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
    is_order = table.parameter.isin(ORDERS)
    regulators = pd.Index(sorted({*rows.regulator} - {""}), name="gene")
    sensitive = table[table.sensitive].sort_values("sensitivity", kind="stable")
    critical = table[table.critical].sort_values("rejected", ascending=False, kind="stable")
    # Too small an order is no regulation, but the paper counts every one.
    acting = is_order & (table.value.abs() >= LEAST_ORDER)
    return _tables("sensitive", sensitive, is_order, regulators) + _tables(
        "critical", critical, acting, regulators
    )


def _tables(name: str, chosen: pd.DataFrame, counted: pd.Series, regulators: pd.Index) -> Findings:
    """The `chosen` parameters, and a count and a diagram of those that are `counted` as regulations."""
    orders = chosen[counted[chosen.index]]
    kinds = {
        name: orders,
        "synthesis": orders.query("parameter == 'g'"),
        "degradation": orders.query("parameter == 'h'"),
    }
    counts = pd.DataFrame({kind: of.regulator.value_counts() for kind, of in kinds.items()}, index=regulators)
    counts = counts.fillna(0).astype(int).sort_values(name, ascending=False, kind="stable")
    # Orders have no unit. The other values are in scaled units, and parameters.tsv has the user's.
    chosen = chosen.assign(value=chosen.value.where(chosen.parameter.isin(ORDERS)))
    return Findings(
        tables={
            f"{name}_regulations": counts.reset_index(),
            f"{name}_parameters": chosen.rename(columns={"value": "order"}).reset_index(drop=True),
        },
        figures={f"{name}_pathways": partial(pathways, orders, f"{name.title()} orders")}
        if len(orders)
        else {},
    )


def _progress(runs: Sequence[Examined]) -> "Figure":
    from matplotlib.figure import Figure

    steered = [
        table for run in runs if (table := run.findings.tables.get("sensitivity_by_generation")) is not None
    ]
    figure = Figure(figsize=(4.5 + 4 * bool(steered), 3.2), layout="constrained")
    panels = figure.subplots(1, 1 + bool(steered), squeeze=False, sharex=True)[0]
    histories = [[_history(each) for each in run.fit.outcomes.values()] for run in runs]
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
    return figure


def _history(outcome: Outcome) -> np.ndarray:
    """The best loss at each generation: from a swarm's logbook, and for any other strategy the core's."""
    logbook = getattr(outcome.state, "logbook", None)
    return outcome.history[:, 2] if logbook is None else np.array(logbook.select("best"))
