"""S-systems, and two methods that infer them."""

from grnopt import Part, hookimpl
from grnopt_ssystem.model import SSystem
from grnopt_ssystem.pio.method import Pio
from grnopt_ssystem.recovery.method import Recovery

GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [SSystem, Pio, Recovery]
