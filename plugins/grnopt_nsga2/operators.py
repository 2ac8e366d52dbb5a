"""pymoo's crossover, mutation, sorting and crowding, called on plain arrays.

Stock `NSGA2` spends most of a generation on its objects for individuals, and little in these functions.
"""

import numpy as np
from pymoo.operators.crossover.sbx import cross_sbx
from pymoo.operators.mutation.pm import mut_pm
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from grnopt import Problem


def crossed(
    problem: Problem, parents: np.ndarray, crosses: np.ndarray, eta: float, rng: np.random.Generator
) -> np.ndarray:
    """Simulated binary crossover of `parents[2, pair, variable]`, in half the variables that it `crosses`."""
    half = np.full((parents.shape[1], 1), 0.5)
    etas = np.full(half.shape, eta)
    return cross_sbx(parents, problem.lower, problem.upper, etas, half * crosses, half, random_state=rng)


def mutated(
    problem: Problem, positions: np.ndarray, chance: float, eta: float, rng: np.random.Generator
) -> np.ndarray:
    """Polynomial mutation of each variable with this chance. A switch is thrown instead."""
    etas, chances = np.full(len(positions), eta), np.full(len(positions), chance)
    changed = mut_pm(positions, problem.lower, problem.upper, etas, chances, False, random_state=rng)
    if (switches := problem.switches).any():
        on = (positions[:, switches] >= 0.5) ^ (rng.random((len(positions), switches.sum())) < chance)
        changed[:, switches] = np.where(on, problem.upper[switches], problem.lower[switches])
    return changed


def fittest(losses: np.ndarray, count: int) -> np.ndarray:
    """The rows of the best `count` individuals, in order: by front, and in each the least crowded first."""
    if losses.shape[1] == 1:
        return np.argsort(losses[:, 0], kind="stable")[:count]
    fronts = NonDominatedSorting().do(losses, n_stop_if_ranked=count)
    for front in fronts:
        if len(front) > 2:
            front[:] = front[np.argsort(-calc_crowding_distance(losses[front]), kind="stable")]
    return np.concatenate(fronts)[:count]
