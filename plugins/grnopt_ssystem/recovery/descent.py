"""The likeliest values of a given set of variables, by reweighted Levenberg-Marquardt."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grnopt_ssystem.recovery.landscape import Landscape
from grnopt_ssystem.recovery.noise import Noise

#: A kernel takes 16 individuals as fast as one, so each iteration tries this many steps.
DAMPINGS = np.array([1e-8, 1e-4, 1e-2, 1.0])
LENGTHS = np.array([0.1, 0.4, 1.0, 1.6])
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
    noise: Noise
    misfit: float


def best_of(landscape: Landscape, positions: np.ndarray, used: np.ndarray, noise: Noise) -> Estimate:
    positions = positions.clip(landscape.lower, landscape.upper) * used
    residuals, penalties = landscape.residuals(positions), landscape.penalty(positions)
    best = (noise.misfit(residuals) + penalties).argmin()
    noise = noise.learned(residuals[best])
    misfit = float(noise.misfit(residuals[best]) + penalties[best])
    return Estimate(positions[best], used, residuals[best], noise, misfit)


def normal_equations(
    landscape: Landscape, at: Estimate, variables: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """G and p, such that a step s of these variables changes the misfit by about s'Gs - 2 p's."""
    roots = np.sqrt(at.noise.weights(at.residuals))
    slopes = landscape.slopes(at.position, variables)
    slopes *= roots
    slopes = slopes.reshape(len(variables), -1)
    gram, pull = slopes @ slopes.T, -slopes @ (roots * at.residuals).ravel()
    precision = landscape.precision[variables]
    gram[np.diag_indices_from(gram)] += precision + 1e-12 * gram.diagonal() + 1e-9
    return gram, pull - precision * (at.position - landscape.centre)[variables]


def descend(
    landscape: Landscape, estimate: Estimate, spent: Callable[[], bool], goal: float = np.inf
) -> Estimate:
    """Give up early if the misfit is not going to fall below the `goal`."""
    variables = np.flatnonzero(estimate.used)
    lower, upper = landscape.lower[variables], landscape.upper[variables]
    for _ in range(MOST_ITERATIONS):
        if spent():
            break
        gram, pull = normal_equations(landscape, estimate, variables)
        here = estimate.position[variables]
        loose = ~(((here <= lower) & (pull < 0)) | ((here >= upper) & (pull > 0)))
        damped = gram * np.outer(loose, loose) + DAMPINGS[:, None, None] * np.diag(gram.diagonal())
        steps = np.linalg.solve(damped, (pull * loose)[None, :, None])[..., 0]
        positions = np.tile(estimate.position, (len(DAMPINGS) * len(LENGTHS), 1))
        positions[:, variables] += (LENGTHS[:, None, None] * steps).reshape(len(positions), -1)
        moved = best_of(landscape, positions, estimate.used, estimate.noise)
        gain = estimate.misfit - moved.misfit
        estimate = moved if gain > 0 else estimate
        if gain < SETTLED or estimate.misfit - PATIENCE * gain > goal:
            break
    return estimate
