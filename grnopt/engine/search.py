"""The loop that runs every strategy: budgets, history, hooks and checkpoints."""

import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
import pandas as pd
import pluggy

from grnopt.interfaces.hooks import Hook, SearchSpecification
from grnopt.interfaces.strategy import Population, Problem, Strategy

Ending = Literal["converged", "generations", "evaluations", "seconds"]
#: All that a search has between two generations, from which it goes on as if it had never stopped.
Snapshot: TypeAlias = dict[str, Any]
KEPT = ("state", "rng", "generation", "evaluations", "memory", "tables", "history", "best", "loss")


@dataclass(frozen=True)
class Budget:
    """The most that a search may spend. Its first population is evaluated whatever the budget."""

    evaluations: float = np.inf
    seconds: float = np.inf


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finished search: its last `state`, its `best` position and `loss` by the first goal, and why it
    `ended`. `history[generation]` holds the evaluations and seconds spent, and the best loss so far.
    If its share of seconds ended it, it is `paused`.
    """

    state: Population
    best: np.ndarray
    loss: float
    evaluations: int
    ended: Ending
    history: np.ndarray
    tables: dict[str, pd.DataFrame]
    paused: Snapshot | None = None


class Keeper(Protocol):
    """The run around a search. Its `deadline`, by `time.time`, ends every search, which then sets `cut`."""

    deadline: float
    cut: bool

    def recall(self, paused: Snapshot | None) -> Snapshot | None:
        """Announces a resumable search, and gives `paused`, or else what an interrupted run stored of it."""

    def offer(self, snapshot: Callable[[], Snapshot]) -> None:
        """Called after each generation of that search."""


KEEPER: ContextVar[Keeper | None] = ContextVar("keeper", default=None)


def minimise(
    problem: Problem,
    strategy: Strategy,
    *,
    seed: int | np.random.Generator = 0,
    hooks: Sequence[Hook] = (),
    budget: Budget | None = None,
    resume: bool | Snapshot = False,
) -> Outcome:
    """Run a strategy on a problem, calling these hooks, and no others, after each generation.

    With `resume=True`, a task of a run stores the search as it goes, and after an interruption takes it up
    there. That needs a problem whose calls have no side effects. `resume=outcome.paused` goes on from there.
    """
    strategy.check(problem)
    keeper = KEEPER.get()
    search = _Search(problem, strategy, np.random.default_rng(seed), budget or Budget(), keeper)
    paused = resume if isinstance(resume, dict) else None
    if snapshot := keeper.recall(paused) if keeper and resume else paused:
        search.restore(snapshot)
    else:
        search.start()
    try:
        ended = search.run(hooks, keeper if resume else None)
        paused = search.snapshot() if ended == "seconds" else None
    except _Spent as spent:
        ended, paused = spent.args[0], None
    if keeper and ended == "seconds":
        keeper.cut = True
    history = np.array(search.history)
    return Outcome(
        search.state, search.best, search.loss, search.evaluations, ended, history, search.tables, paused
    )


class _Spent(Exception):
    """Ends a generation that would pass the budget of evaluations, or the run's deadline."""


class _Search:
    """Implements the `Search` that hooks see."""

    def __init__(
        self,
        problem: Problem,
        strategy: Strategy,
        rng: np.random.Generator,
        budget: Budget,
        keeper: Keeper | None,
    ) -> None:
        self.strategy, self.rng, self.budget = strategy, rng, budget
        self.deadline = keeper.deadline if keeper else np.inf
        self.generation, self.evaluations = 0, 0
        self.memory: dict[str, Any] = {}
        self.tables: dict[str, pd.DataFrame] = {}
        self.history: list[tuple[int, float, float]] = []
        residuals = problem.residuals and self._counted(problem.residuals)
        self.posed = self.problem = replace(
            problem, function=self._counted(problem.function), residuals=residuals
        )
        self.began, self.earlier_seconds = time.perf_counter(), 0.0
        self.best, self.loss = problem.lower, np.inf

    def start(self) -> None:
        self._take(self.strategy.start(self.problem, self.rng))
        self._record()

    def snapshot(self) -> Snapshot:
        return {name: getattr(self, name) for name in KEPT} | {
            "bounds": (self.problem.lower, self.problem.upper)
        }

    def restore(self, snapshot: Snapshot) -> None:
        vars(self).update({name: snapshot[name] for name in KEPT})
        self.narrow(*snapshot["bounds"])
        self.earlier_seconds = self.history[-1][1]

    def run(self, hooks: Sequence[Hook], keeper: Keeper | None) -> Ending:
        manager = pluggy.PluginManager("grnopt")
        manager.add_hookspecs(SearchSpecification)
        # pluggy calls the last that was registered first.
        for position, hook in reversed(list(enumerate(hooks))):
            manager.register(hook, f"{hook.name} {position}")
        manager.check_pending()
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
            if keeper:
                keeper.offer(self.snapshot)
        return "converged" if self.state.converged else "generations"

    def narrow(self, lower: np.ndarray, upper: np.ndarray) -> None:
        lower, upper = (np.clip(bound, self.posed.lower, self.posed.upper) for bound in (lower, upper))
        self.problem = replace(self.posed, lower=lower, upper=upper)

    def reseed(self, keep: int = 1) -> None:
        self._take(self.strategy.reseed(self.problem, self.state, self.rng, keep))

    def _counted(self, function: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
        def counted(positions: np.ndarray) -> np.ndarray:
            if self.history and self.evaluations + len(positions) > self.budget.evaluations:
                raise _Spent("evaluations")
            if self.history and time.time() >= self.deadline:
                raise _Spent("seconds")
            self.evaluations += len(positions)
            return function(positions)

        return counted

    def _take(self, state: Population) -> None:
        self.state = state
        leader = state.losses[:, 0].argmin()
        if state.losses[leader, 0] < self.loss:
            self.best, self.loss = state.positions[leader].copy(), float(state.losses[leader, 0])

    def _record(self) -> None:
        seconds = self.earlier_seconds + time.perf_counter() - self.began
        self.history.append((self.evaluations, seconds, self.loss))
