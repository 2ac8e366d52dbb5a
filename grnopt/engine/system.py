"""A system of ODEs with all its values, and the conditions under which it runs."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal

import numpy as np

from grnopt.data.units import Units
from grnopt.engine.experiment import FLOOR
from grnopt.engine.law import RateLaw

#: `coupled` simulates all targets together. `decoupled` reads each one's regulators from the data, and
#: `integral` reads its own level from the data too, so that no ODE is solved.
Form = Literal["integral", "decoupled", "coupled"]
#: A level this many times past a gene's usual top, or below it in a positive model, has diverged.
RUNAWAY = 1e12
#: A gene stops falling within this share of its top below its bottom. An implicit solver cannot stop dead.
BRAKING = 1e-6
#: A level at rest is sought up to this many times a gene's top.
REACH = 1e3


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

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.start, self.protein_start, self.stimulus, self.shares


@dataclass(frozen=True, eq=False)
class System:
    """`d level / dt = units.levels / units.time * rate(level / units.levels, ...)`, for each target.

    Its `nodes` are the genes, then the `inputs`. `targets` and `edge_regulator` are positions in `nodes`, and
    `edge_target`, which is sorted, in `targets`. Values are `[parameter, target]` and `[parameter, edge]`.
    `top[node]` is the highest level seen in the data. A gene stops falling at its `bottom[node]`, and an
    input is read as that at least.
    """

    law: RateLaw
    nodes: tuple[str, ...]
    targets: np.ndarray
    edge_regulator: np.ndarray
    edge_target: np.ndarray
    gene_values: np.ndarray
    edge_values: np.ndarray
    lag: float
    top: np.ndarray
    units: Units
    inputs: tuple[str, ...] = ()
    bottom: np.ndarray | None = None

    def __getstate__(self) -> dict[str, object]:
        # What is cached holds generated code, which cannot be pickled.
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    @property
    def genes(self) -> tuple[str, ...]:
        return self.nodes[: len(self.nodes) - len(self.inputs)]

    @property
    def lowest(self) -> np.ndarray:
        return np.full(len(self.nodes), -np.inf) if self.bottom is None else self.bottom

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
    def _synthesis(self) -> Callable[..., list]:
        return self.law.numpy_synthesis

    @cached_property
    def _regulated(self) -> tuple[np.ndarray, ...]:
        """The targets that have edges, and where those begin."""
        return np.unique(self.edge_target, return_index=True)

    def terms(self, read: np.ndarray) -> list[np.ndarray]:
        """Each term's values, from the level that each edge reads: all `[row, edge]`."""
        scaled = read / self.units.levels[self.edge_regulator]
        return [_shaped(term, read) for term in self._functions[0](scaled, *self.edge_values)]

    def sums(self, terms: list[np.ndarray]) -> list[np.ndarray]:
        (targets, first), totals = self._regulated, np.zeros((len(terms), len(terms[0]), len(self.targets)))
        for total, term in zip(totals, terms, strict=True):
            total[:, targets] = np.add.reduceat(term, first, axis=1)
        return list(totals)

    def rates(
        self, own: np.ndarray, sums: list[np.ndarray], of: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """`rates[row, target]` from their own levels and sums, for all targets or those listed."""
        return self._flux(self._functions[1], own, sums, of)

    def synthesis(self, own: np.ndarray, sums: list[np.ndarray]) -> np.ndarray:
        """The part of the `rates` that makes each target."""
        return self._flux(self._synthesis, own, sums, slice(None))

    def _flux(
        self, law: Callable[..., list], own: np.ndarray, sums: list[np.ndarray], of: np.ndarray | slice
    ) -> np.ndarray:
        scale = self.units.levels[self.targets[of]]
        (flux,) = law(own / scale, *sums, *self.gene_values[:, of])
        return _shaped(flux * (scale / self.units.time), own)

    def upstream(self, genes: np.ndarray) -> "System":
        """Only the equations on which the genes at these positions depend."""
        needed, count = np.isin(np.arange(len(self.nodes)), genes), 0
        while needed.sum() > count:
            count = needed.sum()
            needed[self.edge_regulator[needed[self.targets[self.edge_target]]]] = True
        return self._of_targets(np.flatnonzero(needed[self.targets]))[0]

    def _of_targets(self, chosen: np.ndarray) -> tuple["System", np.ndarray]:
        """The equations at these positions in `targets`, which may repeat, and their edges' positions."""
        first = np.searchsorted(self.edge_target, np.arange(len(self.targets) + 1))
        counts = np.diff(first)[chosen]
        edges = np.arange(counts.sum()) + np.repeat(first[chosen] - np.cumsum(counts) + counts, counts)
        system = replace(
            self,
            targets=self.targets[chosen],
            gene_values=self.gene_values[:, chosen],
            edge_regulator=self.edge_regulator[edges],
            edge_target=np.repeat(np.arange(len(chosen)), counts),
            edge_values=self.edge_values[:, edges],
        )
        return system, edges

    def resting(self, levels: np.ndarray, edges: np.ndarray, doses: np.ndarray) -> np.ndarray:
        """`[row, edge]`: where the target of each of these edges rests, if that edge alone reads `doses`.

        The target's other regulators stay at `levels[node]`. It is NaN where the target never rests.
        """
        # A copy of its target for each edge makes them all one system.
        (copies, copied), bottom = self._of_targets(self.edge_target[edges]), self.lowest
        read = np.tile(levels[copies.edge_regulator], (len(doses), 1))
        read[:, copied == edges[copies.edge_target]] = doses
        read = np.maximum(read, bottom[copies.edge_regulator])

        def rises(own: np.ndarray) -> np.ndarray:
            read[:, copies.is_self_edge] = own[:, copies.edge_target[copies.is_self_edge]]
            return copies.rates(own, copies.sums(copies.terms(read))) > 0

        high = np.tile(REACH * self.top[copies.targets], (len(doses), 1))
        low = high / RUNAWAY if self.law.positive else np.maximum(-high, bottom[copies.targets])
        with np.errstate(all="ignore"):
            rests = ~rises(high) & (rises(low) | (low == 0))
            for _ in range(40):
                middle = (low + high) / 2
                low, high = np.where(up := rises(middle), middle, low), np.where(up, high, middle)
        return np.where(rests, low, np.nan)

    def effects(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each edge's strength and net sign over `levels[sample, node]`.

        Its effect is how the target's rate would differ with the regulator held at its mean. Strength is
        the root mean square of that, over the target's top level. The sign is 0 unless three quarters
        of the effect go one way.
        """
        read, own = levels[:, self.edge_regulator], levels[:, self.targets[self.edge_target]]
        mean = read.mean(axis=0, keepdims=True)
        terms = self.terms(read)
        sums = [total[:, self.edge_target] for total in self.sums(terms)]
        held = [total - term + flat for total, term, flat in zip(sums, terms, self.terms(mean), strict=True)]
        effect = np.nan_to_num(
            self.rates(own, sums, self.edge_target) - self.rates(own, held, self.edge_target)
        )
        lean = (effect * np.sign(read - mean)).sum(axis=0)
        sign = np.sign(lean) * (np.abs(lean) > 0.5 * np.abs(effect).sum(axis=0))
        return np.sqrt((effect**2).mean(axis=0)) / self.top[self.targets[self.edge_target]], sign.astype(int)


def _shaped(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    """An expression that reads no level has fewer axes. The check is far quicker than broadcasting."""
    return values if np.shape(values) == like.shape else np.broadcast_to(values, like.shape)
