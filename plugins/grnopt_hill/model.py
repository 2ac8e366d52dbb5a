"""Hill kinetics: dx/dt = basal + sum_j weight_j H(x_j) - decay x.

H = x^n / (threshold^n + x^n) where an edge activates, and threshold^n / (threshold^n + x^n) where it
represses.
"""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from grnopt import Model, Parameter, Scales

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True)
class Hill(Model):
    """Saturating activation and repression, summed over regulators, with basal synthesis and decay."""

    name = "hill"
    gene_parameters = (
        Parameter("basal", 0, 10, guess=0.05),
        Parameter("decay", 1e-3, 10, log=True, guess=0.3),
    )
    edge_parameters = (
        Parameter("weight", 1e-4, 30, log=True, guess=0.2),
        Parameter("threshold", 0.01, 5, log=True, guess=0.4),
        Parameter("n", 1, 5, guess=2),
        Parameter("activates", switch=True),
    )

    def influence(self, level: "Expr", edge: SimpleNamespace) -> "Expr":
        # One exponent serves both signs, and so a kernel takes one exponential for each edge.
        return edge.weight / (1 + (level / edge.threshold) ** (edge.n * (1 - 2 * edge.activates)))

    def rate(self, level: "Expr", sums: "tuple[Expr, ...]", gene: SimpleNamespace) -> "Expr":
        return gene.basal + sums[0] - gene.decay * level

    def in_user_units(
        self, gene: SimpleNamespace, edge: SimpleNamespace, scales: Scales
    ) -> dict[str, float | np.ndarray]:
        flux = scales.target / scales.time
        return {
            "basal": gene.basal * flux,
            "decay": gene.decay / scales.time,
            "weight": edge.weight * flux,
            "threshold": edge.threshold * scales.regulators,
        }
