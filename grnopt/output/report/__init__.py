"""One page that shows a result, and needs no other file.

Python writes the prose and packs the numbers. The page's own script draws them, so a run imports no
plotting library, and a gene costs nothing until someone looks at it.
"""

import hashlib
import shlex
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grnopt.output.appearance import COLOURS, VERBS, score_name
from grnopt.output.report.methods import methods_paragraph
from grnopt.output.report.overview import checks, headline, lead
from grnopt.output.report.payload import payload
from grnopt.results.result import ResultData

HERE = Path(__file__).parent
LIBRARIES = ("cytoscape", "d3-dispatch", "d3-quadtree", "d3-timer", "d3-force")
SCRIPTS = ("elements", "data", "charts", "equation", "network", "gene", "edges", "fit", "main")
#: A notebook stores what it shows, so it gets the whole page only up to this many genes.
MOST_GENES_IN_NOTEBOOK = 300


def write_report(result: ResultData, folder: Path) -> None:
    (folder / "report.html").write_text(page(result), encoding="utf-8")


def page(result: ResultData) -> str:
    code = [f"vendor/{name}.min.js" for name in LIBRARIES] + [f"script/{name}.js" for name in SCRIPTS]
    script = "\n;".join(map(_text, code))
    paragraph, references = methods_paragraph(result)
    return _render(
        "page",
        result,
        payload=payload(result),
        suggestions=list(result.suggest().itertuples()) if result.run.get("probabilities") else [],
        # As images, figures can run no script.
        figures={name: _base64(svg.encode()) for name, svg in result.figures.items()},
        paragraph=paragraph,
        references=references,
        command=shlex.join(result.run.get("command", ())),
        style=_text("page.css"),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        licences={"Cytoscape.js": _text("vendor/cytoscape.LICENSE"), "D3": _text("vendor/d3.LICENSE")},
    )


def notebook_html(result: ResultData) -> str:
    """A summary that needs no script, and under it the report in a frame."""
    return _render(
        "notebook", result, page=page(result) if len(result.genes) <= MOST_GENES_IN_NOTEBOOK else ""
    )


def _render(template: str, result: ResultData, **values: Any) -> str:
    overview = {"headline": headline(result), "lead": lead(result), "checks": checks(result)}
    values |= overview | {"result": result, "score_name": score_name(result)}
    return _environment().get_template(f"{template}.html.jinja").render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals |= {"colours": COLOURS, "verbs": VERBS}
    environment.filters["cell"] = _cell
    return environment


def _cell(value: object) -> str:
    return "" if pd.isna(value) is True else f"{value:.4g}" if isinstance(value, float) else str(value)


def _text(name: str) -> str:
    return (HERE / name).read_text(encoding="utf-8")


def _base64(content: bytes) -> str:
    return b64encode(content).decode()
