"""Objectives that suit any model."""

from grnopt import Part, hookimpl
from grnopt_objectives.squares import RelativeSquaredError, SquaredError
from grnopt_objectives.structure import SparseError, StructurePrior

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [SquaredError, RelativeSquaredError, SparseError, StructurePrior]
