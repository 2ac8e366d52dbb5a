"""The fitted ODE model in the user's units. It needs no plugin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

from grnopt.data.units import Units
from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.engine.reference import TOLERANCE, Solution, solve
from grnopt.engine.system import Conditions, System
from grnopt.engine.timeline import Timeline
from grnopt.interfaces.model import Model, Scales


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A system, with the `conditions` and sampled `times` of each series, and the `stimulus` window.

    With `shared_proteins`, the hidden proteins start alike whatever the genes' levels. `noise` holds each
    gene's absolute and relative error when running free, and `ensemble` other systems that fit the data.
    """

    system: System
    conditions: Conditions
    times: tuple[np.ndarray, ...]
    stimulus: tuple[float, float] | None
    shared_proteins: bool = False
    noise: np.ndarray | None = None
    ensemble: tuple[System, ...] = ()

    @classmethod
    def of(cls, fit: Fit, times: Sequence[np.ndarray]) -> "FittedModel":
        fitting, experiment = fit.fitting, fit.fitting.experiment
        _, conditions = fitting.system(fitting.space.values)
        units, drive, series = experiment.units, experiment.drive, slice(experiment.series)
        conditions = Conditions(
            conditions.names[series],
            conditions.start[series] * units.levels,
            conditions.protein_start[series] * units.levels,
            conditions.stimulus[series] * units.levels / units.time,
            conditions.shares[series],
        )
        system = user_system(fitting, fitting.space.values, fit.failed)
        shared = drive.protein_start == "shared" and experiment.series > 1
        return cls(system, conditions, tuple(times), drive.stimulus, shared)

    @property
    def window(self) -> tuple[float, float] | None:
        """The stimulus in a prediction. One that was still on at the last sample stays on."""
        if self.stimulus and self.stimulus[1] == max(times[-1] for times in self.times):
            return self.stimulus[0], np.inf
        return self.stimulus

    @property
    def parameters(self) -> pd.DataFrame:
        """target, regulator (empty for a gene's own parameter), parameter, value."""
        return parameter_table(self.system)

    def run_free(self, tolerance: float = TOLERANCE) -> Solution:
        """Simulate all genes together, with nothing read from the data: `levels[sample, gene]`."""
        conditions = self.conditions
        timeline = Timeline.of(self.times, [self.stimulus] * len(self.times), cut_at_samples=False)
        solution = solve(self.system, conditions, timeline, tolerance=tolerance)
        levels = (conditions.start * conditions.shares)[timeline.sample_course]
        levels[:, self.system.targets] = solution.levels
        return replace(solution, levels=levels)

    def tidy(self, **columns: np.ndarray) -> pd.DataFrame:
        """Arrays `[sample, gene]` as columns beside series, time and gene."""
        genes = np.array(self.system.genes, dtype=object)
        series = np.repeat(
            np.array(self.conditions.names, dtype=object), [len(times) for times in self.times]
        )
        keys = {
            "series": np.repeat(series, len(genes)),
            "time": np.repeat(np.concatenate(self.times), len(genes)),
            "gene": np.tile(genes, len(series)),
        }
        return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})


def parameter_table(system: System) -> pd.DataFrame:
    names = np.array(system.genes, dtype=object)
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
    )
    return in_user_units(system, fitting.model) if convert else system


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
            else:
                edge_rows[name][edges] = value
    # Powers of very large or small units can overflow. The scaled form is then the true one.
    if not (np.isfinite(gene_values).all() and np.isfinite(edge_values).all()):
        return system
    plain = Units(1.0, np.ones(len(system.genes)))
    return replace(system, gene_values=gene_values, edge_values=edge_values, units=plain)
