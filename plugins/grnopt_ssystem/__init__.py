"""S-systems."""

from grnopt import Part, hookimpl
from grnopt_ssystem.model import SSystem

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [SSystem]
