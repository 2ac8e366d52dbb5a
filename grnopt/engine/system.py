"""A system of ODEs with all its values, and the conditions under which it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from grnopt.data.units import Units
from grnopt.engine.experiment import FLOOR
from grnopt.engine.law import RateLaw

#: `coupled` simulates all targets together. `decoupled` reads each one's regulators from the data, and
#: `integral` reads its own level from the data too, so that no ODE is solved.
Form = Literal["integral", "decoupled", "coupled"]
#: A level this many times past a gene's usual top, or below it in a positive model, has diverged.
RUNAWAY = 1e12


@dataclass(frozen=True, eq=False)
class Conditions:
    """How each of some named courses starts and is perturbed. The arrays are `[course, gene]`.

    A mutated gene runs as usual, but shows only its `shares` of that level, and at 0 is knocked out.
    `start` is the level before that share is taken. `stimulus` holds the weights.
    """

    names: tuple[str, ...]
    start: np.ndarray
    protein_start: np.ndarray
    stimulus: np.ndarray
    shares: np.ndarray


@dataclass(frozen=True, eq=False)
class System:
    """`d level / dt = units.levels / units.time * rate(level / units.levels, ...)`, for each target.

    `targets` and `edge_regulator` are positions in `genes`, and `edge_target` in `targets`. Values are
    `[parameter, target]` and `[parameter, edge]`. `top[gene]` is the highest level seen in the data.
    """

    law: RateLaw
    genes: tuple[str, ...]
    targets: np.ndarray
    edge_regulator: np.ndarray
    edge_target: np.ndarray
    gene_values: np.ndarray
    edge_values: np.ndarray
    lag: float
    top: np.ndarray
    units: Units

    @cached_property
    def is_self_edge(self) -> np.ndarray:
        return self.edge_regulator == self.targets[self.edge_target]

    @property
    def knocked_out(self) -> np.ndarray:
        """The level of each gene after a knockout."""
        return self.top * (FLOOR if self.law.positive else 0.0)

    @cached_property
    def _functions(self) -> tuple[Callable[..., list], Callable[..., list]]:
        return self.law.numpy_terms, self.law.numpy_rate

    @cached_property
    def _summing(self) -> csr_array:
        edges = len(self.edge_target)
        return csr_array((np.ones(edges), (self.edge_target, np.arange(edges))), (len(self.targets), edges))

    def terms(self, inputs: np.ndarray) -> list[np.ndarray]:
        """Each term's values, from the level that each edge reads: all `[row, edge]`."""
        scaled = inputs / self.units.levels[self.edge_regulator]
        return [np.broadcast_to(term, inputs.shape) for term in self._functions[0](scaled, *self.edge_values)]

    def sums(self, terms: list[np.ndarray]) -> list[np.ndarray]:
        return [(self._summing @ term.T).T for term in terms]

    def rates(
        self, own: np.ndarray, sums: list[np.ndarray], of: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """`rates[row, target]` from their own levels and sums, for all targets or those listed."""
        scale = self.units.levels[self.targets[of]]
        (rate,) = self._functions[1](own / scale, *sums, *self.gene_values[:, of])
        return np.broadcast_to(rate * (scale / self.units.time), own.shape)

    def effects(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each edge's strength and net sign over `levels[sample, gene]`.

        Its effect is how the target's rate would differ with the regulator held at its mean. Strength is
        the root mean square of that, over the target's top level. The sign is 0 unless three quarters
        of the effect go one way.
        """
        inputs, own = levels[:, self.edge_regulator], levels[:, self.targets[self.edge_target]]
        mean = inputs.mean(axis=0, keepdims=True)
        terms = self.terms(inputs)
        sums = [total[:, self.edge_target] for total in self.sums(terms)]
        held = [total - term + flat for total, term, flat in zip(sums, terms, self.terms(mean), strict=True)]
        effect = np.nan_to_num(
            self.rates(own, sums, self.edge_target) - self.rates(own, held, self.edge_target)
        )
        lean = (effect * np.sign(inputs - mean)).sum(axis=0)
        sign = np.sign(lean) * (np.abs(lean) > 0.5 * np.abs(effect).sum(axis=0))
        return np.sqrt((effect**2).mean(axis=0)) / self.top[self.targets[self.edge_target]], sign.astype(int)
