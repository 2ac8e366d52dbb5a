"""CMA-ES, which draws each generation from a normal distribution and learns its covariance.

The `cma` package does the work. It sees only the free variables, each scaled to [0, 1].
"""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from grnopt import Population, Strategy, hookimpl, option

GRNOPT_INTERFACE = 1


@dataclass(frozen=True, eq=False)
class State(Population):
    optimiser: Any


@dataclass(frozen=True)
class Normal:
    """Stands in for `np.random.randn`, and is copied and stored with the optimiser."""

    rng: np.random.Generator

    def __call__(self, *shape):
        return self.rng.standard_normal(shape)


@dataclass(frozen=True)
class CmaEs(Strategy[State]):
    """The evolution strategy with covariance matrix adaptation."""

    name = "cma-es"
    procedure = "Parameters were estimated by CMA-ES, with a population of {population}."
    citation = "Hansen and Ostermeier 2001, Evolutionary Computation 9:159-195"

    generations: int = option(150, "the most steps to take", ge=0)
    population: int = option(32, "the number of individuals", ge=6)
    spread: float = option(0.1, "the first standard deviation, as a share of each range", gt=0, le=0.3)

    def start(self, problem, rng):
        import cma  # It is slow to import, and every run imports this module.

        first = problem.uniform(1, rng) if problem.guess is None else problem.guess[None]
        free = problem.lower < problem.upper
        mean = (first[0] - problem.lower)[free] / (problem.upper - problem.lower)[free]
        settings = {"bounds": [0, 1], "popsize": self.population, "verbose": -9, "signals_filename": ""}
        settings |= {"seed": np.nan, "randn": Normal(np.random.default_rng(rng.integers(2**63)))}
        # The package needs two variables at least. Any that are added here change no loss.
        mean = np.r_[mean, [0.5] * (2 - len(mean))]
        return State(first, problem.losses(first), cma.CMAEvolutionStrategy(mean, self.spread, settings))

    def step(self, problem, state, rng):
        optimiser, free = deepcopy(state.optimiser), problem.lower < problem.upper
        asked = optimiser.ask()
        shares = np.zeros((len(asked), len(free)))
        shares[:, free] = np.array(asked)[:, : free.sum()]
        positions = np.minimum(problem.lower + shares * (problem.upper - problem.lower), problem.upper)
        losses = problem.losses(positions)
        optimiser.tell(asked, losses[:, 0].tolist())
        return State(positions, losses, optimiser, converged=bool(optimiser.stop()))


@hookimpl
def grnopt_parts():
    return [CmaEs]
