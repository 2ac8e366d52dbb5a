"""The problem of fitting a model's parameters, on given edges, to an experiment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from grnopt.data.inputs import Profile
from grnopt.data.units import Units
from grnopt.engine.experiment import Experiment
from grnopt.engine.law import START, STIMULUS, rate_law
from grnopt.engine.layout import Layout
from grnopt.engine.reference import Data, solve
from grnopt.engine.rest import resting_levels
from grnopt.engine.space import Space
from grnopt.engine.steps import HALVINGS, STEPS, TOGETHER, Losses, agree, checked_losses
from grnopt.engine.system import Conditions, Form, System
from grnopt.engine.trial import Batch
from grnopt.engine.wiring import carry_over, rewired, turn
from grnopt.interfaces.model import Model
from grnopt.interfaces.objective import Objective
from grnopt.interfaces.screen import Knowledge
from grnopt.interfaces.strategy import DIVERGED, Problem


@dataclass(frozen=True, eq=False)
class Fitting:
    """Holds a value for every parameter, and poses the free ones as a `problem`. All is in scaled units.

    `parameters` has a row for each. `values`, `free`, `lower`, `upper`, `guesses`, `switches`, `logarithmic`
    and `owner` are arrays in that order. The methods that edit a fitting return a new one. A table of
    parameters has the columns target, regulator, series, parameter and value.

    `dataclasses.replace` may change the `objective`, the `form`, and these. `steps` is the number of kernel
    steps in a usual sampling interval. If `checked`, no individual leads a population unless shorter steps
    bear out its loss. `initial` says what the values are to a search: a guess, an estimate, or nothing.
    """

    model: Model
    objective: Objective
    knowledge: Knowledge
    experiment: Experiment
    layout: Layout
    space: Space
    form: Form
    steps: int
    checked: bool = False
    initial: Literal["guess", "estimate", "none"] = "guess"

    def __getstate__(self) -> dict[str, Any]:
        # The rest that is cached holds compiled code, which each worker loads for itself.
        kept = {entry.name for entry in fields(self)} | {"solution"}
        return {name: value for name, value in vars(self).items() if name in kept}

    # The network

    @property
    def nodes(self) -> tuple[str, ...]:
        """The genes and inputs that the fitting reads."""
        return self.layout.nodes

    @property
    def targets(self) -> list[str]:
        """The genes that it fits."""
        return [self.layout.nodes[target] for target in self.layout.targets]

    @property
    def edges(self) -> pd.DataFrame:
        """The regulator and target of each edge, in the order of each edge parameter's rows."""
        return self.layout.edges

    @property
    def edge_regulator(self) -> np.ndarray:
        """Each edge's regulator, as a position in `nodes`."""
        return self.layout.edge_regulator

    @property
    def edge_target(self) -> np.ndarray:
        """Each edge's target, as a position in `targets`."""
        return self.layout.edge_target

    @property
    def is_self_edge(self) -> np.ndarray:
        return self.layout.is_self_edge

    # The data

    @property
    def observed(self) -> np.ndarray:
        """`observed[sample, node]`, 0 at a gap. The series' samples come first, then the steady states."""
        return self.experiment.observed

    @property
    def weights(self) -> np.ndarray:
        """`weights[sample, node]`: the number of replicates over the usual number, 0 at a gap."""
        return self.experiment.weights

    @property
    def floor(self) -> np.ndarray:
        """`floor[node]`: the least level that it is safe to divide by."""
        return self.experiment.floor

    @property
    def sample_series(self) -> np.ndarray:
        """The position of each sample's series, or -1 for a steady state."""
        return np.r_[self.experiment.timeline.sample_course, np.full(len(self.experiment.resting), -1)]

    @property
    def shares(self) -> np.ndarray:
        """`shares[sample, node]`: what a mutation leaves of the normal expression, or else 1."""
        experiment = self.experiment
        return np.vstack([experiment.shares[experiment.timeline.sample_course], experiment.resting_shares])

    # The parameters

    @property
    def parameters(self) -> pd.DataFrame:
        """Every parameter, its value, and whether it is `free`. The free ones are the problem's variables."""
        return self.layout.slots.assign(value=self.values, free=self.free)

    def rows(self, parameter: str) -> slice:
        """Where a parameter lies: by target, by edge or, for `start` and `stimulus`, by series and target."""
        return self.layout.span(parameter)

    @property
    def values(self) -> np.ndarray:
        return self.space.values

    @property
    def free(self) -> np.ndarray:
        return self.space.free

    @property
    def lower(self) -> np.ndarray:
        return self.space.lower

    @property
    def upper(self) -> np.ndarray:
        return self.space.upper

    @property
    def switches(self) -> np.ndarray:
        return self.space.switch

    @property
    def logarithmic(self) -> np.ndarray:
        return self.space.log

    @property
    def guesses(self) -> np.ndarray:
        """The model's own guesses, and the measured starts."""
        return Space.of(self.model, self.objective, self.experiment, self.layout, fit_starts=False).values

    @property
    def owner(self) -> np.ndarray:
        """Each parameter's position in `targets`."""
        return self.layout.owner

    def encode(self, values: np.ndarray) -> np.ndarray:
        """The problem's `positions[..., variable]` that stand for `values[..., parameter]`."""
        return self.space.encode(values)

    # Edits

    def at(self, position: np.ndarray) -> Self:
        """Take the values that one position of the problem stands for."""
        return self.with_values(self.space.decode(position[None])[:, 0])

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

    def bounded(self, lower: np.ndarray, upper: np.ndarray) -> Self:
        """The same problem within other bounds, in the order of `parameters`."""
        return replace(self, space=replace(self.space, lower=lower, upper=upper))

    def rewired(self, edges: pd.DataFrame) -> Self:
        """The model on exactly these edges. Those that are new start at its guess, with their `sign`."""
        layout, signs = rewired(self.layout, edges)
        space = Space.of(self.model, self.objective, self.experiment, layout, fit_starts=False)
        turn(space, layout, self.model, signs)
        carry_over(space, layout, self.space, self.layout)
        return replace(self, layout=layout, space=space)

    def with_inputs(self, inputs: Mapping[str, tuple[Profile, ...]]) -> Self:
        """More inputs for edges to read: a profile for each series, at its times, in the user's units."""
        experiment = self.experiment.with_inputs(inputs)
        return replace(self, experiment=experiment, layout=replace(self.layout, nodes=experiment.nodes))

    def select(self, targets: np.ndarray) -> Self:
        """The problem of the targets at these increasing positions, with other genes read from the data."""
        layout, nodes = self.layout.select(targets)
        space = self.space.select(self.layout.slots_of(targets))
        return replace(self, experiment=self.experiment.select(nodes), layout=layout, space=space)

    def split(self, size: int = 1) -> list[Self]:
        """One problem for each target, or each `size` of them."""
        targets = np.arange(len(self.layout.targets))
        return [self.select(targets[first : first + size]) for first in targets[::size]]

    def joined(self, parts: Sequence[Self]) -> Self:
        """This problem with the values, and the free parameters, of parts that `split` or `select` gave."""
        values, free = self.values.copy(), self.free.copy()
        position = {target: place for place, target in enumerate(self.targets)}
        for part in parts:
            slots = self.layout.slots_of(np.array([position[target] for target in part.targets]))
            values[slots], free[slots] = part.values, part.free
        return self.with_values(values, free)

    @cached_property
    def finer(self) -> Self:
        """The same problem with the kernel's steps halved."""
        return replace(self, steps=2 * self.steps)

    def steps_needed(self, most: int = STEPS * 2**HALVINGS) -> np.ndarray:
        """Each target's fewest steps, from these to the `most`, whose halving leaves its loss as it is."""
        needed = np.full(len(self.layout.targets), self.steps)
        if self.steps < most:
            coarse, fine = (each.losses(each.trial())[0, :, 0] for each in (self, self.finer))
            if len(wrong := np.flatnonzero(~agree(coarse, fine, len(self.observed)))):
                whole = self.form == "coupled"
                further = (self.finer if whole else self.finer.select(wrong)).steps_needed(most)
                needed[wrong] = further[wrong] if whole else further
        return needed

    # Evaluation

    @property
    def problem(self) -> Problem:
        """The free parameters as one vector, and the losses summed over the targets."""
        return self._problem(separated=False)

    @property
    def separated(self) -> Problem:
        """As `problem`, but each target is a part of its own, for a `separable` strategy."""
        return self._problem(separated=True)

    def _problem(self, separated: bool) -> Problem:
        space, count = self.space, len(self.layout.targets)
        lower, upper, guess = space.encode(np.array([space.lower, space.upper, space.values]))
        series = np.full(len(space.free), -1)
        for name in (START, STIMULUS):
            series[self.rows(name)] = np.repeat(np.arange(len(self.layout.courses)), count)
        blocks = series[space.free], np.repeat(self.sample_series, 1 if separated else count)

        def losses(fitting: Fitting, positions: np.ndarray) -> np.ndarray:
            each = fitting.losses(fitting.trial(positions))
            return each if separated else each.sum(axis=1)

        def residuals(positions: np.ndarray) -> np.ndarray:
            with np.errstate(all="ignore"):
                found = self.objective.residuals(self.trial(positions))
                if not np.vdot(flat := found.ravel("K"), flat) < DIVERGED:
                    found = np.fmax(np.fmin(found, DIVERGED**0.5), -(DIVERGED**0.5))
            return found if separated else found.reshape(len(positions), -1)

        function: Losses = partial(losses, self)
        if self.checked and not separated:
            ladder = accumulate(range(HALVINGS), lambda fitting, _: fitting.finer, initial=self)
            function = partial(checked_losses, [partial(losses, each) for each in ladder], len(self.observed))
        return Problem(
            function,
            lower,
            upper,
            goals=len(self.objective.goals),
            residuals=residuals if self.objective.offers_residuals else None,
            switches=space.switch[space.free],
            guess=None if self.initial == "none" else np.clip(guess, lower, upper),
            warm=self.initial == "estimate",
            parts=count if separated else 1,
            owner=self.owner[space.free],
            blocks=blocks if self.objective.per_sample else None,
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

    @cached_property
    def solution(self) -> tuple[np.ndarray, np.ndarray]:
        """The reference solver's `losses[target, goal]` and `curves[sample, target]` at these values."""
        trial = self.trial(reference=True)
        curves = trial.predict()

        def simulate(values: np.ndarray) -> np.ndarray:
            return curves.copy() if np.array_equal(values, trial.values) else trial.simulate(values)

        return self.losses(replace(trial, simulate=simulate))[0], curves[0]

    def strengths(self) -> np.ndarray:
        """For each edge that is on, the root mean square of its effect over the samples."""
        return self.system(self.values)[0].effects(self.observed)[0]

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
            layout.nodes,
            layout.targets,
            layout.edge_regulator[on],
            layout.edge_target[on],
            gene_values,
            edge_values[:, on],
            experiment.lag,
            experiment.top,
            Units(1.0, np.ones(len(layout.nodes))),
        )
        start, stimulus = np.maximum(experiment.start, self.least), np.zeros_like(experiment.start)
        start[:, layout.targets] = values[layout.span("start")].reshape(len(start), -1)
        stimulus[:, layout.targets] = values[layout.span("stimulus")].reshape(len(start), -1)
        proteins = np.maximum(experiment.protein_start, self.least)
        return system, Conditions(layout.courses, start, proteins, stimulus, experiment.shares)

    @property
    def least(self) -> np.ndarray:
        """The lowest level at which the model reads each gene from the data."""
        return self.experiment.floor if self.model.positive else np.full(len(self.layout.nodes), -np.inf)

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
        return self._as_levels(self._plan(values), values)

    def _by_reference(self, values: np.ndarray) -> np.ndarray:
        data, timeline = Data(self.experiment.profiles, self.least), self.experiment.timeline
        solutions = [solve(*self.system(column), timeline, self.form, data) for column in values.T]
        return self._as_levels(np.array([solution.levels for solution in solutions]), values)

    def _as_levels(self, solved: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The integral form predicts each sample from the profile at the one before. Steady states follow."""
        if self.form == "integral":
            solved[:, 1:] = np.diff(solved, axis=1)
            solved[:, self.experiment.timeline.first_sample[:-1]] = 0.0
            solved += self._previous_levels
        states = len(self.experiment.resting)
        if not states and len(solved) > 2 * TOGETHER:
            return solved
        # The kernel's individuals lie side by side, and NumPy is slow along so short an axis.
        levels = np.empty((len(solved), solved.shape[1] + states, solved.shape[2]))
        levels[:, : solved.shape[1]] = solved
        if states:
            with np.errstate(all="ignore"):
                levels[:, -states:] = resting_levels(
                    rate_law(self.model), self.experiment, self.layout, values
                )
        return levels

    @cached_property
    def _previous_levels(self) -> np.ndarray:
        timeline = self.experiment.timeline
        previous = np.arange(len(timeline.times)) - (timeline.sample_share > 0)
        levels = self.experiment.profiles.levels(timeline.sample_piece, timeline.sample_share)
        return levels[previous][:, self.layout.targets]
