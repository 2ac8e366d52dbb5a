"""Each series' own baseline for each gene, which a fold change over time 0 hides and a batch moves."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import softmax

from grnopt.corrections.common_mode import AMPLITUDES
from grnopt.corrections.corrected import Corrected, divided, with_replicates
from grnopt.corrections.dynamics import Dynamics
from grnopt.corrections.logarithms import Logarithms, is_noisy
from grnopt.data.dataset import LOG_BASES, Dataset, Series
from grnopt.data.robust import mean, median
from grnopt.data.units import filled

#: Fewer series than this cannot show whether they settle at one state.
LEAST_SERIES = 4
#: A gene has moved when it is this many times its noise from where it began.
MOVED = 3


def align_fold_changes(data: Dataset) -> Corrected:
    """Series that were each divided by their first time share a start that was never measured."""
    if len(data.series) < 2 or not are_fold_changes(data):
        return Corrected(data)
    logs = Logarithms.of(data)
    offsets, settled = baselines(data.series, logs)
    offsets = np.nan_to_num(offsets - (median(offsets) if settled else 0))
    aligned = _shifted(data, offsets)
    # Slow genes have not quite settled, and a small network shows by how much.
    dynamics = Dynamics.of(aligned) if settled else None
    if dynamics and dynamics.small and dynamics.logs.shape[1] == len(data.genes):
        # A panel has its genes in the order of their names.
        offsets[:, np.argsort(data.genes)] += dynamics.baselines()
        aligned = _shifted(data, offsets)
    how = "where they settle" if settled else "by all their times at rest, and not by that one noisy sample"
    note = f"The values are fold changes over the first time, so the series were aligned {how}."
    return Corrected(aligned, (note,))


def _shifted(data: Dataset, offsets: np.ndarray) -> Dataset:
    pairs = zip(data.series, offsets, strict=True)
    return with_replicates(data, [divided(data, part.replicates, by) for part, by in pairs])


def are_fold_changes(data: Dataset) -> bool:
    """Whether every series starts with all genes at 1, or at 100%, in its mean or its geometric mean."""

    def starts_at_one(part: Series) -> bool:
        first = part.replicates[:, 0]
        if data.scale in LOG_BASES:
            first = LOG_BASES[data.scale] ** first
        first = np.where(first > 0, first, np.nan)
        means = np.array([mean(first), np.exp(mean(np.log(first)))])[:, np.isfinite(first).any(axis=0)]
        near = np.abs(np.r_[means, means / 100] - 1) < 0.002
        return means.size > 0 and near.mean(axis=1).max() > 0.9

    # Exact curves that all begin at 1 have no noisy start to mend.
    return all(map(starts_at_one, data.series)) and is_noisy(data.series)


def baselines(series: Sequence[Series], logs: Logarithms) -> tuple[np.ndarray, bool]:
    """The log levels `[series, gene]` at the state that the series share, and whether that is their end."""
    # One plain mean for all genes takes the same slow fluctuations from a regulator as from its targets.
    if _settle_together(series, logs):
        return np.array([mean(levels[-len(levels) // 3 :]) for levels in logs.levels]), True
    courses = [filled(np.arange(len(levels)), levels) for levels in logs.levels]
    found, lengths = np.zeros((len(courses), len(logs.noise))), np.array(list(map(len, courses)))
    for alike in (np.flatnonzero(lengths == length) for length in set(lengths)):
        curves = np.hstack([courses[number] / logs.noise for number in alike]).T
        found[alike] = _first_levels(curves).reshape(len(alike), -1) * logs.noise
    return found, False


def _first_levels(curves: np.ndarray) -> np.ndarray:
    """The level that each of `curves[curve, time]`, in units of noise, truly starts from.

    A curve is that level, noise, a slow drift, and a response of unknown size that starts at 0. The large
    responses show what shapes they take. A flat curve so tells its start at all times, and a large response
    only at the first.
    """
    changes, steps = np.nan_to_num(curves - curves[:, :1]), np.arange(curves.shape[1])
    sizes = np.sqrt(np.mean(changes**2, axis=1))
    large = changes[sizes > 2 * MOVED] / sizes[sizes > 2 * MOVED, None]
    walk = np.minimum.outer(steps, steps) * 2 / len(steps)
    shapes = (large.T @ large + 3 * walk) / (len(large) + 3)
    noise = np.eye(len(steps)) + np.exp(-np.abs(steps[:, None] - steps) / 2) / 2
    fits, levels = [], []
    for scale, amplitude in product((0.5, 1, 2, 4), AMPLITUDES):
        precision = np.linalg.inv(scale * noise + amplitude * shapes)
        total = precision.sum()
        levels.append(changes @ precision.sum(axis=0) / total)
        squares = np.sum(changes @ precision * changes, axis=1) - total * levels[-1] ** 2
        fits.append((np.linalg.slogdet(precision)[1] - np.log(total) - squares) / 2)
    likelihoods = shares = softmax(np.array(fits), axis=0)
    for _ in range(8):
        shares = likelihoods * (shares.sum(axis=1, keepdims=True) + 0.1)
        shares /= shares.sum(axis=0)
    return curves[:, 0] + np.sum(shares * levels, axis=0)


def _settle_together(series: Sequence[Series], logs: Logarithms) -> bool:
    """Whether the series relax from different starts, rather than respond from one.

    Treatments have a control, move the same genes, or wear off. Relaxations do none of these.
    """
    if len(series) < LEAST_SERIES or any(part.inputs or part.perturbation for part in series):
        return False
    changes = [(levels - levels[0]) / (np.sqrt(2) * logs.noise) for levels in logs.levels]
    quarters = np.array([[mean(part) for part in np.array_split(change, 4)] for change in changes])
    early, middle, late, last = np.nan_to_num(np.clip(quarters, -4 * MOVED, 4 * MOVED)).swapaxes(0, 1)
    # Noise alone leaves a control at under 1.
    moved = np.sqrt(np.mean(last**2, axis=1))
    own = [np.var(quarter, axis=0).sum() for quarter in (early, middle, last)]
    sizes = np.linalg.svd(last - last.mean(axis=0), compute_uv=False) ** 2
    return bool(
        moved.min() > max(1.2, moved.max() / 5)
        and own[2] > 0.8 * own[1]
        and own[0] > 0.15 * own[2]
        and np.sum((last - late) ** 2) < 0.15 * np.sum(last**2)
        and sizes[0] < 0.8 * sizes.sum()
    )
