"""DEAP's records of a search: the hall of fame holds its answer, and the logbook its history.

A step must leave earlier states as they are, so neither is ever changed under one.
"""

from copy import copy
from typing import Any

import numpy as np
from deap import base
from deap.tools import HallOfFame, Logbook


class Loss(base.Fitness):
    """Declared here, since the classes that `deap.creator` makes do not reach other processes."""

    weights = (-1.0,)


class Individual(list):
    """A list of numbers with a `fitness`, as DEAP expects."""

    def __init__(self, values: Any, fitness: base.Fitness) -> None:
        super().__init__(values)
        self.fitness = fitness

    def __deepcopy__(self, _: Any) -> "Individual":
        return Individual(self, type(self.fitness)(self.fitness.values))


def honoured(hall: HallOfFame, position: np.ndarray, loss: float) -> HallOfFame:
    """The hall of fame, after this candidate has been offered to it."""
    fitness = Loss((loss,))
    if len(hall) and fitness <= hall[0].fitness:
        return hall
    hall = copy(hall)
    hall.keys, hall.items = list(hall.keys), list(hall.items)
    hall.update([Individual(position.tolist(), fitness)])
    return hall


def logged(logbook: Logbook, generation: int, **row: float) -> Logbook:
    """States share a logbook, and each owns its rows up to its generation. Rewriting one makes a copy."""
    if len(logbook) > generation:
        earlier, logbook = logbook[:generation], Logbook()
        logbook.extend(earlier)
    logbook.record(generation=generation, **row)
    return logbook
