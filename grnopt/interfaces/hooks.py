"""The pluggy hooks: one through which a package offers parts, and one that watches a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
import pluggy

from grnopt.interfaces.part import Part
from grnopt.interfaces.strategy import Population, Problem

if TYPE_CHECKING:
    import pandas as pd

#: A plugin module states, as `GRNOPT_INTERFACE`, the version that it was written for.
INTERFACE = 1

hookspec = pluggy.HookspecMarker("grnopt")
hookimpl = pluggy.HookimplMarker("grnopt")


class Search(Protocol):
    """A search between two generations. Evaluations through `problem` count against its budget."""

    #: The problem as posed, and as it is now, with any narrowed bounds.
    posed: Problem
    problem: Problem
    state: Population
    rng: np.random.Generator
    generation: int
    evaluations: int
    #: The best position so far, by the first goal, and that loss.
    best: np.ndarray
    loss: float
    #: Where hooks, which are frozen, keep their state, each under its own name.
    memory: dict[str, Any]
    #: What hooks report. It comes back with the search's outcome.
    tables: dict[str, "pd.DataFrame"]

    def narrow(self, lower: np.ndarray, upper: np.ndarray) -> None:
        """Confine the search to these bounds, as far as they lie inside those that were posed."""

    def reseed(self, keep: int = 1) -> None:
        """Redraw all but the best `keep` individuals."""


@dataclass(frozen=True)
class Hook(Part):
    """A part with a `@hookimpl` method `grnopt_after_generation`. It runs only where it is named."""

    kind: ClassVar[str] = "hook"


class PluginSpecification:
    @hookspec
    def grnopt_parts(self) -> Sequence[type[Part]]:
        """The classes of the parts that a package offers."""
        raise NotImplementedError


class SearchSpecification:
    @hookspec
    def grnopt_after_generation(self, search: Search) -> None:
        """Called after each step of the strategy."""
