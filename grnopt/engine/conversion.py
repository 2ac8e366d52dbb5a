"""From a fitting's values, in scaled units, to a system and a table in the user's."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

from grnopt.data.units import Units
from grnopt.engine.fitting import Fitting
from grnopt.engine.system import System
from grnopt.errors import PluginError
from grnopt.interfaces.model import Model, Scales

#: A gene whose data falls below 0 by this share of its top has signed levels. In others, that is noise.
SIGNED = 0.25


def parameter_table(system: System) -> pd.DataFrame:
    names = np.array(system.nodes, dtype=object)
    targets = names[system.targets]
    tables = [
        pd.DataFrame({"target": target, "regulator": regulator, "parameter": symbol.name, "value": values})
        for target, regulator, symbols, table in (
            (targets, "", system.law.gene, system.gene_values),
            (targets[system.edge_target], names[system.edge_regulator], system.law.edge, system.edge_values),
        )
        for symbol, values in zip(symbols, table, strict=True)
    ]
    return pd.concat(tables).sort_values(["target", "regulator"], kind="stable", ignore_index=True)


def user_system(fitting: Fitting, values: np.ndarray, failed: np.ndarray, *, convert: bool = True) -> System:
    """The system that these values make, on the user's levels and times.

    Its `units` are the experiment's unless its parameters were converted too. The `failed` targets are
    left out, and so keep their starting level.
    """
    system, _ = fitting.system(values)
    experiment, kept, edges = fitting.experiment, ~failed, ~failed[system.edge_target]
    bottom = bottoms(experiment.observed.min(axis=0), experiment.top, positive=system.law.positive)
    bottom[len(experiment.genes) :] = fitting.least[len(experiment.genes) :]
    system = replace(
        system,
        targets=system.targets[kept],
        edge_regulator=system.edge_regulator[edges],
        edge_target=(np.cumsum(kept) - 1)[system.edge_target[edges]],
        gene_values=system.gene_values[:, kept],
        edge_values=system.edge_values[:, edges],
        lag=experiment.drive.lag,
        top=system.top * experiment.units.levels,
        units=experiment.units,
        inputs=tuple(experiment.inputs),
        bottom=bottom * experiment.units.levels,
    )
    return in_user_units(system, fitting.model) if convert else system


def bottoms(least: np.ndarray, top: np.ndarray, *, positive: bool) -> np.ndarray:
    """Where genes with these extremes stop falling. A positive model keeps above 0 by itself."""
    return np.where(positive | (least < -SIGNED * top), -np.inf, 0.0)


def in_user_units(system: System, model: Model) -> System:
    gene_values, edge_values = system.gene_values.copy(), system.edge_values.copy()
    gene_rows = {symbol.name: row for symbol, row in zip(system.law.gene, gene_values, strict=True)}
    edge_rows = {symbol.name: row for symbol, row in zip(system.law.edge, edge_values, strict=True)}
    first = np.searchsorted(system.edge_target, np.arange(len(system.targets) + 1))
    for position, target in enumerate(system.targets):
        edges, levels = slice(*first[position : position + 2]), system.units.levels
        converted = model.in_user_units(
            SimpleNamespace(**{name: row[position] for name, row in gene_rows.items()}),
            SimpleNamespace(**{name: row[edges].copy() for name, row in edge_rows.items()}),
            Scales(system.units.time, levels[target], levels[system.edge_regulator[edges]]),
        )
        if converted is None:
            return system
        for name, value in converted.items():
            if name in gene_rows:
                gene_rows[name][position] = value
            elif name in edge_rows:
                edge_rows[name][edges] = value
            else:
                raise PluginError(
                    f'The model "{model.name}" gave "{name}" from in_user_units, and does not declare it.'
                )
    # Powers of very large or small units can overflow. The scaled form is then the true one.
    if not (np.isfinite(gene_values).all() and np.isfinite(edge_values).all()):
        return system
    plain = Units(1.0, np.ones(len(system.nodes)))
    return replace(system, gene_values=gene_values, edge_values=edge_values, units=plain)
