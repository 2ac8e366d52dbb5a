"""Finish one gene's fit by least squares, weigh each sign against the other, and try further regulators.

A fit to m independent samples is better than another by the evidence m ln(other loss / loss), which is
twice the logarithm of their likelihood ratio.
"""

import time
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from grnopt import Budget, Context, Fitting, Strategy, edge_price, minimise, redundancy
from grnopt_nsga2.sign_split import SIGN

#: Errors under this share of a gene's peak are those of interpolation, and are no evidence.
RESOLUTION = 1e-3
#: Turning one edge can change what is best for another, so a gene's signs are gone over this often at most.
PASSES = 3


@dataclass(frozen=True, eq=False)
class GeneFit:
    """One target's problem at some values."""

    fitting: Fitting

    @cached_property
    def residuals(self) -> np.ndarray:
        problem = self.fitting.problem
        assert problem.residuals and problem.guess is not None
        residuals = problem.residuals(problem.guess[None])[0]
        return residuals[residuals != 0]

    @cached_property
    def loss(self) -> float:
        trial = self.fitting.trial()
        unresolved = RESOLUTION**2 * trial.weights.sum() * np.abs(trial.observed).max() ** 2
        return float(self.residuals @ self.residuals + unresolved)

    @property
    def error(self) -> float:
        """The root mean square error, as a share of the gene's peak."""
        trial = self.fitting.trial()
        squares = trial.weights * (trial.predict()[0] - trial.observed) ** 2
        return float(np.sqrt(squares.sum() / trial.weights.sum()) / np.abs(trial.observed).max())

    def evidence_over(self, other: "GeneFit") -> float:
        """Parameters use up samples, and residuals that follow each other count as fewer."""
        spare = len(self.residuals) - self.fitting.free.sum()
        return float(max(spare, 0) / redundancy(self.residuals, self.loss) * np.log(other.loss / self.loss))


def refined(
    context: Context, wider: Fitting, searched: Fitting, strategy: Strategy, further: int, tolerated: float
) -> tuple[Fitting, pd.DataFrame]:
    """Go on from what was `searched`, with the other edges of `wider` as candidates.

    A gene whose error is above `tolerated` may gain `further` regulators. Returns the fitting at its new
    values, and each edge's margin and evidence, which are NaN if it was not weighed.
    """
    start = wider.fixing(on=0).starting_at(searched.parameters)
    slots = start.parameters
    off = slots.merge(start.edges[~start.on])
    parts = start.fixing(pd.concat([off, slots[slots.parameter == SIGN]])).split()
    task = partial(Refinement, strategy, further, tolerated, context.budget(len(parts)))
    tasks = [task(part, context.rng("refine", *part.targets)) for part in parts]
    values, weighed = zip(*context.map(Refinement.run, tasks, "Weighing signs"), strict=True)
    solved = [part.with_values(own) for part, own in zip(parts, values, strict=True)]
    return start.joined(solved), pd.DataFrame(np.vstack(weighed), columns=["margin", "evidence"])


@dataclass
class Refinement:
    """One gene's task. The edges of `fitting` that are off are its candidates."""

    strategy: Strategy
    further: int
    tolerated: float
    budget: Budget
    fitting: Fitting
    rng: np.random.Generator

    def run(self) -> tuple[np.ndarray, np.ndarray]:
        self.spent, self.cut_short, self.deadline = 0, False, time.monotonic() + self.budget.seconds
        fit, rivals = self.signed(self.descend(self.fitting))
        for _ in range(self.further):
            if fit.error <= self.tolerated or not (larger := self.extended(fit)):
                break
            fit, rivals = self.signed(larger)
        weighed = np.full((len(fit.fitting.on), 2), np.nan)
        for edge, rival in rivals.items():
            weighed[edge] = rival.loss / fit.loss - 1, fit.evidence_over(rival)
        return fit.fitting.values, weighed

    def signed(self, fit: GeneFit) -> tuple[GeneFit, dict[int, GeneFit]]:
        """The fit with its best signs, and for each edge the best fit with that edge turned."""
        rivals, edges = {}, np.flatnonzero(fit.fitting.on).tolist()
        for _ in range(PASSES if len(edges) > 1 else 1):
            before = fit
            for edge in edges:
                activates = fit.fitting.trial()[SIGN][0, edge]
                rivals[edge] = self.descend(_with_edge(fit.fitting, edge, 1 - activates))
                if rivals[edge].loss < fit.loss:
                    fit, rivals[edge] = rivals[edge], fit
            if fit is before:
                break
        # A rival that was not searched in full would flatter the sign.
        return fit, {} if self.cut_short else rivals

    def extended(self, fit: GeneFit) -> GeneFit | None:
        """The fit with the best candidate added, if the extended Bayesian information criterion agrees."""
        trials = [
            _with_edge(fit.fitting, edge, sign) for edge in np.flatnonzero(~fit.fitting.on) for sign in (0, 1)
        ]
        if not trials:
            return None
        best = min(map(self.descend, trials), key=lambda trial: trial.loss)
        added = best.fitting.free.sum() - fit.fitting.free.sum()
        price = edge_price(len(fit.residuals), 1 / (2 * len(fit.fitting.knowledge.regulators)), added)
        return best if best.evidence_over(fit) > price and not self.cut_short else None

    def descend(self, fitting: Fitting) -> GeneFit:
        left = Budget(self.budget.evaluations - self.spent, self.deadline - time.monotonic())
        self.cut_short |= left.evaluations <= 0
        if self.cut_short:
            return GeneFit(fitting)
        outcome = minimise(fitting.problem, self.strategy, seed=self.rng, budget=left)
        self.spent += outcome.evaluations
        self.cut_short = outcome.ended in ("evaluations", "seconds")
        return GeneFit(fitting.at(outcome.best))


def _with_edge(fitting: Fitting, edge: int | np.integer, activates: float) -> Fitting:
    """This edge on, with this sign, and its other parameters free."""
    values, free = fitting.values.copy(), fitting.free.copy()
    values[fitting.rows("on")][edge], values[fitting.rows(SIGN)][edge] = 1, activates
    for parameter in fitting.model.edge_parameters:
        free[fitting.rows(parameter.name)][edge] = parameter.name != SIGN
    return fitting.with_values(values, free)
