"""A fitted model as tables, and back.

`model.sbml` holds the rate law and `parameters.tsv` the values. The folder `model` holds the rest.
Rows are found by their names, so their order means nothing.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grnopt.data.inputs import Profile, Tie
from grnopt.data.spreadsheet import read_table, write_table
from grnopt.data.units import Units
from grnopt.engine.conversion import bottoms
from grnopt.engine.law import RateLaw
from grnopt.engine.system import Conditions, System
from grnopt.output.sbml import read_law, write_sbml
from grnopt.results.model import FittedModel

CONDITIONS = ("start", "protein_start", "stimulus", "shares")
NOISE = ["absolute_noise", "relative_noise"]
#: The columns that name a row of each table.
KEYS = {
    "parameters": ["parameter", "target", "regulator"],
    "genes": ["gene"],
    "inputs": ["regulator"],
    "profiles": ["regulator", "series", "time"],
    "ties": ["regulator", "series", "gene"],
    "edges": ["target", "regulator"],
    "times": ["series", "time"],
    "conditions": ["series", "gene"],
    "ensemble_genes": ["member", "target"],
    "ensemble_edges": ["member", "target", "regulator"],
}
#: The columns that are never below 0.
SIZES = {"genes": ["top", "scale", *NOISE], "inputs": ["top", "scale"], "conditions": ["shares"]}


def write_model(model: FittedModel, folder: Path) -> dict[str, Any]:
    """Returns the few settings that go into `run.json`."""
    system, conditions = model.system, model.conditions
    write_sbml(model, folder / "model.sbml")
    write_table(model.parameters, folder / "parameters.tsv")

    names, series = np.array(model.genes, dtype=object), np.array(conditions.names, dtype=object)
    sizes = {"top": system.top, "scale": system.units.levels, "bottom": system.lowest}
    genes = {"gene": names, "fitted": np.isin(np.arange(len(names)), system.targets)}
    genes |= {name: values[: len(names)] for name, values in sizes.items()}
    if model.noise is not None:
        genes |= dict(zip(NOISE, model.noise, strict=True))
    keys = {"series": np.repeat(series, len(names)), "gene": np.tile(names, len(series))}
    tables: dict[str, Any] = {
        "genes": genes,
        "edges": _ends(system),
        "times": {
            "series": np.repeat(series, list(map(len, model.times))),
            "time": np.concatenate(model.times),
        },
        "conditions": keys | {name: getattr(conditions, name).ravel() for name in CONDITIONS},
    }
    if system.inputs:
        tables["inputs"] = {"regulator": system.inputs} | {k: v[len(names) :] for k, v in sizes.items()}
        tables["profiles"] = [
            {"regulator": name, "series": label, "time": time, "value": value, "estimated": profile.estimated}
            for name, profiles in model.inputs.items()
            for label, profile in zip(series, profiles, strict=True)
            for time, value in zip(profile.times, profile.values, strict=True)
        ]
    if ties := [
        {"regulator": name, "series": label, **profile.tie._asdict()}
        for name, profiles in model.inputs.items()
        for label, profile in zip(series, profiles, strict=True)
        if profile.tie
    ]:
        tables["ties"] = ties
    (folder / "model").mkdir()
    frames = {name: pd.DataFrame(table) for name, table in tables.items()} | _ensemble_tables(model)
    for name, table in frames.items():
        write_table(table, folder / "model" / f"{name}.tsv")
    return {
        "positive": system.law.positive,
        "lag": system.lag,
        "stimulus": model.stimulus,
        "shared_proteins": model.shared_proteins,
        "time_scale": system.units.time,
        "members": len(model.ensemble),
        "series": list(conditions.names),
        "input_units": model.input_units,
        "solvers": list(model.solvers),
        "rows": {name: len(table) for name, table in frames.items()},
    }


def _ends(system: System) -> dict[str, np.ndarray]:
    names = np.array(system.nodes, dtype=object)
    return {"regulator": names[system.edge_regulator], "target": names[system.targets[system.edge_target]]}


def _ensemble_tables(model: FittedModel) -> dict[str, pd.DataFrame]:
    """A row for each member's targets, and one for each of its edges, with a column for each parameter."""
    if not model.ensemble:
        return {}
    law, names, genes, edges = model.system.law, np.array(model.genes, dtype=object), [], []
    for number, member in enumerate(model.ensemble, 1):
        genes.append(pd.DataFrame({"member": number, "target": names[member.targets]}))
        edges.append(pd.DataFrame({"member": number, **_ends(member)}))

    def table(keys: list[pd.DataFrame], symbols: tuple, values: list[np.ndarray]) -> pd.DataFrame:
        columns = pd.DataFrame(np.hstack(values).T, columns=[symbol.name for symbol in symbols])
        return pd.concat([pd.concat(keys, ignore_index=True), columns], axis=1)

    return {
        "ensemble_genes": table(genes, law.gene, [member.gene_values for member in model.ensemble]),
        "ensemble_edges": table(edges, law.edge, [member.edge_values for member in model.ensemble]),
    }


def read_model(record: dict[str, Any], folder: Path) -> FittedModel:
    """Raises a ValueError or a KeyError if a table is damaged."""
    return _Stored(record, folder).model(read_law(folder / "model.sbml", record["positive"]))


@dataclass
class _Stored:
    record: dict[str, Any]
    folder: Path

    def table(self, name: str) -> pd.DataFrame:
        """A table that is whole, in the order of its keys."""
        path = "parameters.tsv" if name == "parameters" else f"model/{name}.tsv"
        table = read_table(self.folder / path)
        numbers = table.drop(columns=[*KEYS[name], "bottom"], errors="ignore").to_numpy(float)
        if (
            len(table) != self.record["rows"].get(name, len(table))
            or table.isna().any(axis=None)
            or table.duplicated(KEYS[name]).any()
            or not np.isfinite(numbers).all()
            or (table.filter(SIZES.get(name, [])).to_numpy(float) < 0).any()
        ):
            raise ValueError(f"{path} is not whole")
        return table.sort_values(KEYS[name], ignore_index=True)

    def model(self, law: RateLaw) -> FittedModel:
        record, genes, times = self.record, self.table("genes"), self.table("times")
        system = self.system(law, genes)
        series = record.get("series") or sorted(set(times["series"]), key=lambda name: (len(name), name))
        sampled = dict(list(times.groupby("series")["time"]))
        given = self.table("conditions").set_index(["series", "gene"])
        given = given.loc[pd.MultiIndex.from_product([series, system.genes])]
        arrays = (given[name].to_numpy(float).reshape(len(series), -1) for name in CONDITIONS)
        profiles = self.profiles() if system.inputs else {}
        return FittedModel(
            system,
            Conditions(tuple(series), *arrays),
            tuple(sampled[name].to_numpy(float) for name in series),
            record["stimulus"] and tuple(record["stimulus"]),
            record["shared_proteins"],
            genes[NOISE].to_numpy(float).T if NOISE[0] in genes else None,
            self.ensemble(system) if record["members"] else (),
            inputs={name: tuple(profiles[name, label] for label in series) for name in system.inputs},
            solvers=tuple(record.get("solvers", ())),
        )

    def profiles(self) -> dict[Any, Profile]:
        """By input and series."""
        ties, table, units = {}, self.table("profiles"), self.record.get("input_units", {})
        if "ties" in self.record["rows"]:
            rows = self.table("ties")[["regulator", "series", *Tie._fields]].to_numpy()
            ties = {(name, series): Tie(*tie) for name, series, *tie in rows}
        times, values, estimated = table[["time", "value", "estimated"]].to_numpy(float).T
        return {
            key: Profile(
                times[rows], values[rows], bool(estimated[rows].all()), ties.get(key), units.get(key[0], "")
            )
            for key, rows in table.groupby(["regulator", "series"]).indices.items()
        }

    def system(self, law: RateLaw, genes: pd.DataFrame) -> System:
        if "bottom" not in genes:  # Format 1
            least = read_table(self.folder / "curves.tsv").groupby("gene")["observed"].min()[genes["gene"]]
            genes = genes.assign(
                bottom=bottoms(least.to_numpy(), genes["top"].to_numpy(), positive=law.positive)
            )
        nodes = genes
        if "inputs" in self.record["rows"]:
            nodes = pd.concat([genes, self.table("inputs").rename(columns={"regulator": "gene"})])
        names, targets = pd.Index(nodes["gene"]), np.flatnonzero(genes["fitted"])
        edges, regulator, target = _wired(self.table("edges"), names, targets)
        stored = self.table("parameters").set_index(KEYS["parameters"])["value"].to_dict()

        def values(symbols: tuple, owners: list[tuple[str, str]]) -> np.ndarray:
            found = [stored[symbol.name, *owner] for symbol in symbols for owner in owners]
            return np.array(found, float).reshape(len(symbols), len(owners))

        gene_values = values(law.gene, [(gene, "") for gene in names[targets]])
        edge_values = values(law.edge, list(zip(edges["target"], edges["regulator"], strict=True)))
        if gene_values.size + edge_values.size != len(stored):
            raise ValueError("parameters.tsv and the tables in model/ hold different genes or edges")
        top, scale, bottom = nodes[["top", "scale", "bottom"]].to_numpy(float).T
        return System(
            law, tuple(names), targets, regulator, target, gene_values, edge_values, self.record["lag"],
            top, Units(self.record["time_scale"], scale), tuple(names[len(genes) :]), bottom,
        )  # fmt: skip

    def ensemble(self, system: System) -> tuple[System, ...]:
        genes, count = self.table("ensemble_genes"), self.record["members"]
        if list(genes["target"]) != [system.nodes[target] for target in system.targets] * count:
            raise ValueError("model/ensemble_genes.tsv lacks a gene")
        edges, regulator, target = _wired(
            self.table("ensemble_edges"), pd.Index(system.nodes), system.targets
        )
        gene_values = genes.iloc[:, 2:].to_numpy(float).reshape(count, len(system.targets), -1)
        edge_values, members = edges.iloc[:, 3:].to_numpy(float).T, []
        for number, values in enumerate(gene_values, 1):
            own = edges["member"].to_numpy() == number
            wiring = {"edge_regulator": regulator[own], "edge_target": target[own]}
            members.append(replace(system, gene_values=values.T, edge_values=edge_values[:, own], **wiring))
        return tuple(members)


def _wired(
    edges: pd.DataFrame, nodes: pd.Index, targets: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The edges in the engine's order, with their regulators' places in `nodes` and targets' in `targets`."""
    regulator, target = nodes.get_indexer(edges["regulator"]), nodes[targets].get_indexer(edges["target"])
    if (regulator < 0).any() or (target < 0).any():
        raise ValueError("an edge names a gene that the model lacks")
    order = np.lexsort((regulator, target))
    return edges.iloc[order], regulator[order], target[order]
