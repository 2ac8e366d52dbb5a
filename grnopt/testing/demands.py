"""Demands that several kinds of part share."""

import pickle
import random
from collections.abc import Callable
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from grnopt.errors import PluginError

Value = TypeVar("Value")


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise PluginError(otherwise)


def require_shape(values: Any, shape: tuple[int, ...], what: str) -> None:
    require(np.shape(values) == shape, f"{what} should have the shape {shape}, and has {np.shape(values)}.")


def require_repeatable(run: Callable[[], Value], same: Callable[[Value, Value], bool]) -> None:
    """`run` is seeded, and so should give one answer and leave the global generators alone."""
    found = random.getstate(), np.random.get_state()  # noqa: NPY002
    # A part that seeds them may leave them just as its last run did, so start from a new state.
    random.seed()
    np.random.seed()  # noqa: NPY002
    try:
        before = _global_random_state()
        first, second = run(), run()
        untouched = _global_random_state() == before
    finally:
        random.setstate(found[0])
        np.random.set_state(found[1])  # noqa: NPY002
    advice = "Draw only from the generator that it is given"
    require(untouched, f"It uses the global random state. {advice}.")
    require(same(first, second), f"One seed gave two answers. {advice}, and keep nothing between runs.")


def stored(value: Value, what: str) -> Value:
    """A copy that has been pickled, as checkpoints and workers' tasks are."""
    try:
        return pickle.loads(cloudpickle.dumps(value))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise PluginError(
            f"{what} cannot be pickled ({error}). Hold only plain data and functions."
        ) from error


def _global_random_state() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002
