"""NSGA-II and pymoo's other algorithms, two objectives with two goals, and Thomas and Jin's method."""

from grnopt import Part, hookimpl
from grnopt_nsga2.edge_count import EdgeCount
from grnopt_nsga2.method import HillNSGA2
from grnopt_nsga2.sign_split import SignSplit
from grnopt_nsga2.stock import Pymoo
from grnopt_nsga2.strategy import NSGA2

__all__ = ["NSGA2", "EdgeCount", "HillNSGA2", "Pymoo", "SignSplit"]
GRNOPT_INTERFACE = 1


@hookimpl
def grnopt_parts() -> list[type[Part]]:
    return [HillNSGA2, NSGA2, Pymoo, SignSplit, EdgeCount]
