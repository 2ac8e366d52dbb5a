"""A series' gain: a factor on every gene at every time.

Two series show their ratio while they are in one state, such as before a treatment or after settling. Then
the genes agree on it, to within their noise. Genes that respond do not agree.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components, laplacian
from scipy.special import chdtrc, ndtri

from grnopt.corrections.corrected import Corrected, rescaled
from grnopt.corrections.dynamics import Dynamics
from grnopt.corrections.logarithms import LEAST_GENES, Logarithms
from grnopt.data.dataset import Dataset
from grnopt.data.robust import biweights, mean, median, quantile, spread

#: Genes agree on a ratio if they scatter by at most this many times their noise, or this share of its log.
AGREEMENT, CLEAR = 1.5, 0.2
#: Where genes scatter more than this in log ratio, "noise" is the responses that sparse times miss.
WIDEST = 0.25
#: The correlation among genes of their noise, and of their scatter beyond it, which no number averages out.
NOISE_CORRELATION, CORRELATION = 0.02, 0.25
#: The chance below which factors are believed, and the log ratio below which they are harmless.
CHANCE, NEGLIGIBLE = 1e-3, 0.04
#: Each series is compared with this many of those that follow it.
PARTNERS = 5


class Ratio(NamedTuple):
    """The log ratio that the genes share, its standard error, their scatter over noise, and if they agree."""

    shift: np.ndarray
    error: np.ndarray
    scatter: np.ndarray
    agreed: np.ndarray

    @classmethod
    def of(cls, differences: np.ndarray, noise: np.ndarray, averaged: np.ndarray | float = 1.0) -> "Ratio":
        """From log `differences[..., gene]`, each the mean of `averaged[...]` values with this `noise`."""
        shift, count = median(differences, -1), np.isfinite(differences).sum(axis=-1)
        # A few very quiet genes must not speak for all.
        noise = np.maximum(noise, np.median(noise))
        least = np.maximum(averaged, 1) ** -0.5
        for _ in range(2):
            residuals = (differences - shift[..., None]) / noise
            scatter = np.fmax(spread(residuals, -1), least)
            weights = np.nan_to_num(biweights(residuals / scatter[..., None]) / noise**2)
            shift = mean(differences, -1, weights)
        # Half of a few genes may agree by chance, so the fewer they are, the more of them must.
        share = np.minimum(0.5 + 1.1 / np.sqrt(np.maximum(count, 1)), 0.9)
        sizes = np.abs(differences - shift[..., None]) / noise
        seen = quantile(sizes, share, -1) / ndtri((1 + share) / 2)
        scatter = np.fmax(seen, least)
        usual = np.sqrt(count / np.fmax(weights.sum(axis=-1), 1e-12))
        excess = np.maximum(scatter**2 - (AGREEMENT * least) ** 2, 0)
        variance = scatter**2 * (1 / np.maximum(count, 1) + NOISE_CORRELATION) + CORRELATION * excess
        # A gene's own slow drift does not average out over time.
        allowed = np.minimum(AGREEMENT * np.maximum(least, 0.7) * usual, WIDEST)
        agreed = seen * usual <= np.maximum(allowed, CLEAR * np.abs(shift))
        enough = (count >= LEAST_GENES) & np.isfinite(shift)
        return cls(
            np.nan_to_num(shift),
            np.where(enough, usual * np.sqrt(variance), np.inf),
            scatter,
            enough & agreed,
        )


def remove_gains(data: Dataset) -> Corrected:
    gains = estimate_gains(data)
    if not gains.any():
        return Corrected(data)
    names = [part.name for part in data.series]
    rows = pd.DataFrame({"correction": "gain", "series": names, "factor": np.exp(gains)})
    low, high = rows.factor.min(), rows.factor.max()
    note = f"Corrected each series' gain (its overall level), by factors from {low:.3g} to {high:.3g}."
    return Corrected(rescaled(data, gains), (note,), rows=(rows[gains != 0],))


def estimate_gains(data: Dataset, variance: float | None = None) -> np.ndarray:
    """Each series' log gain. Unless their `variance` is known, they are 0 if the data does not show any."""
    logs, count = Logarithms.of_panel(data), len(data.series)
    if count < 2 or len(logs.noise) < LEAST_GENES:
        return np.zeros(count)
    shifts, weights, agreed = _pairs(data, logs)

    def evident() -> bool:
        return differ(shifts[agreed], weights[agreed] ** -0.5, agreed.any(axis=1).sum() - 1)

    if variance is None:
        groups, dynamics = connected_components(agreed)[0], Dynamics.of(data)
        # Groups of series with no gains within them more likely differ in state than in gain.
        unsettled = groups > 1 and (evident() or count - groups < 2)
        if dynamics and ((groups > 1 or evident()) if dynamics.small else unsettled):
            _add_dynamics(dynamics, shifts, weights, agreed)
        # Only series that agree can show that there are gains. The others then get what they suggest.
        if not evident():
            return np.zeros(count)
        variance = np.mean(shifts[agreed] ** 2) / 2
    # A series' comparisons all share its own noise, so more of them do not make it surer.
    shared = weights * 2 / ((weights > 0).sum() / count + 1)
    system = laplacian(shared) + np.eye(count) / variance
    gains = about_middle(np.linalg.solve(system, (shared * shifts).sum(axis=1)))
    return 0 * gains if _part_the_starts(gains, logs) else gains


def _part_the_starts(gains: np.ndarray, logs: Logarithms) -> bool:
    """A gain is there from the first sample on, and a rise in all genes is not."""
    starts = np.array([levels[0] for levels in logs.levels])
    starts = starts - mean(starts)
    shared, gains = mean(starts, 1), gains - gains.mean()
    error = mean((starts - shared[:, None]).ravel() ** 2) / (starts.shape[1] - 1) + NEGLIGIBLE**2
    # True gains exceed this by chance at most as often as a normal deviate exceeds its root.
    return bool(np.nansum((shared - gains) ** 2 - shared**2) / error > ndtri(10 * CHANCE) ** 2)


def _pairs(data: Dataset, logs: Logarithms) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each `[series, series]` log ratio, its precision (0 if not compared), and whether the genes agree."""
    shape = (len(data.series), len(data.series))
    shifts, weights, agreed = np.zeros(shape), np.zeros(shape), np.zeros(shape, bool)
    order = sorted(range(len(data.series)), key=lambda number: data.series[number].name)
    for place, one in enumerate(order):
        for other in np.roll(order, -place)[1 : 1 + PARTNERS]:
            if not weights[one, other]:
                ratio, both = _ratio(data, logs, one, other), ([one, other], [other, one])
                shifts[both] = ratio.shift, -ratio.shift
                weights[both], agreed[both] = ratio.error**-2, ratio.agreed
    return shifts, weights, agreed


def _add_dynamics(dynamics: Dynamics, shifts: np.ndarray, weights: np.ndarray, agreed: np.ndarray) -> None:
    """Give the pairs that are never in one state the ratio that the dynamics show, where that is surer."""
    if found := dynamics.gains():
        fitted = 1 / (found.errors[:, None] ** 2 + found.errors**2)
        surer = (~agreed | dynamics.small) & (weights > 0) & (fitted > weights)
        shifts[surer], weights[surer] = (found.shifts[:, None] - found.shifts)[surer], fitted[surer]
        agreed |= surer


def differ(shifts: np.ndarray, errors: np.ndarray, freedom: int) -> bool:
    """Whether log ratios, of which `freedom` are independent, are neither chance nor harmless."""
    if freedom < 1:
        return False
    chance = chdtrc(freedom, freedom * np.mean((shifts / errors) ** 2))
    return bool(chance < CHANCE and np.max(np.abs(shifts) - 2 * errors) > NEGLIGIBLE / 2)


def about_middle(shifts: np.ndarray) -> np.ndarray:
    """The middle one keeps its unit, which is so one that the user knows."""
    return shifts - np.sort(shifts)[(len(shifts) - 1) // 2]


def _ratio(data: Dataset, logs: Logarithms, one: int, other: int) -> Ratio:
    """The ratio of two series, from their start, their end or all their times, whichever is surest."""
    times = [data.series[number].times for number in (one, other)]
    nearest = np.abs(times[0][:, None] - times[1]).argmin(axis=1)
    differences = logs.levels[one] - logs.levels[other][nearest]
    differences = differences[np.isfinite(differences).sum(axis=1) >= LEAST_GENES]
    if not len(differences):
        return Ratio(np.array(0.0), np.array(np.inf), np.array(np.inf), np.array(False))
    noise = logs.noise * np.sqrt(1 / len(logs.series[one]) + 1 / len(logs.series[other]))
    quarter = -(-len(differences) // 4)
    early, late = differences[:quarter], differences[-2 * quarter :][:quarter]
    windows = [differences[:1], differences[-quarter:], differences, late, early]
    counts = np.array([min(len(window), len(set(nearest))) for window in windows])
    shift, error, scatter, agreed = Ratio.of(np.array([mean(window) for window in windows]), noise, counts)
    # Loading too slight to correct is noise here, and a ratio that still drifts is no gain.
    jitter = np.nan_to_num(spread(np.diff(median(differences, 1), 2))) / np.sqrt(6 * counts)
    allowed, error = min(2 * error[0], abs(shift[0]) + error[0]), np.hypot(error, jitter)
    drift = np.array([0, shift[1] - shift[3], (shift[1] - shift[4]) / 2])
    chance = np.array([0, np.hypot(*error[[1, 3]].clip(max=error[1])), error[2]])
    error = np.sqrt(error[:3] ** 2 + np.maximum(drift**2 - chance**2, 0))
    best = error.argmin()
    # If the ratio changes from a shared start, as in a global rise, only the start can tell the gain.
    if scatter[0] < 2 * AGREEMENT and abs(shift[best] - shift[0]) > allowed:
        best = 0
    return Ratio(shift[best], error[best], scatter[best], agreed[best])
