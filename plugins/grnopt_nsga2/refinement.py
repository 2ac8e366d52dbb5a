"""Finish one gene's fit by least squares, weigh each sign against the other, and try further regulators.

A fit to m independent samples is better than another by the evidence m ln(other loss / loss), which is
twice the logarithm of their likelihood ratio.
"""

import time
from dataclasses import dataclass
from functools import cached_property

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

    @property
    def on(self) -> np.ndarray:
        return self.fitting.trial()["on"][0] > 0

    def evidence_over(self, other: "GeneFit") -> float:
        """Parameters use up samples, and residuals that follow each other count as fewer."""
        spare = len(self.residuals) - self.fitting.free.sum()
        return float(max(spare, 0) / redundancy(self.residuals, self.loss) * np.log(other.loss / self.loss))


@dataclass(frozen=True, eq=False)
class Refined:
    """The `values` of a gene's parameters, and each edge's `margin` and `evidence`: NaN if not weighed."""

    values: np.ndarray
    margin: np.ndarray
    evidence: np.ndarray


@dataclass(frozen=True)
class Weighing:
    """A gene whose error is above `tolerated` may gain `further` regulators, picked out of `choices`."""

    strategy: Strategy
    further: int
    tolerated: float
    choices: int


def refined(
    context: Context, wider: Fitting, searched: Fitting, weighing: Weighing
) -> tuple[Fitting, pd.DataFrame]:
    """Go on from what was `searched`, with the other edges of `wider` as candidates.

    Returns the fitting at its new values, and the margin and evidence of each of its edges.
    """
    start = wider.fixing(on=0).starting_at(searched.parameters)
    slots = start.parameters
    on = slots.query("parameter == 'on'")
    off = slots.merge(on.loc[on.value == 0, ["regulator", "target"]])
    parts = start.fixing(pd.concat([off, slots[slots.parameter == SIGN]])).split()
    budget = context.budget(len(parts))
    tasks = [Refinement(part, weighing, context.rng("refine", *part.targets), budget) for part in parts]
    found = context.map(Refinement.run, tasks, "Weighing signs")
    weighed = {
        name: np.concatenate([getattr(gene, name) for gene in found]) for name in ("margin", "evidence")
    }
    solved = [part.with_values(gene.values) for part, gene in zip(parts, found, strict=True)]
    return start.joined(solved), pd.DataFrame(weighed)


@dataclass
class Refinement:
    """One gene's task. The edges of `fitting` that are off are its candidates."""

    fitting: Fitting
    weighing: Weighing
    rng: np.random.Generator
    budget: Budget

    def run(self) -> Refined:
        self.spent, self.cut_short, self.deadline = 0, False, time.monotonic() + self.budget.seconds
        fit, rivals = self.signed(self.descend(self.fitting))
        for _ in range(self.weighing.further):
            if fit.error <= self.weighing.tolerated or not (larger := self.extended(fit)):
                break
            fit, rivals = self.signed(larger)
        margin, evidence = np.full((2, len(fit.on)), np.nan)
        for edge, rival in rivals.items():
            margin[edge], evidence[edge] = rival.loss / fit.loss - 1, fit.evidence_over(rival)
        return Refined(fit.fitting.values, margin, evidence)

    def signed(self, fit: GeneFit) -> tuple[GeneFit, dict[int, GeneFit]]:
        """The fit with its best signs, and for each edge the best fit with that edge turned."""
        rivals, edges = {}, np.flatnonzero(fit.on).tolist()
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
        trials = [_with_edge(fit.fitting, edge, sign) for edge in np.flatnonzero(~fit.on) for sign in (0, 1)]
        if not trials:
            return None
        best = min(map(self.descend, trials), key=lambda trial: trial.loss)
        added = best.fitting.free.sum() - fit.fitting.free.sum()
        price = edge_price(len(fit.residuals), 1 / (2 * self.weighing.choices), added)
        return best if best.evidence_over(fit) > price and not self.cut_short else None

    def descend(self, fitting: Fitting) -> GeneFit:
        left = Budget(self.budget.evaluations - self.spent, self.deadline - time.monotonic())
        self.cut_short |= left.evaluations <= 0
        if self.cut_short:
            return GeneFit(fitting)
        outcome = minimise(fitting.problem, self.weighing.strategy, seed=self.rng, budget=left)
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
