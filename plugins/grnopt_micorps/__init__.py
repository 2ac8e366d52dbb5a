"""MICORPS: directed association networks from mutual information, correlation and phase."""

from grnopt import Part, hookimpl
from grnopt_micorps.screen import Micorps

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [Micorps]
