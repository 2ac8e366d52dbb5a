"""From a best fit to one that predicts well.

Least squares drives whatever the data leaves open to its bounds, where a knockout then makes it matter.
Here it falls back on the model's guess. Mutants also show edges that act only far from the usual levels.
"""

import numpy as np
import pandas as pd

from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.interfaces.network import Network
from grnopt.run.context import Context
from grnopt.run.posterior.descent import Descent
from grnopt.run.posterior.edges import widened
from grnopt.run.posterior.target import Target

#: Each target tries this many of the screen's next edges, and as many from mutants that it does not follow.
CANDIDATES = 4
#: The squared error that an edge must explain, in units of the noise: three standard deviations.
EVIDENCE = 9.0


def refined(fit: Fit, context: Context, screened: Network | None) -> Fit:
    """Shrink the parameters and, if there are mutants and the edges were `screened`, add those that lack."""
    candidates = pd.DataFrame(columns=["regulator", "target", "sign"])
    if screened is not None and (fit.fitting.experiment.shares != 1).any():
        candidates = _candidates(fit, screened)
    fitting = widened(fit.fitting, candidates)
    parts = fitting.split()
    found = context.map(_refine, parts, "Refining", hurried=_unchanged)
    return Fit.of(fitting.joined(list(map(Fitting.with_values, parts, found))), fit.outcomes)


def _candidates(fit: Fit, screened: Network) -> pd.DataFrame:
    fitting, experiment, prior = fit.fitting, fit.fitting.experiment, fit.fitting.knowledge.prior
    targets, names = fitting.layout.targets, np.array(fitting.layout.genes, dtype=object)
    counted, first = experiment.weights[:, targets] > 0, experiment.timeline.first_sample[:-1]
    unexplained = np.where(counted, np.nan_to_num(experiment.observed[:, targets] - fit.curves), 0)
    noise = np.sqrt((unexplained**2).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)) + 1e-300
    shift = (
        np.add.reduceat(unexplained, first)
        / np.maximum(np.add.reduceat(counted, first, dtype=int), 1)
        / noise
    )
    course, mutated = np.nonzero(experiment.shares != 1)
    mutant, target = np.nonzero(shift[course] ** 2 > EVIDENCE / 2)
    effect = shift[course[mutant], target] * np.sign(experiment.shares[course, mutated] - 1)[mutant]
    shown = pd.DataFrame(
        {"regulator": names[mutated[mutant]], "target": names[targets[target]], "sign": np.sign(effect)}
    )
    shown = shown.iloc[np.argsort(-np.abs(effect), kind="stable")]
    shown = shown[shown.regulator.isin(fitting.knowledge.regulators)]

    pair = ["regulator", "target"]
    barred = [fitting.layout.edges] + ([] if prior is None else [prior.loc[prior.rule == "forbidden", pair]])
    taken = pd.MultiIndex.from_frame(pd.concat(barred))
    new = [
        edges[~pd.MultiIndex.from_frame(edges[pair]).isin(taken)].drop_duplicates(pair)
        for edges in (shown, screened)
    ]
    return pd.concat([edges.groupby("target").head(CANDIDATES)[[*pair, "sign"]] for edges in new])


def _unchanged(fitting: Fitting) -> np.ndarray:
    return fitting.space.values


def _refine(fitting: Fitting) -> np.ndarray:
    target = Target(fitting)
    position, on = target.position, target.on
    noise = target.noise(position, on)
    # The best fit may have left a parameter where it has no effect, so one descent begins at the guess.
    starts = np.array([position, np.where(target.edge >= 0, target.guess, position)])
    positions, errors = Descent.to_data(target, noise.weight, np.array([on, on])).run(starts, 15, 0.1)
    best = (
        ((errors * noise.weight) ** 2).sum(axis=1)
        + (((positions - target.guess) * target.variables(on[None])) ** 2).sum(axis=1)
    ).argmin()
    position, error = positions[best], errors[best]

    candidates = np.flatnonzero(~on)
    while len(candidates):
        noise = target.noise(position, on)
        tried = on | (np.arange(len(on)) == candidates[:, None])
        positions, errors = Descent.to_data(target, noise.weight, tried).run(position, 8, 1.0)
        gain = ((error**2 - errors**2) / noise.usual**2).sum(axis=1)
        best = gain.argmax()
        if gain[best] < EVIDENCE:
            break
        position, on, error = positions[best], tried[best], errors[best]
        candidates = candidates[(gain > EVIDENCE / 3) & ~on[candidates]]

    weight = target.noise(position, on).weight
    positions, _ = Descent.to_data(target, weight, on[None], series=True).run(position, 15, 0.05)
    return target.values(positions, on[None])[:, 0]
