"""Where each parameter of a network sits in one flat vector of values."""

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

    `targets` and `edge_regulator` are positions in `nodes`, the genes and inputs. `edge_target`, which is
    sorted, holds positions in `targets`.
    """

    nodes: tuple[str, ...]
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
        names = np.array(self.nodes, dtype=object)
        ends = {"regulator": self.edge_regulator, "target": self.targets[self.edge_target]}
        return pd.DataFrame({role: names[nodes] for role, nodes in ends.items()})

    @cached_property
    def slots(self) -> pd.DataFrame:
        """Each slot's target, regulator, series and parameter, with "" where one does not apply."""
        names = np.array(self.nodes, dtype=object)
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

    def slots_of(self, targets: np.ndarray) -> np.ndarray:
        """The slots of the targets at these increasing positions, in the order of their own layout."""
        first_edge = self.span(STIMULUS).stop
        of_targets = np.arange(0, first_edge, len(self.targets))[:, None] + targets
        of_edges = np.arange(len(self.edge_parameters) + 1)[:, None] * len(self.edge_target) + first_edge
        return np.concatenate([of_targets.ravel(), (of_edges + self._edges_of(targets)).ravel()])

    def select(self, targets: np.ndarray) -> tuple["Layout", np.ndarray]:
        """The layout of these targets alone, and which of the nodes it holds."""
        edges = self._edges_of(targets)
        nodes = np.union1d(self.edge_regulator[edges], self.targets[targets])
        layout = replace(
            self,
            nodes=tuple(self.nodes[node] for node in nodes),
            targets=np.searchsorted(nodes, self.targets[targets]),
            edge_regulator=np.searchsorted(nodes, self.edge_regulator[edges]),
            edge_target=np.searchsorted(targets, self.edge_target[edges]),
        )
        return layout, nodes

    def _edges_of(self, targets: np.ndarray) -> np.ndarray:
        first, last = np.searchsorted(self.edge_target, [targets, targets + 1])
        return np.repeat(last - np.cumsum(last - first), last - first) + np.arange((last - first).sum())
