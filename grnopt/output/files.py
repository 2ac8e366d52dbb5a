"""A result as files, and back. Reading runs no code from them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from grnopt.data.spreadsheet import read_table, write_table
from grnopt.errors import InputError, PluginError
from grnopt.interfaces.findings import Caption, Findings
from grnopt.interfaces.network import COLUMNS
from grnopt.output.model_files import read_model, write_model
from grnopt.results.result import ResultData

FORMAT = 2
RUN = "run.json"
#: The file of each of a result's tables.
TABLES = {
    name: "genes.tsv" if name == "responses" else f"{name}.tsv"
    for name in (
        "network", "fit", "curves", "history", "draws", "intervals", "validation", "responses", "modules",
        "changes", "activities",
    )
}  # fmt: skip
SYMBOLS = "symbols.tsv"


def write_files(result: ResultData, folder: Path) -> None:
    """Fill an empty folder."""
    from grnopt.output.exports import write_exports
    from grnopt.output.report import write_report

    for name, file in TABLES.items():
        if (table := getattr(result, name)) is not None:
            write_table(table, folder / file)
    if result.symbols:
        write_table(pd.DataFrame(result.symbols.items(), columns=["gene", "symbol"]), folder / SYMBOLS)
    for name, table in result.findings.tables.items():
        write_table(table, _extra(folder / "tables", f"{name}.tsv"))
    for name, svg in result.figures.items():
        _extra(folder / "figures", f"{name}.svg").write_text(svg, encoding="utf-8")
    write_exports(result, folder)
    write_report(result, folder)
    record = {"format": FORMAT, **result.run}
    record |= {"notes": result.findings.notes, "warnings": result.findings.warnings, "genes": result.genes}
    record["captions"] = {name: asdict(caption) for name, caption in result.findings.captions.items()}
    if result.model:
        record["model"] = write_model(result.model, folder)
    record["files"] = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))
    (folder / RUN).write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_files(folder: Path) -> dict[str, Any]:
    record = json.loads((folder / RUN).read_text(encoding="utf-8"))
    if record.pop("format") > FORMAT:
        raise InputError(f"{folder} was written by a newer grnopt. Upgrade to open it.")
    files = [Path(name) for name in record.pop("files")]
    tables = {name: read_table(folder / file) for name, file in TABLES.items() if Path(file) in files}
    if not set(COLUMNS) <= set(tables["network"]):
        raise ValueError(f"network.tsv needs the columns {', '.join(COLUMNS)}")
    extras = {
        path.stem: read_table(folder / "tables" / path.name) for path in files if path.parent.name == "tables"
    }
    figures = {
        path.stem: (folder / "figures" / path.name).read_text(encoding="utf-8")
        for path in files
        if path.parent.name == "figures"
    }
    captions = {name: Caption(**caption) for name, caption in record.pop("captions", {}).items()}
    findings = Findings(tuple(record.pop("notes")), tuple(record.pop("warnings")), extras, {}, captions)
    symbols = dict(read_table(folder / SYMBOLS).to_numpy()) if Path(SYMBOLS) in files else {}
    model = read_model(record.pop("model"), folder) if "model" in record else None
    genes = tuple(record.pop("genes"))
    fields = {"genes": genes, "model": model, "findings": findings, "run": record, "symbols": symbols}
    return fields | tables | {"stored_figures": figures}


def _extra(folder: Path, name: str) -> Path:
    if Path(name).name != name:
        raise PluginError(f'A table or figure needs a plain name, and not "{name}".')
    folder.mkdir(exist_ok=True)
    return folder / name
