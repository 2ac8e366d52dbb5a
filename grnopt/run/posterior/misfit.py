"""The errors and slopes of many targets at once, each with its regulators read from the data.

No target's errors depend on another's parameters, so one probe nudges a parameter of every target.
"""

from dataclasses import replace

import numpy as np

from grnopt.engine.experiment import Experiment
from grnopt.engine.fitting import Fitting
from grnopt.engine.law import ON, START, STIMULUS
from grnopt.engine.space import Space
from grnopt.run.posterior.rest import way_to_rest

#: Targets are worked on this many at a time, which bounds the memory and makes a task.
BLOCK = 50
#: A parameter's prior is normal about the model's guess, and this many standard deviations span its bounds.
PRIOR_SPAN = 10.0
#: The work grows with the square of a target's parameters, so it is left out past this many.
MOST_PARAMETERS = 64
NUDGE = 1e-6
WILD = 1e6


class Misfit:
    """Its variables are the smooth free parameters, in units of their priors' standard deviations.

    Its rows are the series' samples, then the steady states. Unless `whole`, the starts and stimuli are held.
    """

    def __init__(self, fitting: Fitting, *, whole: bool = True) -> None:
        layout, experiment = fitting.layout, fitting.experiment
        self.fitting = fitting
        self.series, self.series_slots = _series_only(fitting)
        course, kind = np.full((2, len(layout.owner)), -1)
        for k, name in enumerate((START, STIMULUS)):
            course[layout.span(name)] = np.repeat(np.arange(len(layout.courses)), len(layout.targets))
            kind[layout.span(name)] = k
        free = fitting.space.free & ~fitting.space.switch & (whole | (course < 0))
        self.space = space = replace(fitting.space, free=free)

        guess = Space.of(fitting.model, fitting.objective, experiment, layout, fit_starts=False).values
        bounded = space.encode(np.array([space.lower, space.upper, space.values, guess]))
        self.scale = np.maximum(bounded[1] - bounded[0], 1e-12) / PRIOR_SPAN
        # Guessed rates suit the usual interval. Far longer ones were sampled for far slower changes.
        timeline = experiment.timeline
        within = (np.diff(timeline.sample_course) == 0) & (timeline.sample_course[1:] < experiment.series)
        intervals = np.diff(timeline.times)[within]
        self.scale[space.log[free]] *= 1 + np.log(intervals.max() / np.median(intervals)) / 2
        self.lower, self.upper, self.position, self.guess = bounded / self.scale

        #: Each variable's target, its column among that target's, and its series or -1.
        self.owner, self.course = layout.owner[free], course[free]
        order = np.lexsort((self.course >= 0, self.owner))
        self.column = np.empty_like(order)
        self.column[order] = np.arange(len(order)) - np.searchsorted(self.owner[order], self.owner[order])
        # Nor does one series depend on another's start or stimulus.
        self.probe = np.where(self.course < 0, self.column, self.column[self.course < 0].max(initial=0) + 1)
        self.probe += np.maximum(kind[free], 0)

        rows = rows_of(experiment)
        self.row_course = experiment.timeline.sample_course[rows]
        #: `[target, row]`: the data, and how many replicates stand behind it.
        self.observed, self.counts = (
            table[rows][:, layout.targets].T for table in (experiment.observed, experiment.weights)
        )
        #: The errors at the fitting's own position.
        self.left_over = self.errors(self.position[None])[0]

    def padded(self, variables: np.ndarray) -> np.ndarray:
        """`[target, column, ...]` from `[variable, ...]`, with 0 where a target has no more."""
        shape = (len(self.observed), self.column.max(initial=0) + 1, *variables.shape[1:])
        table = np.zeros(shape, variables.dtype)
        table[self.owner, self.column] = variables
        return table

    def values(self, positions: np.ndarray) -> np.ndarray:
        """`values[slot, individual]` from `positions[individual, variable]`."""
        return self.space.decode(positions * self.scale)

    def errors(self, positions: np.ndarray) -> np.ndarray:
        """Model less data, `[individual, target, row]`, and 0 at gaps."""
        with np.errstate(all="ignore"):
            values, experiment = self.values(positions), self.fitting.experiment
            levels = replace(self.series.trial(), values=values[self.series_slots]).predict()
            if len(resting := experiment.start[experiment.series :]):
                rested = resting[:, self.fitting.layout.targets] + way_to_rest(self.fitting, values, resting)
                levels = np.concatenate([levels, rested], axis=1)
            errors = np.fmax(np.fmin(levels.transpose(0, 2, 1) - self.observed, WILD), -WILD)
            return errors * np.sqrt(self.counts)

    def slopes(self, position: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """`[target, column, row]` at one position, where these are the `errors`."""
        probes = np.tile(position, (self.probe.max(initial=0) + 1, 1))
        probes[self.probe, np.arange(len(position))] += NUDGE
        slopes = (self.errors(probes)[self.probe, self.owner] - errors[self.owner]) / NUDGE
        return self.padded(slopes * ((self.course[:, None] < 0) | (self.course[:, None] == self.row_course)))


def is_sparse(fitting: Fitting) -> bool:
    layout = fitting.layout
    edges = np.bincount(layout.edge_target, fitting.space.values[layout.span(ON)], minlength=1).max()
    smooth = sum(not parameter.switch for parameter in fitting.model.edge_parameters)
    return bool(len(layout.gene_parameters) + edges * smooth <= MOST_PARAMETERS)


def rows_of(experiment: Experiment) -> np.ndarray:
    """The samples of the series, and the last of each steady state."""
    first = experiment.timeline.first_sample
    return np.r_[: first[experiment.series], first[experiment.series + 1 :] - 1]


def _series_only(fitting: Fitting) -> tuple[Fitting, np.ndarray]:
    """The fitting without its steady states, which need no integration, and the slots that it keeps."""
    experiment, timeline, count = fitting.experiment, fitting.experiment.timeline, fitting.experiment.series

    def first(size: int, whole: object, *names: str) -> dict:
        return {name: getattr(whole, name)[:size] for name in names}

    pieces, samples = timeline.first_piece[count], timeline.first_sample[count]
    timeline = replace(
        timeline,
        **first(pieces, timeline, "start", "width", "stimulated"),
        **first(samples, timeline, "times", "sample_piece", "sample_share"),
        **first(count + 1, timeline, "first_piece", "first_sample"),
    )
    experiment = replace(
        experiment,
        timeline=timeline,
        **first(samples, experiment, "observed", "weights"),
        **first(count, experiment, "courses", "start", "protein_start", "shares"),
    )
    kept = np.ones(len(fitting.space.values), dtype=bool)
    for name in (START, STIMULUS):
        kept[fitting.layout.span(name)][count * len(fitting.layout.targets) :] = False
    layout, slots = replace(fitting.layout, courses=experiment.courses), np.flatnonzero(kept)
    space = fitting.space.select(slots)
    return replace(fitting, experiment=experiment, layout=layout, space=space, form="decoupled"), slots
