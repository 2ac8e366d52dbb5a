"""The fitted ODE model in the user's units. It needs no plugin."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from grnopt.data.inputs import ABSENT, Profile
from grnopt.data.rivals import gain
from grnopt.engine.conversion import parameter_table, user_system
from grnopt.engine.fit import Fit
from grnopt.engine.profiles import Profiles, corners
from grnopt.engine.reference import TOLERANCE, Data, Solution, solve
from grnopt.engine.system import Conditions, System
from grnopt.engine.timeline import Timeline


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A system, with the `conditions` and sampled `times` of each series, and the `stimulus` window.

    With `shared_proteins`, the hidden proteins start alike whatever the genes' levels. `noise` holds each
    gene's absolute and relative error when running free, and `ensemble` other systems that fit the data.
    `inputs` has each input's profile in each series. In a prediction, `synthesis` has some genes' schedules
    of the share by which theirs is raised, so that -1 stops it. `solvers` ran the model free.
    """

    system: System
    conditions: Conditions
    times: tuple[np.ndarray, ...]
    stimulus: tuple[float, float] | None
    shared_proteins: bool = False
    noise: np.ndarray | None = None
    ensemble: tuple[System, ...] = ()
    inputs: Mapping[str, tuple[Profile, ...]] = field(default_factory=dict)
    synthesis: Mapping[str, Profile] = field(default_factory=dict)
    solvers: tuple[str, ...] = ()

    @classmethod
    def of(cls, fit: Fit, times: Sequence[np.ndarray]) -> "FittedModel":
        fitting, experiment = fit.fitting, fit.fitting.experiment
        _, conditions = fitting.system(fitting.space.values)
        units, drive, series = experiment.units, experiment.drive, slice(experiment.series)
        genes = slice(len(experiment.genes))
        conditions = Conditions(
            conditions.names[series],
            conditions.start[series, genes] * units.levels[genes],
            conditions.protein_start[series, genes] * units.levels[genes],
            conditions.stimulus[series, genes] * units.levels[genes] / units.time,
            conditions.shares[series, genes],
        )
        system = user_system(fitting, fitting.space.values, fit.failed)
        shared = drive.protein_start == "shared" and experiment.series > 1
        return cls(system, conditions, tuple(times), drive.stimulus, shared, inputs=experiment.inputs)

    @property
    def genes(self) -> tuple[str, ...]:
        return self.system.genes

    @property
    def top(self) -> np.ndarray:
        """Each gene's highest level in the data."""
        return self.system.top[: len(self.genes)]

    @property
    def estimated(self) -> tuple[str, ...]:
        """The inputs whose profiles come from the data, and not from the user."""
        return tuple(name for name, profiles in self.inputs.items() if any(p.estimated for p in profiles))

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

    @property
    def input_units(self) -> dict[str, str]:
        """The unit of each input for which the user wrote one."""
        return {name: p.unit for name, profiles in self.inputs.items() for p in profiles if p.unit}

    def of_series(self, rows: Sequence[int], names: Sequence[str] | None = None) -> "FittedModel":
        """The series at these positions, which may repeat, under their own names or new ones."""
        conditions = self.conditions
        labels = tuple(names or (conditions.names[row] for row in rows))
        return replace(
            self,
            conditions=Conditions(labels, *(array[list(rows)] for array in conditions.arrays)),
            times=tuple(self.times[row] for row in rows),
            inputs={name: tuple(profiles[row] for row in rows) for name, profiles in self.inputs.items()},
        )

    def retied(self, start: np.ndarray) -> "FittedModel":
        """The profiles that are tied to a gene's start, as they are for `start[series, gene]`."""
        index, inputs = {gene: column for column, gene in enumerate(self.genes)}, dict(self.inputs)

        def moved(profile: Profile, levels: np.ndarray) -> Profile:
            if not (tie := profile.tie) or np.isnan(level := levels[index[tie.gene]]):
                return profile
            factor = gain(level, np.array(tie.start), self.top[index[tie.gene]]) ** tie.power
            return replace(profile, values=profile.values * factor, tie=tie._replace(start=level))

        return replace(self, inputs={name: tuple(map(moved, own, start)) for name, own in inputs.items()})

    def floored(self, nodes: Iterable[int]) -> "FittedModel":
        """A positive model in which these nodes, being pushed down, stop at the level of a knockout."""
        system, genes = self.system, [node for node in nodes if node < len(self.genes)]
        if not (system.law.positive and genes):
            return self
        bottom = system.lowest.copy()
        bottom[genes] = np.minimum(system.knocked_out[genes], self.conditions.start[:, genes].min(axis=0))
        return replace(self, system=replace(system, bottom=bottom))

    def run_free(self, tolerance: float = TOLERANCE) -> Solution:
        """Simulate all genes together, with nothing read from the data: `levels[sample, gene]`."""
        system, conditions, count = self.system, self.conditions, len(self.times)
        # An input that no edge reads would only cut the solver's steps.
        read = {system.nodes[node] for node in np.unique(system.edge_regulator)}
        inputs = [self.inputs[name] if name in read else [ABSENT] * count for name in system.inputs]
        changes = [[profile] * count for profile in self.synthesis.values()]
        timeline = Timeline.of(
            self.times, [self.stimulus] * count, cut_at_samples=False, corners=corners(inputs + changes)
        )
        data = synthesis = None
        if inputs:
            data = Data(Profiles.of_inputs(timeline, inputs), system.lowest[len(self.genes) :])
        if changes:
            shares = np.ones((len(timeline.start), len(system.nodes)))
            for node, profile in self.synthesis.items():
                shares[:, system.nodes.index(node)] += profile(timeline.start)
            synthesis = shares[:, system.targets]
            if data:  # An input has no synthesis, so its level takes the share.
                data.profiles.level[:] *= shares[:, len(self.genes) :]
        solution = solve(system, conditions, timeline, "coupled", data, tolerance, synthesis)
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

    def input_table(self) -> pd.DataFrame:
        """series, time, input, value: straight lines draw each profile, but those tied to one gene."""
        rows = []
        for name, profiles in self.inputs.items():
            if profiles[0].tie:
                continue
            for series, times, profile in zip(self.conditions.names, self.times, profiles, strict=True):
                knots = np.union1d(times[[0, -1]], np.clip(profile.corners, times[0], times[-1]))
                ends = np.column_stack([knots[:-1], knots[1:]]).ravel()
                values = np.column_stack(profile.ends(knots[:-1], knots[1:])).ravel()
                rows += [(series, t, name, v) for t, v in dict.fromkeys(zip(ends, values, strict=True))]
        return pd.DataFrame(rows, columns=["series", "time", "input", "value"])

    def dose_responses(self, doses: int = 41) -> pd.DataFrame:
        """input, target, dose, level: where each target of an input rests, or NaN if it does not.

        Its other regulators stay at their mean starting levels, and the user's other inputs at 0.
        """
        system, count = self.system, len(self.genes)
        usual, position = np.zeros(len(system.nodes)), {name: k for k, name in enumerate(system.nodes)}
        usual[:count] = self.conditions.start.mean(axis=0)
        for name in self.estimated:
            usual[position[name]] = np.mean([p.values.mean() for p in self.inputs[name]])
        shown = [count + k for k, name in enumerate(system.inputs) if not self.inputs[name][0].tie]
        edges = np.flatnonzero(np.isin(system.edge_regulator, shown))
        sources, names = system.edge_regulator[edges], np.array(system.nodes, dtype=object)
        # Squares put more of the doses where a response rises.
        dose = np.linspace(0, 1, doses)[:, None] ** 2 * system.top[sources]
        return pd.DataFrame(
            {
                "input": names[sources].repeat(doses),
                "target": names[system.targets[system.edge_target[edges]]].repeat(doses),
                "dose": dose.T.ravel(),
                "level": system.resting(usual, edges, dose).T.ravel(),
            }
        )
