"""Genes that were fitted one by one read their regulators from the data. Simulated together, their errors
can feed back and grow. The cure is to fit them as that one simulation. It also serves a model that is to
predict new schedules of its inputs, whose weights the noise in those regulators' data would otherwise bias.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from grnopt import DIVERGED, Context, Findings, Fit, Fitting, Misfit, Stage, counted, option
from grnopt_lsq.shrinkage import ENOUGH, flat_squares, is_dosed, is_refinable
from grnopt_lsq.strategy import LeastSquares

#: A model that diverges starts from the best of these shares of the way to the model's guesses.
RETREATS = np.linspace(0, 1, 16)[:, None]
#: The solver's tolerance in telling whether a model runs astray.
ROUGH = 1e-4


@dataclass(frozen=True)
class Coupled(Stage):
    """Fit all genes again as one simulation, under inputs or if the model runs free worse than flat lines."""

    name = "coupled"
    procedure = "The model was refitted as one coupled system."

    when: Literal["astray", "always"] = option(
        "astray", "astray (with inputs, or if it does worse than flat lines when it runs free) or always"
    )
    most_parameters: int = option(500, "leave this stage out past so many free parameters", ge=0)
    generations: int = option(30, "the most steps of least squares", ge=1)
    shrink: bool = option(False, "weigh errors by their noise and keep to the prior, as suits a dense model")

    def run(self, fit: Fit, context: Context) -> Fit:
        fitting, objective = fit.fitting, fit.fitting.objective
        summed = objective.offers_residuals and len(objective.goals) == 1
        if fitting.form == "coupled" or fitting.free.sum() > self.most_parameters:
            return fit
        dosed = is_dosed(context.data) and is_refinable(fitting) and not fit.failed.any()
        shrink = self.shrink or dosed
        if self.when == "astray" and not (dosed or ((summed or shrink) and _runs_astray(fit))):
            return fit
        squares = objective if summed and not shrink else context.named("objective", "sse")
        whole = replace(fitting, form="coupled", objective=squares, initial="guess")
        if shrink:
            whole = self._mode(whole)
        # A prior that leaves the model no better than flat lines is of no use.
        if not shrink or not _excess(whole, Fit(whole).curves) < 1:
            starts = _retreats(whole, whole.encode(whole.values))
            if (losses := counted(whole.problem).losses(starts)).min() >= DIVERGED:
                return fit
            descent = LeastSquares(generations=self.generations)
            whole = context.fit(whole.at(starts[losses.argmin()]), descent).fitting
        note = "After the fit of each gene alone, all genes were fitted again as one simulation."
        return fit.at(replace(whole, objective=objective) if shrink else whole).noting(Findings((note,)))

    def _mode(self, whole: Fitting) -> Fitting:
        """Of the posterior: the best descent from the fit, from the prior's own fit, and from the guesses."""
        alone = Misfit.of(whole).posterior(whole)
        together = replace(alone, problem=counted(whole.problem))
        here = whole.encode(whole.values)
        starts = [guess := _retreats(whole, here)[-1]]
        for position in (here, guess):
            line = _retreats(whole, alone.descend(position, self.generations // 2, ENOUGH).positions[0])
            starts.append(line[together.losses(line).argmin()])
        ends = [together.descend(start, self.generations, ENOUGH) for start in starts]
        modes = [whole.at(end.positions[0]) for end in sorted(ends, key=lambda end: end.losses.item())]
        return next((mode for mode in modes if not Fit(mode).failed.any()), whole.at(guess))


def _retreats(whole: Fitting, position: np.ndarray) -> np.ndarray:
    problem = whole.problem
    line = position + RETREATS * (whole.encode(whole.guesses) - position) * ~problem.switches
    return line.clip(problem.lower, problem.upper)


def _runs_astray(fit: Fit) -> bool:
    """Whether the model, running free, is further from the series than flat lines, and than twice its fit."""
    if fit.failed.any():
        return False
    free = fit.fitting.free_run(ROUGH)
    return not _excess(fit.fitting, free) <= max(1, 2 * _excess(fit.fitting, fit.curves))


def _excess(fitting: Fitting, curves: np.ndarray) -> float:
    """The curves' squared error over the series, as a multiple of that of flat lines."""
    trial, series = fitting.trial(), fitting.sample_series >= 0
    return (trial.weights * (curves - trial.observed) ** 2)[series].sum() / flat_squares(trial, series).sum()
