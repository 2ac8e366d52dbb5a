"""Sums of squared errors. A sample counts in proportion to its replicates."""

from dataclasses import dataclass

import numpy as np

from grnopt import Objective, Trial, option


@dataclass(frozen=True)
class SquaredError(Objective):
    """The sum of (model - observed)^2."""

    name = "sse"
    procedure = "The loss was the sum of squared errors."
    per_sample = True

    def residuals(self, trial: Trial) -> np.ndarray:
        residuals = trial.predict()
        residuals -= trial.observed
        residuals *= np.sqrt(trial.weights) / self.divisor(trial)
        return residuals

    def divisor(self, trial: Trial) -> np.ndarray | float:
        return 1.0


@dataclass(frozen=True)
class RelativeSquaredError(SquaredError):
    """The sum of ((model - observed) / observed)^2, with zeros read as 1% of the gene's maximum."""

    name = "relative-sse"
    procedure = "The loss was the sum of squared relative errors."

    background: float = option(0.0, "add this share of the gene's maximum to each divisor", ge=0)

    def divisor(self, trial: Trial) -> np.ndarray:
        levels = np.maximum(np.abs(trial.observed), trial.floor)
        return levels + self.background * levels.max(axis=0) if self.background else levels
