"""Linear kinetics."""

from grnopt import Part, hookimpl
from grnopt_linear.model import Linear

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [Linear]
