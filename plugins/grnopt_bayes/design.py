"""The regression that a Hill ODE becomes once its decay rate is fixed.

Each regulator's level passes through a protein lag and a Hill curve, and is convolved exactly with the
target's decay. No derivative of noisy data is taken.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grnopt import Dataset, Drive, filled

from .noise import AT_REST, FIRST, Columns, Target, kernel

#: Decay rates, per median sampling interval.
DECAYS = np.array([0.01, 0.05, 0.12, 0.25, 0.45, 0.8, 1.4, 2.5, 6.0])
#: Hill exponents, and thresholds as shares of a gene's maximum.
SHAPES = np.array([(2, 0.15), (3, 0.35), (3, 0.7)])
SUBSTEPS = 4
#: The columns that every target has: a basal level, and an offset at the start that all series share.
FIXED = 2
WEIGHT_SD = 0.5


@dataclass(frozen=True, eq=False)
class Samples:
    """A scaled data set as one list of samples: each series in turn, then the steady states."""

    data: Dataset

    @cached_property
    def series(self) -> np.ndarray:
        """Each sample's series. A steady state counts as a series of its own."""
        sizes = [len(part.times) for part in self.data.series] + [1] * len(self.data.steady)
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def times(self) -> np.ndarray:
        return np.concatenate([part.times for part in self.data.series] + [np.zeros(len(self.data.steady))])

    @cached_property
    def first(self) -> np.ndarray:
        """The first sample of each sample's series."""
        return np.searchsorted(self.series, self.series)

    @cached_property
    def kind(self) -> np.ndarray:
        starts = np.where(self.first == np.arange(len(self.first)), FIRST, 0)
        return np.where(self.series >= len(self.data.series), AT_REST, starts)

    @cached_property
    def steps(self) -> np.ndarray:
        """The time since the sample before, or 0 where there is none."""
        return np.where(self.kind, 0, np.diff(self.times, prepend=0))

    @cached_property
    def shares(self) -> np.ndarray:
        """`shares[sample, gene]` of normal expression: below 1 where the gene is mutated."""
        shares = np.ones((self.series[-1] + 1, len(self.data.genes)), np.float32)
        for row, part in enumerate(self.data.series + self.data.steady):
            for gene in part.perturbation.keys() & self.data.index.keys():
                shares[row, self.data.index[gene]] = part.perturbation[gene]
        return shares[self.series]

    @cached_property
    def levels(self) -> np.ndarray:
        """`levels[sample, gene]` as regulators act: gaps are bridged, and a knockout is 0."""
        parts = [filled(part.times, part.levels) for part in self.data.series]
        levels = np.vstack(parts + [state.levels for state in self.data.steady])
        levels = np.where(np.isnan(levels), np.nanmean(levels, axis=0) * self.shares, levels)
        return np.where(self.shares == 0, 0, np.maximum(levels, 0))

    @cached_property
    def counts(self) -> np.ndarray:
        """`counts[sample, gene]` of the replicates that tell of a gene's own regulation."""
        counts = [part.counts for part in self.data.series]
        return np.vstack(counts + [np.isfinite(state.levels) for state in self.data.steady]) * (
            self.shares == 1
        )

    def fading(self, decay: float | np.ndarray) -> np.ndarray:
        """What is left, at each sample, of a disturbance at the start of its series."""
        return np.exp(-decay * (self.times - self.times[self.first])) * (self.kind != AT_REST)


def targets(samples: Samples) -> list[Target]:
    data, counts = samples.data, samples.counts
    squares = [np.nansum((part.replicates - part.levels) ** 2, axis=0) for part in data.series]
    squares = np.vstack(squares + [np.zeros((len(data.steady), len(data.genes)))]) * (counts > 0)
    values = np.where(counts > 0, data.samples - samples.levels.mean(axis=0), 0).T.copy()
    freedom = np.maximum(counts - 1, 0).sum(axis=0).astype(float)
    return list(map(Target, values, counts.T.astype(float, order="C"), squares.sum(axis=0), freedom))


def columns(samples: Samples, regulators: np.ndarray, drive: Drive) -> Columns:
    """The fixed columns, then each regulator's shapes, then a stimulus for each series if there is one."""
    hill = hill_responses(samples, regulators, drive)
    hill -= hill.mean(axis=1, keepdims=True)
    stimuli = stimulus_responses(samples, drive.stimulus)
    decays = DECAYS[:, None]
    fading = samples.fading(decays)
    fixed = np.stack([np.ones_like(fading), fading], axis=2)
    sizes = [1] * FIXED + [len(SHAPES)] * len(regulators) + [1] * stimuli.shape[2]
    return Columns(
        responses=np.concatenate([fixed, hill, stimuli], axis=2, dtype=np.float32),
        kept=np.exp(-decays * samples.steps) * (samples.kind == 0),
        gained=-np.expm1(-2 * decays * samples.steps) / -np.expm1(-2 * decays),
        kind=samples.kind,
        group=np.repeat(np.arange(len(sizes), dtype=np.int32), sizes),
        ridge=np.full(sum(sizes), WEIGHT_SD**-2, np.float32),
        fixed=FIXED,
    )


def hill_responses(samples: Samples, regulators: np.ndarray, drive: Drive) -> np.ndarray:
    """`[decay, sample, column]`: the level of a gene that follows one Hill curve, from rest."""
    pieces = np.where(samples.kind, 1, SUBSTEPS)
    ends = np.cumsum(pieces) - 1
    after = np.repeat(np.arange(len(pieces)), pieces)
    back = ((ends[after] - np.arange(len(after))) / SUBSTEPS)[:, None]
    levels = samples.levels[:, regulators]
    protein = (levels[after] * (1 - back) + levels[after - 1] * back).astype(np.float32)
    steps = samples.steps[after] / SUBSTEPS
    if drive.lag:
        start = protein.copy()
        if drive.protein_start == "shared":
            first = samples.kind == FIRST
            start[ends[first]] = levels[first].mean(axis=0) * samples.shares[first][:, regulators]
        protein = _relax(protein, start, steps / drive.lag)
    exponent, threshold = SHAPES.T.astype(np.float32)
    bound = (protein[:, :, None] / threshold) ** exponent
    bound = (bound / (1 + bound)).reshape(len(after), -1)
    return np.stack([_relax(bound, bound, steps * decay)[ends] for decay in DECAYS])


def stimulus_responses(samples: Samples, window: tuple[float, float] | None) -> np.ndarray:
    """`[decay, sample, series]`: the response to a stimulus in that series."""
    if window is None:
        return np.zeros((len(DECAYS), len(samples.times), 0))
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
