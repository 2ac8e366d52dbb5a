"""Differential evolution, DE/rand/1/bin: a mutant a + weight (b - c) is crossed with each individual."""

from dataclasses import dataclass

import numpy as np

from grnopt import Population, Strategy, hookimpl, option

GRNOPT_INTERFACE = 1


@dataclass(frozen=True)
class DifferentialEvolution(Strategy):
    """Differential evolution, in which each child replaces its parent if it is no worse."""

    name = "de"
    citation = "Storn R, Price K (1997). Journal of Global Optimization 11:341-359."

    generations: int = option(300, "the most steps to take", ge=0)
    population: int = option(64, "the number of individuals", ge=4)
    weight: float = option(0.5, "the scale of a difference", gt=0, le=2)
    crossover: float = option(0.9, "the chance that a variable comes from the mutant", ge=0, le=1)

    def start(self, problem, rng):
        positions = problem.uniform(self.population, rng)
        return Population(positions, problem.losses(positions))

    def step(self, problem, state, rng):
        size, variables = state.positions.shape
        own = np.arange(size)
        # Distinct shifts give each individual three others, all different.
        a, b, c = (state.positions[(own + shift) % size] for shift in 1 + rng.choice(size - 1, 3, False))
        crossed = rng.random((size, variables)) < self.crossover
        crossed[own, rng.integers(variables, size=size)] = True
        children = np.where(crossed, a + self.weight * (b - c), state.positions)
        children = np.clip(children, problem.lower, problem.upper)
        losses = problem.losses(children)
        better = losses <= state.losses
        return Population(np.where(better, children, state.positions), np.where(better, losses, state.losses))


@hookimpl
def grnopt_parts():
    return [DifferentialEvolution]
