"""Figures that a notebook can show, and names that Matplotlib leaves as they are."""

from functools import partial
from io import BytesIO

from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> Figure:
    return showable(Figure(figsize=(width, height), layout="constrained"))


def showable(figure: Figure) -> Figure:
    """Until pyplot has started, a notebook shows a figure only if the figure says how."""
    vars(figure)["_repr_png_"] = partial(_png, figure)
    return figure


def literal(name: str) -> str:
    """Text between dollar signs would be read as a formula."""
    return name.replace("$", r"\$")


def series_title(name: str) -> str:
    return f"series {name}" if name.isdigit() else literal(name)


def time_label(unit: str | None) -> str:
    return f"time ({literal(unit)})" if unit else "time"


def _png(figure: Figure) -> bytes:
    figure.savefig(image := BytesIO(), format="png")
    return image.getvalue()
