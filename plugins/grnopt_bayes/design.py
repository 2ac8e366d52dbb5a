"""The regression that a Hill ODE becomes once its decay rate is fixed.

Each regulator's level passes through a protein lag and a Hill curve, and is convolved exactly with the
target's decay. No derivative of noisy data is taken.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grnopt import Drive

from .noise import FIRST, Columns, kernel
from .samples import Samples

#: Decay rates, per median sampling interval.
DECAYS = np.array([0.01, 0.05, 0.12, 0.22, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 6.0])
#: Hill exponents, and thresholds as shares of a gene's maximum.
SHAPES = np.array([(2, 0.06), (2, 0.17), (3, 0.35), (4, 0.65), (1, 1.0)])
#: The shapes that do not saturate early, and how far each shape has risen at a gene's maximum.
GENTLE, REACH = np.array([3, 4]), 1 / (1 + SHAPES[:, 1] ** SHAPES[:, 0])
SUBSTEPS = 4
#: The columns that every target has: a basal level, and an offset at the start that all series share.
FIXED = 2
#: Regulators are taken this many at a time, to bound the memory.
BLOCK = 256

Window = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Design:
    """The fixed columns, then each regulator's shapes, then each series' response to each window."""

    columns: Columns
    regulators: np.ndarray
    series: int
    windows: Sequence[Window]
    #: The shapes that chains may use.
    shapes: np.ndarray

    @classmethod
    def of(
        cls,
        samples: Samples,
        levels: np.ndarray,
        regulators: np.ndarray,
        drive: Drive,
        windows: Sequence[Window],
    ) -> "Design":
        """`levels[sample, gene]` are those by which the regulators act."""
        series, decays = len(samples.data.series), DECAYS[:, None]
        stimuli = FIXED + len(regulators) * len(SHAPES)
        stored = np.empty((len(DECAYS), stimuli + series * len(windows), len(levels)), np.float32)
        responses = stored.transpose(0, 2, 1)
        responses[:, :, 0], responses[:, :, 1] = 1, samples.fading(decays)
        for first in range(0, len(regulators), BLOCK):
            hill = hill_responses(samples, levels, regulators[first : first + BLOCK], drive)
            place = FIXED + first * len(SHAPES)
            responses[:, :, place : place + hill.shape[2]] = hill - hill.mean(axis=1, keepdims=True)
        for place, window in enumerate(windows):
            responses[:, :, stimuli + place :: len(windows)] = stimulus_responses(samples, window)
        kept = np.exp(-decays * samples.steps) * (samples.kind == 0)
        gained = np.expm1(-2 * decays * samples.steps) / np.expm1(-2 * decays)
        return cls(
            Columns(stored, kept, gained, samples.kind), regulators, series, windows, np.arange(len(SHAPES))
        )

    def reach(self, columns: np.ndarray) -> np.ndarray:
        """The most that each of these columns can add at a weight of 1; 0 for fixed ones and empty slots."""
        return np.where(columns < self.first_stimulus, REACH[(columns - FIXED) % len(SHAPES)], 1) * (
            columns >= FIXED
        )

    @property
    def first_stimulus(self) -> int:
        return FIXED + len(self.regulators) * len(SHAPES)

    @property
    def stimuli(self) -> np.ndarray:
        """The columns of the stimuli."""
        return np.arange(self.first_stimulus, self.columns.responses.shape[1])


def hill_responses(samples: Samples, levels: np.ndarray, regulators: np.ndarray, drive: Drive) -> np.ndarray:
    """`[decay, sample, column]`: the level of a gene that follows one Hill curve, from rest."""
    pieces = np.where(samples.kind, 1, SUBSTEPS)
    ends = np.cumsum(pieces) - 1
    after = np.repeat(np.arange(len(pieces)), pieces)
    back = ((ends[after] - np.arange(len(after))) / SUBSTEPS)[:, None]
    levels = levels[:, regulators]
    protein = (levels[after] * (1 - back) + levels[after - 1] * back).astype(np.float32, order="C")
    steps = samples.steps[after] / SUBSTEPS
    if drive.lag:
        start = protein.copy()
        if drive.protein_start == "shared":
            first = samples.kind == FIRST
            mutated = samples.shares[first][:, regulators] != 1
            start[ends[first]] = np.where(mutated, levels[first], levels[first].mean(axis=0))
        protein = _relax(protein, start, steps / drive.lag)
    bound = np.stack(
        [(protein / float(threshold)) ** int(exponent) for exponent, threshold in SHAPES], axis=2
    )
    bound = (bound / (1 + bound)).reshape(len(after), -1)
    return np.stack([_relax(bound, bound, steps * decay)[ends] for decay in DECAYS])


def stimulus_responses(samples: Samples, window: Window) -> np.ndarray:
    """`[decay, sample, series]`: the response to a stimulus in that series."""
    began = samples.times[samples.first]
    since_on, since_off = (np.maximum(samples.times - np.maximum(edge, began), 0) for edge in window)
    response = np.exp(-DECAYS[:, None] * since_off) - np.exp(-DECAYS[:, None] * since_on)
    return response[:, :, None] * (samples.series[:, None] == np.arange(len(samples.data.series)))


@kernel
def _relax(drive: np.ndarray, start: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Solve y' = drive - y exactly for a piecewise-linear drive. A step of 0 begins again from `start`."""
    out = np.empty(drive.shape, np.float32)
    for k in range(len(steps)):
        if steps[k] == 0:
            for j in range(out.shape[1]):
                out[k, j] = start[k, j]
            continue
        kept = np.exp(-steps[k])
        ramp = 1 + np.expm1(-steps[k]) / steps[k]
        old, before, now = np.float32(kept), np.float32(1 - kept - ramp), np.float32(ramp)
        for j in range(out.shape[1]):
            out[k, j] = old * out[k - 1, j] + before * drive[k - 1, j] + now * drive[k, j]
    return out
