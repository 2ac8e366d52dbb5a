"""The S-system: dx_i/dt = alpha_i prod_j x_j^g_ij - beta_i prod_j x_j^h_ij."""

from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from grnopt import Caption, Findings, Fit, Fitting, Model, Parameter, Scales, option
from grnopt_ssystem.pathways import pathways

if TYPE_CHECKING:
    from sympy import Expr

#: Each kinetic order, and the rate constant of its term.
RATE_OF = {"g": "alpha", "h": "beta"}
ORDERS = tuple(RATE_OF)


@dataclass(frozen=True)
class SSystem(Model):
    """Synthesis and degradation as products of powers of the regulators."""

    name = "s-system"
    procedure = (
        "Each gene followed an S-system equation, with synthesis and degradation as products of powers of "
        "its regulators."
    )
    positive = True
    self_edge = True

    max_rate: float = option(10.0, "the upper bound of alpha and beta, in scaled units", gt=0)
    decades: float = option(4.0, "how many powers of ten below max_rate they may lie", gt=0, le=100)
    log_rates: bool = option(True, "search alpha and beta in logarithms")
    max_order: float = option(3.0, "the largest size of a kinetic order", ge=1)

    @property
    def gene_parameters(self) -> tuple[Parameter, ...]:
        bounds = self.max_rate / 10**self.decades, self.max_rate
        guess = float(np.clip(0.3, *bounds))
        return tuple(Parameter(name, *bounds, log=self.log_rates, guess=guess) for name in ("alpha", "beta"))

    @property
    def edge_parameters(self) -> tuple[Parameter, ...]:
        bounds = (-self.max_order, self.max_order)
        return Parameter("g", *bounds, spread=0.6), Parameter("h", *bounds, self_guess=1, spread=0.6)

    def influence(self, level: "Expr", edge: SimpleNamespace) -> "tuple[Expr, ...]":
        from sympy import log

        return edge.g * log(level), edge.h * log(level)

    def rate(self, level: "Expr", sums: "tuple[Expr, ...]", gene: SimpleNamespace) -> "Expr":
        from sympy import exp

        return gene.alpha * exp(sums[0]) - gene.beta * exp(sums[1])

    def in_user_units(
        self, gene: SimpleNamespace, edge: SimpleNamespace, scales: Scales
    ) -> dict[str, float | np.ndarray]:
        flux = scales.target / scales.time
        return {
            "alpha": gene.alpha * flux / np.prod(scales.regulators**edge.g),
            "beta": gene.beta * flux / np.prod(scales.regulators**edge.h),
        }

    def findings(self, fit: Fit) -> Findings:
        table = fit.fitting.parameters
        fitted = table.target.isin(np.array(fit.fitting.targets)[~fit.failed])
        on = np.tile(table.value[table.parameter == "on"] > 0, len(ORDERS))
        orders = table[table.parameter.isin(ORDERS)]
        orders = orders[on & fitted[orders.index] & (orders.value != 0)]
        if orders.empty:
            return Findings()
        caption = Caption(
            "The fitted S-system", "Each non-zero kinetic order, on a gene's synthesis or its degradation."
        )
        return Findings(
            figures={"pathways": partial(pathways, orders, "Kinetic orders")}, captions={"pathways": caption}
        )


def usual_logs(fitting: Fitting) -> np.ndarray:
    """The mean logarithm of each node's measured levels. An input counts in every sample."""
    logs = np.log(np.maximum(fitting.observed, fitting.floor))
    return np.average(logs, axis=0, weights=fitting.weights + 1e-12)
