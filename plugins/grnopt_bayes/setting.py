"""What all genes share: the stimulus, the lag, the scale, and how far hidden causes blur the evidence."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grnopt import Drive

from .design import COMMON, EVERY, GENTLE, Design
from .noise import Target
from .samples import Samples
from .targets import Power, targets

#: The log likelihood is divided by at least this, since no model of a cell is right.
LEAST_TEMPERATURE = 1.3
#: Past the first overlap, the temperature rises with this power of it. The second is confounding.
USUAL_OVERLAP, HEATING, CONFOUNDED = 1.3, 1.15, 2.5
DAMPING = 0.2


@dataclass(frozen=True, eq=False)
class Setting:
    """`drive` is in sampling intervals. `overlap` and `damping` are as the functions below give them."""

    drive: Drive
    power: Power
    overlap: float = 1.0
    damping: np.ndarray | None = None

    @property
    def confounded(self) -> bool:
        """Whether hidden causes dominate, which flexible curves and denoising would then chase."""
        return self.overlap > CONFOUNDED

    @property
    def temperature(self) -> float:
        return LEAST_TEMPERATURE * max(self.overlap / USUAL_OVERLAP, 1) ** HEATING

    def design(
        self, samples: Samples, levels: np.ndarray, regulators: np.ndarray, *, paced: bool = False
    ) -> Design:
        """If `paced`, each edge may have a lag of its own."""
        window = self.drive.stimulus
        shapes = GENTLE if self.confounded else EVERY if paced and self.drive.lag else COMMON
        design = Design.of(samples, levels, regulators, shapes, self.drive, [window] if window else [])
        if self.damping is not None:
            used = design.offered(np.arange(len(regulators)))
            for responses in design.columns.responses:
                responses[used] = responses[used] @ self.damping
        return design

    def targets(self, samples: Samples) -> list[Target]:
        observed = targets(samples, self.power)
        if self.damping is None:
            return observed
        return [target._replace(values=target.values @ self.damping) for target in observed]

    def driven(self, **changes: Any) -> "Setting":
        return replace(self, drive=replace(self.drive, **changes))


def overlap(residuals: np.ndarray) -> float:
    """How much more `residuals[gene, sample]` correlate than independent ones would, in the mean square.

    Hidden causes and near-copies of samples raise it above 1, and make chance fits that much likelier.
    """
    residuals, seen = _unit(residuals), np.count_nonzero(residuals.any(axis=0))
    squares = seen * (residuals @ residuals.T)[np.triu_indices(len(residuals), 1)] ** 2
    # A few pairs say little, so fifty more stand for independence.
    return max(float(squares.sum() + 50) / (len(squares) + 50), 1.0)


def damping(observed: list[Target]) -> np.ndarray:
    """A matrix over the samples that shrinks the patterns which many genes share, such as growth or batch."""
    values = _unit(np.array([target.values for target in observed]))
    variances, patterns = np.linalg.eigh(values.T @ values)
    return ((patterns / np.sqrt(1 + DAMPING * variances / variances.mean())) @ patterns.T).astype(np.float32)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
