"""Where each parameter of a network sits in one flat vector of values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from grnopt.engine.law import ON, START, STIMULUS
from grnopt.errors import InputError

KEYS = ["target", "regulator", "series", "parameter"]


@dataclass(frozen=True, eq=False)
class Layout:
    """The slots run through each gene parameter `[target]`, the starts and stimulus weights
    `[course, target]`, and each edge parameter `[edge]`, the last of which is the switch `on`.

    `targets` and `edge_regulator` are positions in `genes`; `edge_target`, which is sorted, in `targets`.
    """

    genes: tuple[str, ...]
    courses: tuple[str, ...]
    targets: np.ndarray
    edge_regulator: np.ndarray
    edge_target: np.ndarray
    gene_parameters: tuple[str, ...]
    edge_parameters: tuple[str, ...]

    @cached_property
    def spans(self) -> dict[str, slice]:
        sizes = dict.fromkeys(self.gene_parameters, len(self.targets))
        sizes |= dict.fromkeys((START, STIMULUS), len(self.courses) * len(self.targets))
        sizes |= dict.fromkeys((*self.edge_parameters, ON), len(self.edge_target))
        ends = np.cumsum(list(sizes.values())).tolist()
        return {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}

    def span(self, parameter: str) -> slice:
        if parameter not in self.spans:
            raise InputError(f'The model has no parameter "{parameter}". It has {", ".join(self.spans)}.')
        return self.spans[parameter]

    @cached_property
    def owner(self) -> np.ndarray:
        """Each slot's position in `targets`."""
        rows = len(self.gene_parameters) + 2 * len(self.courses)
        of_edges = np.tile(self.edge_target, len(self.edge_parameters) + 1)
        return np.concatenate([np.tile(np.arange(len(self.targets)), rows), of_edges])

    @cached_property
    def is_self_edge(self) -> np.ndarray:
        return self.edge_regulator == self.targets[self.edge_target]

    @cached_property
    def edges(self) -> pd.DataFrame:
        names = np.array(self.genes, dtype=object)
        ends = {"regulator": self.edge_regulator, "target": self.targets[self.edge_target]}
        return pd.DataFrame({role: names[genes] for role, genes in ends.items()})

    @cached_property
    def slots(self) -> pd.DataFrame:
        """Each slot's target, regulator, series and parameter, with "" where one does not apply."""
        names = np.array(self.genes, dtype=object)
        regulator, series, parameter = np.full((3, len(self.owner)), "", dtype=object)
        for name, span in self.spans.items():
            parameter[span] = name
            if name in (START, STIMULUS):
                series[span] = np.repeat(np.array(self.courses, dtype=object), len(self.targets))
            elif name not in self.gene_parameters:
                regulator[span] = names[self.edge_regulator]
        columns = (names[self.targets[self.owner]], regulator, series, parameter)
        return pd.DataFrame(dict(zip(KEYS, columns, strict=True)))

    def look_up(self, table: pd.DataFrame) -> np.ndarray:
        """Each slot's `value` in a table like `slots`, and NaN where it has none."""
        given = table.reindex(columns=KEYS).astype(object).where(pd.notna, "").assign(value=table.value)
        return self.slots.merge(given.drop_duplicates(KEYS), how="left", on=KEYS).value.to_numpy(float)

    def split(self, size: int = 1) -> Iterator[tuple["Layout", np.ndarray, np.ndarray]]:
        """For each `size` targets alone: their layout, and which of these genes and slots that holds."""
        firsts = range(0, len(self.targets), size)
        slots = _groups(self.owner // size, len(firsts))
        edges = _groups(self.edge_target // size, len(firsts))
        for first, own_slots, own_edges in zip(firsts, slots, edges, strict=True):
            targets = self.targets[first : first + size]
            genes = np.union1d(self.edge_regulator[own_edges], targets)
            layout = replace(
                self,
                genes=tuple(self.genes[gene] for gene in genes),
                targets=np.searchsorted(genes, targets),
                edge_regulator=np.searchsorted(genes, self.edge_regulator[own_edges]),
                edge_target=self.edge_target[own_edges] - first,
            )
            yield layout, genes, own_slots


def _groups(owner: np.ndarray, count: int) -> list[np.ndarray]:
    return np.split(np.argsort(owner, kind="stable"), np.cumsum(np.bincount(owner, minlength=count))[:-1])
