"""Whether other samples share an odd value, which makes it real."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc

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
    data: Dataset,
    suspects: Sequence[np.ndarray],
    alike: Sequence[np.ndarray],
    measured: Sequence[np.ndarray],
    rate: float,
) -> list[np.ndarray]:
    """Which `suspects[time, gene]` all the other series share, or more of them than chance allows."""
    count, shared = sum(int(flags.sum()) for flags in suspects), []
    for flags, some, every in zip(
        suspects, at_like_times(data, alike), at_like_times(data, measured), strict=True
    ):
        shared.append(np.zeros_like(flags))
        some, every = some[flags], every[flags]
        shared[-1][flags] = ((some > 0) & (some == every)) | beyond_chance(some, every, rate, count)
    return shared
