"""Any of pymoo's own algorithms as a strategy.

Some of them hold a Python generator, and so cannot be copied or pickled. The state therefore holds a seed
and every loss so far, from which the algorithm can be played back to where it was.
"""

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from grnopt import InputError, Population, Problem, Strategy, option

if TYPE_CHECKING:
    from grnopt_nsga2.stock_algorithms import Running

#: Each name's class, under `pymoo.algorithms`. Those in `soo` take one goal.
ALGORITHMS = {
    "nsga2": "moo.nsga2.NSGA2",
    "nsga3": "moo.nsga3.NSGA3",
    "unsga3": "moo.unsga3.UNSGA3",
    "moead": "moo.moead.MOEAD",
    "rvea": "moo.rvea.RVEA",
    "smsemoa": "moo.sms.SMSEMOA",
    "spea2": "moo.spea2.SPEA2",
    "cmaes": "soo.nonconvex.cmaes.CMAES",
    "de": "soo.nonconvex.de.DE",
    "es": "soo.nonconvex.es.ES",
    "g3pcx": "soo.nonconvex.g3pcx.G3PCX",
    "ga": "soo.nonconvex.ga.GA",
    "neldermead": "soo.nonconvex.nelder.NelderMead",
    "patternsearch": "soo.nonconvex.pattern.PatternSearch",
    "pso": "soo.nonconvex.pso.PSO",
}
#: The modules of those that are defined only for trade-offs between goals.
SEVERAL_GOALS = frozenset({"moead", "rvea", "sms"})


@dataclass(frozen=True, eq=False)
class Replay(Population):
    """`told[generation]` has the losses of each call. `live` spares the next step the playing back."""

    seed: int
    bounds: tuple[np.ndarray, np.ndarray, np.ndarray | None]
    told: tuple[tuple[np.ndarray, ...], ...]
    live: list["Running"] = field(default_factory=list)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"live": []}


@dataclass(frozen=True)
class Pymoo(Strategy[Replay]):
    """A stock pymoo algorithm, by name or as an object: NSGA-II, DE, CMA-ES, PSO and others."""

    name = "pymoo"
    procedure = "Parameters were estimated with pymoo, over at most {generations} generations."
    citation = "Blank and Deb 2020, IEEE Access 8:89497-89509"
    multi_objective = True

    algorithm: Any = option("nsga2", f"{', '.join(ALGORITHMS)}, or in Python any pymoo algorithm")
    population: int | None = option(None, "the number of individuals, if not the named algorithm's own", ge=5)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.algorithm, str):
            name = re.sub(r"\W|_", "", self.algorithm.lower()).replace("iii", "3").replace("ii", "2")
            known = name in ALGORITHMS
        else:
            from pymoo.core.algorithm import Algorithm

            name, known = self.algorithm, isinstance(self.algorithm, Algorithm)
        if not known:
            raise InputError(
                f"Option pymoo.algorithm cannot be {self.algorithm!r}. Choose from {', '.join(ALGORITHMS)}, "
                "or in Python give an instance of a pymoo algorithm."
            )
        object.__setattr__(self, "algorithm", name)

    def check(self, problem: Problem) -> None:
        named = isinstance(self.algorithm, str)
        path = ALGORITHMS[self.algorithm] if named else type(self.algorithm).__module__
        name = self.algorithm if named else type(self.algorithm).__name__
        if problem.goals > 1 and "soo" in path.split("."):
            raise InputError(
                f"pymoo's {name} minimises one goal, and the objective has {problem.goals}. "
                "Set pymoo.algorithm=nsga2, or change the objective."
            )
        if problem.goals == 1 and SEVERAL_GOALS.intersection(path.split(".")):
            raise InputError(
                f"pymoo's {name} trades several goals against each other, and the objective has one. "
                "Set pymoo.algorithm=de, or choose an objective with several goals."
            )
        directions = getattr(self.algorithm, "ref_dirs", None)
        if directions is not None and directions.shape[1] != problem.goals:
            raise InputError(
                f"This {name} has reference directions for {directions.shape[1]} goals, and the objective "
                f"has {problem.goals}. Give it others, or choose the algorithm by its name."
            )
        if directions is not None and self.algorithm.pop_size < 2:
            raise InputError(f"This {name} has a population of 1, and cannot search. Give it a pop_size.")

    def start(self, problem: Problem, rng: np.random.Generator) -> Replay:
        bounds = problem.lower, problem.upper, problem.guess
        empty = Replay(np.empty(0), np.empty(0), int(rng.integers(1, 2**31)), bounds, ())
        if (problem.lower == problem.upper).all():
            only = problem.lower[None]
            return replace(empty, positions=only, losses=problem.losses(only), converged=True)
        return self.step(problem, empty, rng)

    def step(self, problem: Problem, state: Replay, rng: np.random.Generator) -> Replay:
        running = state.live.pop() if state.live else self._played_back(state, problem.goals)
        told = running.advance(problem.losses)
        positions, losses = running.population()
        return Replay(
            positions,
            losses,
            state.seed,
            state.bounds,
            (*state.told, told),
            [running],
            converged=running.ended,
        )

    def _played_back(self, state: Replay, goals: int) -> "Running":
        from grnopt_nsga2.stock_algorithms import Running, built

        algorithm = self.algorithm
        if isinstance(algorithm, str):
            algorithm = built(ALGORITHMS[algorithm], self.population, goals, *state.bounds, state.seed)
        running = Running(algorithm, *state.bounds[:2], goals, self.generations, state.seed)
        tape = (losses for generation in state.told for losses in generation)
        for _ in state.told:
            running.advance(lambda _: next(tape))
        return running
