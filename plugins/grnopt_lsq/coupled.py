"""Genes that were fitted one by one read their regulators from the data. Simulated together, their errors
can feed back and grow. The cure is to fit them as that one simulation.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from grnopt import DIVERGED, Context, Findings, Fit, Fitting, Stage, counted, option
from grnopt_lsq.strategy import LeastSquares

#: A model that diverges starts from the best of these shares of the way to the model's guesses.
RETREATS = np.linspace(0, 1, 16)[:, None]


@dataclass(frozen=True)
class Coupled(Stage):
    """Fit all genes again as one simulation, if the model does worse than flat lines when it runs free."""

    name = "coupled"
    procedure = (
        "A model of at most {most_parameters} parameters that did worse than flat lines when simulated, or "
        "any if so requested, was refitted as one coupled system."
    )

    when: Literal["astray", "always"] = option(
        "astray", "astray (only if it does worse than flat lines when it runs free) or always"
    )
    most_parameters: int = option(500, "leave this stage out past so many free parameters", ge=0)
    generations: int = option(30, "the most steps of least squares", ge=1)

    def run(self, fit: Fit, context: Context) -> Fit:
        fitting, objective = fit.fitting, fit.fitting.objective
        summed = objective.offers_residuals and len(objective.goals) == 1
        if fitting.form == "coupled" or fitting.free.sum() > self.most_parameters:
            return fit
        if self.when == "astray" and not (summed and _runs_astray(fit)):
            return fit
        objective = objective if summed else context.named("objective", "sse")
        whole = replace(fitting, form="coupled", objective=objective, initial="guess")
        problem, here = counted(whole.problem), whole.encode(whole.values)
        starts = here + RETREATS * (whole.encode(whole.guesses) - here) * ~problem.switches
        starts = starts.clip(problem.lower, problem.upper)
        if (losses := problem.losses(starts)).min() >= DIVERGED:
            return fit
        found = context.fit(whole.at(starts[losses.argmin()]), LeastSquares(generations=self.generations))
        note = "After the fit of each gene alone, all genes were fitted again as one simulation."
        return fit.at(found.fitting).noting(Findings((note,)))


def _runs_astray(fit: Fit) -> bool:
    """Whether the model, running free, is further from the series than flat lines, and than twice its fit."""
    fitting: Fitting = fit.fitting
    if fit.failed.any():
        return False
    trial, series = fitting.trial(), fitting.sample_series >= 0
    observed, weights = trial.observed, trial.weights * series[:, None]
    flat = np.average(observed, axis=0, weights=weights + 1e-12)
    curves = (Fit(replace(fitting, form="coupled")).curves, fit.curves, flat)
    free, alone, level = ((weights * (levels - observed) ** 2).sum() for levels in curves)
    return not free <= max(level, 2 * alone)
