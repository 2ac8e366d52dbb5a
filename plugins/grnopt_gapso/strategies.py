"""Particle swarm optimisation, and its hybrid with a genetic algorithm (Hsiao and Lee 2014).

    v <- inertia v + attraction (u1 (own best - x) + u2 (swarm's best - x))        x <- x + v

In the hybrid only the better part of the swarm flies. The rest is replaced by children.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from grnopt import DIVERGED, Caption, Findings, Fit, Population, Problem, Strategy, option
from grnopt_gapso import operators

if TYPE_CHECKING:
    from deap.base import Toolbox
    from deap.tools import HallOfFame, Logbook

#: The table of a search's history has at most this many rows.
REPORTED = 120


@dataclass(frozen=True, eq=False)
class Swarm(Population):
    """`positions` and `losses` are each particle's own best, best first. It is now at `places`.

    `hall_of_fame` holds the swarm's best, which draws every particle and is the search's answer. `logbook`
    has the best and the median loss of each generation.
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
    procedure = (
        "Parameters were estimated by particle swarm optimisation, with {population} particles over at most "
        "{generations} generations."
    )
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
        return _recorded(Swarm(*swarm, top_speed, 0, self._toolbox(), Logbook(), HallOfFame(1)))

    def step(self, problem: Problem, state: Swarm, rng: np.random.Generator) -> Swarm:
        if state.losses[0, 0] >= DIVERGED:
            # With no finite loss there is nothing to fly towards.
            return self.reseed(problem, _recorded(replace(state, generation=state.generation + 1)), rng, 0)
        flying, toolbox = self._flying(), state.toolbox
        places, velocities = np.empty_like(state.places), np.zeros_like(state.places)
        pulled = toolbox.accelerate(
            state.velocities[:flying],
            state.places[:flying],
            state.positions[:flying],
            np.array(state.hall_of_fame[0]),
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
        return _recorded(swarm)

    def reseed(self, problem: Problem, state: Swarm, rng: np.random.Generator, keep: int) -> Swarm:
        fresh = problem.uniform(max(self.population - keep, 0), rng)
        if not len(fresh):
            return state
        ranked = _ranked(
            np.vstack([state.positions[:keep], fresh]),
            np.vstack([state.losses[:keep], problem.losses(fresh)]),
            np.vstack([state.places[:keep], fresh]),
            np.vstack([state.velocities[:keep], rng.uniform(-state.top_speed, state.top_speed, fresh.shape)]),
        )
        # With none kept the search starts afresh, and its old best must not draw it back.
        hall = state.hall_of_fame if keep else type(state.hall_of_fame)(1)
        swarm = Swarm(*ranked, state.top_speed, state.generation, state.toolbox, state.logbook, hall)
        return _recorded(swarm, state.logbook[state.generation]["best"])

    def best_losses(self, state: Swarm) -> list[float]:
        return state.logbook.select("best")[: state.generation + 1]

    def findings(self, fit: Fit) -> Findings:
        """Each search's history, from its logbook."""
        logbooks = {}
        for target, outcome in fit.outcomes.items():
            if isinstance(swarm := outcome.state, Swarm):
                rows = np.unique(np.linspace(0, swarm.generation, REPORTED).astype(int))
                logbooks[target] = pd.DataFrame([swarm.logbook[row] for row in rows])
        if not logbooks:
            return Findings()
        table = pd.concat(logbooks, names=["target"]).reset_index(0).reset_index(drop=True)
        losses = table[["best", "median"]]
        caption = Caption("The swarm's logbook", "The best and the median loss. A diverged one is blank.", 8)
        table = table.assign(**losses.where(losses < DIVERGED))
        return Findings(tables={"logbook": table}, captions={"logbook": caption})

    def _flying(self) -> int:
        return self.population

    def _toolbox(self) -> "Toolbox":
        from deap.base import Toolbox

        toolbox = Toolbox()
        toolbox.register("accelerate", operators.accelerate, inertia=self.inertia, attraction=self.attraction)
        return toolbox


@dataclass(frozen=True)
class GaPso(Pso):
    """A particle swarm whose worse part is replaced, each generation, by a genetic algorithm."""

    name = "ga-pso"
    procedure = (
        "Parameters were estimated by a hybrid of particle swarm optimisation and a genetic algorithm "
        "(GA-PSO), with {population} individuals over at most {generations} generations."
    )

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


def _recorded(swarm: Swarm, earlier: float = np.inf) -> Swarm:
    """Offer a new swarm's leader to the hall of fame, whose best then leads it, and log the generation.

    A generation that is logged again, after a reseeding, keeps its `earlier` best if that is better.
    """
    from grnopt_gapso.records import honoured, logged

    hall = honoured(swarm.hall_of_fame, swarm.positions[0], swarm.losses.item(0))
    swarm.positions[0], swarm.losses[0] = hall[0], hall[0].fitness.values
    best, median = min(earlier, swarm.losses.item(0)), swarm.losses.item(len(swarm.losses) // 2)
    logbook = logged(swarm.logbook, swarm.generation, best=best, median=median)
    unchanged = hall is swarm.hall_of_fame and logbook is swarm.logbook
    return swarm if unchanged else replace(swarm, hall_of_fame=hall, logbook=logbook)


def _ranked(
    positions: np.ndarray, losses: np.ndarray, places: np.ndarray, velocities: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    order = losses[:, 0].argsort(kind="stable")
    return positions.take(order, 0), losses.take(order, 0), places.take(order, 0), velocities.take(order, 0)
