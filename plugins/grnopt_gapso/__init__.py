"""Particle swarms, alone and crossed with a genetic algorithm, on DEAP."""

from grnopt import Part, hookimpl
from grnopt_gapso.strategies import GaPso, Pso

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [GaPso, Pso]
