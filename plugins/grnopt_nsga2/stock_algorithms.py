"""Build one of pymoo's algorithms, and take it through a generation at a time."""

from collections.abc import Callable
from copy import deepcopy
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np
from pymoo.algorithms.base.local import LocalSearch
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.variable import get
from pymoo.util.ref_dirs import get_reference_directions
from pymoo.util.reference_direction import get_partition_closest_to_points

Losses = Callable[[np.ndarray], np.ndarray]


def built(
    path: str,
    size: int | None,
    goals: int,
    lower: np.ndarray,
    upper: np.ndarray,
    guess: np.ndarray | None,
    seed: int,
) -> Algorithm:
    """The algorithm with pymoo's defaults, and with the guess among its starting points."""
    module, _, name = path.rpartition(".")
    kind = getattr(import_module(f"pymoo.algorithms.{module}"), name)
    options: dict[str, Any] = {"pop_size": size} if size else {}
    free = lower < upper
    lower, upper, guess = lower[free], upper[free], None if guess is None else guess[free]
    if "ref_dirs" in signature(kind).parameters:
        partitions = max(get_partition_closest_to_points(size or 100, goals), 1)
        directions = get_reference_directions("das-dennis", goals, n_partitions=partitions)
        options = {"ref_dirs": directions}
        if issubclass(kind, NSGA3):
            # By default there is one individual for each direction, and one goal has one direction.
            options["pop_size"] = max(size or 100, len(directions))
    if issubclass(kind, LocalSearch):
        return kind(x0=guess, **options)
    algorithm = kind(**options)
    if guess is not None:
        drawn = np.random.default_rng([seed, 1]).uniform(
            lower, upper, (get(algorithm.pop_size) - 1, len(lower))
        )
        algorithm.initialization.sampling = np.vstack([guess, drawn])
    return algorithm


class Running(Problem):
    """A copy of an algorithm at work, and the problem that it sees: the free variables alone."""

    def __init__(
        self,
        algorithm: Algorithm,
        lower: np.ndarray,
        upper: np.ndarray,
        goals: int,
        generations: int,
        seed: int,
    ) -> None:
        self.lower, self.free = lower, lower < upper
        super().__init__(n_var=self.free.sum(), n_obj=goals, xl=lower[self.free], xu=upper[self.free])
        # The core ends the search. Some algorithms pace themselves by its length, which pymoo counts from 1.
        self.algorithm = deepcopy(algorithm).setup(self, seed=seed, termination=("n_gen", generations + 2))
        if "cmaes" in type(algorithm).__module__:
            # The cma package would seed and draw from NumPy's global generator.
            settings = getattr(self.algorithm, "options", None) or self.algorithm.opts
            normal = self.algorithm.random_state.standard_normal
            settings.update(seed=np.nan, randn=lambda *shape: normal(shape))

    def advance(self, losses: Losses) -> tuple[np.ndarray, ...]:
        """Run one generation. Returns what `losses` gave at each call."""
        self.losses, self.told = losses, list[np.ndarray]()
        generation = self.algorithm.n_iter
        while not self.ended and self.algorithm.n_iter == generation:
            self.algorithm.next()
        return tuple(self.told)

    @property
    def ended(self) -> bool:
        return not self.algorithm.has_next()

    def population(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions and losses of the present individuals, and of the best so far."""
        positions, losses = Population.merge(self.algorithm.opt, self.algorithm.pop).get("X", "F")
        return self._whole(positions), losses

    def _whole(self, positions: np.ndarray) -> np.ndarray:
        whole = np.tile(self.lower, (len(positions), 1))
        whole[:, self.free] = np.clip(positions, self.xl, self.xu)
        return whole

    def _evaluate(self, positions: np.ndarray, out: dict[str, Any], *_: Any, **__: Any) -> None:
        self.told.append(self.losses(self._whole(positions)))
        out["F"] = self.told[-1].copy()
