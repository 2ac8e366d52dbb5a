"""Operators that change a whole population at once: `positions[individual, variable]`.

A generation is so short that the number of NumPy calls sets its cost, so they work in place.
"""

import numpy as np

from grnopt import Problem

#: A mutation's size, as a share of the variable's range, is drawn evenly in logarithms between these.
MUTATION_SIZES = np.log([1e-4, 0.3])
#: A child lies on the line through its parents, up to this share of their distance beyond either.
OVERSHOOT = 1.0


def accelerate(
    velocities: np.ndarray,
    places: np.ndarray,
    own_bests: np.ndarray,
    best: np.ndarray,
    rng: np.random.Generator,
    *,
    inertia: float,
    attraction: float,
) -> np.ndarray:
    """New velocities, pulled by random amounts towards each particle's own best and the swarm's."""
    own, shared = rng.random((2, *places.shape))
    own *= own_bests - places
    shared *= best - places
    own += shared
    own *= attraction
    own += inertia * velocities
    return own


def select(losses: np.ndarray, count: int, rng: np.random.Generator, *, tournament: int) -> np.ndarray:
    """The winners of `count` tournaments, as positions in `losses`, which is sorted."""
    # The least of k uniform draws is distributed as 1 - u^(1/k), so no contest needs to be held.
    return ((1 - rng.random(count) ** (1 / tournament)) * (len(losses) - 1e-9)).astype(int)


def mate(mothers: np.ndarray, fathers: np.ndarray, problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """Arithmetic crossover. One weight for all variables keeps a child in its parents' narrow valley."""
    children = fathers - mothers
    children *= rng.uniform(-OVERSHOOT, 1 + OVERSHOOT, (len(children), 1))
    children += mothers
    return children


def mutate(children: np.ndarray, problem: Problem, rng: np.random.Generator, *, share: float) -> np.ndarray:
    """Move one variable in this share of the children, which are in no order. A switch is thrown."""
    count = round(share * len(children))
    rows, (which, size) = np.arange(count), rng.random((2, count))
    columns = (which * children.shape[1]).astype(int)
    sizes = np.exp(MUTATION_SIZES[0] + size * (MUTATION_SIZES[1] - MUTATION_SIZES[0]))
    old = children[rows, columns]
    moved = old + rng.standard_normal(count) * sizes * (problem.upper - problem.lower)[columns]
    children[rows, columns] = np.where(problem.switches[columns], 1 - old, moved)
    return children
