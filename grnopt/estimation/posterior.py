"""The posterior of a fitting's parameters, with each target's regulators read from the data."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnopt.engine.fitting import Fitting
from grnopt.engine.law import START, STIMULUS
from grnopt.engine.metering import counted
from grnopt.estimation.least_squares import Posterior
from grnopt.estimation.noise import NoiseModel, background, redundancy
from grnopt.interfaces.objective import Objective, Trial
from grnopt.interfaces.screen import ScreenContext

#: The priors' standard deviations, as shares of a gene's top level: of a start about its measured level, of
#: one that was not measured, and of what a stimulus adds in a sampling interval.
START_SPREAD, UNMEASURED_SPREAD, STIMULUS_SPREAD = 0.05, 0.15, 0.4
#: As shares of a gene's top level: the least noise, and what is assumed where too few samples are left over.
LEAST_NOISE, ASSUMED_NOISE = 1e-4, 0.1
LEAST_FREEDOM = 3
#: A model's own error does not shrink with the level, so the background is at least this.
LEAST_BACKGROUND = 0.3
#: A mutant at rest shows causes, and not only company, so it counts as this many samples.
MUTANT_WORTH = 4.0
#: The square of three standard deviations, over the median square.
OUTLYING = 20.0
#: A descent stays near the fit, so a slow gene does with fewer steps than a search takes.
FEWEST_STEPS = 2
#: Targets are worked on in blocks, which bound the memory and make the tasks. A genome has larger ones.
BLOCK, LARGEST_BLOCK = 64, 192


@dataclass(frozen=True)
class _Errors(Objective):
    """Model less data, where a sample counts in proportion to its replicates."""

    per_sample = True

    def residuals(self, trial: Trial) -> np.ndarray:
        errors = trial.predict()
        errors -= trial.observed
        errors *= np.sqrt(trial.weights)
        return errors


def is_least_squares(fitting: Fitting) -> bool:
    """Whether the objective, under any name, is the plain sum of squared errors on fixed edges."""
    objective, part = fitting.objective, fitting.select(np.arange(1))
    if not objective.offers_residuals or len(objective.goals) > 1 or objective.switches_edges:
        return False
    trial = part.trial()
    trial = replace(trial, simulate=lambda _: (2 * trial.observed + 1)[None])
    ours, theirs = _Errors().residuals(trial), objective.residuals(trial)
    return ours.shape == theirs.shape and np.allclose(ours, theirs)


def _spreads(fitting: Fitting) -> np.ndarray:
    """The standard deviation of each parameter's prior, of its logarithm if that is what is searched."""
    experiment, targets = fitting.experiment, fitting.layout.targets
    timeline, top, spreads = experiment.timeline, experiment.top[targets], np.ones(len(fitting.values))
    # Guessed rates suit the usual interval. Far longer ones were sampled for far slower changes.
    intervals = np.diff(timeline.times)[np.diff(timeline.sample_course) == 0]
    stretch = 1 + np.log(max(intervals.max() / experiment.interval, 1)) / 2
    for parameter in (*fitting.model.gene_parameters, *fitting.model.edge_parameters):
        spreads[fitting.rows(parameter.name)] = parameter.spread * (stretch if parameter.log else 1)
        if parameter.for_inputs:
            dosed = experiment.scheduled[fitting.edge_regulator]
            spreads[fitting.rows(parameter.name)][dosed] = parameter.for_inputs.spread
    measured = experiment.weights[timeline.first_sample[:-1]][:, targets] > 0
    spreads[fitting.rows(START)] = (np.where(measured, START_SPREAD, UNMEASURED_SPREAD) * top).ravel()
    spreads[fitting.rows(STIMULUS)] = np.tile(STIMULUS_SPREAD * top / experiment.interval, len(measured))
    return spreads


def _in_blocks(targets: np.ndarray) -> list[np.ndarray]:
    size = min(max(len(targets) // 8, BLOCK), LARGEST_BLOCK)
    return [targets[first : first + size] for first in range(0, len(targets), size)]


def _errors(fitting: Fitting, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some targets' `errors[sample, target]`, and the kernel steps that each needs."""
    part = replace(fitting.select(targets), objective=_Errors(), form="decoupled", steps=FEWEST_STEPS)
    steps = part.steps_needed(fitting.steps)
    while part.steps < steps.max():
        part = part.finer
    residuals = counted(part.separated).residuals
    assert residuals
    return residuals(part.encode(part.values)[None])[0], steps


@dataclass(frozen=True, eq=False)
class Misfit:
    """A fitting's `errors[sample, target]`, model less data, and the `noise` by which a fit weighs them.

    Errors persist along a series, and the noise is a rough model of them. So their `spread` is what
    independent errors would need to be as misleading. `steps[target]` are the fewest that the kernel needs.
    """

    errors: np.ndarray
    noise: NoiseModel
    spread: np.ndarray
    steps: np.ndarray

    @classmethod
    def of(cls, fitting: Fitting, context: ScreenContext | None = None) -> "Misfit":
        """With a `context`, many targets are simulated on all cores."""
        experiment, targets = fitting.experiment, fitting.layout.targets
        blocks, task = _in_blocks(np.arange(len(targets))), partial(_errors, fitting)
        found = (
            context.map(task, blocks, "Measuring the noise", threads=True)
            if context and blocks[1:]
            else map(task, blocks)
        )
        raw, steps = map(np.hstack, zip(*found, strict=True))
        top, seen = experiment.top[targets], experiment.weights[:, targets] > 0
        count = np.maximum(seen.sum(axis=0), 1)
        # A target that diverged says nothing of its noise.
        errors = np.clip(raw, -top, top)
        levels = np.where(seen, np.abs(experiment.observed[:, targets] + errors / 2) / top, np.nan)
        shape = np.nan_to_num(levels**2 + np.maximum(background(errors / top, levels), LEAST_BACKGROUND) ** 2)
        shape = np.where(seen, shape * count / (shape.sum(axis=0) + 1e-300), 1)
        errors = errors / np.sqrt(shape)

        fitted = np.bincount(fitting.owner, fitting.free & ~fitting.switches)
        left_over = np.maximum(count - fitted, 0)
        freedom = np.maximum(left_over, LEAST_FREEDOM)
        squares = (errors**2 * count + (freedom - left_over) * (ASSUMED_NOISE * top) ** 2) / freedom * seen

        # The series and the steady states each have a variance of their own.
        split = len(experiment.timeline.times)
        resting, mutant = np.arange(len(errors))[:, None] >= split, np.zeros((len(errors), 1), dtype=bool)
        mutant[split:, 0] = (experiment.resting_shares != 1).any(axis=1)
        moving = squares[:split].sum(axis=0) / np.maximum(seen[:split].sum(axis=0), 1)
        # A mutant's effect that the model misses is no noise, so it counts as three deviations at most.
        median = np.ma.median(np.ma.array(squares, mask=~seen), axis=0).filled(0) if mutant.any() else 0
        capped = np.where(mutant, np.minimum(squares, OUTLYING * median), squares)
        rested = (capped[split:].sum(axis=0) + moving) / (seen[split:].sum(axis=0) + 1)
        usual = np.where(resting, rested, moving) + (LEAST_NOISE * top) ** 2

        # A row of zeros keeps each series from the next.
        apart = np.insert(errors[:split], experiment.timeline.first_sample[:-1], 0, axis=0)
        shape[:split] *= redundancy(apart)
        noise = NoiseModel(np.sqrt(usual * shape / np.where(mutant, MUTANT_WORTH, 1)), freedom)
        return cls(raw, noise, np.sqrt((usual + squares) / 2 * shape), steps)

    def select(self, targets: np.ndarray) -> "Misfit":
        """Only the targets at these positions."""
        return Misfit(
            self.errors[:, targets], self.noise.select(targets), self.spread[:, targets], self.steps[targets]
        )

    def blocks(self, fitting: Fitting, chosen: np.ndarray | None = None) -> list[np.ndarray]:
        """The positions of all or the `chosen` targets, in groups that need like steps and probes."""
        order = np.lexsort((np.bincount(fitting.owner, fitting.free), self.steps))
        order = order if chosen is None else order[chosen[order]]
        return list(map(np.sort, _in_blocks(order)))

    def posterior(self, fitting: Fitting) -> Posterior:
        """Of these targets, on any edges: each is a part, with this noise and a normal prior.

        A prior lies about the model's guess, and is as wide as the parameter's `spread`, whatever its bounds.
        """
        problem = replace(fitting, objective=_Errors(), form="decoupled", steps=self.steps.max()).separated
        precision = _spreads(fitting)[fitting.free] ** -2.0 * ~problem.switches
        return Posterior(
            counted(problem), self.noise, centre=fitting.encode(fitting.guesses), precision=precision
        )
