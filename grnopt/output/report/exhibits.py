"""The figures and tables that plugins added, and the files beside the page, each with its words."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

import pandas as pd

from grnopt.interfaces.findings import Caption
from grnopt.output.appearance import labels
from grnopt.results.result import ResultData

#: A table shows this many of its rows and columns.
ROWS, COLUMNS = 15, 30
FILES = {
    "genes.tsv": "every gene's largest change, false discovery rate and module",
    "modules.tsv": "each module's timing and candidate regulators",
    "changes.tsv": "the responding genes' log2 fold changes at each time",
    "network.tsv": "every scored edge, best first",
    "network.graphml": "the network, for Cytoscape",
    "activities.tsv": "the regulators' estimated activities",
    "model.sbml": "the model, for COPASI and other simulators",
    "parameters.tsv": "the model's parameters",
    "intervals.tsv": "the parameters' 90% intervals",
    "curves.tsv": "observed, fitted and free-running levels",
    "fit.tsv": "each gene's errors",
    "validation.tsv": "errors on held-out data",
    "run.json": "the command, settings and versions",
}


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A figure, a table, or both. As an `image`, in base64, a figure can run no script."""

    name: str
    caption: Caption
    image: str
    table: pd.DataFrame | None
    rows: int


def exhibits(result: ResultData) -> list[Exhibit]:
    """In their captions' order. Those with no caption come last, under their names."""
    findings, found = result.findings, []
    for name in dict.fromkeys([*findings.captions, *result.figures, *findings.tables]):
        table, figure = findings.tables.get(name), result.figures.get(name, "")
        if table is not None or figure:
            words = name.replace("_", " ").replace("-", " ")
            caption = findings.captions.get(name, Caption(words[:1].upper() + words[1:], order=inf))
            shown = None if table is None else _with_symbols(table.iloc[:ROWS, :COLUMNS], result)
            rows = 0 if table is None else len(table)
            found.append(Exhibit(name, caption, b64encode(figure.encode()).decode(), shown, rows))
    return sorted(found, key=lambda exhibit: exhibit.caption.order)


def described(files: Iterable[str]) -> dict[str, str]:
    """What each of the main files among these holds."""
    present = {*files, "run.json"} if files else set()
    return {name: words for name, words in FILES.items() if name in present}


def _with_symbols(table: pd.DataFrame, result: ResultData) -> pd.DataFrame:
    named = [
        name for name in table.select_dtypes(exclude="number") if name in ("gene", "regulator", "target")
    ]
    return table.assign(**{name: labels(result, table[name]) for name in named}) if result.symbols else table
