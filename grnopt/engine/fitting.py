"""The problem of fitting a model's parameters, on given edges, to an experiment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from grnopt.data.units import Units
from grnopt.engine.experiment import Experiment
from grnopt.engine.law import rate_law
from grnopt.engine.layout import Layout
from grnopt.engine.reference import Data, solve
from grnopt.engine.space import Space
from grnopt.engine.system import Conditions, Form, System
from grnopt.engine.trial import Batch
from grnopt.interfaces.model import Model
from grnopt.interfaces.objective import Objective
from grnopt.interfaces.screen import Knowledge
from grnopt.interfaces.strategy import DIVERGED, Problem

#: The kernel's usual number of steps in a sampling interval.
STEPS = 4


@dataclass(frozen=True, eq=False)
class Fitting:
    """Holds a value for every parameter, and poses the free ones as a `problem`.

    `steps` is the number of kernel steps in a usual sampling interval. Tables of parameters have the
    columns target, regulator, series, parameter and value, in scaled units.
    """

    model: Model
    objective: Objective
    knowledge: Knowledge
    experiment: Experiment
    layout: Layout
    space: Space
    form: Form
    steps: int

    def __getstate__(self) -> dict[str, Any]:
        # What is cached holds compiled code, which each worker loads for itself.
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    @property
    def targets(self) -> list[str]:
        return [self.layout.genes[target] for target in self.layout.targets]

    @property
    def parameters(self) -> pd.DataFrame:
        """Every parameter, its value, and whether it is `free`. The free ones are the problem's variables."""
        return self.layout.slots.assign(value=self.space.values, free=self.space.free)

    def starting_at(self, table: pd.DataFrame) -> Self:
        """Take the values that the table has, within their bounds."""
        given = self.layout.look_up(table)
        inside = np.where(self.space.free, np.clip(given, self.space.lower, self.space.upper), given)
        return self.with_values(np.where(np.isnan(given), self.space.values, inside))

    def fixing(self, table: pd.DataFrame | None = None, **parameters: float) -> Self:
        """Hold the table's rows, and every parameter of these names, at the values given."""
        given = np.full(len(self.space.values), np.nan) if table is None else self.layout.look_up(table)
        for name, value in parameters.items():
            given[self.layout.span(name)] = value
        values = np.where(np.isnan(given), self.space.values, given)
        return self.with_values(values, free=self.space.free & np.isnan(given))

    def with_values(self, values: np.ndarray, free: np.ndarray | None = None) -> Self:
        """The same problem from other values, and with other free slots, in the order of `parameters`."""
        space = replace(self.space, values=values, free=self.space.free if free is None else free)
        changed = replace(self, space=space)
        if "_plan" in vars(self):
            vars(changed)["_plan"] = self._plan
        return changed

    def split(self, size: int = 1) -> list[Self]:
        """One problem for each target, or each `size` of them, with other genes read from the data."""
        return [
            replace(
                self, experiment=self.experiment.select(genes), layout=layout, space=self.space.select(slots)
            )
            for layout, genes, slots in self.layout.split(size)
        ]

    def joined(self, parts: Sequence[Self]) -> Self:
        """This problem with the values, and the free slots, of the parts that `split` gave."""
        values, free = np.empty_like(self.space.values), np.empty_like(self.space.free)
        order = np.argsort(self.layout.owner // len(parts[0].layout.targets), kind="stable")
        values[order] = np.concatenate([part.space.values for part in parts])
        free[order] = np.concatenate([part.space.free for part in parts])
        return self.with_values(values, free)

    @property
    def problem(self) -> Problem:
        lower, upper, guess = self.space.encode(
            np.array([self.space.lower, self.space.upper, self.space.values])
        )
        return Problem(
            lambda positions: self.losses(self.trial(positions)).sum(axis=1),
            lower,
            upper,
            goals=len(self.objective.goals),
            residuals=self._residuals if self.objective.offers_residuals else None,
            switches=self.space.switch[self.space.free],
            guess=np.clip(guess, lower, upper),
        )

    def trial(self, positions: np.ndarray | None = None, *, reference: bool = False) -> Batch:
        """These positions, or else the present values, to be simulated by the kernel or the reference."""
        values = self.space.values[:, None] if positions is None else self.space.decode(positions)
        simulate = self._by_reference if reference else self._by_kernel
        return Batch(values, simulate, self.layout, self.knowledge, *self._observations)

    def losses(self, trial: Batch) -> np.ndarray:
        """`losses[individual, target, goal]`, never NaN or infinite."""
        with np.errstate(all="ignore"):
            return np.fmin(self.objective.losses(trial), DIVERGED)

    def answer(self, positions: np.ndarray) -> Self:
        """This problem at the values that the objective chooses from a population."""
        trial = self.trial(positions)
        with np.errstate(all="ignore"):
            chosen = self.objective.choose(trial, self.losses(trial))
        assert isinstance(chosen, Batch)
        return self.with_values(chosen.values[:, 0])

    def system(self, values: np.ndarray) -> tuple[System, Conditions]:
        """The ODEs and conditions that one vector of values makes, in scaled units."""
        layout, experiment = self.layout, self.experiment
        on = values[layout.span("on")] > 0
        gene_values, edge_values = (
            np.array([values[layout.span(name)] for name in names]).reshape(len(names), len(items))
            for names, items in ((layout.gene_parameters, layout.targets), (layout.edge_parameters, on))
        )
        system = System(
            rate_law(self.model),
            layout.genes,
            layout.targets,
            layout.edge_regulator[on],
            layout.edge_target[on],
            gene_values,
            edge_values[:, on],
            experiment.lag,
            experiment.top,
            Units(1.0, np.ones(len(layout.genes))),
        )
        start, stimulus = np.maximum(experiment.start, self.least), np.zeros_like(experiment.start)
        start[:, layout.targets] = values[layout.span("start")].reshape(len(start), -1)
        stimulus[:, layout.targets] = values[layout.span("stimulus")].reshape(len(start), -1)
        proteins = np.maximum(experiment.protein_start, self.least)
        return system, Conditions(layout.courses, start, proteins, stimulus, experiment.shares)

    @property
    def least(self) -> np.ndarray:
        """The lowest level at which the model reads each gene from the data."""
        return self.experiment.floor if self.model.positive else np.full(len(self.layout.genes), -np.inf)

    @cached_property
    def _observations(self) -> tuple[np.ndarray, ...]:
        experiment = self.experiment
        return tuple(
            a[..., self.layout.targets] for a in (experiment.observed, experiment.weights, experiment.floor)
        )

    @cached_property
    def _plan(self) -> Callable[[np.ndarray], np.ndarray]:
        from grnopt.engine.kernel.plan import Plan  # numba is slow to import, and a stored result needs none

        return Plan(rate_law(self.model), self.experiment, self.layout, self.form, self.steps)

    def _by_kernel(self, values: np.ndarray) -> np.ndarray:
        return self._as_levels(self._plan(values))

    def _by_reference(self, values: np.ndarray) -> np.ndarray:
        data, timeline = Data(self.experiment.profiles, self.least), self.experiment.timeline
        solutions = [solve(*self.system(column), timeline, self.form, data) for column in values.T]
        return self._as_levels(np.array([solution.levels for solution in solutions]))

    def _as_levels(self, solved: np.ndarray) -> np.ndarray:
        """The integral form predicts each sample from the profile at the one before."""
        if self.form == "integral":
            solved[:, 1:] = np.diff(solved, axis=1)
            solved[:, self.experiment.timeline.first_sample[:-1]] = 0.0
            solved += self._previous_levels
        return solved

    @cached_property
    def _previous_levels(self) -> np.ndarray:
        timeline = self.experiment.timeline
        previous = np.arange(len(timeline.times)) - (timeline.sample_share > 0)
        levels = self.experiment.profiles.levels(timeline.sample_piece, timeline.sample_share)
        return levels[previous][:, self.layout.targets]

    def _residuals(self, positions: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            residuals = self.objective.residuals(self.trial(positions)).reshape(len(positions), -1)
        limit = np.sqrt(DIVERGED)
        return np.fmax(np.fmin(residuals, limit), -limit)
