"""Levenberg-Marquardt for many individuals at once, each with its own edges, data and prior.

An individual minimises |weight * (errors - aim)|^2 + |position - centre|^2 over its `moved` variables.
"""

from dataclasses import dataclass

import numpy as np

from grnopt.run.posterior.target import Target

NUDGE = 1e-6
DAMPINGS = np.array([0.03, 1.0, 30.0])


@dataclass(frozen=True, eq=False)
class Descent:
    """All but the `weight[row]` have a row for each individual."""

    target: Target
    weight: np.ndarray
    on: np.ndarray
    moved: np.ndarray
    aim: np.ndarray
    centre: np.ndarray

    @classmethod
    def to_data(
        cls, target: Target, weight: np.ndarray, on: np.ndarray, *, series: bool = False
    ) -> "Descent":
        """Fit the model's parameters and, if asked, each `series`' own, under the model's prior."""
        moved = target.variables(on) & (series | ~target.of_series)
        centre = np.tile(target.guess, (len(on), 1))
        return cls(target, weight, on, moved, np.zeros((len(on), len(weight))), centre)

    @property
    def columns(self) -> np.ndarray:
        """`[individual, column]`: its moved variables, then others to make the rows equally long."""
        return np.argsort(~self.moved, axis=1, kind="stable")[:, : self.moved.sum(axis=1).max()]

    def jacobian(self, positions: np.ndarray, errors: np.ndarray, who: np.ndarray) -> np.ndarray:
        """`[individual, column, row]`, weighted, for the individuals `who`."""
        columns = self.columns[who]
        place, column = np.nonzero(np.take_along_axis(self.moved[who], columns, axis=1))
        probes = positions[who[place]]
        probes[np.arange(len(place)), columns[place, column]] += NUDGE
        jacobian = np.zeros((*columns.shape, len(self.weight)))
        if len(place):
            change = self.target.errors(probes, self.on[who[place]]) - errors[who[place]]
            jacobian[place, column] = change * (self.weight / NUDGE)
        return jacobian

    def run(
        self, start: np.ndarray, steps: int, enough: float, jacobian: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The positions and their errors, once a step gains less than `enough`.

        A `jacobian` that is given serves for every step.
        """
        positions = np.broadcast_to(start, self.moved.shape).copy()
        errors, who = self.target.errors(positions, self.on), np.arange(len(positions))
        losses, damping = (
            self._losses(positions[:, None], errors[:, None], who)[:, 0],
            np.full(len(who), 1e-4),
        )
        for _ in range(steps if self.moved.any() else 0):
            slopes = self.jacobian(positions, errors, who) if jacobian is None else jacobian[who]
            trials = self._moves(positions[who], errors[who], slopes, damping[who], who)
            on = np.repeat(self.on[who], len(DAMPINGS), axis=0)
            outcomes = self.target.errors(np.concatenate(trials), on).reshape(*trials.shape[:2], -1)
            tried = self._losses(trials, outcomes, who)

            best, gain = tried.argmin(axis=1), losses[who] - tried.min(axis=1)
            better = gain > 0
            won, chosen = who[better], (better, best[better])
            positions[won], errors[won], losses[won] = trials[chosen], outcomes[chosen], tried[chosen]
            damping[who] = np.maximum(damping[who] * np.where(better, DAMPINGS[best], 1e4), 1e-12)
            who = who[np.where(better, gain > enough, damping[who] < 100)]
            if not len(who):
                break
        return positions, errors

    def _losses(self, positions: np.ndarray, errors: np.ndarray, who: np.ndarray) -> np.ndarray:
        misfit = (errors - self.aim[who, None]) * self.weight
        stray = (positions - self.centre[who, None]) * self.moved[who, None]
        return (misfit**2).sum(axis=2) + (stray**2).sum(axis=2)

    def _moves(
        self,
        positions: np.ndarray,
        errors: np.ndarray,
        slopes: np.ndarray,
        damping: np.ndarray,
        who: np.ndarray,
    ) -> np.ndarray:
        """Where each would go at each damping: `[individual, damping, variable]`."""
        columns, rows = self.columns[who], np.arange(len(who))[:, None]
        here, lower, upper = positions[rows, columns], self.target.lower[columns], self.target.upper[columns]
        gradient = (slopes @ ((errors - self.aim[who]) * self.weight)[..., None])[..., 0]
        gradient += here - self.centre[who[:, None], columns]
        blocked = ((here <= lower) & (gradient > 0)) | ((here >= upper) & (gradient < 0))
        free = self.moved[who[:, None], columns] & ~blocked

        curvature = slopes @ slopes.transpose(0, 2, 1) * (free[:, :, None] & free[:, None, :])
        usual = 1 + np.einsum("icc->i", curvature) / np.maximum(free.sum(axis=1), 1)
        ridge = 1 + np.outer(damping * usual, DAMPINGS)
        damped = curvature[:, None] + ridge[..., None, None] * np.eye(columns.shape[1])
        move = np.linalg.solve(damped, -(gradient * free)[:, None, :, None])[..., 0]

        moved = np.repeat(positions[:, None], len(DAMPINGS), axis=1)
        there = np.where(
            free[:, None], np.clip(here[:, None] + move, lower[:, None], upper[:, None]), here[:, None]
        )
        np.put_along_axis(moved, columns[:, None], there, axis=2)
        return moved
