"""Search for the connections' parameters: as one vector, or each gene alone and in parallel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from grnopt import Budget, Context, Fitting, Hook, Outcome, Population, Strategy, minimise
from grnopt_nsga2.fronts import WHOLE
from grnopt_nsga2.separable import Separable
from grnopt_nsga2.sign_split import SignSplit
from grnopt_nsga2.strategy import NSGA2

#: `nsga2` takes this many genes through their generations side by side.
ABREAST = 16
#: The chosen values and the outcome of each of a task's searches.
Answers = list[tuple[np.ndarray, Outcome]]


@dataclass(frozen=True, eq=False)
class Task:
    """A problem, its generator, and what it may spend on each of its searches."""

    fitting: Fitting
    rng: np.random.Generator
    budget: Budget


@dataclass(frozen=True)
class Searcher:
    """Spends a `share` of the run's budget. Each way gives the fitting at its answer, and the outcomes."""

    context: Context
    strategy: Strategy
    hooks: Sequence[Hook]
    share: float

    def whole(self, fitting: Fitting) -> tuple[Fitting, dict[str, Outcome]]:
        [[(values, outcome)]] = self._run(partial(_alone, self.strategy, self.hooks), [fitting], 1)
        return fitting.with_values(values), {WHOLE: outcome}

    def each(
        self, pose: Callable[[pd.DataFrame], Fitting], edges: pd.DataFrame
    ) -> tuple[Fitting, dict[str, Outcome]]:
        whole = pose(edges)
        parts = dict(zip(whole.targets, whole.split(), strict=True))
        # A hook narrows and reseeds one search, and so needs it to itself.
        if type(self.strategy) is NSGA2 and not self.hooks:
            fittings = [pose(edges[edges.target.isin(block)]) for block in _blocks(parts)]
            search = partial(_abreast, self.strategy)
        else:
            fittings, search = list(parts.values()), partial(_alone, self.strategy, self.hooks)
        targets = chain.from_iterable(fitting.targets for fitting in fittings)
        found = dict(zip(targets, chain.from_iterable(self._run(search, fittings, len(parts))), strict=True))
        solved = [part.with_values(found[target][0]) for target, part in parts.items()]
        return whole.joined(solved), {target: found[target][1] for target in parts}

    def _run(
        self, search: Callable[[Task], Answers], fittings: list[Fitting], searches: int
    ) -> list[Answers]:
        context = self.context
        budget = Budget(
            self.share * context.budget(searches).evaluations,
            self.share * context.budget(len(fittings)).seconds,
        )
        tasks = [Task(fitting, context.rng("search", *fitting.targets), budget) for fitting in fittings]
        return context.map(search, tasks, "Searching")


def _blocks(parts: dict[str, Fitting]) -> list[list[str]]:
    """Targets with equally many variables, which therefore mutate at the same rate."""
    by_size: dict[int, list[str]] = {}
    for target, part in parts.items():
        by_size.setdefault(part.space.free.sum(), []).append(target)
    return [same[k : k + ABREAST] for same in by_size.values() for k in range(0, len(same), ABREAST)]


def _alone(strategy: Strategy, hooks: Sequence[Hook], task: Task) -> Answers:
    # Thomas and Jin start at random. In a long vector, a guess would take over the population at once.
    problem = replace(task.fitting.problem, guess=None)
    outcome = minimise(problem, strategy, seed=task.rng, hooks=hooks, budget=task.budget, resume=True)
    return [(task.fitting.answer(np.vstack([outcome.state.positions, outcome.best])).space.values, outcome)]


def _abreast(strategy: NSGA2, task: Task) -> Answers:
    fitting, joint, count = task.fitting, task.fitting.problem, len(task.fitting.targets)
    error_goals = slice(None) if isinstance(fitting.objective, SignSplit) else slice(1)
    least = []

    def losses(positions: np.ndarray) -> np.ndarray:
        found = fitting.losses(fitting.trial(positions))
        least.append(found[..., error_goals].min(axis=0).min(axis=1))
        return found

    owner = fitting.layout.owner[fitting.space.free]
    problem = Separable(
        losses,
        joint.lower,
        joint.upper,
        count * joint.goals,
        switches=joint.switches,
        owner=owner,
        parts=count,
    )
    shared = minimise(problem, strategy, seed=task.rng, budget=task.budget)

    answers = []
    for k, (part, best) in enumerate(zip(fitting.split(), np.minimum.accumulate(least).T, strict=True)):
        state = Population(shared.state.positions[:, owner == k], np.hsplit(shared.state.losses, count)[k])
        leader = state.positions[state.losses[:, error_goals].min(axis=1).argmin()]
        history = np.column_stack([shared.history[:, :2], best])
        outcome = replace(shared, state=state, best=leader, loss=best[-1], history=history)
        answers.append((part.answer(state.positions).space.values, outcome))
    return answers
