"""A comparison's box plots and convergence curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from grnopt.comparison.measures import ACCURACIES
from grnopt.interfaces.strategy import DIVERGED

OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777")
WIDTH = 5.0


def palette(methods: list[str]) -> dict[str, Any]:
    many = colormaps["turbo"](np.linspace(0.05, 0.95, len(methods)))
    return dict(zip(methods, OKABE_ITO if len(methods) <= len(OKABE_ITO) else many, strict=False))


def box_plots(runs: pd.DataFrame, measure: str, colours: Mapping[str, Any]) -> Figure:
    """A block for each group of data, with a box for each method and a dot for each run."""
    runs = runs.assign(value=runs[measure].astype(float)).dropna(subset="value")
    boxes = list(runs.groupby(["group", "method"], sort=False).value)
    groups = list(runs.group.unique())
    figure, axes = _figure(0.8 + 0.2 * len(boxes) + 0.25 * len(groups))
    places = [row + 1.25 * groups.index(group) for row, ((group, _), _) in enumerate(boxes)]
    where: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center", "parse_math": False}
    for place, ((group, method), values) in zip(places, boxes, strict=True):
        finite, colour = values[np.isfinite(values)].to_numpy(), colours[method]
        if place - 1 not in places:
            axes.text(0.01, place - 0.95, group, weight="bold", size=8, **where)
        line = {"color": colour}
        axes.boxplot(
            [finite], positions=[place], widths=0.7, orientation="horizontal", manage_ticks=False,
            boxprops=line, whiskerprops=line, medianprops=line | {"linewidth": 2}, showfliers=False,
            showcaps=False,
        )  # fmt: skip
        axes.plot(
            finite, place + np.linspace(-0.2, 0.2, len(finite) + 2)[1:-1], ".", color=colour, ms=3, alpha=0.6
        )
        if diverged := len(values) - len(finite):
            axes.text(1.01, place, f"{diverged} diverged", size=7, color=colour, **where)
    axes.set_yticks(places, [method for (_, method), _ in boxes], parse_math=False)
    axes.set_ylim(places[-1] + 0.7, -1.5)
    finite = runs.value[np.isfinite(runs.value)]
    if measure not in ACCURACIES and finite.min() > 0 and finite.max() > 20 * finite.min():
        axes.set_xscale("log")
        _plain_ticks(axes.xaxis)
    axes.grid(axis="x", color="#eeeeee")
    return figure


def convergence(curves: pd.DataFrame, colours: Mapping[str, Any]) -> Figure:
    """The median best loss of each method's runs against evaluations, between its quartiles."""
    figure, axes = _figure(3.2)
    for method, points in curves.groupby("method", sort=False):
        runs = [run for _, run in points.groupby(["data", "seed"])]
        first = max(run.evaluations.iloc[0] for run in runs)
        spent = np.geomspace(max(first, 1), max(points.evaluations.max(), 1), 80).round()
        losses = [
            run.loss.to_numpy()[np.searchsorted(run.evaluations, spent, side="right") - 1] for run in runs
        ]
        quartiles = np.quantile(np.minimum(losses, DIVERGED), [0.25, 0.5, 0.75], axis=0, method="nearest")
        low, middle, high = np.where(quartiles < DIVERGED, quartiles, np.nan)
        axes.plot(spent, middle, color=colours[method], marker="o", markevery=[-1], ms=3)
        axes.fill_between(spent, low, high, color=colours[method], alpha=0.15, linewidth=0)
    shown = curves.loss[curves.loss < DIVERGED]
    axes.set(xscale="log", yscale="log" if shown.min() > 0 else "linear")
    for axis in (axes.xaxis, axes.yaxis):
        _plain_ticks(axis)
    axes.set_xlabel("evaluations", size=8)
    axes.set_ylabel("best loss so far", size=8)
    return figure


def _plain_ticks(axis: Axis) -> None:
    """Matplotlib's labels for a short logarithmic axis run into each other."""
    low, high = axis.get_view_interval()
    if axis.get_scale() == "log" and high < 1000 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 50 * low else (1, 3)))
        axis.set_major_formatter("{x:,g}")
        axis.set_minor_formatter("")


def _figure(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height))
    axes = figure.subplots(gridspec_kw={"top": 1, "bottom": 0.4 / height, "left": 0.2, "right": 1})
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8, which="both")
    return figure, axes
