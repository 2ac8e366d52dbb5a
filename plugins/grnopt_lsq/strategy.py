"""Levenberg-Marquardt within bounds, from several starts at once.

A step solves (J'J + damping diag(J'J)) move = -J'r. The finite-difference Jacobians of all starts are
one population, and so are the moves at several dampings, of which each start takes its best.
"""

from dataclasses import dataclass

import numpy as np

from grnopt import DIVERGED, Population, Problem, Strategy, option

#: The finite difference, as a share of each variable's range.
NUDGE = 1e-7
DAMPINGS = np.array([0.01, 0.1, 1.0, 30.0])
#: Random starts are the best of this many draws each.
DRAWS = 8
#: Starts share a population of probes up to this size, which bounds the memory of large problems.
LARGEST_BATCH = 512


@dataclass(frozen=True, eq=False)
class Descents(Population):
    """One individual for each start, with its damping, and whether it is still `moving`."""

    damping: np.ndarray
    moving: np.ndarray


@dataclass(frozen=True)
class LeastSquares(Strategy[Descents]):
    """Multi-start Levenberg-Marquardt, for objectives that are sums of squares."""

    name = "least-squares"
    needs_residuals = True

    starts: int = option(4, "how many descents to run; the first begins at the guess", ge=1)
    tolerance: float = option(1e-4, "a descent ends when a step gains less than this share of its loss", ge=0)

    def start(self, problem: Problem, rng: np.random.Generator) -> Descents:
        positions = problem.uniform(1 + DRAWS * (self.starts - 1), rng)
        if problem.guess is not None:
            # Most of a wide box diverges or is flat, so draws are pulled towards the guess.
            pull = rng.uniform(0.1, 0.7, (len(positions), 1))
            positions = np.where(
                problem.switches, positions, problem.guess + pull * (positions - problem.guess)
            )
            positions[0] = problem.guess
        losses = problem.losses(positions)
        kept = np.concatenate([[0], 1 + np.argsort(losses[1:, 0], kind="stable")[: self.starts - 1]])
        return Descents(positions[kept], losses[kept], np.full(self.starts, 1e-2), np.full(self.starts, True))

    def step(self, problem: Problem, state: Descents, rng: np.random.Generator) -> Descents:
        positions, losses, damping = state.positions.copy(), state.losses[:, 0].copy(), state.damping.copy()
        active = np.flatnonzero(state.moving)
        together = max(1, LARGEST_BATCH // (len(problem.lower) + 1))
        groups = np.split(active, range(together, len(active), together))
        moves = np.concatenate([_moves(problem, positions[group], damping[group]) for group in groups])
        trials = np.concatenate([moves, _flips(problem, positions[active])], axis=1)
        tried = problem.losses(trials.reshape(-1, trials.shape[2])).reshape(trials.shape[:2])

        best = tried.argmin(axis=1)
        gain = np.maximum(losses[active] - tried.min(axis=1), 0)
        better = gain > 0
        positions[active[better]] = trials[better, best[better]]
        losses[active[better]] = tried.min(axis=1)[better]
        taken = DAMPINGS[tried[:, : len(DAMPINGS)].argmin(axis=1)]
        damping[active] = np.maximum(damping[active] * np.where(better, taken, 1e4), 1e-12)

        # A start also ends once, at its present pace, it could not catch the leader.
        slow = gain <= np.maximum(self.tolerance * losses[active], (losses[active] - losses.min()) / 50)
        moving = state.moving.copy()
        moving[active] = np.where(better, ~slow, damping[active] < 1e6) & (losses[active] < DIVERGED)
        return Descents(positions, losses[:, None], damping, moving, converged=not moving.any())


def _moves(problem: Problem, positions: np.ndarray, damping: np.ndarray) -> np.ndarray:
    """Where each start would go at each damping: `[start, damping, variable]`."""
    assert problem.residuals
    span = problem.upper - problem.lower
    smooth = np.flatnonzero(~problem.switches & (span > 0))
    here, lower, upper = positions[:, smooth], problem.lower[smooth], problem.upper[smooth]
    nudge = np.where(here + NUDGE * span[smooth] > upper, -NUDGE, NUDGE)
    diagonal = np.arange(len(smooth))
    probes = np.repeat(positions[:, None], len(smooth) + 1, axis=1)
    probes[:, 1 + diagonal, smooth] += nudge * span[smooth]
    residuals = problem.residuals(probes.reshape(-1, len(span))).reshape(*probes.shape[:2], -1)

    jacobian = (residuals[:, 1:] - residuals[:, :1]) / nudge[..., None]
    gradient = np.einsum("svr,sr->sv", jacobian, residuals[:, 0])
    free = ~(((here <= lower) & (gradient > 0)) | ((here >= upper) & (gradient < 0)))
    curvature = jacobian @ jacobian.transpose(0, 2, 1) * (free[:, :, None] & free[:, None, :])
    # A floor keeps a variable that hardly matters here from being thrown to its bound.
    scale = curvature[:, diagonal, diagonal]
    scale = scale + 1e-3 * scale.sum(axis=1, keepdims=True) / max(len(smooth), 1) + 1e-100
    damped = np.repeat(curvature[:, None], len(DAMPINGS), axis=1)
    damped[..., diagonal, diagonal] += np.outer(damping, DAMPINGS)[..., None] * scale[:, None]
    move = np.linalg.solve(damped, -(gradient * free)[:, None, :, None])[..., 0]

    moved = np.repeat(positions[:, None], len(DAMPINGS), axis=1)
    moved[..., smooth] = np.clip(here[:, None] + move * span[smooth], lower, upper)
    return moved


def _flips(problem: Problem, positions: np.ndarray) -> np.ndarray:
    """Each start with one switch thrown: `[start, switch, variable]`."""
    switches = np.flatnonzero(problem.switches & (problem.lower < 0.5) & (problem.upper >= 0.5))
    flipped = np.repeat(positions[:, None], len(switches), axis=1)
    thrown = np.where(positions[:, switches] < 0.5, problem.upper[switches], problem.lower[switches])
    flipped[:, np.arange(len(switches)), switches] = thrown
    return flipped
