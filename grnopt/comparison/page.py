"""A comparison as one page that needs no other file."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

from jinja2 import Environment
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from grnopt.comparison import figures
from grnopt.comparison.measures import arrow, direction, number, titled
from grnopt.comparison.standings import Comparison
from grnopt.comparison.study import Study


def page(comparison: Comparison, study: Study) -> str:
    runs = comparison.runs
    colours, measures = figures.palette(list(runs.method.unique())), study.measures_in(runs)
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"number": number, "titled": titled, "arrow": arrow, "direction": direction}
    template = environment.from_string(
        Path(__file__).with_name("page.html.jinja").read_text(encoding="utf-8")
    )
    failed = runs[runs.failure != ""].groupby(["method", "data", "failure"], sort=False).size()
    return template.render(
        title=study.title,
        runs=runs,
        colours={method: to_hex(colour) for method, colour in colours.items()},
        groups=[_group(name, comparison, study) for name in comparison.summary.group.unique()],
        boxes={
            measure: _image(figures.box_plots(runs, measure, colours))
            for measure in measures
            if direction(measure)
        },
        curves={
            group: (_image(figures.convergence(points, colours)), points.method.unique())
            for group, points in comparison.curves.groupby("group", sort=False)
        },
        failures=list(failed.items()),
        absent=[name for name in study.measures or () if name not in measures],
        credits=list(dict.fromkeys(filter(None, (setup.benchmark.credit for setup in study.setups)))),
    )


def _group(name: str, comparison: Comparison, study: Study) -> dict[str, Any]:
    summary, tests = (table[table.group == name] for table in (comparison.summary, comparison.tests))
    runs = comparison.runs_of(name)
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
        "n": runs[summary.unit.iloc[0]].nunique(),
        "verdict": comparison.verdicts[name],
        "best": comparison.best(name),
        "budgets": sorted(budgets),
        "measures": summary.measure.unique(),
        "methods": comparison.means(name).index,
        "cells": {(row.method, row.measure): row for row in summary.itertuples()},
        "tests": list(tests.itertuples()),
        "decided": (tests.better != "").sum(),
    }


def _image(figure: Figure) -> str:
    drawing = BytesIO()
    figure.savefig(drawing, format="svg", bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(drawing.getvalue()).decode()
