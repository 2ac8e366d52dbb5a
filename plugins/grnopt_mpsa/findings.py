"""What m-MPSA says of a finished fit: which parameters are sensitive, and how robust the fit is."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from grnopt import DIVERGED, Caption, Findings, Fit, Fitting, Problem
from grnopt_mpsa.analysis import Analysis, first_threshold

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Analyser = Callable[[Problem, np.ndarray, float, np.random.Generator], Analysis]

PROGRESS = "sensitivity_by_generation"
#: This share of a gene's parameters is called critical, if at least half of their draws are rejected.
CRITICAL_SHARE = 0.25
#: Robustness is the median loss of this many copies, with each parameter changed by up to this share.
COPIES = 200
CHANGE = 0.1
SHOWN = 25
CAPTIONS = {
    "sensitivity": Caption(
        "Each parameter, varied alone",
        "With all others held, a value is rejected if its loss passes the tolerance, by default three times "
        "the best. The sensitivity is the paper's score: the correlation of the cumulative counts of the "
        "accepted and the rejected values. Low means sensitive, and a parameter at or under the threshold "
        "CCR is called so. That score can mislead: 2% of values rejected at one end of the range score as "
        "more sensitive than 98% rejected around an optimum. So the share rejected stands beside it, and a "
        "gene's highest quarter by that share is called critical.",
        3,
    ),
    "robustness": Caption(
        "The loss under small changes",
        f"Each gene's loss, and its median over {COPIES} copies of the fit in which every parameter is "
        f"changed at random by up to {CHANGE:.0%}. inf means that most copies diverge.",
        6,
    ),
    PROGRESS: Caption(
        "Each identification phase",
        "The best loss, the mean sensitivity, the threshold CCR, and how many parameters were at or under "
        "it.",
        7,
    ),
}


def findings_of(fit: Fit, analyse: Analyser, ccr: float | None) -> Findings:
    fitting, slots = fit.fitting, fit.fitting.parameters
    # Starting levels, stimuli and switches are no kinetic constants.
    kinetic = (slots.free & (slots.series == "")).to_numpy() & ~fitting.switches
    fitting = fitting.with_values(fitting.values, kinetic)
    if fitting.form == "coupled":
        parts = [] if fit.failed.any() else [fitting]
    else:
        parts = [part for part, failed in zip(fitting.split(), fit.failed, strict=True) if not failed]
    found = [_analysed(part, analyse) for part in parts if part.free.any()]
    if not found:
        return Findings()
    table, robustness = (pd.concat(tables, ignore_index=True) for tables in zip(*found, strict=True))

    steered = {gene: each.tables[PROGRESS] for gene, each in fit.outcomes.items() if PROGRESS in each.tables}
    genes = table.groupby("target")
    # CCR is where the gene's search left it, or else where a search would start it.
    last = {name: phases.threshold.iloc[-1] for name, phases in steered.items()}
    of_all = next(iter(last.values())) if last and last.keys().isdisjoint(fitting.targets) else np.nan
    first = genes.sensitivity.transform(first_threshold, ccr)
    table["threshold"] = table.target.map(last).astype(float).fillna(of_all).fillna(first)
    # A parameter of which no value is rejected has no say, even if all of its gene's are like it.
    table["sensitive"] = (table.sensitivity <= table.threshold) & (table.rejected > 0)
    table["critical"] = table.rejected >= genes.rejected.transform("quantile", 1 - CRITICAL_SHARE).clip(0.5)
    table = table.sort_values("sensitivity", kind="stable", ignore_index=True)
    tables = {"sensitivity": table, "robustness": robustness}
    if steered:
        tables[PROGRESS] = pd.concat(steered, names=["target"]).reset_index(0).reset_index(drop=True)
    figures = {"sensitivity": partial(_bars, table.head(SHOWN))}
    return Findings(_notes(table, robustness), tables=tables, figures=figures, captions=CAPTIONS)


def _notes(table: pd.DataFrame, robustness: pd.DataFrame) -> tuple[str, str]:
    growth = (robustness.perturbed_loss / robustness.loss.clip(1e-300)).median()
    if growth < 1e6:
        effect = f"multiply a typical gene's loss by {growth:,.1f}"
    else:
        effect = "ruin the fit of most genes"
    return (
        f"By m-MPSA, the fit is sensitive to {table.sensitive.sum()} of its {len(table)} kinetic parameters, "
        "each varied with all others held. That does not make their values known: the others may make up "
        "for a change.",
        f"Random changes of up to {CHANGE:.0%} in all of them {effect}.",
    )


def _analysed(fitting: Fitting, analyse: Analyser) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each parameter, and one for each target."""
    problem, rng = fitting.problem, np.random.default_rng(0)
    changes = rng.uniform(1 - CHANGE, 1 + CHANGE, (1 + COPIES, len(fitting.values)))
    changes[0] = 1.0
    positions = fitting.encode(fitting.values * changes)
    losses = fitting.losses(fitting.trial(positions))[..., 0]
    analysis = analyse(problem, positions[0], losses[0].sum(), rng)
    names = fitting.parameters.loc[fitting.free, ["target", "regulator", "parameter"]]
    perturbed = np.median(np.where(losses[1:] < DIVERGED, losses[1:], np.inf), axis=0)
    robustness = {"gene": fitting.targets, "loss": losses[0], "perturbed_loss": perturbed}
    return names.assign(**analysis._asdict()), pd.DataFrame(robustness)


def _bars(table: pd.DataFrame) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.2 * len(table)), layout="constrained")
    paper, direct = figure.subplots(1, 2, sharey=True)
    labels = [
        f"{row.parameter}: {row.regulator} → {row.target}"
        if row.regulator
        else f"{row.parameter}: {row.target}"
        for row in table.itertuples()
    ]
    for axes, values, flag, label in (
        (paper, table.sensitivity, "sensitive", "the paper's score (low is sensitive)"),
        (direct, table.rejected, "critical", "share of values rejected"),
    ):
        colours = np.where(table[flag], "#d55e00", "#999999")
        axes.scatter(values, range(len(table)), color=colours, clip_on=False, zorder=3)
        axes.grid(axis="y", color="#eeeeee")
        axes.set(xlim=(0, 1), xlabel=label)
        axes.set_title(f"Orange: {flag}", size=10)
    paper.set_yticks(range(len(table)), labels, parse_math=False, size=8)
    paper.set_ylim(len(table) - 0.4, -0.6)
    return figure
