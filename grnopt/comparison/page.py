"""A comparison as one page that needs no other file."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from grnopt.comparison import figures
from grnopt.comparison.statistics import ACCURACIES
from grnopt.comparison.study import Study

if TYPE_CHECKING:
    from grnopt.comparison import Comparison

TITLES = {
    "aupr": "AUPR",
    "auroc": "AUROC",
    "f1": "F1",
    "error": "Fit error",
    "free_running_error": "Free-running error",
    "held_out_error": "Held-out error",
    "memory_mb": "Memory, MB",
}


def page(comparison: "Comparison", study: Study) -> str:
    runs = comparison.runs
    colours, measures = figures.palette(list(runs.method.unique())), study.measures_in(runs)
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"number": _number, "titled": _titled}
    template = environment.from_string(
        Path(__file__).with_name("page.html.jinja").read_text(encoding="utf-8")
    )
    failed = runs[runs.failure != ""].groupby(["method", "data", "failure"], sort=False).size()
    return template.render(
        title=study.title,
        runs=runs,
        colours={method: to_hex(colour) for method, colour in colours.items()},
        accuracies=ACCURACIES,
        groups=[_group(name, comparison, study) for name in comparison.summary.group.unique()],
        boxes={measure: _image(figures.box_plots(runs, measure, colours)) for measure in measures},
        curves={
            group: (_image(figures.convergence(points, colours)), points.method.unique())
            for group, points in comparison.curves.groupby("group", sort=False)
        },
        failures=list(failed.items()),
        absent=[name for name in study.measures or () if name not in measures],
        credits=list(dict.fromkeys(filter(None, (setup.benchmark.credit for setup in study.setups)))),
    )


def _group(name: str, comparison: "Comparison", study: Study) -> dict[str, Any]:
    summary, tests = (table[table.group == name] for table in (comparison.summary, comparison.tests))
    settings = [study.setups[run.setup].settings for run in study.runs if run.labels["group"] == name]
    budgets = {
        f"{each[key]:,.10g} {unit}"
        for each in settings
        for key, unit in (("evaluations", "evaluations"), ("time_limit", "seconds"))
        if each[key]
    }
    return {
        "name": name,
        "unit": "data sets" if summary.unit.iloc[0] == "data" else "seeds",
        "n": summary.n.max(),
        "budgets": sorted(budgets),
        "measures": summary.measure.unique(),
        "methods": [method for method in comparison.runs.method.unique() if method in set(summary.method)],
        "cells": {(row.method, row.measure): row for row in summary.itertuples()},
        "tests": list(tests.itertuples()),
        "decided": (tests.better != "").sum(),
    }


def _image(figure: Figure) -> str:
    drawing = BytesIO()
    figure.savefig(drawing, format="svg", bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(drawing.getvalue()).decode()


def _number(value: float) -> str:
    if not np.isfinite(value):
        return "" if np.isnan(value) else "diverged"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:#.3g}" if value else "0"


def _titled(measure: str) -> str:
    return TITLES.get(measure) or measure.replace("_", " ").capitalize()
