"""What other series say of a series: their mean course, which predicts it with no network at all."""

from collections.abc import Sequence

import numpy as np

from grnopt.data.dataset import Dataset, Series
from grnopt.data.units import filled

#: Added to both levels of a ratio, as a share of the gene's highest, so that a start at 0 scales nothing.
OFFSET = 0.003


def mean_courses(data: Dataset, series: Sequence[Series]) -> list[np.ndarray]:
    """For each of the `series`, the mean `levels[time, gene]` at its times of the data's other series.

    Each runs straight between its samples, and holds its ends. A gene is NaN if no other has it unmutated.
    """
    times = np.unique(np.concatenate([part.times for part in series]))
    total, count = np.zeros((len(times), len(data.genes))), np.zeros(len(data.genes))
    for part in data.series:
        levels, known = _levels_at(data, part, times)
        total += levels
        count += known
    own, courses = {part.name: part for part in data.series}, []
    for part in series:
        summed, others = total[np.searchsorted(times, part.times)], count
        if part.name in own:
            levels, known = _levels_at(data, own[part.name], part.times)
            summed, others = summed - levels, count - known
        courses.append(summed / np.where(others, others, np.nan))
    return courses


def rivals(course: np.ndarray, start: np.ndarray, top: np.ndarray) -> np.ndarray:
    """`[rival, time, gene]`: a mean `course` scaled to a series' `start`, and that course as it is."""
    return np.array([course * np.nan_to_num(gain(start, course[0], top), nan=1.0), course])


def gain(level: np.ndarray, usual: np.ndarray, top: np.ndarray) -> np.ndarray:
    """How many times the `usual` one a `level` is, for genes whose highest levels are `top`."""
    return (np.maximum(level, 0) + OFFSET * top) / (np.maximum(usual, 0) + OFFSET * top)


def _levels_at(data: Dataset, part: Series, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`levels[time, gene]`, which are 0 unless the gene is `known` in this series."""
    levels = filled(part.times, part.levels)
    known = np.isfinite(levels[0])
    known[[data.index[gene] for gene in part.perturbation if gene in data.index]] = False
    place = np.interp(times, part.times, np.arange(len(part.times)))
    before = np.minimum(place.astype(int), len(part.times) - 2)
    share = (place - before)[:, None]
    return np.where(known, (1 - share) * levels[before] + share * levels[before + 1], 0.0), known
