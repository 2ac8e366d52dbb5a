"""The loop that runs every strategy: budgets, history and hooks."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pluggy

from grnopt.interfaces.hooks import Hook, SearchSpecification
from grnopt.interfaces.strategy import Population, Problem, Strategy

Ending = Literal["converged", "generations", "evaluations", "seconds"]


@dataclass(frozen=True)
class Budget:
    """The most that a search may spend. Its first population is evaluated whatever the budget."""

    evaluations: float = np.inf
    seconds: float = np.inf


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finished search: its last `state`, its `best` position and `loss` by the first goal, and why it
    `ended`. `history[generation]` holds the evaluations and seconds spent, and the best loss so far.
    """

    state: Population
    best: np.ndarray
    loss: float
    evaluations: int
    ended: Ending
    history: np.ndarray
    tables: dict[str, pd.DataFrame]


def minimise(
    problem: Problem,
    strategy: Strategy,
    *,
    seed: int | np.random.Generator = 0,
    hooks: Sequence[Hook] = (),
    budget: Budget | None = None,
) -> Outcome:
    """Run a strategy on a problem, calling these hooks, and no others, after each generation."""
    strategy.check(problem)
    search = _Search(problem, strategy, np.random.default_rng(seed), budget or Budget())
    ended = search.run(hooks)
    history = np.array(search.history)
    return Outcome(search.state, search.best, search.loss, search.evaluations, ended, history, search.tables)


class _Spent(Exception):
    """Ends a generation whose evaluations would pass the budget."""


class _Search:
    """Implements the `Search` that hooks see."""

    def __init__(
        self, problem: Problem, strategy: Strategy, rng: np.random.Generator, budget: Budget
    ) -> None:
        self.strategy, self.rng, self.budget = strategy, rng, budget
        self.generation, self.evaluations = 0, 0
        self.memory: dict[str, Any] = {}
        self.tables: dict[str, pd.DataFrame] = {}
        self.history: list[tuple[int, float, float]] = []
        residuals = problem.residuals and self._counted(problem.residuals)
        self.posed = self.problem = replace(
            problem, function=self._counted(problem.function), residuals=residuals
        )
        self.began = time.perf_counter()
        self.best, self.loss = problem.lower, np.inf
        self._take(strategy.start(self.problem, rng))
        self._record()

    def run(self, hooks: Sequence[Hook]) -> Ending:
        manager = pluggy.PluginManager("grnopt")
        manager.add_hookspecs(SearchSpecification)
        # pluggy calls the last that was registered first.
        for position, hook in reversed(list(enumerate(hooks))):
            manager.register(hook, f"{hook.name} {position}")
        manager.check_pending()
        with suppress(_Spent):
            while not self.state.converged and self.generation < self.strategy.generations:
                if time.perf_counter() - self.began >= self.budget.seconds:
                    return "seconds"
                self._take(self.strategy.step(self.problem, self.state, self.rng))
                self.generation += 1
                try:
                    if hooks:
                        manager.hook.grnopt_after_generation(search=self)
                finally:
                    self._record()
            return "converged" if self.state.converged else "generations"
        return "evaluations"

    def narrow(self, lower: np.ndarray, upper: np.ndarray) -> None:
        lower, upper = (np.clip(bound, self.posed.lower, self.posed.upper) for bound in (lower, upper))
        self.problem = replace(self.posed, lower=lower, upper=upper)

    def reseed(self, keep: int = 1) -> None:
        self._take(self.strategy.reseed(self.problem, self.state, self.rng, keep))

    def _counted(self, function: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
        def counted(positions: np.ndarray) -> np.ndarray:
            if self.history and self.evaluations + len(positions) > self.budget.evaluations:
                raise _Spent
            self.evaluations += len(positions)
            return function(positions)

        return counted

    def _take(self, state: Population) -> None:
        self.state = state
        leader = state.losses[:, 0].argmin()
        if state.losses[leader, 0] < self.loss:
            self.best, self.loss = state.positions[leader].copy(), float(state.losses[leader, 0])

    def _record(self) -> None:
        self.history.append((self.evaluations, time.perf_counter() - self.began, self.loss))
