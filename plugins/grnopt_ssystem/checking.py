"""Keep a long search from being led by the integrator's error.

Most of an S-system's parameter space is stiff. There the kernel's fixed steps give curves that solve no
ODE, and among a million tries some of those fit the data better than any true solution.
"""

from dataclasses import fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from grnopt import DIVERGED, Fitting, Problem

#: Leaders are simulated again with this many times the steps, until two losses agree, this many at once.
FINER = (3, 12)
TOGETHER = 16
#: A loss stands unless that changes it by this share.
AGREEMENT = 0.005


class Checked(Fitting):
    """A fitting in which no individual leads a population unless shorter steps bear out its loss."""

    @classmethod
    def of(cls, fitting: Fitting) -> Self:
        return cls(**{entry.name: getattr(fitting, entry.name) for entry in fields(fitting)})

    @property
    def problem(self) -> Problem:
        return replace(super().problem, function=self._checked_losses)

    def answer(self, positions: np.ndarray) -> Self:
        return super().answer(positions[[self._checked_losses(positions).argmin()]])

    @cached_property
    def _finer(self) -> list[Self]:
        return [replace(self, steps=factor * self.steps) for factor in FINER]

    def _checked_losses(self, positions: np.ndarray) -> np.ndarray:
        losses = self.losses(self.trial(positions)).sum(axis=1)
        order, done = np.argsort(losses[:, 0], kind="stable"), 0
        while done < len(order) and losses[order[done]] < losses[order[:done]].min(initial=DIVERGED):
            leaders = order[done : 2 * done + TOGETHER]
            done += len(leaders)
            losses[leaders] = self._borne_out(positions[leaders], losses[leaders])
        return losses

    def _borne_out(self, positions: np.ndarray, losses: np.ndarray) -> np.ndarray:
        """Each loss gives way to that of shorter steps, until two agree or one diverges."""
        losses, doubted = losses.copy(), np.arange(len(losses))
        for finer in self._finer:
            again = finer.losses(finer.trial(positions[doubted])).sum(axis=1)
            differs = ~np.isclose(again, losses[doubted], AGREEMENT, 1e-7)[:, 0]
            losses[doubted[differs]] = again[differs]
            doubted = doubted[differs & (again[:, 0] < DIVERGED)]
            if not len(doubted):
                break
        return losses
