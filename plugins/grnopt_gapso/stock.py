"""Let DEAP's own operators, which take one individual or pair at a time, stand in for ours.

They see each variable scaled to [0, 1], so that one `sigma`, `low` or `up` suits them all.
"""

import ast
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools

from grnopt import InputError, Problem
from grnopt_gapso.records import Individual, Loss

EXAMPLE = "mate=cxTwoPoint, mutate=mutGaussian(mu=0, sigma=0.1, indpb=0.2)"
ROULETTES = (tools.selRoulette, tools.selStochasticUniversalSampling)
_GLOBAL_RANDOM = threading.Lock()


class Merit(base.Fitness):
    """A roulette takes a fitness for the width of a slot, so more must be better."""

    weights = (1.0,)


def adapted(given: base.Toolbox | str, mutated_share: float) -> dict[str, Callable[..., np.ndarray]]:
    """Whole-population forms of the operators that a toolbox holds, or that a text names."""
    toolbox = _parsed(given) if isinstance(given, str) else given
    adapters: dict[str, Callable[..., np.ndarray]] = {
        "select": _select,
        "mate": _mate,
        "mutate": partial(_mutate, share=mutated_share),
    }
    found = {
        name: partial(f, getattr(toolbox, name)) for name, f in adapters.items() if hasattr(toolbox, name)
    }
    if not found:
        raise InputError(f"Option ga-pso.toolbox holds no select, mate or mutate. Give one, as in {EXAMPLE}.")
    return dict(found)


def _parsed(text: str) -> base.Toolbox:
    """The text is only parsed, never run: names come from `deap.tools`, and arguments are literals."""
    toolbox = base.Toolbox()
    try:
        entries: Any = ast.parse(f"toolbox({text})", mode="eval").body
        for entry in entries.keywords:
            call: Any = entry.value if isinstance(entry.value, ast.Call) else ast.Call(entry.value, [], [])
            prefix = {"select": "sel", "mate": "cx", "mutate": "mut"}[entry.arg]
            if call.args or not call.func.id.startswith(prefix):
                raise ValueError
            arguments = {word.arg: ast.literal_eval(word.value) for word in call.keywords}
            toolbox.register(entry.arg, getattr(tools, call.func.id), **arguments)
    except (SyntaxError, ValueError, KeyError, AttributeError, TypeError):
        raise InputError(
            f'Option ga-pso.toolbox cannot be "{text}". Give select, mate or mutate the name of such an '
            f"operator in deap.tools, with named arguments, as in {EXAMPLE}."
        ) from None
    return toolbox


@contextmanager
def _running(operator: Callable[..., Any], rng: np.random.Generator) -> Iterator[None]:
    """DEAP draws from the global `random`. Seed that from the search, and leave it as it was found."""
    with _GLOBAL_RANDOM:
        found = random.getstate()
        random.seed(int(rng.integers(2**63)))
        try:
            yield
        except (TypeError, IndexError, ValueError, AttributeError) as error:
            name = getattr(operator, "__name__", "an operator")
            raise InputError(f"In ga-pso.toolbox, {name} failed: {error}. Check its arguments.") from error
        finally:
            random.setstate(found)


def _select(
    operator: Callable[..., Any], losses: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    if getattr(operator, "func", operator) in ROULETTES:
        # Linear ranking (Baker 1985): a slot is as wide as the number of individuals that are no better.
        fitnesses = [Merit((rank,)) for rank in (len(losses) - np.searchsorted(losses, losses)).tolist()]
    else:
        fitnesses = [Loss((loss,)) for loss in losses.tolist()]
    with _running(operator, rng):
        chosen = operator([Individual([row], fitness) for row, fitness in enumerate(fitnesses)], count)
    return rng.permutation(np.resize([individual[0] for individual in chosen], count))


def _mate(
    operator: Callable[..., Any],
    mothers: np.ndarray,
    fathers: np.ndarray,
    problem: Problem,
    rng: np.random.Generator,
) -> np.ndarray:
    pairs = zip(_rows(mothers, problem), _rows(fathers, problem), strict=True)
    with _running(operator, rng):
        return _positions([operator(*pair)[0] for pair in pairs], problem)


def _mutate(
    operator: Callable[..., Any],
    children: np.ndarray,
    problem: Problem,
    rng: np.random.Generator,
    *,
    share: float,
) -> np.ndarray:
    count = round(share * len(children))
    with _running(operator, rng):
        children[:count] = _positions([operator(row)[0] for row in _rows(children[:count], problem)], problem)
    return children


def _rows(positions: np.ndarray, problem: Problem) -> list[list[float]]:
    span = problem.upper - problem.lower
    return ((positions - problem.lower) / np.where(span > 0, span, 1)).clip(0, 1).tolist()


def _positions(rows: list[list[float]], problem: Problem) -> np.ndarray:
    return problem.lower + np.reshape(rows, (len(rows), len(problem.lower))) * (problem.upper - problem.lower)
