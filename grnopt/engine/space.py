"""The values that a fit may take, and how a strategy's positions stand for them."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from grnopt.engine.experiment import Experiment
from grnopt.engine.law import ON, START, STIMULUS
from grnopt.engine.layout import Layout
from grnopt.interfaces.model import Model, Parameter
from grnopt.interfaces.objective import Objective

#: A fitted start stays within this share of the gene's top level from the measured one.
START_RANGE = 0.25
#: A stimulus adds or takes at most this share of the top level in a sampling interval.
STIMULUS_RANGE = 2.0


@dataclass(frozen=True, eq=False)
class Space:
    """For each slot: its value, its bounds, and whether it is free, logarithmic, or a switch."""

    values: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    free: np.ndarray
    log: np.ndarray
    switch: np.ndarray

    @classmethod
    def of(
        cls, model: Model, objective: Objective, experiment: Experiment, layout: Layout, fit_starts: bool
    ) -> "Space":
        size = len(layout.owner)
        values, lower, upper = np.zeros((3, size))
        free, log, switch = np.zeros((3, size), dtype=bool)
        for p in (*model.gene_parameters, *model.edge_parameters, Parameter(ON, switch=True)):
            span = layout.span(p.name)
            values[span], lower[span], upper[span] = p.start, p.lower, p.upper
            free[span], log[span], switch[span] = p.lower < p.upper, p.log, p.switch
            if p.for_inputs:
                dosed = experiment.scheduled[layout.edge_regulator]
                lower[span][dosed], upper[span][dosed] = p.for_inputs.lower, p.for_inputs.upper
            if p.self_guess is not None:
                values[span][layout.is_self_edge] = p.self_guess
        free[layout.span(ON)] = objective.switches_edges & ~(layout.is_self_edge & model.self_edge)
        for name in objective.controls:
            free[layout.span(name)] = False

        timeline, targets = experiment.timeline, layout.targets
        top, shares = experiment.top[targets], experiment.shares[:, targets]
        measured = experiment.weights[: len(timeline.times), targets] > 0
        informed = np.logical_or.reduceat(measured, timeline.first_sample[:-1])

        span = layout.span(START)
        least = experiment.floor[targets] if model.positive else np.minimum(experiment.start[:, targets], 0)
        start = np.maximum(experiment.start[:, targets] / np.where(shares > 0, shares, 1), least)
        missing = ~measured[timeline.first_sample[:-1]]
        reach = np.where(missing, 1.0, START_RANGE) * top
        values[span], upper[span] = start.ravel(), (start + reach).ravel()
        lower[span] = np.maximum(start - reach, least).ravel()
        free[span] = (informed & (missing | fit_starts)).ravel()

        span = layout.span(STIMULUS)
        upper[span] = np.tile(STIMULUS_RANGE * top / experiment.interval, len(layout.courses))
        lower[span] = -upper[span]
        stimulated = np.logical_or.reduceat(timeline.stimulated, timeline.first_piece[:-1])
        free[span] = (informed & stimulated[:, None]).ravel()
        return cls(values, lower, upper, free, log, switch)

    def select(self, slots: np.ndarray) -> "Space":
        return Space(*(getattr(self, entry.name)[slots] for entry in fields(self)))

    def encode(self, values: np.ndarray) -> np.ndarray:
        """`positions[..., variable]` from `values[..., slot]`."""
        positions, log = values[..., self.free], self.log[self.free]
        positions[..., log] = np.log(np.maximum(positions[..., log], self.lower[self.free & self.log]))
        return positions

    def decode(self, positions: np.ndarray) -> np.ndarray:
        """`values[slot, individual]` from `positions[individual, variable]`."""
        free, log, switch = self._rows
        values = np.empty((len(self.values), len(positions)))
        values[:] = self.values[:, None]
        values[free] = positions.T
        if len(log):
            values[log] = np.exp(values[log])
        if len(switch):
            values[switch] = values[switch] >= 0.5
        return values

    @cached_property
    def _rows(self) -> tuple[np.ndarray, ...]:
        return tuple(np.flatnonzero(self.free & kind) for kind in (True, self.log, self.switch))
