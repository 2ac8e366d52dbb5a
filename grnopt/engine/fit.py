"""Search fast, report true: a fit is found with the kernel, and evaluated by the reference solver."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from grnopt.engine.fitting import Fitting
from grnopt.engine.search import Outcome
from grnopt.engine.system import System
from grnopt.interfaces.findings import Findings


@dataclass(frozen=True, eq=False)
class Fit:
    """A `fitting` at its best values, and the `outcomes` of its searches by target.

    Stages add their `findings`, the parameters' `intervals`, and an `ensemble` of other systems that fit the
    data. The last two are in the user's units. The reference solver runs when `losses` or `curves` are read.
    """

    fitting: Fitting
    outcomes: Mapping[str, Outcome] = field(default_factory=dict)
    _: KW_ONLY
    findings: Findings = field(default_factory=Findings)
    intervals: pd.DataFrame | None = None
    ensemble: tuple[System, ...] = ()

    @classmethod
    def of(cls, fitting: Fitting, outcomes: Mapping[str, Outcome] | None = None) -> "Fit":
        """A fitting's present values."""
        return cls(fitting, outcomes or {})

    def at(self, fitting: Fitting) -> Self:
        """This fit, moved to other values or edges, where its intervals and ensemble no longer hold."""
        return replace(self, fitting=fitting, intervals=None, ensemble=())

    def noting(self, findings: Findings) -> Self:
        return replace(self, findings=self.findings + findings)

    @property
    def losses(self) -> np.ndarray:
        """`losses[target, goal]`"""
        return self.fitting.solution[0]

    @property
    def curves(self) -> np.ndarray:
        """`curves[sample, target]`, in scaled units."""
        return self.fitting.solution[1]

    @property
    def loss(self) -> float:
        """The first goal, summed over the targets."""
        return float(self.losses[:, 0].sum())

    @property
    def failed(self) -> np.ndarray:
        """For each target, whether no finite fit was found."""
        return np.isnan(self.curves).any(axis=0)
