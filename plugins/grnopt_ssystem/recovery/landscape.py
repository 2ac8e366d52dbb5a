"""A fitting problem as the selection sees it: residuals and their slopes, in centred variables.

A rate constant is taken as the logarithm of its flux with every gene at its usual level. An order can then
be added or dropped without changing that flux, and one weak prior suits all genes.
"""

from dataclasses import replace

import numpy as np

from grnopt import DIVERGED, Fitting
from grnopt_ssystem.model import RATE_OF, usual_logs

NUDGE = 1e-6
#: The weak prior: a gene turns over this share of its level in a sampling interval, by first-order decay.
TURNOVER = 0.3
SPREADS = {"alpha": 2.0, "beta": 2.0, "g": 1.5, "h": 1.5, "stimulus": 0.1}
#: The engine gives residuals of this size where a simulation diverged.
WILD = np.sqrt(DIVERGED) / 2


class Landscape:
    """A position holds the fitting's free slots. `centre` and `precision` are their prior."""

    def __init__(self, fitting: Fitting) -> None:
        self.fitting, self.problem, self.evaluations = fitting, fitting.problem, 0
        layout, free = fitting.layout, fitting.space.free
        usual, targets = usual_logs(fitting), len(layout.targets)
        centre, precision = np.zeros((2, len(free)))
        for name, spread in SPREADS.items():
            precision[layout.span(name)] = spread**-2
        centre[layout.span("h")] = layout.is_self_edge

        shifts = np.zeros((len(free), len(RATE_OF), targets))
        slots, is_rate = np.arange(len(free)), np.zeros(len(free), dtype=bool)
        for term, (order, rate) in enumerate(RATE_OF.items()):
            shifts[slots[layout.span(order)], term, layout.edge_target] = usual[layout.edge_regulator]
            centre[layout.span(rate)] = np.log(TURNOVER) + usual[layout.targets]
            is_rate[layout.span(rate)] = True
        self._shifts, self._rates = shifts[free].reshape(free.sum(), -1), np.flatnonzero(is_rate[free])
        self.centre, self.precision, self.owner = centre[free], precision[free], layout.owner[free]
        self.lower = np.where(is_rate[free], -np.inf, self.problem.lower)
        self.upper = np.where(is_rate[free], np.inf, self.problem.upper)
        on_own_synthesis = np.zeros(len(free), dtype=bool)
        on_own_synthesis[layout.span("g")] = layout.is_self_edge
        self.on_own_synthesis = on_own_synthesis[free]

        # A start or a stimulus acts on one course alone, so one probe serves it in all courses.
        course, probe = np.full(len(free), -1), slots.copy()
        for name in ("start", "stimulus"):
            span = layout.span(name)
            course[span], target = np.divmod(slots[span] - span.start, targets)
            probe[span] = span.start + target
        self._probe, self._course = probe[free], course[free]
        self._sample_course = fitting.experiment.timeline.sample_course

    @property
    def guess(self) -> np.ndarray:
        """The position of the fitting's present values."""
        assert self.problem.guess is not None
        position = self.problem.guess.copy()
        position[self._rates] += position @ self._shifts
        return position

    def at(self, position: np.ndarray) -> Fitting:
        return self.fitting.with_values(self.fitting.space.decode(self._uncentred(position[None]))[:, 0])

    def finer(self) -> "Landscape":
        """The same, with the kernel's steps halved."""
        return Landscape(replace(self.fitting, steps=2 * self.fitting.steps))

    def penalty(self, positions: np.ndarray) -> np.ndarray:
        return (positions - self.centre) ** 2 @ self.precision

    def residuals(self, positions: np.ndarray) -> np.ndarray:
        """`residuals[individual, sample, target]`"""
        assert self.problem.residuals
        self.evaluations += len(positions)
        flat = self.problem.residuals(self._uncentred(positions))
        return flat.reshape(len(positions), len(self._sample_course), -1)

    def slopes(self, position: np.ndarray, variables: np.ndarray) -> np.ndarray:
        """`slopes[variable, sample, target]` of the residuals, by finite differences."""
        probes, probe = np.unique(self._probe[variables], return_inverse=True)
        positions = np.tile(position, (len(probes) + 1, 1))
        positions[probe, variables] += NUDGE
        residuals = self.residuals(positions)
        changes = residuals[:-1] - residuals[-1]
        changes[np.abs(changes) > 1] = 0.0  # a probe that diverged
        course = self._course[variables, None]
        slopes = changes[probe]
        slopes *= (((course < 0) | (course == self._sample_course)) / NUDGE)[..., None]
        return slopes

    def _uncentred(self, positions: np.ndarray) -> np.ndarray:
        positions = positions.copy()
        positions[:, self._rates] -= positions @ self._shifts
        return positions
