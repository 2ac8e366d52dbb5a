"""A strategy searches within bounds and budget, and all that it knows is in its state and generator.

It is run on each problem that its `check` accepts: one goal with residuals, and two goals without.
"""

from dataclasses import replace

import numpy as np

from grnopt.engine.search import Budget, Outcome, minimise
from grnopt.errors import InputError
from grnopt.interfaces.strategy import DIVERGED, Population, Problem, Strategy
from grnopt.testing.demands import require, require_repeatable, require_shape, stored
from grnopt.testing.samples import LOWER, UPPER, Bowl

GENERATIONS = 30


def reports_true_losses(strategy: Strategy) -> None:
    for bowl in _bowls(strategy):
        state = _search(strategy, bowl).state
        size = len(state.positions)
        require_shape(state.positions, (size, len(LOWER)), "positions[individual, variable]")
        require_shape(state.losses, (size, bowl.goals), "losses[individual, goal]")
        require(
            np.allclose(state.losses, bowl.problem.losses(state.positions)),
            "Its state's losses are not those of its positions.",
        )


def stays_within_bounds(strategy: Strategy) -> None:
    for bowl in _bowls(strategy):
        _search(strategy, bowl)
        bowl.require_inside()


def makes_progress(strategy: Strategy) -> None:
    for bowl in _bowls(strategy):
        first, last = _search(strategy, bowl).history[[0, -1], 2]
        require(last < first, f"In {GENERATIONS} generations on a bowl, it never beat its first population.")


def survives_divergence(strategy: Strategy) -> None:
    for bowl in _bowls(strategy):
        bowl.treacherous = True
        state = _search(strategy, bowl).state
        require(
            np.isfinite(state.losses).all() and state.losses.min() < DIVERGED,
            "Where half of the box diverges, it ends with NaN or with no finite fit. Evaluate through "
            "problem.losses.",
        )
        bowl.require_inside()


def repeats_with_a_seed(strategy: Strategy) -> None:
    bowl = _bowls(strategy)[-1]
    require_repeatable(lambda: _search(strategy, bowl).state, _same)


def keeps_to_the_budget(strategy: Strategy) -> None:
    for bowl in _bowls(strategy):
        first, last = _search(strategy, replace(bowl, seen=[])).history[[0, -1], 0]
        allowed = (first + last) // 2
        outcome = _search(strategy, bowl, Budget(evaluations=allowed))
        require(
            bowl.evaluations <= allowed and (outcome.ended == "evaluations" or first == last),
            "It went on after its budget was spent. Let the errors of problem.losses pass.",
        )


def leaves_the_last_state_alone(strategy: Strategy) -> None:
    for bowl in _bowls(strategy):
        rng = np.random.default_rng(0)
        state = strategy.start(bowl.problem, rng)
        before = Population(state.positions.copy(), state.losses.copy())
        strategy.step(bowl.problem, state, rng)
        require(_same(state, before), "`step` changes the state that it is given. Work on copies.")


def resumes_from_a_checkpoint(strategy: Strategy) -> None:
    for bowl in _bowls(strategy):
        problem, rng, fresh = bowl.problem, np.random.default_rng(0), replace(strategy)
        state = strategy.step(problem, strategy.start(problem, rng), rng)
        resumed, resumed_rng = stored((state, rng), "Its state")
        require(
            _same(_stepped(strategy, problem, state, rng), _stepped(fresh, problem, resumed, resumed_rng)),
            "A stored state goes on differently. Keep all that changes in it.",
        )


def reseeds_within_narrowed_bounds(strategy: Strategy) -> None:
    bowl, rng = _bowls(strategy)[0], np.random.default_rng(0)
    outcome = _search(strategy, bowl)
    reach = 0.1 * (UPPER - LOWER)
    lower, upper = np.maximum(outcome.best - reach, LOWER), np.minimum(outcome.best + reach, UPPER)
    state = strategy.reseed(replace(bowl.problem, lower=lower, upper=upper), outcome.state, rng, 1)
    outside = ((state.positions < lower) | (state.positions > upper)).any(axis=1)
    require(outside.sum() <= 1, "`reseed` draws outside the bounds of the problem that it is given.")
    require(
        bowl.goals > 1 or state.losses.min() <= outcome.state.losses.min(),
        "`reseed` loses the best individual.",
    )


def _bowls(strategy: Strategy) -> list[Bowl]:
    accepted, refusal = [], None
    for bowl in (Bowl(goals=1), Bowl(goals=2)):
        try:
            strategy.check(bowl.problem)
            accepted.append(bowl)
        except InputError as error:
            refusal = refusal or error
    require(accepted, f"It accepts no problem. {refusal}")
    return accepted


def _search(strategy: Strategy, bowl: Bowl, budget: Budget | None = None) -> Outcome:
    return minimise(bowl.problem, replace(strategy, generations=GENERATIONS), budget=budget)


def _stepped(strategy: Strategy, problem: Problem, state: Population, rng: np.random.Generator) -> Population:
    for _ in range(3):
        state = state if state.converged else strategy.step(problem, state, rng)
    return state


def _same(one: Population, other: Population) -> bool:
    return np.array_equal(one.positions, other.positions) and np.array_equal(one.losses, other.losses)


CHECKS = (
    reports_true_losses,
    stays_within_bounds,
    makes_progress,
    survives_divergence,
    repeats_with_a_seed,
    keeps_to_the_budget,
    leaves_the_last_state_alone,
    resumes_from_a_checkpoint,
    reseeds_within_narrowed_bounds,
)
