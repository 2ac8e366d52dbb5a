"""Multi-parameter sensitivity analysis, during a search or after it."""

from grnopt import Part, hookimpl
from grnopt_mpsa.hook import Mpsa

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [Mpsa]
