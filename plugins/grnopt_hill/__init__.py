"""Hill kinetics."""

from grnopt import Part, hookimpl
from grnopt_hill.model import Hill

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [Hill]
