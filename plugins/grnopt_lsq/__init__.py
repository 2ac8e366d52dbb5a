"""Least squares, and the stages that take a fit further by it."""

from grnopt import Part, hookimpl
from grnopt_lsq.causes import Causes
from grnopt_lsq.coupled import Coupled
from grnopt_lsq.ensemble import Ensemble
from grnopt_lsq.mutants import MutantEdges
from grnopt_lsq.shrinkage import Shrinkage
from grnopt_lsq.strategy import LeastSquares
from grnopt_lsq.treatment import Treatment

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [LeastSquares, MutantEdges, Shrinkage, Causes, Treatment, Coupled, Ensemble]
