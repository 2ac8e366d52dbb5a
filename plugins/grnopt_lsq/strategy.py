"""Levenberg-Marquardt within bounds, from several starts at once, and for many genes side by side."""

from dataclasses import dataclass

import numpy as np

from grnopt import DIVERGED, Iterate, Population, Posterior, Problem, Strategy, option

#: The tolerance from a mere guess and from an estimate, which is worth so many starts.
COLD, WARM, WORTH = 1e-4, 2e-2, 4
#: Random starts are the best of this many draws each.
DRAWS = 8
#: Starts share a population of probes up to this size, which bounds the memory of large problems.
LARGEST_BATCH = 512


@dataclass(frozen=True, eq=False)
class Descents(Population):
    """One individual for each start. `[start, part]`: the damping, and whether it is still `moving`."""

    damping: np.ndarray
    moving: np.ndarray


@dataclass(frozen=True)
class LeastSquares(Strategy[Descents]):
    """Multi-start Levenberg-Marquardt, for objectives that are sums of squares."""

    name = "least-squares"
    procedure = "Parameters were estimated by bounded Levenberg-Marquardt least squares."
    citation = "Marquardt 1963, J Soc Indust Appl Math 11:431-441"
    needs_residuals = True
    separable = threads = True

    starts: int = option(4, "how many descents to run; a screen's estimate stands for up to 4 of them", ge=1)
    tolerance: float | None = option(
        None,
        "a descent ends on gaining under this share of its loss: 1e-4, or 0.02 from an estimate",
        ge=0,
    )

    def start(self, problem: Problem, rng: np.random.Generator) -> Descents:
        starts = max(self.starts - (WORTH - 1) * problem.warm, 1)
        positions = problem.uniform(1 + DRAWS * (starts - 1), rng)
        if problem.guess is not None:
            # Most of a wide box diverges or is flat, so draws are pulled towards the guess.
            pull = rng.uniform(0.1, 0.7, (len(positions), 1))
            positions = np.where(
                problem.switches, positions, problem.guess + pull * (positions - problem.guess)
            )
            positions[0] = problem.guess
        at = Posterior(problem).start(positions)
        kept = np.insert(1 + np.argsort(at.losses[1:], axis=0, kind="stable")[: starts - 1], 0, 0, axis=0)
        positions, losses = (
            np.take_along_axis(table, rows, axis=0)
            for table, rows in ((positions, kept[:, problem.owner]), (at.losses, kept))
        )
        return Descents(positions, losses, at.damping[:starts], np.full(losses.shape, True))

    def step(self, problem: Problem, state: Descents, rng: np.random.Generator) -> Descents:
        before = Iterate(state.positions, state.losses, state.damping)
        after, posterior = Iterate(*map(np.copy, before)), Posterior(problem)
        active = np.flatnonzero(state.moving.any(axis=1))
        together = max(1, LARGEST_BATCH // (len(problem.lower) // problem.parts + 1))
        for group in np.split(active, range(together, len(active), together)):
            at = Iterate(*(table[group] for table in before))
            moved = posterior.step(at, _flips(problem, at.positions))
            # A part that has ended stays as it is, so that its answer does not depend on the others.
            moving = state.moving[group]
            after.positions[group] = np.where(moving[:, problem.owner], moved.positions, at.positions)
            after.losses[group] = np.where(moving, moved.losses, at.losses)
            after.damping[group] = moved.damping

        # A start also ends once, at its present pace, it could not catch the leader.
        tolerance = (WARM if problem.warm else COLD) if self.tolerance is None else self.tolerance
        gain, losses = state.losses - after.losses, after.losses
        slow = gain <= np.maximum(tolerance * losses, (losses - losses.min(axis=0)) / 50)
        moving = state.moving & np.where(gain > 0, ~slow, after.damping < 1e6) & (losses < DIVERGED)
        return Descents(*after, moving, converged=not moving.any())


def _flips(problem: Problem, positions: np.ndarray) -> np.ndarray:
    """Each start with one switch of each part thrown: `[start, switch, variable]`."""
    switches = np.flatnonzero(problem.switches & (problem.lower < 0.5) & (problem.upper >= 0.5))
    switches = switches[np.argsort(problem.owner[switches], kind="stable")]
    turn = np.arange(len(switches)) - np.searchsorted(problem.owner[switches], problem.owner[switches])
    flipped = np.repeat(positions[:, None], turn.max(initial=-1) + 1, axis=1)
    thrown = np.where(positions[:, switches] < 0.5, problem.upper[switches], problem.lower[switches])
    flipped[:, turn, switches] = thrown
    return flipped
