"""The loop that runs every strategy: budgets, history, hooks and checkpoints."""

import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
import pandas as pd
import pluggy

from grnopt.engine.metering import METER
from grnopt.errors import PluginError
from grnopt.interfaces.hooks import Hook, SearchSpecification
from grnopt.interfaces.strategy import Population, Problem, Strategy

Ending = Literal["converged", "generations", "evaluations", "seconds"]
#: All that a search has between two generations, from which it goes on as if it had never stopped.
Snapshot: TypeAlias = dict[str, Any]
KEPT = ("state", "rng", "generation", "evaluations", "best", "loss", "least", "guessed", "replay")


@dataclass(frozen=True)
class Budget:
    """The most that a search may spend. Its first population is evaluated whatever the budget."""

    evaluations: float = np.inf
    seconds: float = np.inf


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finished search: its last `state`, its `best` position and `loss` by the first goal, and why it
    `ended`. `history[generation]` holds the evaluations and seconds spent, and the best loss so far.
    If its budget ended it, it is `paused`. The best is never worse than the problem's guess.
    """

    state: Population
    best: np.ndarray
    loss: float
    evaluations: int
    ended: Ending
    history: np.ndarray
    tables: dict[str, pd.DataFrame]
    paused: Snapshot | None = None

    def split(self, problem: Problem) -> list["Outcome"]:
        """The outcome of each of the problem's parts, whose best losses are the history's last columns."""
        if problem.parts == 1:
            return [self]
        outcomes = []
        for part, losses in enumerate(np.hsplit(self.state.losses, problem.parts)):
            own, history = problem.owner == part, self.history[:, [0, 1, 2 + part]]
            state = Population(self.state.positions[:, own], losses, converged=self.state.converged)
            loss = float(history[-1, 2])
            outcomes.append(Outcome(state, self.best[own], loss, self.evaluations, self.ended, history, {}))
        return outcomes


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
    search = _Loop(problem, strategy, np.random.default_rng(seed), budget or Budget(), keeper)
    paused = resume if isinstance(resume, dict) else None
    if snapshot := keeper.recall(paused) if keeper and resume else paused:
        search.restore(snapshot)
    else:
        search.start()
    ended, snapshot = search.run(hooks, keeper if resume else None)
    if keeper and ended == "seconds":
        keeper.cut = True
    if meter := METER.get():
        meter.evaluations += problem.parts * (search.evaluations - (paused["evaluations"] if paused else 0))
    history = np.array(search.history)
    if (logged := strategy.best_losses(search.state)) is not None:
        history[:, 2] = np.minimum.accumulate(logged)
    history[:, 2:] = np.minimum(history[:, 2:], search.guessed)
    best = search.best
    if problem.guess is not None:
        best = np.where((search.guessed < search.least)[problem.owner], problem.guess, best)
    loss = min(search.loss, float(np.minimum(search.least, search.guessed).sum()))
    # These refer back to the search, and would keep the problem's arrays until Python next looks for cycles.
    del search.posed, search.problem
    return Outcome(search.state, best, loss, search.evaluations, ended, history, search.tables, snapshot)


class _Spent(Exception):
    """Ends a generation that would pass the budget of evaluations, or the run's deadline."""


class _Loop:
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
        self.history: list[tuple[float, ...]] = []
        residuals = problem.residuals and self._counted(problem.residuals)
        self.posed = self.problem = replace(
            problem, function=self._counted(problem.function), residuals=residuals
        )
        self.began, self.earlier_seconds = time.perf_counter(), 0.0
        #: The `best` position has the `least` loss of each part, and the guess has the `guessed` one.
        self.best, self.loss = problem.lower, np.inf
        self.least, self.guessed = np.full((2, problem.parts), np.inf)
        #: What the problem has given in this generation, and what a paused one need not ask for again.
        self.given: list[np.ndarray] = []
        self.replay: list[np.ndarray] = []

    def start(self) -> None:
        problem = self.problem
        self._take(self.strategy.start(problem, self.rng))
        if problem.guess is not None and not (self.state.positions == problem.guess).all(axis=1).any():
            self.guessed = problem.losses(problem.guess[None])[0, :: problem.goals]
        self._record()

    def snapshot(self) -> Snapshot:
        return {name: getattr(self, name) for name in KEPT} | {
            "bounds": (self.problem.lower, self.problem.upper),
            "drawn": self.rng.bit_generator.state,
            "memory": deepcopy(self.memory),
            "tables": dict(self.tables),
            "history": self.history,
        }

    def restore(self, snapshot: Snapshot) -> None:
        vars(self).update({name: snapshot[name] for name in KEPT})
        self.narrow(*snapshot["bounds"])
        self.rng.bit_generator.state, self.replay = snapshot["drawn"], list(self.replay)
        self.memory, self.tables = deepcopy(snapshot["memory"]), dict(snapshot["tables"])
        self.history = snapshot["history"][: self.generation + 1]
        self.earlier_seconds = self.history[-1][1]

    def run(self, hooks: Sequence[Hook], keeper: Keeper | None) -> tuple[Ending, Snapshot | None]:
        """A generation that the evaluations cut short is paused at its start, with what it was given."""
        manager = pluggy.PluginManager("grnopt")
        manager.add_hookspecs(SearchSpecification)
        # pluggy calls the last that was registered first.
        for position, hook in reversed(list(enumerate(hooks))):
            manager.register(hook, f"{hook.name} {position}")
        manager.check_pending()
        while not self.state.converged and self.generation < self.strategy.generations:
            if time.perf_counter() - self.began >= self.budget.seconds:
                return "seconds", self.snapshot()
            before, self.given = self.snapshot() if self.budget.evaluations < np.inf else {}, []
            try:
                self._take(self.strategy.step(self.problem, self.state, self.rng))
                self.generation += 1
                if hooks:
                    manager.hook.grnopt_after_generation(search=self)
            except _Spent as spent:
                paused = before | {"evaluations": self.evaluations, "replay": self.given}
                return spent.args[0], paused if spent.args[0] == "evaluations" else None
            finally:
                if self.generation == len(self.history):
                    self._record()
            if keeper:
                keeper.offer(self.snapshot)
        return "converged" if self.state.converged else "generations", None

    def narrow(self, lower: np.ndarray, upper: np.ndarray) -> None:
        lower, upper = (np.clip(bound, self.posed.lower, self.posed.upper) for bound in (lower, upper))
        self.problem = replace(self.posed, lower=lower, upper=upper)

    def reseed(self, keep: int = 1) -> None:
        self._take(self.strategy.reseed(self.problem, self.state, self.rng, keep))

    def _counted(self, function: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
        def counted(positions: np.ndarray) -> np.ndarray:
            if self.replay:
                self.given.append(self.replay.pop(0))
                return self.given[-1].copy()
            if self.history and self.evaluations + len(positions) > self.budget.evaluations:
                raise _Spent("evaluations")
            if self.history and time.time() >= self.deadline:
                raise _Spent("seconds")
            self.evaluations += len(positions)
            found = function(positions)
            if self.budget.evaluations < np.inf:
                self.given.append(np.array(found))
            return found

        return counted

    def _take(self, state: Population) -> None:
        if not isinstance(state, Population):
            raise PluginError(
                f'The strategy "{self.strategy.name}" gave a {type(state).__name__}. '
                "`start`, `step` and `reseed` must return a grnopt.Population."
            )
        self.state = state
        losses, owner = state.losses[:, :: self.posed.goals], self.posed.owner
        if (better := losses.min(axis=0) < self.least).any():
            leaders = state.positions[losses.argmin(axis=0)[owner], np.arange(len(owner))]
            self.best = np.where(better[owner], leaders, self.best)
            self.least = np.minimum(self.least, losses.min(axis=0))
            self.loss = min(self.loss, float(self.least.sum()))

    def _record(self) -> None:
        seconds = self.earlier_seconds + time.perf_counter() - self.began
        self.history.append((self.evaluations, seconds, *self.least))
