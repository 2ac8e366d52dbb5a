"""One page that shows a result."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grnopt.results.result import Result


def notebook_html(result: "Result") -> str:
    return str(result.network.head(20).to_html(index=False))


def write_report(result: "Result", folder: Path) -> None:
    page = f'<!doctype html><meta charset="utf-8"><title>grnopt</title>{notebook_html(result)}'
    (folder / "report.html").write_text(page, encoding="utf-8")
