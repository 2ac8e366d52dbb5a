"""Direction from the transfer function, cross-spectrum / input spectrum, by Welch's method."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from grnopt import Dataset, filled

# Two half-overlapping segments of 4 samples are the least that give a phase and a coherence.
SHORTEST_SEGMENT, SHORTEST_SERIES = 4, 6
PAIRS_AT_ONCE = 4096


class Transfer(NamedTuple):
    """Spectra of pairs as `[pair, frequency]`. `frequency` is where their power really lies."""

    cross: np.ndarray
    first_power: np.ndarray
    second_power: np.ndarray
    frequency: np.ndarray

    @property
    def coherence(self) -> np.ndarray:
        return _ratio(np.abs(self.cross) ** 2, self.first_power * self.second_power)

    def directions(
        self, signs: np.ndarray, least_gain: float, least_shift: float, least_power: float
    ) -> pd.DataFrame:
        """Each pair at its most coherent frequency. A positive `phase` (degrees) says that the first leads.

        Where `signs` is 0 the spectrum gives the sign. A pair with no usable frequency has NaN.
        """
        signs = np.where(signs[:, None] == 0, np.sign(self.cross.real), signs[:, None])
        phase = -np.angle(signs * self.cross, deg=True)
        gain = _ratio(np.abs(self.cross), np.where(phase >= 0, self.first_power, self.second_power))
        # The constant term and the highest frequency have no phase to speak of.
        usable = (self.frequency > 0) & (gain >= least_gain) & (np.abs(phase) <= 90) & (self.cross != 0)
        # Few segments make noise coherent by chance, so a frequency needs a share of both genes' peak power.
        for power in (self.first_power, self.second_power):
            usable &= power >= least_power * power.max(axis=1, keepdims=True)
        coherence = self.coherence
        best = np.arange(len(phase)), np.where(usable, coherence.round(12), -1).argmax(axis=1)
        read = {
            "sign": signs,
            "coherence": coherence,
            "gain": gain,
            "phase": phase,
            "period": _ratio(1, self.frequency),
        }
        table = pd.DataFrame(
            {name: np.where(usable[best], values[best], np.nan) for name, values in read.items()}
        )
        return table.assign(
            delay=table.phase / 360 * table.period,
            leader=np.where(table.phase.abs() > least_shift, np.sign(table.phase), 0).astype(int),
        )


@dataclass(frozen=True, eq=False)
class Segments:
    """Standardised profiles at even `step`s, cut into half-overlapping pieces: `values[gene, segment, time]`.

    A gene's segments are NaN in a series that holds too little of it. `series` counts those used.
    """

    values: np.ndarray
    step: float
    series: int

    @classmethod
    def of(cls, data: Dataset, length: int | None = None) -> "Segments":
        parts = [part for part in data.series if len(part.times) >= SHORTEST_SERIES]
        none = cls(np.empty((len(data.genes), 0, length or SHORTEST_SEGMENT)), 1.0, 0)
        if not parts:
            return none
        intervals = np.concatenate([np.diff(part.times) for part in parts])
        # The floor keeps one long pause from becoming thousands of invented samples.
        step = float(max(np.median(intervals), intervals.mean() / 2))
        courses = [_resampled(part.times, part.levels, step) for part in parts]
        length = length or _segment_length(np.array([len(course) for course in courses]))
        courses = [course for course in courses if len(course) >= length]
        if not courses:
            return none
        # Taking off the first sample leaves a constant gene exactly 0. Means go by series, not by
        # segment, where they would take with them a rhythm that is slower than the segment.
        courses = [course - course[0] for course in courses]
        courses = [course - course.mean(axis=0) for course in courses]
        spread = np.ma.masked_invalid(np.vstack(courses)).std(axis=0).filled(0)
        pieces = [
            sliding_window_view(_ratio(course, spread), length, axis=0)[:: length // 2] for course in courses
        ]
        return cls(np.concatenate(pieces).swapaxes(0, 1), step, len(courses))

    def transfer(self, first: np.ndarray, second: np.ndarray) -> Transfer:
        """The spectra of these pairs of genes, over the segments that both have."""
        blocks = np.array_split(np.arange(len(first)), len(first) // PAIRS_AT_ONCE + 1)
        parts = [self._transfer(first[block], second[block]) for block in blocks]
        return Transfer(*map(np.concatenate, zip(*parts, strict=True)))

    def _transfer(self, first: np.ndarray, second: np.ndarray) -> Transfer:
        values = self.values[[first, second]]
        length = values.shape[-1]
        shared = np.isfinite(values).all(axis=(0, 3), keepdims=True)
        count = shared.sum(axis=2)[0]
        # From one segment the coherence is always 1, which says nothing.
        values = np.where(shared & (count[..., None] > 1), values, 0)
        turn = 2 * np.pi * np.arange(length) / length
        window = (1 - np.cos(turn)) / 2
        terms = np.fft.rfft(values * window)
        bins = np.arange(terms.shape[-1])
        has_phase = (bins > 0) & (2 * bins < length)
        density = (1 + has_phase) * self.step / (window @ window) / np.maximum(count, 1)
        power = (np.abs(terms) ** 2).sum(axis=2)
        # Short segments have coarse bins. The window's slope finds the frequency within each
        # (reassignment: Auger and Flandrin 1995), without which a delay could be out by half.
        offset = (np.fft.rfft(values * np.sin(turn) / 2) * terms.conj()).imag.sum(axis=(0, 2))
        frequency = np.maximum(bins - _ratio(offset, power.sum(axis=0)), bins / 4) / (length * self.step)
        cross = (terms[0].conj() * terms[1]).sum(axis=1)
        return Transfer(cross * density, power[0] * density, power[1] * density, frequency * has_phase)


def _resampled(times: np.ndarray, levels: np.ndarray, step: float) -> np.ndarray:
    """`levels[time, gene]` on an even grid, by straight lines."""
    measured = np.isfinite(levels).sum(axis=0) >= max(SHORTEST_SERIES, len(times) / 2)
    levels = filled(times, np.where(measured, levels, np.nan))
    grid = times[0] + step * np.arange(int(np.ptp(times) / step + 1e-6) + 1)
    place = np.interp(grid, times, np.arange(len(times)))
    before = np.minimum(place.astype(int), len(times) - 2)
    return levels[before] + (place - before)[:, None] * (levels[before + 1] - levels[before])


def _segment_length(sizes: np.ndarray) -> int:
    """The longest that fits most series and gives three segments in all."""
    for length in range(np.quantile(sizes, 0.25, method="lower"), SHORTEST_SEGMENT, -1):
        if np.sum((sizes[sizes >= length] - length) // (length // 2) + 1) >= 3:
            return length
    return SHORTEST_SEGMENT


def _ratio(above: np.ndarray | float, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.inf)
