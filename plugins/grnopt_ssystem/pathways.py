"""Pathway diagrams: each gene between its synthesis and its degradation, with what acts on each."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_GENES = 24
MOST_REGULATORS = 4
COLUMNS = 2
SPEEDS, SLOWS = "#0072b2", "#d55e00"


def pathways(orders: pd.DataFrame, title: str) -> "Figure":
    """From a table of target, regulator, parameter (g or h) and value. The largest orders are drawn."""
    from matplotlib.figure import Figure

    orders = orders.sort_values("value", key=np.abs, ascending=False, kind="stable")
    genes = list(orders.target.unique())
    shown = sorted(genes[:MOST_GENES], key=lambda name: (len(name), name))
    rows = -(-len(shown) // COLUMNS)
    height = 0.6 + 1.15 * rows
    figure = Figure(figsize=(4.6 * COLUMNS, height))
    margins = {"left": 0.01, "right": 0.99, "bottom": 0.0, "top": 1 - 0.6 / height, "wspace": 0.08}
    panels = figure.subplots(rows, COLUMNS, squeeze=False, gridspec_kw=margins).ravel()
    for axes in panels:
        axes.set(xlim=(-1, 1), ylim=(-0.4, 1.2))
        axes.set_axis_off()
    for axes, gene in zip(panels, shown, strict=False):
        _draw_gene(axes, gene, orders[orders.target == gene])
    some = f", for {len(shown)} of {len(genes)} genes" if len(shown) < len(genes) else ""
    legend = "a blue arrow speeds the process, and an orange bar slows it"
    figure.suptitle(f"{title}{some}: {legend}", size=10, y=1 - 0.15 / height)
    return figure


def _draw_gene(axes: "Axes", gene: str, orders: pd.DataFrame) -> None:
    box = {"boxstyle": "round", "facecolor": "#eeeeee", "edgecolor": "#555555"}
    axes.text(0, 0, gene, ha="center", va="center", weight="bold", size=9, bbox=box, parse_math=False)
    for parameter, process, (left, right) in (("g", "synthesis", (-1, -0.2)), ("h", "degradation", (0.2, 1))):
        acting = orders[orders.parameter == parameter]
        more = f", and {len(acting) - MOST_REGULATORS} weaker" * (len(acting) > MOST_REGULATORS)
        acting = acting.head(MOST_REGULATORS)
        axes.annotate(
            "", (right, 0), (left, 0), arrowprops={"arrowstyle": "-|>", "lw": 2, "color": "#555555"}
        )
        axes.text((left + right) / 2, -0.12, process + more, ha="center", va="top", size=7, color="#555555")
        places = left + (right - left) * (np.arange(len(acting)) + 0.5) / max(len(acting), 1)
        for place, regulator, value in zip(places, acting.regulator, acting.value, strict=True):
            style = "-|>" if value > 0 else "|-|, widthA=0, widthB=0.4"
            arrow = {
                "arrowstyle": style,
                "color": SPEEDS if value > 0 else SLOWS,
                "lw": 0.6 + 0.6 * abs(value),
            }
            label: dict[str, Any] = {"ha": "center", "va": "bottom", "size": 7, "parse_math": False}
            axes.annotate(f"{regulator}\n{value:.2g}", (place, 0.06), (place, 0.6), arrowprops=arrow, **label)
