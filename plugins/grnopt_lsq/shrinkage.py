"""From a best fit to one that predicts well: the mode of the posterior.

Least squares drives whatever the data leaves open to its bounds, where a knockout then makes it matter.
Under a prior it falls back on the model's guess.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnopt import (
    Context,
    Dataset,
    Findings,
    Fit,
    Fitting,
    Iterate,
    Misfit,
    Stage,
    Trial,
    is_least_squares,
    option,
)

STEPS = 8
#: A descent ends once no target gains more than this in a step.
ENOUGH = 0.3
#: A prior that has to give way counts as this many times wider.
LOOSER = 10.0
#: Posing the others anew pays once this many targets have settled.
SETTLED = 16
#: The work grows with the square of a target's parameters, so stages are left out past this many.
MOST_PARAMETERS = 64


@dataclass(frozen=True)
class Shrinkage(Stage):
    """Weigh each sample by its noise, and hold what the data leaves open near the model's guess."""

    name = "shrinkage"
    procedure = (
        "Gene-by-gene least-squares fits were refined to the posterior mode, with samples weighted by their "
        "estimated noise and a normal prior on each parameter."
    )

    steps: int = option(STEPS, "the most steps of the descent", ge=1)

    def run(self, fit: Fit, context: Context) -> Fit:
        if not is_refinable(fit.fitting):
            note = (
                "The parameters were not shrunk, which takes a sparse model, fitted gene by gene under sse."
            )
            return fit.noting(Findings((note,)))
        fitting = fit.fitting.rewired(fit.fitting.edges[fit.fitting.on])
        fitting, _ = shrunk(fitting, Misfit.of(fitting, context), context, self.steps)
        # Weights by level and the prior can leave a noisy gene worse off than a flat line, and then give way.
        misfit = Misfit.of(fitting, context)
        if len(worse := np.flatnonzero((misfit.errors**2).sum(axis=0) > flat_squares(fitting.trial()))):
            misfit = misfit.select(worse)
            even = np.full_like(misfit.errors, 1 / LOOSER) * misfit.noise.scale.mean(axis=0)
            misfit = replace(misfit, noise=replace(misfit.noise, scale=even))
            fitting = fitting.joined([shrunk(fitting.select(worse), misfit, context, self.steps)[0]])
        return fit.at(fitting)


def flat_squares(trial: Trial, counted: np.ndarray | bool = True) -> np.ndarray:
    """Each target's squared error about its mean, over the samples that are `counted`."""
    weights = trial.weights * np.reshape(counted, (-1, 1))
    flat = np.average(trial.observed, axis=0, weights=weights + 1e-12)
    return (weights * (flat - trial.observed) ** 2).sum(axis=0)


def is_refinable(fitting: Fitting) -> bool:
    """Another objective or form asks for an answer that these squared errors would undo."""
    return fitting.form == "decoupled" and is_sparse(fitting) and is_least_squares(fitting)


def is_dosed(data: Dataset) -> bool:
    """Whether the user gave inputs, beside any that were estimated."""
    return any(not profile.estimated for part in data.series for profile in part.inputs.values())


def is_sparse(fitting: Fitting) -> bool:
    edges = np.bincount(fitting.edge_target, fitting.on, 1).max()
    smooth = sum(not parameter.switch for parameter in fitting.model.edge_parameters)
    return bool(len(fitting.model.gene_parameters) + edges * smooth <= MOST_PARAMETERS)


def shrunk(
    fitting: Fitting, misfit: Misfit, context: Context, steps: int = STEPS
) -> tuple[Fitting, np.ndarray]:
    """The fitting at the mode, and each target's -2 log posterior."""
    blocks, task = misfit.blocks(fitting), partial(_shrink, fitting, misfit)
    found = context.map(partial(task, steps), blocks, "Refining", threads=True, hurried=partial(task, 0))
    values, losses = fitting.values.copy(), np.empty(len(fitting.targets))
    for targets, (own, loss) in zip(blocks, found, strict=True):
        values[fitting.rows_of(targets)], losses[targets] = own, loss
    return fitting.with_values(values), losses


def _shrink(fitting: Fitting, misfit: Misfit, steps: int, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values and losses of some targets. Most settle early, and the descent then goes on without them."""
    fitting, misfit = fitting.select(block), misfit.select(block)
    misfit = replace(misfit, steps=np.full_like(misfit.steps, misfit.steps.max()))
    posterior, targets = misfit.posterior(fitting), np.arange(len(fitting.targets))
    end = posterior.start(fitting.encode(fitting.values)[None])
    for step in range(1, steps + 1):
        own = np.isin(fitting.owner[fitting.free], targets)
        before = Iterate(end.positions[:, own], end.losses[:, targets], end.damping[:, targets])
        end.positions[:, own], end.losses[:, targets], end.damping[:, targets] = after = posterior.step(
            before
        )
        unsettled = targets[after.unsettled(before, ENOUGH)[0]]
        if step == steps or not len(unsettled):
            break
        if len(targets) - len(unsettled) >= SETTLED:
            targets, posterior = unsettled, misfit.select(unsettled).posterior(fitting.select(unsettled))
    return fitting.at(end.positions[0]).values, end.losses[0]
