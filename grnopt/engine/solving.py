"""Minimise a fitting: share out its targets and the budget, and search on where the steps were too long."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.engine.search import Budget, Outcome, Snapshot, minimise
from grnopt.engine.steps import HALVINGS, agree
from grnopt.interfaces.hooks import Hook
from grnopt.interfaces.objective import Objective
from grnopt.interfaces.strategy import DIVERGED, Population, Strategy

#: The key of the one search that fits all targets as one vector.
TOGETHER = ""
#: A separable strategy takes at most this many targets side by side, and this many levels in a Jacobian.
ABREAST, LARGEST_JACOBIAN = 32, 400_000


class Found(NamedTuple):
    """A search's `values`, the `outcomes` of its parts, and which of those the kernel's steps `misjudged`."""

    values: np.ndarray
    outcomes: list[Outcome]
    misjudged: np.ndarray
    paused: Snapshot | None


@dataclass(frozen=True, eq=False)
class SearchTask:
    """One search, of `parts` side by side. Its generator's seed comes from its targets and its `run` alone.

    It spends at `most` so many evaluations, whatever its budget. `front` holds the positions that an earlier
    search, with longer steps, ended with.
    """

    fitting: Fitting
    parts: int
    run: int
    rng: np.random.Generator
    most: float = np.inf
    front: np.ndarray | None = None
    budget: Budget = Budget()  # noqa: RUF009
    paused: Snapshot | None = None

    def going_on(self, found: Found, seconds: float) -> "SearchTask | None":
        """The same search from where its share of seconds ended it, with a new share."""
        if found.paused and found.outcomes[0].ended == "seconds":
            return replace(self, budget=replace(self.budget, seconds=seconds), paused=found.paused)
        return None


def search(strategy: Strategy, hooks: Sequence[Hook], task: SearchTask) -> Found:
    # The kernel's inputs are cached on a copy, so that they go when the search ends.
    fitting, resume = replace(task.fitting), task.paused or True
    problem = fitting.separated if task.parts > 1 else fitting.problem
    outcome = minimise(problem, strategy, seed=task.rng, hooks=hooks, budget=task.budget, resume=resume)
    if task.front is not None:
        front = np.vstack([task.front, outcome.state.positions])
        outcome = replace(outcome, state=Population(front, problem.losses(front)))
    outcomes = outcome.split(problem)
    plain = type(fitting.objective).choose is Objective.choose and problem.goals == 1
    if plain:
        solved = fitting.at(outcome.best)
    else:
        parts = zip(fitting.split() if task.parts > 1 else [fitting], outcomes, strict=True)
        solved = fitting.joined([p.answer(np.vstack([o.state.positions, o.best])) for p, o in parts])

    both = np.column_stack([solved.values, fitting.values])
    coarse, fine = (each.losses(replace(each.trial(), values=both)) for each in (fitting, fitting.finer))
    wrong = ~agree(coarse[0], fine[0], len(fitting.observed)) & (coarse[0] < DIVERGED)
    misjudged, values = wrong.reshape(task.parts, -1).any(axis=1), solved.values
    if plain and problem.guess is not None:
        # An answer that led only by the kernel's error gives way to the guess.
        answer, guess = fine.reshape(2, task.parts, -1).sum(axis=2)
        values = np.where((misjudged & (guess < answer))[fitting.owner % task.parts], fitting.values, values)
    return Found(values, [replace(each, paused=None) for each in outcomes], misjudged, outcome.paused)


@dataclass(frozen=True)
class Fitter:
    """`budget(searches)` is each one's share of what is left, and `map` runs tasks, which it counts."""

    strategy: Strategy
    hooks: Sequence[Hook]
    budget: Callable[[int], Budget]
    rng: Callable[..., np.random.Generator]
    map: Callable[[Callable[[SearchTask], Any], Sequence[SearchTask]], list]
    out_of_time: Callable[[], bool]

    def fits(self, fitting: Fitting, runs: int, together: bool) -> list[Fit]:
        """Fit `runs` times, each target alone unless `together`."""

        def names(part: Fitting) -> list[str]:
            return [TOGETHER] if together else part.targets

        def task(part: Fitting, run: int, *keys: int, **how: Any) -> SearchTask:
            return SearchTask(part, len(names(part)), run, self.rng(*names(part), run, *keys), **how)

        blocks = [fitting] if together else [fitting.select(block) for block in self._blocks(fitting)]
        self.strategy.check(blocks[0].problem)
        tasks = [task(block, run) for run in range(runs) for block in blocks]
        solved: list[list[Fitting]] = [[] for _ in range(runs)]
        outcomes: list[dict[str, Outcome]] = [{} for _ in range(runs)]
        for halving in range(HALVINGS + 1):
            searched, tasks = zip(tasks, self._searched(tasks), strict=True), []
            for done, found in searched:
                part, own = done.fitting.with_values(found.values), outcomes[done.run]
                solved[done.run].append(part)
                for name, outcome in zip(names(part), found.outcomes, strict=True):
                    own[name] = _continued(own[name], outcome) if halving else outcome
                if len(wrong := np.flatnonzero(found.misjudged)):
                    finer = (part if together else part.select(wrong)).finer
                    # A search goes on from its answer for at most a quarter as long again.
                    outcome = own[names(finer)[0]]
                    if (most := outcome.evaluations / 4) >= (first := outcome.history[0, 0] + 1):
                        front = _front(finer, [found.outcomes[place] for place in wrong])
                        tasks.append(task(finer, done.run, finer.steps, most=most, front=front))
            if (
                not tasks
                or self.budget(sum(each.parts for each in tasks)).evaluations < first
                or self.out_of_time()
            ):
                break
        return [
            Fit(
                replace(fitting.joined(parts), steps=max(part.steps for part in parts)),
                {name: own[name] for name in names(fitting)},
            )
            for parts, own in zip(solved, outcomes, strict=True)
        ]

    def _blocks(self, fitting: Fitting) -> list[np.ndarray]:
        """Targets with equally many variables. A hook steers one search, and so needs it to itself."""
        if not self.strategy.separable or self.hooks or fitting.checked:
            return list(np.arange(len(fitting.targets))[:, None])
        sizes, blocks = np.bincount(fitting.owner, fitting.free), []
        for size in np.unique(sizes):
            most = int(np.clip(LARGEST_JACOBIAN // ((size + 1) * len(fitting.observed)), 1, ABREAST))
            same = np.flatnonzero(sizes == size)
            blocks += np.array_split(same, -(-len(same) // most))
        return blocks

    def _searched(self, tasks: list[SearchTask]) -> list[Found]:
        """A search that its share of evaluations ended goes on with what the others left.

        So a budget that suffices for all changes nothing.
        """
        answers: dict[int, Found] = {}
        waiting, before = dict(enumerate(tasks)), np.inf
        while waiting and (left := self.budget(1).evaluations) <= before - 1:
            share, before = left / sum(task.parts for task in waiting.values()), left
            seconds, turn = self.budget(len(waiting)).seconds, []
            for task in waiting.values():
                spent = task.paused["evaluations"] if task.paused else 0
                turn.append(replace(task, budget=Budget(min(spent + share, task.most), seconds)))
            found = self.map(partial(search, self.strategy, self.hooks), turn)
            answers |= dict(zip(waiting, found, strict=True))
            waiting = {
                place: replace(task, paused=each.paused)
                for place, task, each in zip(waiting, turn, found, strict=True)
                if each.paused
                and each.outcomes[0].ended == "evaluations"
                and task.budget.evaluations < task.most
            }
        return [answers[place] for place in range(len(tasks))]


def _front(fitting: Fitting, outcomes: Sequence[Outcome]) -> np.ndarray | None:
    """The parts' last populations side by side, if they hold a front."""
    if len(fitting.objective.goals) == 1:
        return None
    owner = fitting.owner[fitting.free] % len(outcomes)
    front = np.empty((len(outcomes[0].state.positions), len(owner)))
    for part, outcome in enumerate(outcomes):
        front[:, owner == part] = outcome.state.positions
    return front


def _continued(first: Outcome, then: Outcome) -> Outcome:
    history = np.vstack(
        [first.history, then.history + np.array([first.evaluations, first.history[-1, 1], 0])]
    )
    total = first.evaluations + then.evaluations
    return replace(then, evaluations=total, ended=first.ended, history=history, tables=first.tables)
