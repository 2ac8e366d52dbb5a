"""Measure every pair of genes, a row at a time, and keep only the strong pairs and some counts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv

from grnopt_micorps import kernels

HEAT_STEPS, R_STEPS = 40, 1000
PILOT_PAIRS, PAIRS_PER_TASK, MOST_TASKS = 400_000, 1_000_000, 16


class BinnedLevels(NamedTuple):
    """Centred `values[gene, sample]`, 0 where not `seen`, and each bin's samples as a set of bits.

    A pair that shares fewer than `least` samples scores 0.
    """

    values: np.ndarray
    seen: np.ndarray
    members: np.ndarray
    least: int

    @classmethod
    def of(cls, samples: np.ndarray, bins: int, overlap: float) -> "BinnedLevels":
        """Bins are of equal width, from each gene's lowest value to its highest."""
        seen = np.ascontiguousarray(np.isfinite(samples.T))
        low, high = np.fmin.reduce(samples), np.fmax.reduce(samples)
        unit = np.where(seen, ((samples - low) / np.where(high > low, high - low, 1)).T, 0)
        # Rounding keeps a value on a bin's edge in the same bin, whatever its units.
        place = np.where(seen, np.minimum(np.floor((unit * bins).round(9)), bins - 1), -1)
        place = np.pad(place, ((0, 0), (0, -len(samples) % 64)), constant_values=-1)
        members = np.packbits(place[:, None] == np.arange(bins)[:, None], axis=-1)
        centred = seen * (unit - unit.sum(axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True).clip(1))
        least = max(3, int(np.ceil(overlap * np.median(seen.sum(axis=1)))))
        bits = np.ascontiguousarray(members).view(np.uint64)
        return cls(np.ascontiguousarray(centred), seen.astype(float), bits, least)


def p_value(r: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The two-sided P value of Pearson's r."""
    return betainc(np.maximum(samples - 2, 1) / 2, 0.5, (1 - r) * (1 + r))


class Tally(NamedTuple):
    """What some rows leave: strong `pairs`, the sums of MI and |r|, and counts.

    `heat` counts all pairs by MI and significant |r|, and `weak` the others by samples and |r|.
    """

    pairs: pd.DataFrame
    sums: np.ndarray
    heat: np.ndarray
    weak: np.ndarray


@dataclass(frozen=True, eq=False)
class Sweep:
    """The pairs (i, j > i) in which i is one of the first `regulators` genes."""

    profiles: BinnedLevels
    regulators: int
    p: float

    @property
    def count(self) -> int:
        return self.regulators * len(self.profiles.values) - self.regulators * (self.regulators + 1) // 2

    @property
    def bins(self) -> int:
        return self.profiles.members.shape[1]

    @property
    def too_sparse(self) -> int:
        """How many genes have too few samples for any pair."""
        return int(np.sum(self.profiles.seen.sum(axis=1) < self.profiles.least))

    def measure(self, first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
        """MI, r and shared samples. `strength` is |r| where it is significant, and otherwise 0."""
        mi, r, samples = kernels.measure(*self.profiles, first, second)
        strength = np.abs(r)
        strength *= strength >= self._critical[samples]
        return {"first": first, "second": second, "mi": mi, "r": r, "samples": samples, "strength": strength}

    @cached_property
    def _critical(self) -> np.ndarray:
        """The least significant |r|, by the number of samples."""
        freedom = np.maximum(np.arange(self.profiles.values.shape[1] + 1) - 2, 1)
        return np.sqrt(1 - betaincinv(freedom / 2, 0.5, self.p))

    def floors(self, kept: int) -> tuple[float, float]:
        """The MI and the strength that about `kept` pairs each exceed, from a sample of pairs."""
        if kept >= self.count:
            return -1.0, -1.0
        # The sample decides only how far the front reaches, so it need not follow the run's seed.
        limits = [[self.regulators], [len(self.profiles.values)]]
        first, second = np.random.default_rng(0).integers(limits, size=(2, PILOT_PAIRS), dtype=np.int32)
        pilot = self.measure(first[first < second], second[first < second])
        mi, strength = np.quantile(
            [pilot["mi"], pilot["strength"]], 1 - kept / self.count, axis=1, method="lower"
        )
        return float(mi), float(strength)

    def run(self, floors: tuple[float, float], spread: Callable[..., Iterable[Tally]]) -> Tally:
        """Measure all pairs, and keep those above either floor. `spread` maps a task over items."""
        tasks = min(MOST_TASKS, self.regulators, self.count // PAIRS_PER_TASK + 1)
        stripes = [range(task, self.regulators, tasks) for task in range(tasks)]
        pairs, *counts = zip(*spread(partial(self._tally, floors), stripes), strict=True)
        return Tally(pd.concat(pairs, ignore_index=True), *(np.sum(count, axis=0) for count in counts))

    def _tally(self, floors: tuple[float, float], rows: range) -> Tally:
        genes, samples = self.profiles.values.shape
        heat, weak = (
            np.zeros((HEAT_STEPS + 1, HEAT_STEPS + 1), int),
            np.zeros((samples + 1, R_STEPS + 1), int),
        )
        sums, kept = np.zeros(2), []
        for row in rows:
            others = np.arange(row + 1, genes, dtype=np.int32)
            found = self.measure(np.full_like(others, row), others)
            size = np.abs(found["r"])
            sums += found["mi"].sum(), size.sum()
            kernels.tally(
                heat, found["mi"] * (HEAT_STEPS / np.log2(self.bins)), found["strength"] * HEAT_STEPS
            )
            strong = (found["mi"] > floors[0]) | (found["strength"] > floors[1])
            kernels.tally(weak, found["samples"][~strong].astype(float), size[~strong] * R_STEPS)
            places = np.flatnonzero(strong)
            kept.append({name: column[places] for name, column in found.items()})
        pairs = pd.DataFrame({name: np.concatenate([part[name] for part in kept]) for name in kept[0]})
        return Tally(pairs, sums, heat, weak)


def false_discovery_rate(p: np.ndarray, tally: Tally) -> np.ndarray:
    """Benjamini and Hochberg's rate at each of `p`, over all pairs.

    A weak pair counts with the largest P of its narrow band of |r|, so the rate is never too low.
    """
    samples, band = tally.weak.nonzero()
    values = np.r_[
        p_value(tally.pairs.r.to_numpy(), tally.pairs.samples.to_numpy()), p_value(band / R_STEPS, samples)
    ]
    order = np.argsort(values)
    ranks = np.r_[np.ones(len(tally.pairs)), tally.weak[samples, band]][order].cumsum()
    rates = np.minimum.accumulate(np.r_[values[order] * ranks[-1] / ranks, 1][::-1])[::-1]
    return rates[np.searchsorted(values[order], p)]


def group_sizes(heat: np.ndarray) -> dict[str, np.ndarray]:
    """Each group's size as `[MI threshold, |r| threshold]`, at every step above 0."""
    above = heat[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1]
    both = above[1:, 1:]
    either = above[1:, :1] + above[:1, 1:] - both
    return {"APG": both, "QPG": either - both, "UPG": above[0, 0] - either}
