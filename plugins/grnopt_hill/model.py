"""Hill kinetics: dx/dt = max(basal + sum_j weight_j H(x_j), 0) - decay x.

H = x^n / (threshold^n + x^n) where an edge activates, and threshold^n / (threshold^n + x^n) where it
represses. A basal rate below 0 is a bar that the regulators must clear together, as where a gene needs both
of two activators.
"""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from grnopt import Model, Parameter, Scales, option

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True)
class Hill(Model):
    """Saturating activation and repression, summed over regulators, with basal synthesis and decay."""

    name = "hill"
    procedure = (
        "Each gene was modelled by an ordinary differential equation with basal synthesis, a sum of Hill "
        "functions of its regulators, and first-order decay."
    )

    # The bounds suit levels that peak at 1, and time in sampling intervals. These stretch them to others.
    lowest_peak: float = option(1.0, "the peak level of the weakest gene, in the search's units", gt=0)
    highest_peak: float = option(1.0, "the peak level of the strongest gene, in the search's units", gt=0)
    interval: float = option(1.0, "the usual time between samples, in the search's units", gt=0)

    @property
    def gene_parameters(self) -> tuple[Parameter, ...]:
        rate = 1 / self.interval
        return (
            self._with_peaks("basal", -3 * rate, 10 * rate, 0.05 * rate, 1.3 * rate),
            Parameter("decay", 1e-3 * rate, 10 * rate, log=True, guess=0.3 * rate),
        )

    @property
    def edge_parameters(self) -> tuple[Parameter, ...]:
        rate = 1 / self.interval
        # Doses often span many powers of ten, and the response to a temperature can be sharp.
        dose = Parameter("threshold", 1e-6 * self.lowest_peak, 5 * self.highest_peak, log=True, spread=2)
        return (
            self._with_peaks("weight", 1e-4 * rate, 30 * rate, 0.2 * rate, 1.25),
            replace(self._with_peaks("threshold", 0.01, 5, 0.4, 0.6), for_inputs=dose),
            Parameter("n", 1, 5, guess=2, spread=0.4, for_inputs=Parameter("n", 0.5, 10, spread=1.5)),
            Parameter("activates", switch=True),
        )

    def _with_peaks(self, name: str, lower: float, upper: float, guess: float, spread: float) -> Parameter:
        """A parameter that grows with a gene's level, with one range for all genes."""
        low, high = sorted((self.lowest_peak, self.highest_peak))
        lower *= low if lower > 0 else high
        spread = spread + np.log(high / low) / 4 if lower > 0 else spread * high
        return Parameter(
            name, lower, upper * high, log=lower > 0, guess=guess * (low * high) ** 0.5, spread=spread
        )

    def influence(self, level: "Expr", edge: SimpleNamespace) -> "Expr":
        # One exponent serves both signs, and so a kernel takes one exponential for each edge.
        return edge.weight / (1 + (level / edge.threshold) ** (edge.n * (1 - 2 * edge.activates)))

    def rate(self, level: "Expr", sums: "tuple[Expr, ...]", gene: SimpleNamespace) -> "Expr":
        from sympy import Max  # slow to import, and listing the plugins needs none

        return Max(gene.basal + sums[0], 0) - gene.decay * level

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
