"""Dropouts: zeros where the gene was clearly on."""

import numpy as np
from scipy.special import stdtr

from grnopt.corrections.logarithms import moderated_noise, stacked, unmutated
from grnopt.corrections.weights import dispersions
from grnopt.corrections.witnesses import beyond_chance, shared_between_series
from grnopt.data.dataset import Dataset
from grnopt.data.robust import departures, mean, neighbours

#: Where noise would give a zero less often than this, the gene is clearly on.
CLEARLY_ON = 1e-3
#: A run of zeros is real if dropouts would make fewer than this many such runs in the whole data set.
LASTING = 0.02
#: The degrees of freedom of the noise, whose tails are heavier than a normal distribution's.
FREEDOM = 6


def find_dropouts(data: Dataset) -> list[np.ndarray]:
    """For each series, which of its `[replicate, time, gene]` are dropouts."""
    values = [unmutated(data, part.replicates, part.perturbation) for part in data.series]
    zeros, none = [part == 0 for part in values], [np.zeros(part.shape, bool) for part in values]
    # Among negative values a zero is just a number.
    if not any(part.any() for part in zeros) or mean(stacked(values).ravel() < 0) > 0.02:
        return none
    chances = _chances(data, [np.where(part == 0, np.nan, part) for part in values])
    measured = [np.isfinite(part) for part in values]
    off = [zero.any(axis=0) & (zero == seen).all(axis=0) for zero, seen in zip(zeros, measured, strict=True)]
    runs = [_run_lengths(flags) for flags in off]

    # The rate comes from the values between two times at which the gene is on.
    between = [np.pad(~flags[:-2] & ~flags[2:], ((1, 1), (0, 0))) for flags in off]
    telling = stacked([m & b & (c < CLEARLY_ON) for m, b, c in zip(measured, between, chances, strict=True)])
    rate = (stacked(zeros) & telling).sum() / max(telling.sum(), 1)
    suspects = [zero & (chance < rate) for zero, chance in zip(zeros, chances, strict=True)]
    if not (count := int(stacked(suspects).sum())):
        return none
    shared = shared_between_series(data, suspects, [flags[None] for flags in off], measured)
    for flags, seen, all_zero, run, real in zip(suspects, measured, off, runs, shared, strict=True):
        replicated, lasting = seen.sum(axis=0) > 1, count * rate ** np.maximum(run - 1, 0) < LASTING
        flags &= ~(all_zero & (replicated | lasting | real))
    # A gene with more zeros than the others is near the limit of detection.
    often = beyond_chance(stacked(suspects).sum(axis=0) - 1, stacked(measured).sum(axis=0), rate, count)
    return [flags & ~often for flags in suspects]


def _chances(data: Dataset, positive: list[np.ndarray]) -> list[np.ndarray]:
    """The chance that noise alone makes each value 0, from the positive values around it."""
    usual = mean(stacked(positive))
    noise = usual * moderated_noise([departures(values) / usual for values in positive])
    dispersion, chances = dispersions(data), []
    for part, values in zip(data.series, positive, strict=True):
        levels, replicated = mean(values), np.isfinite(part.replicates).sum(axis=0) > 1
        around = np.fmin(*neighbours(levels))
        expected = np.where(replicated & np.isfinite(levels), levels, around)
        if part.depths is None:
            # Noise shrinks with the level, but not in proportion.
            local = noise * np.sqrt(np.clip(expected / usual, 0.25, None))
            chances.append(np.broadcast_to(stdtr(FREEDOM, -expected / local), values.shape))
        else:
            # Leaving the zeros out raised the mean by up to one count.
            counts = np.maximum(expected * part.depths[..., None] - 1, 0)
            chances.append((1 + dispersion * counts) ** (-1 / dispersion))
    return chances


def _run_lengths(flags: np.ndarray) -> np.ndarray:
    """The length of the run in time that each of `flags[time, gene]` is part of."""
    steps = np.arange(len(flags), dtype=float)[:, None]
    before, after = neighbours(np.where(flags, np.nan, steps))
    return np.nan_to_num(after, nan=len(flags)) - np.nan_to_num(before, nan=-1) - 1
