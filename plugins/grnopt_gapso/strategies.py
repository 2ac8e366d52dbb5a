"""Particle swarm optimisation, and its hybrid with a genetic algorithm (Hsiao and Lee 2014).

    v <- inertia v + attraction (u1 (own best - x) + u2 (swarm's best - x))        x <- x + v

In the hybrid only the better part of the swarm flies. The rest is replaced by children.
"""

from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from grnopt import DIVERGED, Population, Problem, Strategy, option
from grnopt_gapso import operators

if TYPE_CHECKING:
    from deap.base import Toolbox
    from deap.tools import HallOfFame, Logbook

#: The logbook and the hall of fame are written once in this many generations, and at the last.
RECORD_EVERY = 25
FAMOUS = 5


@dataclass(frozen=True, eq=False)
class Swarm(Population):
    """`positions` and `losses` are each particle's own best, best first. It is now at `places`.

    `hall_of_fame` holds the best few that were recorded, which outlive a reseeding.
    """

    places: np.ndarray
    velocities: np.ndarray
    top_speed: np.ndarray
    generation: int
    toolbox: "Toolbox"
    logbook: "Logbook"
    hall_of_fame: "HallOfFame"


@dataclass(frozen=True)
class Pso(Strategy[Swarm]):
    """A particle swarm with constriction constants."""

    name = "pso"
    citation = "Hsiao and Lee 2014, BMC Bioinformatics 15(S15):S8"

    generations: int = option(3000, "the most steps to take", ge=0)
    population: int = option(200, "the number of individuals", ge=2)
    inertia: float = option(0.7298, "the share of its velocity that a particle keeps", ge=0, le=1)
    attraction: float = option(1.49618, "the pull of a particle's own best, and of the swarm's", ge=0)
    velocity_bound: float = option(0.1, "the longest step, as a share of each variable's range", gt=0, le=1)

    def start(self, problem: Problem, rng: np.random.Generator) -> Swarm:
        from deap.tools import HallOfFame, Logbook

        top_speed = self.velocity_bound * (problem.upper - problem.lower)
        places = problem.uniform(self.population, rng)
        if problem.guess is not None:
            places[0] = problem.guess
        velocities = rng.uniform(-top_speed, top_speed, places.shape)
        swarm = _ranked(places, problem.losses(places), places, velocities)
        return self._recorded(Swarm(*swarm, top_speed, 0, self._toolbox(), Logbook(), HallOfFame(FAMOUS)))

    def step(self, problem: Problem, state: Swarm, rng: np.random.Generator) -> Swarm:
        if state.losses[0, 0] >= DIVERGED:
            # With no finite loss there is nothing to fly towards.
            return replace(self.reseed(problem, state, rng, keep=0), generation=state.generation + 1)
        flying, toolbox = self._flying(), state.toolbox
        places, velocities = np.empty_like(state.places), np.zeros_like(state.places)
        pulled = toolbox.accelerate(
            state.velocities[:flying],
            state.places[:flying],
            state.positions[:flying],
            state.positions[0],
            rng,
        )
        np.minimum(np.maximum(pulled, -state.top_speed, out=pulled), state.top_speed, out=velocities[:flying])
        np.add(state.places[:flying], velocities[:flying], out=places[:flying])
        if flying < len(places):
            born = len(places) - flying
            parents = state.positions.take(toolbox.select(state.losses[:, 0], 2 * born, rng), axis=0)
            children = toolbox.mate(parents[:born], parents[born:], problem, rng)
            places[flying:] = toolbox.mutate(children, problem, rng)
        np.minimum(np.maximum(places, problem.lower, out=places), problem.upper, out=places)

        losses = problem.losses(places)
        remembered = state.losses < losses
        remembered[flying:] = False
        bests = np.where(remembered, state.positions, places), np.where(remembered, state.losses, losses)
        swarm = Swarm(
            *_ranked(*bests, places, velocities),
            state.top_speed, state.generation + 1, toolbox, state.logbook, state.hall_of_fame,
        )  # fmt: skip
        return self._recorded(swarm)

    def reseed(self, problem: Problem, state: Swarm, rng: np.random.Generator, keep: int) -> Swarm:
        fresh = problem.uniform(max(self.population - keep, 0), rng)
        if not len(fresh):
            return state
        positions, losses, places, velocities = _ranked(
            np.vstack([state.positions[:keep], fresh]),
            np.vstack([state.losses[:keep], problem.losses(fresh)]),
            np.vstack([state.places[:keep], fresh]),
            np.vstack([state.velocities[:keep], rng.uniform(-state.top_speed, state.top_speed, fresh.shape)]),
        )
        return replace(state, positions=positions, losses=losses, places=places, velocities=velocities)

    def _flying(self) -> int:
        return self.population

    def _toolbox(self) -> "Toolbox":
        from deap.base import Toolbox

        toolbox = Toolbox()
        toolbox.register("accelerate", operators.accelerate, inertia=self.inertia, attraction=self.attraction)
        return toolbox

    def _recorded(self, swarm: Swarm) -> Swarm:
        """Write into copies, since earlier states must stay as they are."""
        if swarm.generation % RECORD_EVERY and swarm.generation != self.generations:
            return swarm
        from grnopt_gapso.stock import Individual

        losses, logbook, famous = swarm.losses[:, 0], copy(swarm.logbook), copy(swarm.hall_of_fame)
        best, median = float(losses[0]), float(losses[len(losses) // 2])
        logbook.record(generation=swarm.generation, best=best, median=median)
        famous.keys, famous.items = list(famous.keys), list(famous.items)
        famous.update([Individual(swarm.positions[0].tolist(), best)])
        return replace(swarm, logbook=logbook, hall_of_fame=famous)


@dataclass(frozen=True)
class GaPso(Pso):
    """A particle swarm whose worse part is replaced, each generation, by a genetic algorithm."""

    name = "ga-pso"

    replaced: float = option(0.5, "the share of the swarm that children replace", ge=0, lt=1)
    tournament: int = option(2, "how many individuals compete to be a parent", ge=1)
    mutated: float = option(0.2, "the share of children that mutate", ge=0, le=1)
    toolbox: Any = option(
        None, "DEAP operators to use in place of ours: a Toolbox, or text such as mate=cxBlend(alpha=0.5)"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.toolbox is not None:
            self._toolbox()

    def _flying(self) -> int:
        return self.population - int(self.replaced * self.population)

    def _toolbox(self) -> "Toolbox":
        from grnopt_gapso.stock import adapted

        toolbox = super()._toolbox()
        toolbox.register("select", operators.select, tournament=self.tournament)
        toolbox.register("mate", operators.mate)
        toolbox.register("mutate", operators.mutate, share=self.mutated)
        if self.toolbox is not None:
            for name, operator in adapted(self.toolbox, self.mutated).items():
                toolbox.register(name, operator)
        return toolbox


def _ranked(
    positions: np.ndarray, losses: np.ndarray, places: np.ndarray, velocities: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    order = losses[:, 0].argsort(kind="stable")
    return positions.take(order, 0), losses.take(order, 0), places.take(order, 0), velocities.take(order, 0)
