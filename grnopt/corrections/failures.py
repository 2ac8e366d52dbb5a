"""Failed samples: nearly empty, or unlike their replicates and neighbours in most of their genes."""

import numpy as np

from grnopt.corrections.logarithms import LEAST_GENES, Logarithms, stacked
from grnopt.corrections.outliers import SPARSE_TIMES
from grnopt.corrections.witnesses import at_like_times
from grnopt.data.dataset import Dataset
from grnopt.data.robust import median, neighbours, spread

#: A failed sample is this many times farther from its witnesses than they, or noise, are from each other.
FAR = 3.0
#: A sample with less than this share of the usual depth has failed.
SHALLOW = 0.02


def find_failures(data: Dataset) -> list[np.ndarray]:
    """For each series, which of its samples `[replicate, time]` failed."""
    empty = [_empty(part.replicates) for part in data.series]
    if depths := [part.depths for part in data.series if part.depths is not None and part.cells is None]:
        least = SHALLOW * median(np.concatenate(depths, axis=None))
        empty = [e if p.depths is None else p.depths < least for e, p in zip(empty, data.series, strict=True)]
    logs = Logarithms.of_panel(data)
    odd = [flags | _unlike(values, logs.noise) for flags, values in zip(empty, logs.series, strict=True)]
    sampled = [np.isfinite(part.replicates).any(axis=2) for part in data.series]
    whole = [(f == seen).all(axis=0) & f.any(axis=0) for f, seen in zip(odd, sampled, strict=True)]
    others = at_like_times(data, [seen.any(axis=0) for seen in sampled])
    failed = []
    for flags, seen, every, alike, among in zip(
        odd, sampled, whole, at_like_times(data, whole), others, strict=True
    ):
        shared = every & ((seen.sum(axis=0) > 1) | (2 * alike >= np.maximum(among, 1)))
        # A course may well begin or end at nothing, unless other series show that it does not.
        shared[[0, -1]] |= (every & (among == 0))[[0, -1]]
        failed.append(flags & seen & ~shared)
    return failed


def _empty(values: np.ndarray) -> np.ndarray:
    """Samples that are 0 in nearly all of the genes that the samples around them have."""
    highest = np.fmax.reduce(values)
    on = (highest > 0) | (np.fmin(*neighbours(highest)) > 0)
    zeros, count = ((values == 0) & on).sum(axis=2), (np.isfinite(values) & on).sum(axis=2)
    share = zeros / np.maximum(count, 1)
    sparse = median(stacked([share[..., None]]))[0]
    return (count >= LEAST_GENES) & (1 - share < 0.2 * (1 - sparse)) & ~(values < 0).any()


def _unlike(values: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Samples whose genes, loading aside, are far from all of their witnesses, while those are alike."""
    unlike = np.zeros(values.shape[:2], bool)
    # Where the times are few, most genes of a small panel may truly peak in one of them.
    if len(values) == 1 and values.shape[1] < SPARSE_TIMES:
        return unlike

    def distance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        differences = one - other
        enough = np.isfinite(differences).sum(axis=-1) > 1.5 * LEAST_GENES
        scatter = spread((differences - median(differences, -1)[..., None]) / noise, -1) / np.sqrt(2)
        return np.where(enough, scatter, np.nan)

    around = neighbours(median(values))
    for replicate, own in enumerate(values):
        others = np.roll(values, -replicate, axis=0)[1:3]
        witnesses = np.array([*others, *around])
        nearest = np.fmin.reduce(distance(own, witnesses))
        among = np.fmin.reduce(distance(witnesses[:-1], witnesses[1:]))
        unlike[replicate] = nearest > FAR * np.maximum(among, 1)
    return unlike
