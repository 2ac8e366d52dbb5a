"""A fitting problem as the selection sees it: a posterior in centred variables, and descents on it.

A rate constant is taken as the logarithm of its flux with every gene at its usual level. An order can then
be added or dropped without changing that flux, and one weak prior suits all genes. The noise is Student's t,
whose heavy tails keep a few wild residuals, such as those of an interval that the samples do not resolve,
from choosing an order.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from grnopt import DIVERGED, Fitting, NoiseModel, Posterior, counted, redundancy
from grnopt_ssystem.model import RATE_OF, usual_logs

#: The weak prior: a gene turns over this share of its level in a sampling interval, by first-order decay.
TURNOVER = 0.3
SPREADS = {"alpha": 2.0, "beta": 2.0, "g": 1.5, "h": 1.5, "stimulus": 0.1}
#: The engine gives residuals of this size where a simulation diverged.
WILD = np.sqrt(DIVERGED) / 2
TAILS = 5.0
#: A fit absorbs part of any drift, so the correlation of neighbouring residuals is raised by this factor.
ABSORBED = 1.3
#: A kernel takes 16 individuals as fast as one, so each iteration tries this many steps.
DAMPINGS = np.array([1e-8, 1e-4, 1e-2, 1.0])
LENGTHS = (0.1, 0.4, 1.0, 1.6)
MOST_ITERATIONS = 30
#: A descent ends once an iteration gains less than this, or could not reach its goal in so many more.
SETTLED = 0.3
PATIENCE = 4


@dataclass(frozen=True, eq=False)
class Estimate:
    """A `position` that is 0 outside the variables `used`. `misfit` is -2 log posterior."""

    position: np.ndarray
    used: np.ndarray
    residuals: np.ndarray
    noise: NoiseModel
    misfit: float

    @property
    def redundancy(self) -> np.ndarray:
        """For each target, how many samples are worth one. Errors below the least noise are independent."""
        tamed = self.residuals * np.sqrt(self.noise.weights(self.residuals))
        return redundancy(tamed, self.noise.samples, ABSORBED)


class Landscape:
    """A position holds the fitting's free parameters. `centre` and `precision` are their prior."""

    def __init__(self, fitting: Fitting) -> None:
        self.fitting, self.evaluations = fitting, 0
        posed, free = counted(fitting.problem), fitting.free
        usual, targets = usual_logs(fitting), [fitting.nodes.index(target) for target in fitting.targets]
        centre, precision = np.zeros((2, len(free)))
        for name, spread in SPREADS.items():
            precision[fitting.rows(name)] = spread**-2
        centre[fitting.rows("h")] = fitting.is_self_edge

        shifts = np.zeros((len(free), len(RATE_OF), len(targets)))
        rows, (is_rate, on_own_synthesis) = np.arange(len(free)), np.zeros((2, len(free)), dtype=bool)
        for term, (order, rate) in enumerate(RATE_OF.items()):
            shifts[rows[fitting.rows(order)], term, fitting.edge_target] = usual[fitting.edge_regulator]
            centre[fitting.rows(rate)] = np.log(TURNOVER) + usual[targets]
            is_rate[fitting.rows(rate)] = True
        on_own_synthesis[fitting.rows("g")] = fitting.is_self_edge
        self._shifts, self._rates = shifts[free].reshape(free.sum(), -1), np.flatnonzero(is_rate[free])
        self.centre, self.precision, self.owner = centre[free], precision[free], fitting.owner[free]
        self.on_own_synthesis, self.samples = on_own_synthesis[free], sample_counts(fitting)

        assert posed.guess is not None and posed.residuals
        #: The position of the fitting's present values.
        self.guess, self._residuals = posed.guess.copy(), posed.residuals
        self.guess[self._rates] += posed.guess @ self._shifts
        lower, upper = np.where(is_rate[free], [[-1e3], [1e3]], [posed.lower, posed.upper])
        self.problem = replace(posed, lower=lower, upper=upper, residuals=self.residuals)

    def at(self, position: np.ndarray) -> Fitting:
        return self.fitting.at(self._uncentred(position[None])[0])

    def residuals(self, positions: np.ndarray) -> np.ndarray:
        """`residuals[individual, sample, target]`"""
        self.evaluations += len(positions)
        return self._residuals(self._uncentred(positions)).reshape(len(positions), -1, len(self.samples))

    def noise(self, residuals: np.ndarray, least: float) -> NoiseModel:
        scale = np.maximum(np.quantile(np.abs(residuals), 0.75, axis=0), least)
        return NoiseModel(scale, self.samples, TAILS, least).learned(residuals)

    def posterior(self, noise: NoiseModel, used: np.ndarray | bool = True) -> Posterior:
        return Posterior(self.problem, noise, centre=self.centre, precision=self.precision, moving=used)

    def best_of(self, positions: np.ndarray, used: np.ndarray, noise: NoiseModel) -> Estimate:
        """The best of these positions, with the noise that it leaves."""
        positions = positions.clip(self.problem.lower, self.problem.upper) * used
        residuals = self.residuals(positions)
        best = self.posterior(noise).losses(positions, residuals).argmin()
        noise = noise.learned(residuals[best])
        misfit = self.posterior(noise).losses(positions[[best]], residuals[[best]]).item()
        return Estimate(positions[best], used, residuals[best], noise, misfit)

    def descend(self, at: Estimate, spent: Callable[[], bool], goal: float = np.inf) -> Estimate:
        """Reweighted least squares, which gives up if the misfit is not going to fall below the `goal`."""
        for _ in range(MOST_ITERATIONS):
            if spent():
                break
            posterior = self.posterior(at.noise, at.used)
            (positions,) = posterior.trials(at.position[None], DAMPINGS[None, :, None], LENGTHS)
            moved = self.best_of(positions, at.used, at.noise)
            gain = at.misfit - moved.misfit
            at = moved if gain > 0 else at
            if gain < SETTLED or at.misfit - PATIENCE * gain > goal:
                break
        return at

    def _uncentred(self, positions: np.ndarray) -> np.ndarray:
        positions = positions.copy()
        positions[:, self._rates] -= positions @ self._shifts
        return positions


def sample_counts(fitting: Fitting) -> np.ndarray:
    """Each target's measured samples, less one of each series, which only gives its start."""
    measured, series = fitting.trial().weights > 0, fitting.sample_series
    begun = (series == np.arange(series.max() + 1)[:, None]) @ measured
    return np.maximum(measured.sum(axis=0) - begun.sum(axis=0), 1)
