"""A result as files, and back. Reading runs no code from them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grnopt.data.spreadsheet import read_table, write_table
from grnopt.data.units import Units
from grnopt.engine.system import Conditions, System
from grnopt.errors import InputError, PluginError
from grnopt.interfaces.findings import Findings
from grnopt.results.model import FittedModel
from grnopt.results.result import Result

FORMAT = 1
RUN = "run.json"
TABLES = ("network", "fit", "curves", "history", "draws", "intervals", "validation")
CONDITIONS = ("start", "protein_start", "stimulus", "shares")


def write_files(result: Result, folder: Path) -> None:
    """Fill an empty folder."""
    from grnopt.results.exports import write_exports
    from grnopt.results.report import write_report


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
        record["model"] = _write_model(result.model, folder)
    record["files"] = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))
    (folder / RUN).write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_files(folder: Path) -> Result:
    record = json.loads((folder / RUN).read_text(encoding="utf-8"))
    if record.pop("format") > FORMAT:
        raise InputError(f"{folder} was written by a newer grnopt. Upgrade to open it.")
    files = [Path(name) for name in record.pop("files")]
    tables = {name: read_table(folder / f"{name}.tsv") for name in TABLES if Path(f"{name}.tsv") in files}
    extras = {
        path.stem: read_table(folder / "tables" / path.name) for path in files if path.parent.name == "tables"
    }
    figures = {
        path.stem: (folder / "figures" / path.name).read_text(encoding="utf-8")
        for path in files
        if path.parent.name == "figures"
    }
    findings = Findings(tuple(record.pop("notes")), tuple(record.pop("warnings")), extras)
    model = _read_model(record.pop("model"), folder) if "model" in record else None
    genes = tuple(record.pop("genes"))
    return Result(genes, model=model, findings=findings, run=record, stored_figures=figures, **tables)


def _extra(folder: Path, name: str) -> Path:
    if Path(name).name != name:
        raise PluginError(f'A table or figure needs a plain name, and not "{name}".')
    folder.mkdir(exist_ok=True)
    return folder / name


def _write_model(model: FittedModel, folder: Path) -> dict[str, Any]:
    from grnopt.results.sbml import write_sbml  # libSBML is slow to import

    system, conditions = model.system, model.conditions
    write_sbml(model, folder / "model.sbml")
    write_table(model.parameters, folder / "parameters.tsv")
    keys = pd.MultiIndex.from_product([conditions.names, system.genes], names=["series", "gene"])
    columns = {name: getattr(conditions, name).ravel() for name in CONDITIONS}
    write_table(pd.DataFrame(columns, index=keys).reset_index(), folder / "conditions.tsv")
    return {
        "positive": system.law.positive,
        "lag": system.lag,
        "stimulus": model.stimulus,
        "times": {name: times.tolist() for name, times in zip(conditions.names, model.times, strict=True)},
        "genes": system.genes,
        "targets": system.targets.tolist(),
        "edge_regulator": system.edge_regulator.tolist(),
        "edge_target": system.edge_target.tolist(),
        "top": system.top.tolist(),
        "time_scale": system.units.time,
        "level_scales": system.units.levels.tolist(),
    }


def _read_model(record: dict[str, Any], folder: Path) -> FittedModel:
    from grnopt.results.sbml import read_law

    law, genes = read_law(folder / "model.sbml", record["positive"]), np.array(record["genes"], dtype=object)
    targets, regulator, target = (
        np.array(record[k], dtype=int) for k in ("targets", "edge_regulator", "edge_target")
    )
    stored = (
        read_table(folder / "parameters.tsv").set_index(["parameter", "target", "regulator"]).value.to_dict()
    )
    gene_values = [[stored[p.name, gene, ""] for gene in genes[targets]] for p in law.gene]
    edges = list(zip(genes[targets[target]], genes[regulator], strict=True))
    edge_values = [[stored[p.name, *edge] for edge in edges] for p in law.edge]
    system = System(
        law, tuple(genes), targets, regulator, target,
        np.reshape(gene_values, (len(law.gene), len(targets))), np.reshape(edge_values, (len(law.edge), len(edges))),
        record["lag"], np.array(record["top"]), Units(record["time_scale"], np.array(record["level_scales"])),
    )  # fmt: skip
    names = tuple(record["times"])
    table = read_table(folder / "conditions.tsv").set_index(["series", "gene"])
    table = table.loc[pd.MultiIndex.from_product([names, genes])]
    conditions = Conditions(
        names, *(table[name].to_numpy(float).reshape(len(names), -1) for name in CONDITIONS)
    )
    times = tuple(np.array(times, dtype=float) for times in record["times"].values())
    return FittedModel(system, conditions, times, record["stimulus"] and tuple(record["stimulus"]))
