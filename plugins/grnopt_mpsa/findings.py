"""What m-MPSA says of a finished fit: which parameters are critical, and how robust the fit is."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from grnopt import Findings, Fit, Fitting, Problem
from grnopt_mpsa.analysis import Analysis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Analyser = Callable[[Problem, np.ndarray, float, np.random.Generator], Analysis]

PROGRESS = "sensitivity_by_generation"
#: This share of a gene's parameters is called sensitive, or critical, and more where they tie.
SENSITIVE_SHARE = 0.25
#: Robustness is the median loss of this many copies, with each parameter changed by up to this share.
COPIES = 200
CHANGE = 0.1
SHOWN = 25


def findings_of(fit: Fit, analyse: Analyser) -> Findings:
    fitting, slots = fit.fitting, fit.fitting.parameters
    # Starting levels, stimuli and switches are no kinetic constants.
    kinetic = (slots.free & (slots.series == "")).to_numpy() & ~fitting.space.switch
    fitting = fitting.with_values(fitting.space.values, kinetic)
    if fitting.form == "coupled":
        parts = [] if fit.failed.any() else [fitting]
    else:
        parts = [part for part, failed in zip(fitting.split(), fit.failed, strict=True) if not failed]
    found = [_analysed(part, analyse) for part in parts if part.space.free.any()]
    if not found:
        return Findings()
    table, robustness = (pd.concat(tables, ignore_index=True) for tables in zip(*found, strict=True))

    genes = table.groupby("target")
    table["sensitive"] = table.sensitivity <= genes.sensitivity.transform("quantile", SENSITIVE_SHARE)
    table["critical"] = table.rejected >= genes.rejected.transform("quantile", 1 - SENSITIVE_SHARE).clip(0.5)
    table = table.sort_values("rejected", ascending=False, kind="stable", ignore_index=True)
    tables = {"sensitivity": table, "robustness": robustness}
    if steered := {
        gene: each.tables[PROGRESS] for gene, each in fit.outcomes.items() if PROGRESS in each.tables
    }:
        tables[PROGRESS] = pd.concat(steered, names=["target"]).reset_index(0).reset_index(drop=True)
    note = (
        f"{table.critical.sum()} of {len(table)} parameters are critical, by the share of other values that "
        f"the fit rejects. Random changes of up to {CHANGE:.0%} take the loss from "
        f"{robustness.loss.sum():.3g} to {robustness.perturbed_loss.sum():.3g}."
    )
    return Findings((note,), tables=tables, figures={"sensitivity": partial(_bars, table.head(SHOWN))})


def _analysed(fitting: Fitting, analyse: Analyser) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each parameter, and one for each target."""
    problem, space, rng = fitting.problem, fitting.space, np.random.default_rng(0)
    changes = rng.uniform(1 - CHANGE, 1 + CHANGE, (1 + COPIES, len(space.values)))
    changes[0] = 1.0
    positions = space.encode(space.values * changes)
    losses = fitting.losses(fitting.trial(positions))[..., 0]
    analysis = analyse(problem, positions[0], losses[0].sum(), rng)
    names = fitting.parameters.loc[space.free, ["target", "regulator", "parameter"]]
    robustness = {"gene": fitting.targets, "loss": losses[0], "perturbed_loss": np.median(losses[1:], axis=0)}
    return names.assign(**analysis._asdict()), pd.DataFrame(robustness)


def _bars(table: pd.DataFrame) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 1.2 + 0.2 * len(table)), layout="constrained")
    axes = figure.subplots()
    labels = [
        f"{row.parameter}: {row.regulator} → {row.target}"
        if row.regulator
        else f"{row.parameter}: {row.target}"
        for row in table.itertuples()
    ]
    axes.barh(range(len(table)), table.rejected, color=np.where(table.critical, "#d55e00", "#999999"))
    axes.set_yticks(range(len(table)), labels, parse_math=False, size=8)
    axes.set(xlim=(0, 1), ylim=(len(table) - 0.4, -0.6), xlabel="share of other values that the fit rejects")
    axes.set_title("The most constrained parameters, critical ones in orange", size=10)
    return figure
