"""An objective scores each individual on its own, and by the data that there is.

It is given a prior network, and the first installed model that it accepts. Predictions are made up, so
that what the objective should say of them is known.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from grnopt.engine.posing import pose
from grnopt.engine.trial import Batch
from grnopt.errors import InputError, PluginError
from grnopt.interfaces.objective import Objective
from grnopt.interfaces.screen import Knowledge
from grnopt.run.registry import part, registry
from grnopt.testing.demands import require, require_repeatable, require_shape
from grnopt.testing.samples import course, true_edges

INDIVIDUALS = 7


def gives_a_loss_for_each_goal(objective: Objective) -> None:
    trial = _trial(objective)
    losses, targets = objective.losses(trial), trial.observed.shape[1]
    require_shape(losses, (INDIVIDUALS, targets, len(objective.goals)), "losses[individual, target, goal]")
    require(np.isfinite(losses).all(), "It gives NaN or infinity for finite predictions. Is a divisor 0?")


def residuals_make_up_the_loss(objective: Objective) -> None:
    trial = _trial(objective)
    squares, losses = (objective.residuals(trial) ** 2).sum(axis=1), objective.losses(trial)[..., 0]
    require_shape(squares, losses.shape, "residuals[individual, residual, target], summed over axis 1,")
    require(np.allclose(squares, losses), "The squares of its residuals do not sum to its loss.")


def scores_each_individual_alone(objective: Objective) -> None:
    trial = _trial(objective)
    alone = objective.losses(replace(trial, values=trial.values[:, 2:3]))
    require(np.allclose(alone[0], objective.losses(trial)[2]), "An individual's loss depends on the others.")


def repeats_and_changes_nothing(objective: Objective) -> None:
    trial = _trial(objective)
    given = (trial.values, trial.observed, trial.weights, trial.floor)
    before = [values.copy() for values in given]
    require_repeatable(lambda: objective.losses(trial), np.array_equal)
    require(all(map(np.array_equal, given, before)), "It writes to the trial's arrays. Work on copies.")


def prefers_the_closer_prediction(objective: Objective) -> None:
    trial = _trial(objective)
    near, far = (_losses_of(objective, trial, trial.observed + miss * _wobble(trial)) for miss in (0.01, 0.3))
    require((near < far).any(), "A close prediction scores no better than a far one. Losses are minimised.")


def ignores_gaps(objective: Objective) -> None:
    trial = _trial(objective)
    levels = trial.observed + 0.01 * _wobble(trial)
    bridged = np.where(trial.weights > 0, levels, np.roll(levels, 1, axis=0))
    zeros = _losses_of(objective, trial, np.where(trial.weights > 0, levels, 0.0))
    require(
        (_losses_of(objective, trial, bridged) <= zeros + 1e-9).all(),
        "It reads a gap in the data as a level of 0. Multiply by trial.weights.",
    )


def never_favours_divergence(objective: Objective) -> None:
    trial = _trial(objective)
    levels = trial.observed + 0.3 * _wobble(trial)
    diverged = _losses_of(objective, trial, np.where(np.arange(len(levels))[:, None] < 2, levels, np.nan))
    require(
        not (diverged < _losses_of(objective, trial, levels)).any(),
        "An individual gains by diverging. Let NaN through to the loss, where the core replaces it.",
    )


def chooses_one_answer(objective: Objective) -> None:
    trial = _trial(objective)
    chosen = objective.choose(trial, objective.losses(trial))
    require(isinstance(chosen, Batch) and len(chosen) == 1, "`choose` must give a trial of one individual.")


def _trial(objective: Objective) -> Batch:
    data, refusals = course(), []
    knowledge = Knowledge(data.genes, prior=true_edges())
    for name in registry().names("model"):
        try:
            fitting = pose(data, part("model", name), objective, knowledge=knowledge)
            trial = fitting.trial(fitting.problem.uniform(INDIVIDUALS, np.random.default_rng(0)))
            trial = replace(trial, simulate=_made_up(trial))
            objective.losses(trial)
            return trial
        except InputError as error:
            refusals.append(f"{name}: {error}")
    raise PluginError(f"It accepts no installed model. {' '.join(refusals)}")


def _made_up(trial: Batch) -> Callable[[np.ndarray], np.ndarray]:
    """Predictions that depend on all of an individual's values, and on nothing else."""
    observed, wobble = trial.observed.copy(), _wobble(trial)
    return lambda values: observed + 0.2 * np.sin(values.sum(axis=0))[:, None, None] * wobble


def _wobble(trial: Batch) -> np.ndarray:
    return np.random.default_rng(0).uniform(0.2, 1, trial.observed.shape)


def _losses_of(objective: Objective, trial: Batch, levels: np.ndarray) -> np.ndarray:
    """`losses[individual, goal]`, if all predicted these levels."""
    alike = replace(trial, simulate=lambda values: np.repeat(levels[None], values.shape[1], axis=0))
    with np.errstate(all="ignore"):
        return objective.losses(alike).sum(axis=1)


CHECKS = (
    gives_a_loss_for_each_goal,
    residuals_make_up_the_loss,
    scores_each_individual_alone,
    repeats_and_changes_nothing,
    prefers_the_closer_prediction,
    ignores_gaps,
    never_favours_divergence,
    chooses_one_answer,
)
