"""A hook steers a search only through the `Search` that it is shown.

It watches a long, cheap search, since a hook may act only once in many generations.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pluggy

from grnopt.engine.search import Budget, Outcome, minimise
from grnopt.interfaces.hooks import Hook, Search, SearchSpecification, hookimpl
from grnopt.interfaces.strategy import Population, Problem, Strategy
from grnopt.testing.demands import require, require_repeatable, stored
from grnopt.testing.samples import Bowl

GENERATIONS = 1050
SIZE = 8


@dataclass(frozen=True)
class _RandomSearch(Strategy[Population]):
    def start(self, problem: Problem, rng: np.random.Generator) -> Population:
        positions = problem.uniform(SIZE, rng)
        return Population(positions, problem.losses(positions))

    def step(self, problem: Problem, state: Population, rng: np.random.Generator) -> Population:
        return self.reseed(problem, state, rng, keep=1)

    def reseed(self, problem: Problem, state: Population, rng: np.random.Generator, keep: int) -> Population:
        fresh, best = self.start(problem, rng), state.losses[:, 0].argsort()[:keep]
        fresh.positions[:keep], fresh.losses[:keep] = state.positions[best], state.losses[best]
        return fresh


@dataclass(frozen=True)
class _Resumed(Hook):
    """Calls a new copy of a hook each time, with only what a checkpoint would have kept."""

    hook: Hook

    @hookimpl
    def grnopt_after_generation(self, search: Search) -> None:
        search.memory.update(stored(search.memory, "What it keeps in search.memory"))
        replace(self.hook).grnopt_after_generation(search)  # type: ignore[attr-defined]


def is_called(hook: Hook) -> None:
    manager = pluggy.PluginManager("grnopt")
    manager.add_hookspecs(SearchSpecification)
    manager.register(hook)
    require(
        manager.hook.grnopt_after_generation.get_hookimpls(),
        "It needs a method `grnopt_after_generation(self, search)`, marked with @grnopt.hookimpl.",
    )


def stays_within_bounds(hook: Hook) -> None:
    bowl = Bowl(treacherous=True)
    _search(hook, bowl)
    bowl.require_inside()


def reports_true_losses_and_tables(hook: Hook) -> None:
    outcome = _search(hook, Bowl())
    positions = np.vstack([outcome.state.positions, outcome.best])
    require(
        np.allclose(np.r_[outcome.state.losses[:, 0], outcome.loss], Bowl().losses(positions)[:, 0]),
        "After it, losses are not those of their positions. Change a search with `narrow` and `reseed`.",
    )
    require(
        all(isinstance(table, pd.DataFrame) for table in outcome.tables.values()),
        "search.tables may hold only DataFrames.",
    )


def repeats_with_a_seed(hook: Hook) -> None:
    require_repeatable(lambda: _search(hook, Bowl()), _same)


def keeps_to_the_budget(hook: Hook) -> None:
    bowl, allowed = Bowl(), SIZE * GENERATIONS // 2
    outcome = _search(hook, bowl, Budget(evaluations=allowed))
    require(
        bowl.evaluations == outcome.evaluations <= allowed,
        "It evaluates outside the budget. Use search.problem, and leave the counts alone.",
    )


def resumes_from_a_checkpoint(hook: Hook) -> None:
    require(
        _same(_search(replace(hook), Bowl()), _search(_Resumed(hook), Bowl())),
        "A stored search goes on differently. Keep all that changes in search.memory.",
    )


def _search(hook: Hook, bowl: Bowl, budget: Budget | None = None) -> Outcome:
    return minimise(bowl.problem, _RandomSearch(generations=GENERATIONS), hooks=[hook], budget=budget)


def _same(one: Outcome, other: Outcome) -> bool:
    return (
        np.array_equal(one.state.positions, other.state.positions)
        and one.evaluations == other.evaluations
        and one.tables.keys() == other.tables.keys()
        and all(table.equals(other.tables[name]) for name, table in one.tables.items())
    )


CHECKS = (
    is_called,
    stays_within_bounds,
    reports_true_losses_and_tables,
    repeats_with_a_seed,
    keeps_to_the_budget,
    resumes_from_a_checkpoint,
)
