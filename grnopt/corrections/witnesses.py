"""Whether other samples share an odd value, which makes it real."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc

from grnopt.corrections.logarithms import stacked
from grnopt.data.dataset import Dataset

#: Odd values are shared if fewer than this many such coincidences are expected in the whole data set.
COINCIDENCES = 0.2


def beyond_chance(alike: np.ndarray, among: np.ndarray, rate: float, suspects: int) -> np.ndarray:
    """Whether `alike` of `among` other values are more than slips at this `rate` would give."""
    chance = bdtrc(np.minimum(alike, among).astype(int) - 1, np.asarray(among).astype(int), min(rate, 1))
    return (alike > 0) & (chance * suspects < COINCIDENCES)


def at_like_times(data: Dataset, flags: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each series' `flags[time, ...]`, how many of the other series have one at that time."""
    times = np.unique(np.concatenate([part.times for part in data.series]))
    places = [np.searchsorted(times, part.times) for part in data.series]
    totals = np.zeros((len(times), *flags[0].shape[1:]), int)
    for place, flag in zip(places, flags, strict=True):
        totals[place] += flag
    return [totals[place] - flag for place, flag in zip(places, flags, strict=True)]


def shared_between_series(
    data: Dataset, suspects: Sequence[np.ndarray], alike: Sequence[np.ndarray], measured: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Where `[time, gene]` all other series are `alike` a suspect, or more of them than chance allows.

    Each argument holds each series' flags, `[replicate, time, gene]`.
    """
    odd, like, seen = ([np.any(flags, axis=0) for flags in part] for part in (suspects, alike, measured))
    count, rate, shared = int(stacked(odd).sum()), stacked(like).sum() / stacked(seen).sum(), []
    for flags, some, every in zip(odd, at_like_times(data, like), at_like_times(data, seen), strict=True):
        shared.append(np.zeros_like(flags))
        some, every = some[flags], every[flags]
        shared[-1][flags] = ((some > 0) & (some == every)) | beyond_chance(some, every, rate, count)
    return shared
