"""Scores, curves, errors and the search's progress."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from grnopt.interfaces.network import Network
from grnopt.output.appearance import COLOURS, CURVES, ERRORS
from grnopt.output.plots.canvas import literal, new_figure, series_title, time_label

STYLES = {"observed": ".", "fitted": "-", "free_running": "--"}
BLUE, RED, GREY = COLOURS["activates"], COLOURS["represses"], COLOURS["affects"]


def scores(network: Network, name: str, threshold: float) -> Figure:
    figure = new_figure(5, 3.5)
    axes = figure.subplots()
    axes.plot(np.arange(1, len(network) + 1), network.score, color=BLUE)
    axes.axhline(threshold, color=GREY, linestyle="--")
    axes.set(
        title="Edges by rank", xlabel="rank", ylabel=name, xscale="log" if len(network) > 200 else "linear"
    )
    return figure


def curves(
    table: pd.DataFrame,
    genes: Mapping[str, str],
    series: Sequence[str],
    stimulus: tuple[float, float] | None,
    unit: str | None,
) -> Figure:
    figure = new_figure(max(2.1 * len(series) + 0.6, 5.5), 1.4 * len(genes) + 1.1)
    grid = figure.subplots(len(genes), len(series), sharex="col", sharey="row", squeeze=False)
    for gene, row in zip(genes, grid, strict=True):
        own = table[(table.gene == gene) & table.series.isin(series)]
        for name, axes in zip(series, row, strict=True):
            course = own[own.series == name]
            for kind, label in CURVES.items():
                axes.plot(course.time, course[kind], STYLES[kind], color=COLOURS[kind], label=label, ms=4)
            if stimulus:
                window = np.clip(stimulus, course.time.min(), course.time.max())
                axes.axvspan(*window, color="#f6c945", alpha=0.2, linewidth=0, label="stimulus")
        # A curve that runs away must not flatten the data.
        low, high = own.observed.min(), own.observed.max()
        if high > low:
            row[0].set_ylim(*np.clip(row[0].get_ylim(), low - (high - low) / 2, high + (high - low) / 2))
        row[0].set_ylabel(literal(genes[gene]))
    for name, top, bottom in zip(series, grid[0], grid[-1], strict=True):
        top.set_title(series_title(name), fontsize="medium")
        bottom.set_xlabel(time_label(unit))
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure


def errors(table: pd.DataFrame) -> Figure:
    kinds = {error: about for error, about in ERRORS.items() if error in table}
    figure = new_figure(3.6 * len(kinds), 3.6)
    for axes, (error, (rival, title)) in zip(figure.subplots(1, len(kinds)), kinds.items(), strict=True):
        better, widest = table[error] < table[rival], table[rival].max()
        axes.axline((0, 0), slope=1, color=GREY, linestyle="--", linewidth=1)
        size = 18 if len(table) < 500 else 3
        axes.scatter(table[rival], table[error].clip(upper=3 * widest), size, np.where(better, BLUE, RED))
        axes.set(title=f"{title.capitalize()}: {better.sum():,} of {len(table):,} beat the rival")
        axes.set(xlabel="error of the rival with no network", ylabel="error of the model")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return figure


def history(table: pd.DataFrame) -> Figure:
    figure = new_figure(5, 3.5)
    axes = figure.subplots()
    axes.plot(table.evaluations, table.loss, color=BLUE, marker=".")
    scale = "log" if 0 < 10 * table.loss.min() < table.loss.max() else "linear"
    axes.set(title="The search", xlabel="evaluations", ylabel="best loss", yscale=scale)
    return figure
