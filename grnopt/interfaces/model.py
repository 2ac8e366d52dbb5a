"""A model is a rate law, written once as SymPy expressions. The core derives all the rest from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from grnopt.errors import PluginError
from grnopt.interfaces.part import Part

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True)
class Parameter:
    """A parameter, with bounds in scaled units: time in sampling intervals, and levels up to 1.

    A `log` parameter is searched in logarithms, and a `switch` is 0 or 1. Searches start from `guess`
    (by default, mid-range) or, on a gene's edge to itself, from `self_guess`. Its prior is normal about
    that guess, with the standard deviation `spread`, of the logarithm if it is `log`. On an edge from one
    of the user's inputs, the bounds and spread are those of `for_inputs`, if that is given.
    """

    name: str
    lower: float = 0.0
    upper: float = 1.0
    _: KW_ONLY
    log: bool = False
    switch: bool = False
    guess: float | None = None
    self_guess: float | None = None
    spread: float = 1.0
    for_inputs: "Parameter | None" = None

    def __post_init__(self) -> None:
        if not (self.name.isidentifier() and self.name.isascii()):
            raise PluginError(f'Parameter "{self.name}" needs a name of ASCII letters, digits and "_".')
        if not -np.inf < self.lower <= self.upper < np.inf or (self.log and self.lower <= 0):
            raise PluginError(f'Parameter "{self.name}" needs finite, ordered bounds, above 0 if it is log.')
        if not 0 < self.spread < np.inf:
            raise PluginError(f'Parameter "{self.name}" needs a finite spread above 0.')

    @property
    def start(self) -> float:
        if self.guess is not None or self.switch:
            return 1.0 if self.guess is None else self.guess
        return (self.lower * self.upper) ** 0.5 if self.log else (self.lower + self.upper) / 2


@dataclass(frozen=True, eq=False)
class Scales:
    """One scaled unit of `time`, of a `target` gene's level, and of each of its `regulators[edge]`."""

    time: float
    target: float
    regulators: np.ndarray


@dataclass(frozen=True)
class Model(Part, ABC):
    kind: ClassVar[str] = "model"
    #: Levels stay above 0, so they are integrated in logarithms, and a knockout is a clamp at a floor.
    positive: ClassVar[bool] = False
    #: Every gene has an edge to itself, which reads its simulated level, with no lag.
    self_edge: ClassVar[bool] = False

    @property
    @abstractmethod
    def gene_parameters(self) -> Sequence[Parameter]:
        """Each gene's own parameters. A plain class attribute will do."""

    @property
    @abstractmethod
    def edge_parameters(self) -> Sequence[Parameter]:
        """Each edge's parameters. A plain class attribute will do."""

    @abstractmethod
    def influence(self, level: "Expr", edge: SimpleNamespace) -> "Expr | tuple[Expr, ...]":
        """One or more terms of a regulator's level. Each is summed over a gene's regulators."""

    @abstractmethod
    def rate(self, level: "Expr", sums: "tuple[Expr, ...]", gene: SimpleNamespace) -> "Expr":
        """d level / dt, from the gene's own level and the sums of the terms."""

    def in_user_units(
        self, gene: SimpleNamespace, edge: SimpleNamespace, scales: Scales
    ) -> dict[str, float | np.ndarray] | None:
        """One gene's parameters that change with the units, by name. `edge` holds arrays.

        A model that returns None keeps scaled parameters, and its equations carry the scale constants.
        """
        return None
