"""The problem of fitting a model's parameters, on given edges, to an experiment."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, Literal, Self

import numpy as np

from grnopt.data.units import Units
from grnopt.engine.law import START, STIMULUS, rate_law
from grnopt.engine.parameters import Parameterised
from grnopt.engine.reference import TOLERANCE, Data, solve
from grnopt.engine.steps import HALVINGS, STEPS, TOGETHER, Losses, agree, checked_losses
from grnopt.engine.system import Conditions, Form, System
from grnopt.engine.trial import Batch
from grnopt.interfaces.strategy import DIVERGED, Problem


@dataclass(frozen=True, eq=False)
class Fitting(Parameterised):
    """Holds a value for every parameter, and poses the free ones as a `problem`. All is in scaled units.

    `parameters` has a row for each. `values`, `free`, `lower`, `upper`, `guesses`, `switches`, `logarithmic`
    and `owner` are arrays in that order. The methods that edit a fitting return a new one. A table of
    parameters has the columns target, regulator, series, parameter and value.

    `dataclasses.replace` may change the `objective`, the `form`, and these. `steps` is the number of kernel
    steps in a usual sampling interval. If `checked`, no individual leads a population unless shorter steps
    bear out its loss. `initial` says what the values are to a search: a guess, an estimate, or nothing.
    """

    form: Form
    steps: int
    checked: bool = False
    initial: Literal["guess", "estimate", "none"] = "guess"

    def __getstate__(self) -> dict[str, Any]:
        # The rest that is cached holds compiled code, which each worker loads for itself.
        kept = {entry.name for entry in fields(self)} | {"solution"}
        return {name: value for name, value in vars(self).items() if name in kept}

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

    def free_run(self, tolerance: float = TOLERANCE) -> np.ndarray:
        """`curves[sample, target]` of all the targets simulated together, to this relative tolerance."""
        return replace(self, form="coupled")._by_reference(self.values[:, None], tolerance)[0]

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

    @cached_property
    def _rest(self) -> Callable[[np.ndarray], np.ndarray]:
        from grnopt.engine.kernel.plan import Rest

        return Rest(rate_law(self.model), self.experiment, self.layout)

    def _by_kernel(self, values: np.ndarray) -> np.ndarray:
        return self._as_levels(self._plan(values), values)

    def _by_reference(self, values: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
        data, timeline = Data(self.experiment.profiles, self.least), self.experiment.timeline
        solutions = [solve(*self.system(each), timeline, self.form, data, tolerance) for each in values.T]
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
            levels[:, -states:] = self._rest(values)
        return levels

    @cached_property
    def _previous_levels(self) -> np.ndarray:
        timeline = self.experiment.timeline
        previous = np.arange(len(timeline.times)) - (timeline.sample_share > 0)
        levels = self.experiment.profiles.levels(timeline.sample_piece, timeline.sample_share)
        return levels[previous][:, self.layout.targets]
