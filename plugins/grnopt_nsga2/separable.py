"""Several small problems side by side, so that their searches share each call to NumPy and the kernel."""

from dataclasses import dataclass, field

import numpy as np

from grnopt import Problem


@dataclass(frozen=True, eq=False)
class Separable(Problem):
    """Each variable belongs to the part `owner[variable]`, and the goals run through the parts in turn.

    `nsga2` selects, breeds and sorts each part apart from the others.
    """

    owner: np.ndarray = field(kw_only=True)
    parts: int = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Parts:
    """Moves each part's columns by rows of its own. An ordinary problem is one part."""

    count: int
    owner: np.ndarray

    @classmethod
    def of(cls, problem: Problem) -> "Parts":
        if isinstance(problem, Separable):
            return cls(problem.parts, problem.owner)
        return cls(1, np.zeros(1, dtype=int))

    def take(self, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """`positions[individual, variable]` at `rows[..., part]`."""
        if self.count == 1:
            return positions[rows[..., 0]]
        return positions[rows[..., self.owner], np.arange(len(self.owner))]

    def all(self, marks: np.ndarray) -> np.ndarray:
        """`[individual, part]`: whether `marks[individual, variable]` holds for all of a part's variables."""
        if self.count == 1:
            return np.asarray(marks.all(axis=1, keepdims=True))
        return (~marks).astype(float) @ np.eye(self.count)[self.owner] == 0
