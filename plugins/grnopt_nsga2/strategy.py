"""NSGA-II (Deb et al. 2002).

Parents win binary tournaments, their children are crossed and mutated, and the best of both generations
survive: by Pareto rank and then by crowding distance.
"""

from dataclasses import dataclass

import numpy as np

from grnopt import Population, Problem, Strategy, option
from grnopt_nsga2.descent import STEPS, descended
from grnopt_nsga2.separable import Parts

#: This share more children are bred than needed, to replace those that are copies of a parent.
SPARE = 0.15


@dataclass(frozen=True)
class NSGA2(Strategy[Population]):
    """pymoo's NSGA-II operators on plain arrays, for one or several goals and for switches.

    The population is kept in order, best first.
    """

    name = "nsga2"
    citation = "Deb et al. 2002, IEEE Trans Evol Comput 6(2):182-197; pymoo: Blank and Deb 2020"
    multi_objective = True

    population: int = option(100, "the number of individuals", ge=2)
    crossover: float = option(0.9, "the chance that two parents are crossed", ge=0, le=1)
    crossover_eta: float = option(15.0, "the higher, the nearer children lie to their parents", ge=0)
    mutation_eta: float = option(20.0, "the higher, the smaller mutations are", ge=0)
    descent: float = option(
        2.0,
        "with several goals and residuals, as edge-count has: least-squares evaluations for each child",
        ge=0,
    )

    def start(self, problem: Problem, rng: np.random.Generator) -> Population:
        positions = problem.uniform(self.population, rng)
        if problem.switches.any():
            # Each individual has its own share of switches on, so that both sparse and dense ones are there.
            on = rng.random(positions.shape) < rng.random((self.population, 1))
            positions = np.where(problem.switches, np.where(on, problem.upper, problem.lower), positions)
        if problem.guess is not None:
            positions[0] = problem.guess
        return self._survivors(problem, positions, problem.losses(positions))

    def step(self, problem: Problem, state: Population, rng: np.random.Generator) -> Population:
        from grnopt_nsga2.operators import crossed, mutated

        parts, pairs = Parts.of(problem), int(self.population * (1 + SPARE) / 2) + 1
        # In a population that is in order, the lower row wins a tournament.
        winners = np.minimum(*rng.integers(len(state.positions), size=(2, 2, pairs, parts.count)))
        # A hook may have narrowed the bounds since the parents were born.
        parents = parts.take(state.positions, winners).clip(problem.lower, problem.upper)
        crosses = rng.random((pairs, parts.count))[:, parts.owner] < self.crossover
        children = np.concatenate(crossed(problem, parents, crosses, self.crossover_eta, rng))
        chance = min(parts.count / max(len(problem.lower), 1), 0.5)
        children = mutated(problem, children, chance, self.mutation_eta, rng)
        copies = parts.all(children == parents.reshape(children.shape))
        new_first = np.argsort(copies, axis=0, kind="stable")
        children = parts.take(children, new_first[: self.population])
        if problem.goals > 1 and problem.residuals:
            affordable = self.descent * self.population / (STEPS * (len(problem.lower) + 1))
            if rng.random() < affordable:
                children[0] = descended(problem, children[0], rng)
        return self._joined(problem, state, children)

    def reseed(self, problem: Problem, state: Population, rng: np.random.Generator, keep: int) -> Population:
        if keep >= self.population:
            return state
        kept = np.argsort(state.losses[:, 0], kind="stable")[:keep]
        drawn = problem.uniform(self.population - keep, rng)
        return self._joined(problem, Population(state.positions[kept], state.losses[kept]), drawn)

    def _joined(self, problem: Problem, state: Population, newcomers: np.ndarray) -> Population:
        positions = np.concatenate([state.positions, newcomers])
        return self._survivors(problem, positions, np.concatenate([state.losses, problem.losses(newcomers)]))

    def _survivors(self, problem: Problem, positions: np.ndarray, losses: np.ndarray) -> Population:
        from grnopt_nsga2.operators import fittest

        parts = Parts.of(problem)
        losses = losses.reshape(len(losses), parts.count, -1)
        kept = np.array([fittest(losses[:, part], self.population) for part in range(parts.count)]).T
        losses = losses[kept, np.arange(parts.count)]
        return Population(parts.take(positions, kept), losses.reshape(len(kept), -1))
