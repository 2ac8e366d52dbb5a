"""A fitted model as tables, and back.

`model.sbml` holds the rate law and `parameters.tsv` the values. The folder `model` holds the rest.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grnopt.data.spreadsheet import read_table, write_table
from grnopt.data.units import Units
from grnopt.engine.system import Conditions, System
from grnopt.results.model import FittedModel

CONDITIONS = ("start", "protein_start", "stimulus", "shares")
NOISE = ["absolute_noise", "relative_noise"]


def write_model(model: FittedModel, folder: Path) -> dict[str, Any]:
    """Returns the few settings that go into `run.json`."""
    from grnopt.output.sbml import write_sbml  # libSBML is slow to import

    system, conditions = model.system, model.conditions
    write_sbml(model, folder / "model.sbml")
    write_table(model.parameters, folder / "parameters.tsv")

    names, series = np.array(system.genes, dtype=object), np.array(conditions.names, dtype=object)
    genes = {"gene": names, "fitted": np.isin(np.arange(len(names)), system.targets)}
    genes |= {"top": system.top, "scale": system.units.levels}
    if model.noise is not None:
        genes |= dict(zip(NOISE, model.noise, strict=True))
    keys = {"series": np.repeat(series, len(names)), "gene": np.tile(names, len(series))}
    tables = {
        "genes": genes,
        "edges": _ends(system, names),
        "times": {
            "series": np.repeat(series, list(map(len, model.times))),
            "time": np.concatenate(model.times),
        },
        "conditions": keys | {name: getattr(conditions, name).ravel() for name in CONDITIONS},
    }
    (folder / "model").mkdir()
    frames = {name: pd.DataFrame(table) for name, table in tables.items()} | _ensemble_tables(model, names)
    for name, table in frames.items():
        write_table(table, folder / "model" / f"{name}.tsv")
    return {
        "positive": system.law.positive,
        "lag": system.lag,
        "stimulus": model.stimulus,
        "shared_proteins": model.shared_proteins,
        "time_scale": system.units.time,
        "members": len(model.ensemble),
        "rows": {name: len(table) for name, table in frames.items()},
    }


def read_model(record: dict[str, Any], folder: Path) -> FittedModel:
    from grnopt.output.sbml import read_law

    law = read_law(folder / "model.sbml", record["positive"])

    def read(name: str) -> pd.DataFrame:
        table = read_table(folder / "model" / f"{name}.tsv")
        if len(table) != record["rows"][name] or table.isna().any(axis=None):
            raise ValueError(f"model/{name}.tsv is not whole")
        return table

    genes, edges, times, given = map(read, ("genes", "edges", "times", "conditions"))
    names, targets = pd.Index(genes["gene"]), np.flatnonzero(genes["fitted"])
    stored = read_table(folder / "parameters.tsv")
    value = dict(
        zip(
            zip(*(stored[key] for key in ("parameter", "target", "regulator")), strict=True),
            stored["value"],
            strict=True,
        )
    )
    if not np.isfinite(stored["value"].to_numpy(float)).all():
        raise ValueError("parameters.tsv lacks a value")
    pairs = list(zip(edges["target"], edges["regulator"], strict=True))
    system = System(
        law,
        tuple(names),
        targets,
        *_positions(edges, names, targets),
        np.array([value[p.name, gene, ""] for p in law.gene for gene in names[targets]], float).reshape(
            len(law.gene), len(targets)
        ),
        np.array([value[p.name, *pair] for p in law.edge for pair in pairs], float).reshape(
            len(law.edge), len(pairs)
        ),
        record["lag"],
        genes["top"].to_numpy(float),
        Units(record["time_scale"], genes["scale"].to_numpy(float)),
    )
    sampled = {name: part.to_numpy(float) for name, part in times.groupby("series", sort=False)["time"]}
    given = given.set_index(["series", "gene"]).loc[pd.MultiIndex.from_product([list(sampled), names])]
    arrays = (given[name].to_numpy(float).reshape(len(sampled), -1) for name in CONDITIONS)
    return FittedModel(
        system,
        Conditions(tuple(sampled), *arrays),
        tuple(sampled.values()),
        record["stimulus"] and tuple(record["stimulus"]),
        record["shared_proteins"],
        genes[NOISE].to_numpy(float).T if NOISE[0] in genes else None,
        _read_ensemble(system, record["members"], read),
    )


def _ends(system: System, names: np.ndarray) -> dict[str, np.ndarray]:
    return {"regulator": names[system.edge_regulator], "target": names[system.targets[system.edge_target]]}


def _positions(edges: pd.DataFrame, names: pd.Index, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ends = names.get_indexer(edges["regulator"]), names[targets].get_indexer(edges["target"])
    if np.any(np.array(ends) < 0):
        raise ValueError("an edge names a gene that the model lacks")
    return ends


def _ensemble_tables(model: FittedModel, names: np.ndarray) -> dict[str, pd.DataFrame]:
    """A row for each member's targets, and one for each of its edges, with a column for each parameter."""
    if not model.ensemble:
        return {}
    law, genes, edges = model.system.law, [], []
    for number, member in enumerate(model.ensemble, 1):
        genes.append(pd.DataFrame({"member": number, "target": names[member.targets]}))
        edges.append(pd.DataFrame({"member": number, **_ends(member, names)}))

    def table(keys: list[pd.DataFrame], symbols: tuple, values: list[np.ndarray]) -> pd.DataFrame:
        columns = pd.DataFrame(np.hstack(values).T, columns=[symbol.name for symbol in symbols])
        return pd.concat([pd.concat(keys, ignore_index=True), columns], axis=1)

    return {
        "ensemble_genes": table(genes, law.gene, [member.gene_values for member in model.ensemble]),
        "ensemble_edges": table(edges, law.edge, [member.edge_values for member in model.ensemble]),
    }


def _read_ensemble(system: System, count: int, read: Callable[[str], pd.DataFrame]) -> tuple[System, ...]:
    if not count:
        return ()
    genes, edges = read("ensemble_genes"), read("ensemble_edges")
    regulator, target = _positions(edges, pd.Index(system.genes), system.targets)
    gene_values = genes.iloc[:, 2:].to_numpy(float).reshape(count, len(system.targets), len(system.law.gene))
    edge_values = edges.iloc[:, 3:].to_numpy(float).T
    members = []
    for number, values in enumerate(gene_values, 1):
        own = edges["member"].to_numpy() == number
        members.append(
            replace(
                system,
                edge_regulator=regulator[own],
                edge_target=target[own],
                gene_values=values.T,
                edge_values=edge_values[:, own],
            )
        )
    return tuple(members)
