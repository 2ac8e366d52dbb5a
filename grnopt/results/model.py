"""The fitted ODE model in the user's units. It needs no plugin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

from grnopt.data.names import require_known
from grnopt.data.units import Units
from grnopt.engine.fit import Fit
from grnopt.engine.reference import Solution, solve
from grnopt.engine.system import Conditions, System
from grnopt.engine.timeline import Timeline
from grnopt.interfaces.model import Model, Scales


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A system, with the `conditions` and sampled `times` of each series, and the `stimulus` window."""

    system: System
    conditions: Conditions
    times: tuple[np.ndarray, ...]
    stimulus: tuple[float, float] | None

    @classmethod
    def of(cls, fit: Fit, times: Sequence[np.ndarray]) -> "FittedModel":
        """Genes with no finite fit are left out of the targets, and so keep their starting level."""
        experiment = fit.fitting.experiment
        system, conditions = fit.fitting.system(fit.fitting.space.values)
        kept, edges = ~fit.failed, ~fit.failed[system.edge_target]
        units, series = experiment.units, slice(experiment.series)
        system = replace(
            system,
            targets=system.targets[kept],
            edge_regulator=system.edge_regulator[edges],
            edge_target=(np.cumsum(kept) - 1)[system.edge_target[edges]],
            gene_values=system.gene_values[:, kept],
            edge_values=system.edge_values[:, edges],
            lag=experiment.drive.lag,
            top=system.top * units.levels,
            units=units,
        )
        conditions = Conditions(
            conditions.names[series],
            conditions.start[series] * units.levels,
            conditions.protein_start[series] * units.levels,
            conditions.stimulus[series] * units.levels / units.time,
            conditions.shares[series],
        )
        return cls(
            in_user_units(system, fit.fitting.model), conditions, tuple(times), experiment.drive.stimulus
        )

    @property
    def parameters(self) -> pd.DataFrame:
        """target, regulator (empty for a gene's own parameter), parameter, value."""
        system, names = self.system, np.array(self.system.genes, dtype=object)
        targets = names[system.targets]
        tables = [
            pd.DataFrame(
                {"target": target, "regulator": regulator, "parameter": symbol.name, "value": values}
            )
            for target, regulator, symbols, table in (
                (targets, "", system.law.gene, system.gene_values),
                (
                    targets[system.edge_target],
                    names[system.edge_regulator],
                    system.law.edge,
                    system.edge_values,
                ),
            )
            for symbol, values in zip(symbols, table, strict=True)
        ]
        return pd.concat(tables).sort_values(["target", "regulator"], kind="stable", ignore_index=True)

    def run_free(self, conditions: Conditions | None = None) -> Solution:
        """Simulate all genes together, with nothing read from the data: `levels[sample, gene]`."""
        conditions = conditions or self.conditions
        timeline = Timeline.of(self.times, [self.stimulus] * len(self.times), cut_at_samples=False)
        solution = solve(self.system, conditions, timeline)
        levels = (conditions.start * conditions.shares)[timeline.sample_course]
        levels[:, self.system.targets] = solution.levels
        return replace(solution, levels=levels)

    def simulate(self, knockout: str | Sequence[str] = ()) -> pd.DataFrame:
        """Every series at its sampled times: series, time, gene, value."""
        knockout = [knockout] if isinstance(knockout, str) else list(knockout)
        require_known(knockout, self.system.genes, "the knockouts")
        shares = np.where(np.isin(self.system.genes, knockout), 0.0, self.conditions.shares)
        solution = self.run_free(replace(self.conditions, shares=shares))
        if solution.failures:
            raise solution.failures[0]
        return self.tidy(value=solution.levels)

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
