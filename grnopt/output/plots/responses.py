"""The heat map of the responding genes, their modules, and profiles in time."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from grnopt.output.appearance import COLOURS, SERIES_COLOURS
from grnopt.output.plots.canvas import literal, new_figure, series_title, time_label

CHANGE = "log2 fold change"
#: Up to this many rows have room for their names, and this many series for their titles.
MOST_NAMED, MOST_TITLED = 40, 12
COLUMNS = 4


def heat_map(
    changes: pd.DataFrame, modules: pd.Series, names: Sequence[str], limit: float, unit: str | None
) -> Figure:
    """A row for each gene of `modules`, in that order, and a block of columns for each series."""
    series = changes.groupby("series", sort=False)
    blocks = {
        name: own.pivot(index="gene", columns="time", values="change").loc[modules.index]
        for name, own in series
    }
    widths = [block.shape[1] for block in blocks.values()]
    starts, named = np.cumsum([0, *widths]), len(names) <= MOST_NAMED
    figure = new_figure(
        float(np.clip(0.3 * starts[-1] + 2, 5.5, 12)), 0.2 * len(names) + 1.8 if named else 6.5
    )
    axes = figure.subplots()
    colours = colormaps["RdBu_r"].with_extremes(bad=COLOURS["other"])
    image = axes.imshow(
        np.hstack(list(blocks.values())),
        colours,
        vmin=-limit,
        vmax=limit,
        aspect="auto",
        interpolation="nearest",
    )
    figure.colorbar(image, label=CHANGE, shrink=0.5, extend="both")

    every = ceil(starts[-1] / 24)
    ticks = {
        start + k: f"{time:g}"
        for start, block in zip(starts, blocks.values(), strict=False)
        for k, time in enumerate(block)
        if k % every == 0
    }
    if len(blocks) <= MOST_TITLED:
        axes.set_xticks(list(ticks), list(ticks.values()), size="small")
        titles = axes.secondary_xaxis("top")
        titles.set_xticks((starts[:-1] + starts[1:] - 1) / 2, list(map(series_title, blocks)))
        titles.tick_params(length=0)
    else:
        axes.set_xticks([])
    sizes = modules.groupby(modules).size()
    ends = sizes.cumsum() - 0.5
    axes.vlines(starts[1:-1] - 0.5, *axes.get_ylim(), "white", linewidth=min(3, 30 / len(blocks)))
    axes.hlines(ends.iloc[:-1], *axes.get_xlim(), "white", linewidth=1)
    roomy = sizes > len(names) / 50
    axes.set_yticks((ends - sizes / 2)[roomy], sizes.index[roomy])
    axes.set(xlabel=time_label(unit), ylabel="module")
    if named:
        axes.secondary_yaxis("right").set_yticks(range(len(names)), list(map(literal, names)), size="small")
    return figure


def profiles(panels: Mapping[str, pd.DataFrame], label: str, unit: str | None) -> Figure:
    """Each title's rows of series, time and value, and perhaps lower and upper, as a line for each series."""
    columns = min(len(panels), COLUMNS)
    rows = ceil(len(panels) / columns)
    figure = new_figure(max(2.6 * columns, 4.5), 2 * rows + 0.9)
    series = list(dict.fromkeys(name for table in panels.values() for name in table.series))
    few = series if len(series) <= len(SERIES_COLOURS) else series[: len(SERIES_COLOURS) - 1]
    colours, handles = dict(zip(few, SERIES_COLOURS, strict=False)), {}
    for place, (title, table) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        for name, own in table.groupby("series", sort=False):
            look: dict[str, Any] = {
                "color": colours.get(name, COLOURS["other"]),
                "zorder": 1 + (name in colours),
            }
            [handles[series_title(name) if name in colours else "other series"]] = axes.plot(
                own.time, own.value, **look
            )
            if "lower" in own and name in colours:
                axes.fill_between(own.time, own.lower, own.upper, alpha=0.2, linewidth=0, **look)
        axes.set_title(literal(title), fontsize="medium")
    figure.supxlabel(time_label(unit), size="medium")
    figure.supylabel(label, size="medium")
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=len(handles), frameon=False)
    return figure
