"""A population of parameter values, as an objective sees it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from grnopt.engine.layout import Layout
from grnopt.interfaces.screen import Knowledge


@dataclass(frozen=True, eq=False)
class Batch:
    """Implements `Trial` over `values[slot, individual]`, with the kernel or the reference solver."""

    values: np.ndarray
    simulate: Callable[[np.ndarray], np.ndarray]
    layout: Layout
    knowledge: Knowledge
    observed: np.ndarray
    weights: np.ndarray
    floor: np.ndarray

    @property
    def edges(self) -> pd.DataFrame:
        return self.layout.edges

    def __len__(self) -> int:
        return self.values.shape[1]

    def __getitem__(self, parameter: str) -> np.ndarray:
        return self.values[self.layout.span(parameter)].T

    def per_target(self, values: np.ndarray) -> np.ndarray:
        first = np.searchsorted(self.layout.edge_target, np.arange(len(self.layout.targets) + 1))
        regulated = np.diff(first) > 0
        sums = np.zeros((*values.shape[:-1], len(regulated)))
        sums[..., regulated] = np.add.reduceat(values, first[:-1][regulated], axis=-1, dtype=float)
        return sums

    def of_edges(self, values: np.ndarray) -> np.ndarray:
        return values[..., self.layout.edge_target]

    def predict(self) -> np.ndarray:
        return self.simulate(self.values)

    def pinned(self, **parameters: float | np.ndarray) -> Self:
        values = self.values.copy()
        for name, value in parameters.items():
            values[self.layout.span(name)].T[:] = value
        return replace(self, values=values)

    def spliced(self, individuals: np.ndarray) -> Self:
        slots = np.arange(len(self.values))
        return replace(self, values=self.values[slots, individuals[self.layout.owner]][:, None])
