"""Linear kinetics: dx/dt = basal + sum_j weight_j x_j - decay x."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from grnopt import Model, Parameter, Scales

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True)
class Linear(Model):
    """Each regulator adds or takes in proportion to its level."""

    name = "linear"
    procedure = (
        "Each gene was modelled by an ordinary differential equation that is linear in its regulators, with "
        "basal synthesis and first-order decay."
    )
    gene_parameters = (
        Parameter("basal", -10, 10, guess=0.1, spread=2),
        Parameter("decay", 1e-3, 10, log=True, guess=0.3),
    )
    edge_parameters = (Parameter("weight", -10, 10, spread=2),)

    def influence(self, level: "Expr", edge: SimpleNamespace) -> "Expr":
        return edge.weight * level

    def rate(self, level: "Expr", sums: "tuple[Expr, ...]", gene: SimpleNamespace) -> "Expr":
        return gene.basal + sums[0] - gene.decay * level

    def in_user_units(
        self, gene: SimpleNamespace, edge: SimpleNamespace, scales: Scales
    ) -> dict[str, float | np.ndarray]:
        flux = scales.target / scales.time
        return {
            "basal": gene.basal * flux,
            "decay": gene.decay / scales.time,
            "weight": edge.weight * flux / scales.regulators,
        }
