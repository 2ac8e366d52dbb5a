"""A result as files, and back. Reading runs no code from them."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from grnopt.data.spreadsheet import write_table
from grnopt.data.wording import listed
from grnopt.errors import PluginError
from grnopt.interfaces.findings import Caption, Findings
from grnopt.output.exports import write_exports
from grnopt.output.record import RUN, write_record
from grnopt.output.tables import StoredTables, outline
from grnopt.results.model import FittedModel
from grnopt.results.result import ResultData

#: The file of each of a result's tables.
TABLES = {
    name: "genes.tsv" if name == "responses" else f"{name}.tsv"
    for name in (
        "network", "fit", "curves", "history", "draws", "intervals", "validation", "responses", "modules",
        "changes", "activities",
    )
}  # fmt: skip
SYMBOLS = "symbols.tsv"
#: The files that any run may write. Those of plugins are known only when it ends.
FILES = (
    *TABLES.values(), SYMBOLS, RUN, "report.html", "network.graphml", "dream.tsv", "parameters.tsv",
    "model.sbml", "model/genes.tsv",
)  # fmt: skip


def write_files(result: ResultData, folder: Path) -> None:
    """Fill an empty folder."""
    from grnopt.output.report import write_report

    findings = result.findings
    tables = {file: table for name, file in TABLES.items() if (table := getattr(result, name)) is not None}
    tables |= {_added(folder, "tables", f"{name}.tsv"): table for name, table in findings.tables.items()}
    if result.symbols:
        tables[SYMBOLS] = pd.DataFrame(result.symbols.items(), columns=["gene", "symbol"])
    for file, table in tables.items():
        write_table(table, folder / file)
    for name, svg in result.figures.items():
        (folder / _added(folder, "figures", f"{name}.svg")).write_text(svg, encoding="utf-8")
    write_exports(result, folder)
    record = {**result.run, "notes": findings.notes, "warnings": findings.warnings, "genes": result.genes}
    record["captions"] = {name: asdict(caption) for name, caption in findings.captions.items()}
    record["tables"] = {file: outline(table) for file, table in tables.items()}
    if result.model:
        from grnopt.output.model_files import write_model  # SymPy is slow to import

        record["model"] = write_model(result.model, folder)
    write_report(result, folder)
    write_record(record, folder)


def read_files(record: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The fields of a result. What they leave of the `record` is its `run`."""
    files, outlines = record.pop("files"), record.pop("tables", {})
    stored = StoredTables(folder, files, outlines)
    model = _model(record.pop("model"), stored) if "model" in record else None
    if record.pop("format") == 1:
        outlines |= _implied_outlines(folder, model)
    record.pop("checksum", None)

    series = model.conditions.names if model else ()
    tables = {name: stored.read(file, series) for name, file in TABLES.items() if file in files}
    added = {Path(file).stem: stored.read(file) for file in files if file.startswith("tables/")}
    figures = {Path(f).stem: (folder / f).read_text("utf-8") for f in files if f.startswith("figures/")}
    symbols = dict(stored.read(SYMBOLS).to_numpy()) if SYMBOLS in files else {}
    captions = {name: Caption(**caption) for name, caption in record.pop("captions", {}).items()}
    warnings = record.pop("warnings")
    if stored.changed:
        warnings.append(f"Changed since the run, and read as found: {listed(stored.changed)}.")
    findings = Findings(tuple(record.pop("notes")), tuple(warnings), added, {}, captions)
    fields = {"genes": tuple(record.pop("genes")), "model": model, "findings": findings, "symbols": symbols}
    return fields | tables | {"run": record, "stored_figures": figures}


def _model(record: dict[str, Any], stored: StoredTables) -> FittedModel:
    from grnopt.output.model_files import read_model

    for file in stored.checksums:
        if file.startswith("model/") or file == "parameters.tsv":
            stored.as_written(file)
    return read_model(record, stored.folder)


def _implied_outlines(folder: Path, model: FittedModel | None) -> dict[str, dict[str, int]]:
    """Format 1 did not count its tables' rows, but its other files tell how many the main ones had."""
    graph = folder / "network.graphml"
    rows = {"network.tsv": graph.read_bytes().count(b"<edge ") if graph.is_file() else 0}
    if model:
        rows |= {"curves.tsv": len(model.tidy()), "intervals.tsv": len(model.parameters)}
    return {file: {"rows": count} for file, count in rows.items()}


def _added(folder: Path, kind: str, name: str) -> str:
    if "/" in name or "\\" in name:
        raise PluginError(f'A table or figure needs a plain name, and not "{name}".')
    (folder / kind).mkdir(exist_ok=True)
    return f"{kind}/{name}"
