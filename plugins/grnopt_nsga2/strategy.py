"""NSGA-II (Deb et al. 2002).

Parents win binary tournaments, their children are crossed and mutated, and the best of both generations
survive: by Pareto rank and then by crowding distance.
"""

from dataclasses import dataclass

import numpy as np

from grnopt import Population, Posterior, Problem, Strategy, option

#: This share more children are bred than needed, to replace those that are copies of a parent.
SPARE = 0.15
#: A child's descent takes this many steps, and this share of them start from the problem's guess.
STEPS, AFRESH = 8, 0.7


@dataclass(frozen=True)
class NSGA2(Strategy[Population]):
    """pymoo's NSGA-II operators on plain arrays, for one or several goals and for switches.

    The population is kept in order, best first.
    """

    name = "nsga2"
    procedure = (
        "Parameters were searched by NSGA-II, with {population} individuals for {generations} generations."
    )
    citation = "Deb et al. 2002, IEEE Trans Evol Comput 6(2):182-197; pymoo: Blank and Deb 2020"
    multi_objective = True
    separable = True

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

        parts, pairs = problem.parts, int(self.population * (1 + SPARE) / 2) + 1
        # In a population that is in order, the lower row wins a tournament.
        winners = np.minimum(*rng.integers(len(state.positions), size=(2, 2, pairs, parts)))
        # A hook may have narrowed the bounds since the parents were born.
        parents = _take(problem, state.positions, winners).clip(problem.lower, problem.upper)
        crosses = rng.random((pairs, parts))[:, problem.owner] < self.crossover
        children = np.concatenate(crossed(problem, parents, crosses, self.crossover_eta, rng))
        chance = min(parts / max(len(problem.lower), 1), 0.5)
        children = mutated(problem, children, chance, self.mutation_eta, rng)
        copies = problem.by_part(children != parents.reshape(children.shape)) == 0
        new_first = np.argsort(copies, axis=0, kind="stable")
        children = _take(problem, children, new_first[: self.population])
        if problem.goals > 1 and problem.residuals:
            affordable = self.descent * self.population / (STEPS * (len(problem.lower) / parts + 1))
            if rng.random() < affordable:
                children[0] = _descended(problem, children[0], rng)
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

        parts = problem.parts
        losses = losses.reshape(len(losses), parts, -1)
        kept = np.array([fittest(losses[:, part], self.population) for part in range(parts)]).T
        losses = losses[kept, np.arange(parts)]
        return Population(_take(problem, positions, kept), losses.reshape(len(kept), -1))


def _take(problem: Problem, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`positions[individual, variable]` at `rows[..., part]`, so that each part has rows of its own."""
    if problem.parts == 1:
        return positions[rows[..., 0]]
    return positions[rows[..., problem.owner], np.arange(len(problem.owner))]


def _descended(problem: Problem, position: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Throw up to two of each part's switches, and then fit the other variables by least squares.

    An edge that is switched on with random parameters nearly always fits worse, and is lost before crossover
    and mutation can tune it. A short descent shows what its set of switches is worth.
    """
    position = position.copy()
    for part in range(problem.parts):
        own = problem.owner == part
        thrown = rng.permutation(np.flatnonzero(problem.switches & own))[: rng.integers(3)]
        position[thrown] = np.where(position[thrown] < 0.5, problem.upper[thrown], problem.lower[thrown])
        # Parameters of edges that are off drift to where the loss is flat, so most descents start afresh.
        if problem.guess is not None and rng.random() < AFRESH:
            position = np.where(own & ~problem.switches, problem.guess, position)
    return Posterior(problem).descend(position.clip(problem.lower, problem.upper), STEPS).positions[0]
