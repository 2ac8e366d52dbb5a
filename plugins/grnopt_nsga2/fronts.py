"""Find Pareto fronts, and draw them."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: As in `Fit.outcomes`, the target of a search of the whole network.
WHOLE = ""
PANELS, COLUMNS = 12, 4
BLUE, RED = "#0072b2", "#d55e00"


def front_of(losses: np.ndarray) -> np.ndarray:
    """The rows of `losses[individual, 2]` that none dominates, one for each point, by rising first goal."""
    order = np.lexsort(losses.T[::-1])
    least = np.minimum.accumulate(losses[order, 1])
    return order[np.diff(least, prepend=np.inf) < 0]


def draw_fronts(table: pd.DataFrame, across: str, up: str) -> "Figure":
    """A panel for each of the first targets, with a ring round the `chosen` point."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, NullFormatter

    targets = table.target.unique()
    shown = targets[:PANELS]
    columns = min(len(shown), COLUMNS)
    rows = -(-len(shown) // columns)
    figure = Figure(figsize=(1.5 + 2.0 * columns, 1.0 + 1.8 * rows), layout="constrained")
    for place, target in enumerate(shown, start=1):
        axes, front = figure.add_subplot(rows, columns, place), table[table.target == target]
        axes.plot(front[across], front[up], ".-", color=BLUE, linewidth=0.7, markersize=4)
        chosen = front[front.chosen]
        axes.plot(chosen[across], chosen[up], "o", color=RED, fillstyle="none", markersize=9)
        axes.set_title(target or "whole network", size=9, parse_math=False)
        for axis, scale, values in (
            (axes.xaxis, axes.set_xscale, front[across]),
            (axes.yaxis, axes.set_yscale, front[up]),
        ):
            if pd.api.types.is_integer_dtype(values):
                axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
            elif values.max() > 20 * values.min() > 0:
                scale("log")
                axis.set_minor_formatter(NullFormatter())
        axes.tick_params(labelsize=7)
        axes.spines[["top", "right"]].set_visible(False)
    part = f": the first {len(shown)} of {len(targets)}" if len(targets) > len(shown) else ""
    figure.suptitle(f"Pareto fronts{part}", size=10)
    figure.supxlabel(across, size=9)
    figure.supylabel(up, size=9)
    return figure
