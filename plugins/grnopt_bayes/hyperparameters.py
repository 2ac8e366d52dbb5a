"""What all genes share: the stimulus, the lag, the scale, and how far unmeasured causes blur the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grnopt import Drive

from .design import CURVES, Design
from .likelihood import Target
from .responses import Window
from .samples import Samples
from .targets import Scale, targets

#: The log likelihood is divided by at least this, since no model of a cell is right.
LEAST_TEMPERATURE = 1.3
#: Past the usual inflation, the temperature rises with this power of it.
USUAL_INFLATION, HEATING = 1.3, 1.15
#: Between these inflations, the data goes from not confounded to wholly so.
CONFOUNDING = 1.6, 3.2
#: By this much confounding, only the straightest curve is left.
STRAIGHT = 0.75
DAMPING = 0.2


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    """`drive` is in sampling intervals. `inflation` and `damping` are as the functions below give them."""

    drive: Drive
    scale: Scale
    inflation: float = 1.0
    damping: np.ndarray | None = None

    @property
    def confounding(self) -> float:
        """From 0 to 1, how far unmeasured causes dominate. Flexible curves and denoising chase them."""
        return float(np.interp(np.log(self.inflation), np.log(CONFOUNDING), (0, 1)))

    @property
    def temperature(self) -> float:
        return LEAST_TEMPERATURE * max(self.inflation / USUAL_INFLATION, 1) ** HEATING

    def design(
        self,
        samples: Samples,
        levels: np.ndarray,
        regulators: np.ndarray,
        *,
        paced: bool = False,
        straight: bool = False,
        wanted: np.ndarray | None = None,
        windows: Sequence[Window] | None = None,
    ) -> Design:
        """If `paced`, each edge may have a lag of its own. If `straight`, it has only one curve."""
        shares = np.full(CURVES.shape[:2], max(1 - self.confounding / STRAIGHT, 0) ** 2)
        shares *= not straight
        shares[0, -1] = 1
        shares[1:] *= paced
        if windows is None:
            windows = [self.drive.stimulus] if self.drive.stimulus else []
        return Design.of(
            samples, levels, regulators, shares, self.drive, windows, damping=self.damping, wanted=wanted
        )

    def targets(self, samples: Samples) -> list[Target]:
        return targets(samples, self.scale, self.damping)

    def driven(self, **changes: Any) -> "Hyperparameters":
        return replace(self, drive=replace(self.drive, **changes))


def inflation(residuals: np.ndarray) -> float:
    """How much more `residuals[gene, sample]` correlate than independent ones would, in the mean square.

    Unmeasured causes raise it above 1, and make chance fits that much likelier. Dividing the evidence by it
    is genomic control (Devlin and Roeder 1999).
    """
    seen = np.count_nonzero(residuals.any(axis=0))
    # Residuals are standardised, so those of a nearly exact fit are too small to count.
    residuals = residuals / np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), np.sqrt(seen) / 2)
    squares = seen * (residuals @ residuals.T)[np.triu_indices(len(residuals), 1)] ** 2
    # A few pairs say little, so fifty more stand for independence.
    return max(float(squares.sum() + 50) / (len(squares) + 50), 1.0)


def damping(observed: list[Target], confounding: float) -> np.ndarray | None:
    """A matrix over the samples that shrinks the patterns which many genes share, such as growth or batch."""
    values = unit(np.array([target.values for target in observed], float))
    # Shared patterns can be told from the genes' own only as far as the genes outnumber the samples.
    strength = DAMPING * confounding * np.interp(len(values) / values.shape[1], (1, 3), (0, 1))
    if not strength:
        return None
    variances, patterns = np.linalg.eigh(values.T @ values)
    return ((patterns / np.sqrt(1 + strength * variances / variances.mean())) @ patterns.T).astype(np.float32)


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)
