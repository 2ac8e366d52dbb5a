"""An objective scores a whole population against the data."""

from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

import numpy as np
import pandas as pd

from grnopt.errors import PluginError
from grnopt.interfaces.part import Part
from grnopt.interfaces.screen import Knowledge


class Trial(Protocol):
    """A population of parameter sets, and the data that they should explain, in scaled units."""

    @property
    def observed(self) -> np.ndarray:
        """The mean of the replicates: `observed[sample, target]`, 0 at a gap."""

    @property
    def weights(self) -> np.ndarray:
        """The number of replicates over the usual number: `weights[sample, target]`, 0 at a gap."""

    @property
    def floor(self) -> np.ndarray:
        """The least level that it is safe to divide by: `floor[target]`."""

    @property
    def edges(self) -> pd.DataFrame:
        """The regulator and target of each edge."""

    @property
    def knowledge(self) -> Knowledge: ...

    def __len__(self) -> int: ...

    def __getitem__(self, parameter: str) -> np.ndarray:
        """A parameter's values: `[individual, target]`, or `[individual, edge]`, as for the switch `on`."""

    def per_target(self, values: np.ndarray) -> np.ndarray:
        """Sum `values[..., edge]` over each target's edges."""

    def predict(self) -> np.ndarray:
        """Simulate: a new array `levels[individual, sample, target]`, NaN where an individual diverged."""

    def pinned(self, **parameters: float | np.ndarray) -> Self:
        """The same population with these parameters set."""

    def spliced(self, individuals: np.ndarray) -> Self:
        """One individual that takes each target's parameters from `individuals[target]`."""

    def of_edges(self, values: np.ndarray) -> np.ndarray:
        """Give each edge its target's value, from `values[..., target]`."""


@dataclass(frozen=True)
class Objective(Part):
    """Define `residuals`, or `losses` if the loss is no sum of squares."""

    kind: ClassVar[str] = "objective"
    #: A name for each loss.
    goals: ClassVar[tuple[str, ...]] = ("loss",)
    #: Parameters that the objective sets itself, and that are therefore not searched.
    controls: ClassVar[tuple[str, ...]] = ()
    #: Whether each edge's switch `on` is searched.
    switches_edges: ClassVar[bool] = False
    #: Whether there is one residual for each sample, which reads no other series. Slopes are then cheaper.
    per_sample: ClassVar[bool] = False

    def residuals(self, trial: Trial) -> np.ndarray:
        """`residuals[individual, residual, target]`, whose squares sum to the loss."""
        raise PluginError(f'Objective "{self.name}" defines neither residuals nor losses.')

    def losses(self, trial: Trial) -> np.ndarray:
        """`losses[individual, target, goal]`. The core sums them over targets, and replaces NaN."""
        residuals = self.residuals(trial)
        if residuals.ndim != 3:
            raise PluginError(
                f'Objective "{self.name}" must give residuals[individual, residual, target], and gives the '
                f"shape {residuals.shape}."
            )
        return np.einsum("irt,irt->it", residuals, residuals)[..., None]

    def choose(self, trial: Trial, losses: np.ndarray) -> Trial:
        """The answer, as a trial of one, from the last population and its `losses` as above."""
        best = losses[..., 0].sum(axis=1).argmin()
        return trial.spliced(np.full(losses.shape[1], best))

    @property
    def offers_residuals(self) -> bool:
        return type(self).residuals is not Objective.residuals
