"""Levenberg-Marquardt for many targets at once.

Each minimises |weight * (errors - aim)|^2 + |position - centre|^2 over its own variables.
"""

import numpy as np

from grnopt.run.posterior.misfit import Misfit

DAMPINGS = np.array([0.03, 1.0, 30.0])
#: The descent ends once no target gains more than this in a step.
ENOUGH = 0.3


def descend(
    misfit: Misfit,
    weight: np.ndarray,
    steps: int,
    aim: np.ndarray | float = 0.0,
    centre: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values reached, and each target's loss and errors. The usual centre is the model's guess."""
    prior = misfit.guess if centre is None else centre
    owner, column, targets = misfit.owner, misfit.column, np.arange(len(weight))

    def judged(positions: np.ndarray, errors: np.ndarray) -> np.ndarray:
        stray = misfit.padded(((positions - prior) ** 2).T).sum(axis=1).T
        return (((errors - aim) * weight) ** 2).sum(axis=2) + stray

    position, errors, damping = misfit.position, misfit.left_over, np.full(len(targets), 1e-3)
    (loss,) = judged(position[None], errors[None])
    for _ in range(steps):
        slopes = misfit.slopes(position, errors) * weight[:, None]
        gradient = (slopes @ ((errors - aim) * weight)[..., None])[owner, column, 0] + position - prior
        blocked = ((position <= misfit.lower) & (gradient > 0)) | (
            (position >= misfit.upper) & (gradient < 0)
        )
        slopes[owner[blocked], column[blocked]] = 0
        curvature = slopes @ slopes.transpose(0, 2, 1)
        usual = 1 + np.einsum("tcc->t", curvature) / np.maximum(np.bincount(owner, minlength=len(targets)), 1)
        ridge = 1 + np.outer(DAMPINGS, damping * usual)
        damped = curvature + ridge[..., None, None] * np.eye(curvature.shape[1])
        move = np.linalg.solve(damped, misfit.padded(-gradient * ~blocked)[..., None])[:, owner, column, 0]

        # The last trial stays where it is.
        trials = np.vstack([np.clip(position + move, misfit.lower, misfit.upper), position])
        outcomes = misfit.errors(trials)
        losses = judged(trials, outcomes)
        best, gain = losses.argmin(axis=0), loss - losses.min(axis=0)
        position = trials[best[owner], np.arange(len(owner))]
        errors, loss = outcomes[best, targets], losses[best, targets]
        damping = np.clip(damping * np.r_[DAMPINGS, 1e3][best], 1e-12, 1e6)
        if not np.where(gain > 0, gain > ENOUGH, damping < 10).any():
            break
    return misfit.values(position[None])[:, 0], loss, errors
