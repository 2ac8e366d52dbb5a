"""Search fast, report true: minimise with the kernel, and check the answer with the reference solver."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from grnopt.engine.fitting import STEPS, Fitting
from grnopt.engine.search import Budget, Outcome, Snapshot, minimise
from grnopt.interfaces.hooks import Hook
from grnopt.interfaces.strategy import DIVERGED, Population, Strategy

#: The kernel's steps are doubled, at most `REFINEMENTS` times, while its loss is off by this share.
AGREEMENT = 0.01
REFINEMENTS = 3
#: The key of the one search that fits all targets as one vector.
TOGETHER = ""


@dataclass(frozen=True, eq=False)
class Fit:
    """A `fitting` at its best values, with `losses[target, goal]` and `curves[sample, target]` from the
    reference solver, and the `outcomes` of its searches by target.
    """

    fitting: Fitting
    losses: np.ndarray
    curves: np.ndarray
    outcomes: Mapping[str, Outcome] = field(default_factory=dict)

    @classmethod
    def of(cls, fitting: Fitting, outcomes: Mapping[str, Outcome] | None = None) -> "Fit":
        """Evaluate a fitting's present values."""
        trial = fitting.trial(reference=True)
        curves = trial.predict()

        def simulate(values: np.ndarray) -> np.ndarray:
            return curves.copy() if np.array_equal(values, trial.values) else trial.simulate(values)

        return cls(fitting, fitting.losses(replace(trial, simulate=simulate))[0], curves[0], outcomes or {})

    @property
    def loss(self) -> float:
        """The first goal, summed over the targets."""
        return float(self.losses[:, 0].sum())

    @property
    def failed(self) -> np.ndarray:
        """For each target, whether no finite fit was found."""
        return np.isnan(self.curves).any(axis=0)

    def coarsened(self) -> Fitting:
        """The fitting with the longest steps, down to the usual ones, that still give the total loss."""
        fitting, true = self.fitting, self.losses[~self.failed].sum()
        while fitting.steps >= 2 * STEPS:
            coarser = replace(fitting, steps=fitting.steps // 2)
            if abs(_kernel_losses(coarser)[~self.failed].sum() - true) > AGREEMENT * true:
                break
            fitting = coarser
        return fitting

    def misjudged(self) -> np.ndarray:
        """For each target, whether the kernel's steps are too long to give its loss."""
        fast = _kernel_losses(self.fitting)
        gap = np.abs(fast - self.losses) > AGREEMENT * np.minimum(fast, self.losses) + 1e-8 * len(self.curves)
        return (gap & (fast < DIVERGED)).any(axis=1)


def _kernel_losses(fitting: Fitting) -> np.ndarray:
    """`losses[target, goal]`. A kernel's inputs are large, so it takes a few hundred targets at a time."""
    parts = [fitting] if fitting.form == "coupled" else fitting.split(200)
    return np.vstack([part.losses(part.trial())[0] for part in parts])


@dataclass(frozen=True, eq=False)
class Task:
    """One search. Its generator's seed comes from its target's name and its run alone.

    `front` holds the positions that an earlier search, with longer steps, ended with.
    """

    fitting: Fitting
    rng: np.random.Generator
    budget: Budget
    front: np.ndarray | None = None
    paused: Snapshot | None = None

    def going_on(self, answer: tuple[np.ndarray, Outcome], seconds: float) -> "Task | None":
        """The same search from where its share of seconds ended it, with a new share."""
        paused = answer[1].paused
        return replace(self, budget=replace(self.budget, seconds=seconds), paused=paused) if paused else None


def search(strategy: Strategy, hooks: Sequence[Hook], task: Task) -> tuple[np.ndarray, Outcome]:
    problem, resume = task.fitting.problem, task.paused or True
    outcome = minimise(problem, strategy, seed=task.rng, hooks=hooks, budget=task.budget, resume=resume)
    candidates = np.vstack([outcome.state.positions, outcome.best])
    if task.front is not None:
        candidates = np.vstack([task.front, candidates])
        outcome = replace(outcome, state=Population(candidates, problem.losses(candidates)))
    return task.fitting.answer(candidates).space.values, outcome


def fit_runs(
    fitting: Fitting,
    strategy: Strategy,
    hooks: Sequence[Hook],
    *,
    runs: int,
    together: bool,
    budget: Budget,
    rng: Callable[..., np.random.Generator],
    map_tasks: Callable[[Callable[[Task], Any], Sequence[Task]], list],
    out_of_time: Callable[[], bool] = lambda: False,
) -> list[Fit]:
    """Fit `runs` times, each target alone unless `together`. Each search may spend the `budget`."""
    parts = {TOGETHER: fitting} if together else dict(zip(fitting.targets, fitting.split(), strict=True))
    strategy.check(next(iter(parts.values())).problem)

    def assembled(found: Mapping[str, tuple[np.ndarray, Outcome]], steps: int) -> Fit:
        solved = [part.with_values(found[name][0]) for name, part in parts.items()]
        whole = solved[0] if together else fitting.joined(solved)
        whole = whole if steps == whole.steps else replace(whole, steps=steps)
        return Fit.of(whole, {name: found[name][1] for name in parts})

    tasks = {(run, name): Task(parts[name], rng(name, run), budget) for run in range(runs) for name in parts}
    found: list[dict[str, tuple[np.ndarray, Outcome]]] = [{} for _ in range(runs)]
    fits: dict[int, Fit] = {}
    for refinement in range(REFINEMENTS + 1):
        answers = map_tasks(partial(search, strategy, hooks), list(tasks.values()))
        for (run, name), (values, outcome) in zip(tasks, answers, strict=True):
            found[run][name] = values, _continued(found[run][name][1], outcome) if refinement else outcome
        steps, unsettled, tasks = fitting.steps * 2**refinement, sorted({run for run, _ in tasks}), {}
        for run in unsettled:
            fits[run] = assembled(found[run], steps)
            wrong = fits[run].misjudged()
            for name in np.array(list(parts), dtype=object)[[wrong.any()] if together else wrong]:
                values, outcome = found[run][name]
                if left := _left_over(budget, outcome):
                    finer = replace(parts[name].with_values(values), steps=2 * steps)
                    front = outcome.state.positions if len(fitting.objective.goals) > 1 else None
                    tasks[run, name] = Task(finer, rng(name, run, steps), left, front)
        if not tasks or refinement == REFINEMENTS or out_of_time():
            break
    return [fits[run] for run in range(runs)]


def _left_over(budget: Budget, outcome: Outcome) -> Budget | None:
    """A search goes on from its answer for at most a quarter as long again, if it can afford to start."""
    evaluations = min(budget.evaluations - outcome.evaluations, outcome.evaluations / 4)
    return Budget(evaluations, budget.seconds) if evaluations >= outcome.history[0, 0] else None


def _continued(first: Outcome, then: Outcome) -> Outcome:
    history = np.vstack(
        [first.history, then.history + np.array([first.evaluations, first.history[-1, 1], 0])]
    )
    total = first.evaluations + then.evaluations
    return replace(then, evaluations=total, ended=first.ended, history=history, tables=first.tables)
