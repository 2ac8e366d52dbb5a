"""The one rule for the kernel's step size: a loss stands if half the step gives the same (step doubling).

A kernel takes fixed steps. Where a model is stiff, they give curves that solve no ODE, and among a
million tries some of those fit the data better than any true solution.
"""

from collections.abc import Callable, Sequence

import numpy as np

from grnopt.interfaces.strategy import DIVERGED

#: The kernel's usual number of steps in a sampling interval, which are halved at most so many times.
STEPS, HALVINGS = 4, 3
#: Two losses agree within this share, and this much for each sample.
AGREEMENT, NEGLIGIBLE = 0.01, 1e-8
#: A kernel takes this many individuals as fast as one.
TOGETHER = 16

Losses = Callable[[np.ndarray], np.ndarray]


def agree(coarse: np.ndarray, fine: np.ndarray, samples: int) -> np.ndarray:
    return np.abs(coarse - fine) <= AGREEMENT * np.minimum(coarse, fine) + NEGLIGIBLE * samples


def checked_losses(ever_finer: Sequence[Losses], samples: int, positions: np.ndarray) -> np.ndarray:
    """`losses[individual, goal]`, in which none leads unless shorter steps bear out its first goal."""
    losses = ever_finer[0](positions)
    order, done = np.argsort(losses[:, 0], kind="stable"), 0
    while done < len(order) and losses[order[done], 0] < losses[order[:done], 0].min(initial=DIVERGED):
        unchecked = order[done : 2 * done + TOGETHER]
        done += len(unchecked)
        for finer in ever_finer[1:]:
            again = finer(positions[unchecked])
            differs = ~agree(losses[unchecked, 0], again[:, 0], samples)
            losses[unchecked[differs]] = again[differs]
            if not len(unchecked := unchecked[differs & (again[:, 0] < DIVERGED)]):
                break
    return losses
