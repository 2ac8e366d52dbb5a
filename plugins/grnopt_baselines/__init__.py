"""Baselines that a new method should beat: lagged correlation and random forests."""

from grnopt import Part, hookimpl
from grnopt_baselines.correlation import Correlation
from grnopt_baselines.forest import Forest

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [Correlation, Forest]
