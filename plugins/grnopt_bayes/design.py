"""The regression that a Hill ODE becomes once its decay rate is fixed.

Each regulator's level passes through a protein lag and a Hill curve, and is convolved exactly with the
target's decay. No derivative of noisy data is taken.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from grnopt import Drive

from .noise import FIRST, Columns, kernel
from .samples import Samples

#: Decay rates, per median sampling interval.
DECAYS = np.array([0.01, 0.05, 0.12, 0.22, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 6.0])
#: Hill exponents, and thresholds as shares of a gene's maximum.
CURVES = np.array([(2, 0.06), (2, 0.17), (3, 0.35), (4, 0.65), (1, 4.0)])
#: How far each curve has risen at that maximum.
REACH = 1 / (1 + CURVES[:, 1] ** CURVES[:, 0])
#: An edge's own lag is one of these multiples of the common one.
PACES = (1.0, 0.4, 2.5)
#: A shape is a curve at a pace. These are all of them, those at the common lag, and the one of those
#: that is nearly straight.
EVERY, COMMON, GENTLE = np.arange(len(PACES) * len(CURVES)), np.arange(len(CURVES)), np.array([4])
SUBSTEPS = 4
#: The columns that every target has: a basal level, and an offset at the start that all series share.
FIXED = 2
#: Regulators are taken this many at a time, to bound the memory.
BLOCK = 256

Window = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Design:
    """The fixed columns, then each shape of each regulator, then each series' response to each window.

    Only the columns of `shapes` are filled, but all have a place, so a chain can move to another design.
    """

    columns: Columns
    regulators: np.ndarray
    shapes: np.ndarray
    series: int
    windows: Sequence[Window]

    @classmethod
    def of(
        cls,
        samples: Samples,
        levels: np.ndarray,
        regulators: np.ndarray,
        shapes: np.ndarray,
        drive: Drive,
        windows: Sequence[Window],
    ) -> "Design":
        """`levels[sample, gene]` are those by which the regulators act."""
        series, decays, stimuli = len(samples.data.series), DECAYS[:, None], first_stimulus(len(regulators))
        responses = np.zeros((len(DECAYS), stimuli + series * len(windows), len(levels)), np.float32)
        responses[:, 0], responses[:, 1] = 1, samples.fading(decays)
        for pace, first in product(np.unique(shapes // len(CURVES)), range(0, len(regulators), BLOCK)):
            block = np.arange(first, min(first + BLOCK, len(regulators)))
            paced, slowed = shapes[shapes // len(CURVES) == pace], replace(drive, lag=drive.lag * PACES[pace])
            hill = hill_responses(samples, levels, regulators[block], paced, slowed)
            hill -= hill.mean(axis=1, keepdims=True)
            responses[:, encode(paced, block, len(regulators))] = hill.transpose(0, 2, 1)
        for place, window in enumerate(windows):
            responses[:, stimuli + place :: len(windows)] = stimulus_responses(samples, window).transpose(
                0, 2, 1
            )
        kept = np.exp(-decays * samples.steps) * (samples.kind == 0)
        gained = np.expm1(-2 * decays * samples.steps) / np.expm1(-2 * decays)
        return cls(Columns(responses, kept, gained, samples.kind), regulators, shapes, series, windows)

    def offered(self, regulators: np.ndarray) -> np.ndarray:
        """The columns of a target with these candidates, which are places among the design's regulators."""
        count = len(self.regulators)
        stimuli = np.arange(first_stimulus(count), self.columns.responses.shape[1])
        return np.concatenate([np.arange(FIXED), encode(self.shapes, regulators, count), stimuli])

    def reach(self, columns: np.ndarray) -> np.ndarray:
        """The most that each column can add at a weight of 1; 0 for fixed ones and for empty slots."""
        is_edge, curve, _ = decode(columns, len(self.regulators))
        return np.where(is_edge, REACH[curve], columns >= FIXED)


def first_stimulus(count: int) -> int:
    """The first column past those of `count` regulators."""
    return FIXED + count * len(EVERY)


def encode(shapes: np.ndarray, regulators: np.ndarray, count: int) -> np.ndarray:
    return FIXED + (shapes[:, None] * count + regulators).ravel()


def decode(columns: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each column belongs to one of `count` regulators and, if so, its curve and regulator."""
    shape, regulator = np.divmod(columns - FIXED, max(count, 1))
    return (columns >= FIXED) & (columns < first_stimulus(count)), shape % len(CURVES), regulator


def hill_responses(
    samples: Samples, levels: np.ndarray, regulators: np.ndarray, shapes: np.ndarray, drive: Drive
) -> np.ndarray:
    """`[decay, sample, shape x regulator]`: the level of a gene that follows one Hill curve, from rest."""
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
    curves = CURVES[shapes % len(CURVES)]
    bound = np.hstack([(protein / float(threshold)) ** int(exponent) for exponent, threshold in curves])
    bound /= 1 + bound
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
            for j in range(drive.shape[1]):
                out[k, j] = start[k, j]
            continue
        kept = np.exp(-steps[k])
        ramp = 1 + np.expm1(-steps[k]) / steps[k]
        old, before, now = np.float32(kept), np.float32(1 - kept - ramp), np.float32(ramp)
        for j in range(drive.shape[1]):
            out[k, j] = old * out[k - 1, j] + before * drive[k - 1, j] + now * drive[k, j]
    return out
