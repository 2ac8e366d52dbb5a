"""A few least-squares steps for one child.

An edge that is switched on with random parameters nearly always fits worse, and is lost before crossover
and mutation can tune it. A short descent shows what its set of switches is worth.
"""

import numpy as np

from grnopt import Problem

STEPS = 10
#: The share of descents that keep only the child's switches, and start from the problem's guess.
AFRESH = 0.7
#: The finite difference, as a share of each variable's range.
NUDGE = 1e-7


def descended(problem: Problem, position: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Throw up to two of its switches, and then fit its other variables to the problem's residuals."""
    from scipy.optimize import least_squares

    position, residuals = position.copy(), problem.residuals
    assert residuals
    thrown = rng.permutation(np.flatnonzero(problem.switches))[: rng.integers(3)]
    position[thrown] = np.where(position[thrown] < 0.5, problem.upper[thrown], problem.lower[thrown])
    smooth = ~problem.switches & (problem.lower < problem.upper)
    # Parameters of edges that are off drift to where the loss is flat, so most descents start afresh.
    if problem.guess is not None and rng.random() < AFRESH:
        position[smooth] = problem.guess[smooth]
    lower, span = problem.lower[smooth], (problem.upper - problem.lower)[smooth]

    def placed(shares: np.ndarray) -> np.ndarray:
        positions = np.tile(position, (len(shares), 1))
        positions[:, smooth] = lower + span * shares
        return positions.clip(problem.lower, problem.upper)

    def jacobian(share: np.ndarray) -> np.ndarray:
        nudge = np.where(share > 0.5, -NUDGE, NUDGE)
        found = residuals(placed(np.vstack([share, share + np.diag(nudge)])))
        return (found[1:] - found[0]).T / nudge

    if not smooth.any():
        return position
    start = ((position[smooth] - lower) / span).clip(0, 1)
    with np.errstate(all="ignore"):
        fit = least_squares(
            lambda share: residuals(placed(share[None]))[0], start, jacobian, (0, 1), max_nfev=STEPS
        )
    return placed(fit.x[None])[0]
