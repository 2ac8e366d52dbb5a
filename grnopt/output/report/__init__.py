"""One page that shows a result, and needs no other file.

Python writes the prose and packs the numbers. The page's own script draws them, so a run imports no
plotting library, and a gene costs nothing until someone looks at it.
"""

import hashlib
import re
import shlex
import zlib
from base64 import b64encode
from collections.abc import Collection
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grnopt.output.appearance import COLOURS, effects, labels, links, score_name, score_text
from grnopt.output.report.exhibits import described, exhibits
from grnopt.output.report.methods import methods_paragraph
from grnopt.output.report.overview import Overview
from grnopt.output.report.payload import payload
from grnopt.results.prediction.suggestion import suggest
from grnopt.results.result import ResultData

HERE = Path(__file__).parent
SCRIPTS = (
    "elements", "data", "view", "saving", "charts", "listing", "edges", "layout", "network", "equation",
    "fit", "heatmap", "responses", "drivers", "predictions", "gene", "main",
)  # fmt: skip
SUGGESTIONS = 5
#: A notebook stores what it shows, so it gets the whole page only up to this many genes.
MOST_GENES_IN_NOTEBOOK = 300


def write_report(result: ResultData, folder: Path) -> None:
    """The page names the files that the folder holds already."""
    (folder / "report.html").write_text(
        page(result, [path.name for path in folder.iterdir()]), encoding="utf-8"
    )


def page(result: ResultData, files: Collection[str] = ()) -> str:
    script = "\n;".join(map(_text, ["vendor/d3.min.js", *(f"script/{name}.js" for name in SCRIPTS)]))
    paragraph, references = methods_paragraph(result)
    packed, probable = payload(result), result.run.get("probabilities")
    return _render(
        "page",
        result,
        payload=packed
        | {"stamp": zlib.crc32(repr([packed["names"], packed["scored"], result.run]).encode())},
        suggestions=suggest(result.network, result.responses, result.run, SUGGESTIONS) if probable else (),
        exhibits=exhibits(result),
        files=described(files),
        paragraph=paragraph,
        references=references,
        command=shlex.join(result.run.get("command", ())),
        style=_text("page.css"),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        licence=_text("vendor/d3.LICENSE"),
    )


def notebook_html(result: ResultData) -> str:
    """A summary that needs no script, and under it the report in a frame."""
    best = links(result.network).head(10)
    whole = page(result) if len(result.genes) <= MOST_GENES_IN_NOTEBOOK else ""
    return _render("notebook", result, best=best.assign(effect=effects(best)), page=whole)


def _render(template: str, result: ResultData, **values: Any) -> str:
    values |= {"result": result, "overview": Overview(result), "score_name": score_name(result)}
    values |= {"label": lambda gene: labels(result, [gene])[0], "score_text": partial(score_text, result)}
    return _environment().get_template(f"{template}.html.jinja").render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["colours"] = COLOURS
    environment.filters |= {"cell": _cell, "split_at_options": re.compile(r"((?<!\S)--[a-z][a-z-]*)").split}
    return environment


def _cell(value: object) -> str:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    return "" if pd.isna(value) is True else f"{value:.4g}" if isinstance(value, float) else str(value)


def _text(name: str) -> str:
    return (HERE / name).read_text(encoding="utf-8")
