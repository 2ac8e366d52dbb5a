"""A result as files, and back. Reading runs no code from them."""

import json
from pathlib import Path

from grnopt.data.spreadsheet import read_table, write_table
from grnopt.errors import InputError, PluginError
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.network import COLUMNS
from grnopt.output.model_files import read_model, write_model
from grnopt.results.result import Result

FORMAT = 1
RUN = "run.json"
TABLES = ("network", "fit", "curves", "history", "draws", "intervals", "validation")


def write_files(result: Result, folder: Path) -> None:
    """Fill an empty folder."""
    from grnopt.output.exports import write_exports
    from grnopt.output.report import write_report

    for name in TABLES:
        if (table := getattr(result, name)) is not None:
            write_table(table, folder / f"{name}.tsv")
    for name, table in result.findings.tables.items():
        write_table(table, _extra(folder / "tables", f"{name}.tsv"))
    for name, svg in result.figures.items():
        _extra(folder / "figures", f"{name}.svg").write_text(svg, encoding="utf-8")
    write_exports(result, folder)
    write_report(result, folder)
    record = {"format": FORMAT, **result.run}
    record |= {"notes": result.findings.notes, "warnings": result.findings.warnings, "genes": result.genes}
    if result.model:
        record["model"] = write_model(result.model, folder)
    record["files"] = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))
    (folder / RUN).write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_files(folder: Path) -> Result:
    record = json.loads((folder / RUN).read_text(encoding="utf-8"))
    if record.pop("format") > FORMAT:
        raise InputError(f"{folder} was written by a newer grnopt. Upgrade to open it.")
    files = [Path(name) for name in record.pop("files")]
    tables = {name: read_table(folder / f"{name}.tsv") for name in TABLES if Path(f"{name}.tsv") in files}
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
    findings = Findings(tuple(record.pop("notes")), tuple(record.pop("warnings")), extras)
    model = read_model(record.pop("model"), folder) if "model" in record else None
    genes = tuple(record.pop("genes"))
    return Result(genes, model=model, findings=findings, run=record, stored_figures=figures, **tables)


def _extra(folder: Path, name: str) -> Path:
    if Path(name).name != name:
        raise PluginError(f'A table or figure needs a plain name, and not "{name}".')
    folder.mkdir(exist_ok=True)
    return folder / name
