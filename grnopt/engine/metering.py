"""Count a run's evaluations where they are made, in whatever task or process."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace

import numpy as np

from grnopt.interfaces.strategy import Problem

Function = Callable[[np.ndarray], np.ndarray]


class OverBudget(Exception):
    """Ends a stage that cannot be finished with the evaluations that the run has left."""


@dataclass
class Meter:
    """An evaluation is one individual of one part of a problem. A `counted` problem stops at the `limit`."""

    evaluations: int = 0
    limit: float = np.inf


METER: ContextVar[Meter | None] = ContextVar("meter", default=None)


def counted(problem: Problem) -> Problem:
    """The problem for an optimiser of your own, whose evaluations then count as the run's.

    `minimise` and `Context.fit` count theirs without this.
    """

    def metered(function: Function) -> Function:
        def evaluate(positions: np.ndarray) -> np.ndarray:
            if meter := METER.get():
                if (total := meter.evaluations + len(positions) * problem.parts) > meter.limit:
                    raise OverBudget
                meter.evaluations = total
            return function(positions)

        return evaluate

    residuals = problem.residuals and metered(problem.residuals)
    return replace(problem, function=metered(problem.function), residuals=residuals)
