"""Least squares."""

from grnopt import Part, hookimpl
from grnopt_lsq.strategy import LeastSquares

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [LeastSquares]
