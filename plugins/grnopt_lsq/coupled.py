"""Genes that were fitted one by one read their regulators from the data. Simulated together, their errors
can feed back and grow. The cure is to fit them as that one simulation. It also serves a model that is to
predict new schedules of its inputs, whose weights the noise in those regulators' data would otherwise bias.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from grnopt import DIVERGED, Context, Findings, Fit, Fitting, Misfit, Objective, Stage, counted, option
from grnopt_lsq.shrinkage import ENOUGH, flat_squares, is_dosed, is_refinable
from grnopt_lsq.strategy import LeastSquares

#: A model that diverges starts from the best of these shares of the way to the model's guesses.
RETREATS = np.linspace(0, 1, 16)[:, None]
#: The solver's tolerance in telling whether a model simulates badly.
ROUGH = 1e-4
#: While a knockout takes a gene past this multiple of its highest level, the edges' prior is made so many
#: times narrower, as long as the squared error stays below this share of that of flat lines.
WILD, NARROWER, USEFUL = 1e3, (2.0, 3.0, 4.5), 0.5


@dataclass(frozen=True)
class Coupled(Stage):
    """Fit all genes again as one simulation, with inputs or if that simulation is worse than flat lines."""

    name = "coupled"
    procedure = "The model was refitted as one coupled system."

    when: Literal["needed", "always"] = option(
        "needed", "needed (with inputs, or if the simulation is worse than flat lines) or always"
    )
    most_parameters: int = option(500, "leave this stage out past so many free parameters", ge=0)
    generations: int = option(30, "the most steps of least squares", ge=1)
    shrink: bool = option(False, "keep to a prior under which knockouts stay bounded, as suits a dense model")

    def run(self, fit: Fit, context: Context) -> Fit:
        fitting = fit.fitting
        if fitting.form == "coupled" or fitting.free.sum() > self.most_parameters:
            return fit
        dosed = is_dosed(context.data) and is_refinable(fitting) and not fit.failed.any()
        # Without the prior, only an objective that the refit can keep is refitted unasked.
        repairable = self.shrink or _is_sum_of_squares(fitting.objective)
        if not (self.when == "always" or dosed or (repairable and _simulates_badly(fit))):
            return fit
        whole = replace(fitting, form="coupled", initial="guess")
        found = self._under_prior(whole, context) if self.shrink or dosed else self._best(whole, context)
        note = "After the fit of each gene alone, all genes were fitted again as one simulation."
        return fit.at(found).noting(Findings((note,))) if found else fit

    def _best(self, whole: Fitting, context: Context) -> Fitting | None:
        """The least-squares fit, or None if the simulation diverges from every start."""
        if not _is_sum_of_squares(whole.objective):
            whole = replace(whole, objective=context.named("objective", "sse"))
        starts = _retreats(whole, whole.encode(whole.values))
        if (losses := counted(whole.problem).losses(starts)).min() >= DIVERGED:
            return None
        descent = LeastSquares(generations=self.generations)
        return context.fit(whole.at(starts[losses.argmin()]), descent).fitting

    def _under_prior(self, whole: Fitting, context: Context) -> Fitting | None:
        """A prior that leaves the model no better than flat lines is of no use, and is then dropped."""
        plain = replace(whole, objective=context.named("objective", "sse"))
        mode = self._tamed(plain) if self.shrink else self._mode(plain)
        found = mode if _excess(mode, Fit(mode).curves) < 1 else self._best(mode, context)
        return found and replace(found, objective=whole.objective)

    def _mode(self, whole: Fitting, narrower: float = 1.0) -> Fitting:
        """Of the posterior: the best descent from the fit, from the prior's own fit, and from the guesses."""
        alone = Misfit.of(whole).posterior(whole)
        factor = np.ones(len(whole.values))
        for parameter in whole.model.edge_parameters:
            factor[whole.rows(parameter.name)] = narrower**2
        alone = replace(alone, precision=alone.precision * factor[whole.free])
        together = replace(alone, problem=counted(whole.problem))
        here = whole.encode(whole.values)
        starts = [guess := _retreats(whole, here)[-1]]
        for position in (here, guess):
            line = _retreats(whole, alone.descend(position, self.generations // 2, ENOUGH).positions[0])
            starts.append(line[together.losses(line).argmin()])
        ends = [together.descend(start, self.generations, ENOUGH, rugged=True) for start in starts]
        modes = [whole.at(end.positions[0]) for end in sorted(ends, key=lambda end: end.losses.item())]
        return next((mode for mode in modes if not Fit(mode).failed.any()), whole.at(guess))

    def _tamed(self, whole: Fitting) -> Fitting:
        """A dense model can fit the data with feedback that explodes just beyond it, as in a knockout."""
        best = self._mode(whole)
        fewest = _wild_knockouts(best)
        for narrower in NARROWER:
            if not fewest or not _excess(mode := self._mode(whole, narrower), Fit(mode).curves) < USEFUL:
                break
            if (wild := _wild_knockouts(mode)) < fewest:
                best, fewest = mode, wild
        return best


def _wild_knockouts(whole: Fitting) -> int:
    # A knockout is stiffer than the data, and the kernel's own instability should not count.
    mutants = (whole.finer.finer.knocked_out(target).trial() for target in range(len(whole.targets)))
    return sum(
        not (np.abs(each.predict()) < WILD * np.abs(each.observed).max(axis=0)).all() for each in mutants
    )


def _retreats(whole: Fitting, position: np.ndarray) -> np.ndarray:
    problem = whole.problem
    line = position + RETREATS * (whole.encode(whole.guesses) - position) * ~problem.switches
    return line.clip(problem.lower, problem.upper)


def _is_sum_of_squares(objective: Objective) -> bool:
    return objective.offers_residuals and len(objective.goals) == 1


def _simulates_badly(fit: Fit) -> bool:
    """Whether the model, running free, is further from the series than flat lines, and than twice its fit."""
    if fit.failed.any():
        return False
    free = fit.fitting.free_run(ROUGH)
    return not _excess(fit.fitting, free) <= max(1, 2 * _excess(fit.fitting, fit.curves))


def _excess(fitting: Fitting, curves: np.ndarray) -> float:
    """The curves' squared error over the series, as a multiple of that of flat lines."""
    trial, series = fitting.trial(), fitting.sample_series >= 0
    return (trial.weights * (curves - trial.observed) ** 2)[series].sum() / flat_squares(trial, series).sum()
