"""Several courses of time, cut into pieces within which everything is smooth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Timeline:
    """Pieces and samples are each numbered through all courses.

    A piece has a `start` and a `width`, and is `stimulated` or not. A sample lies a `sample_share` of
    the way through its `sample_piece`. `first_piece` and `first_sample` end with the totals.
    """

    start: np.ndarray
    width: np.ndarray
    stimulated: np.ndarray
    first_piece: np.ndarray
    times: np.ndarray
    sample_piece: np.ndarray
    sample_share: np.ndarray
    first_sample: np.ndarray

    @classmethod
    def of(
        cls,
        times: Sequence[np.ndarray],
        windows: Sequence[tuple[float, float] | None],
        *,
        cut_at_samples: bool,
        corners: Sequence[np.ndarray] | None = None,
    ) -> "Timeline":
        """Cut each course where its stimulus switches, at its `corners`, and if asked, at its times."""
        starts, widths, stimulated, pieces, shares, first_piece = [], [], [], [], [], [0]
        for sampled, window, cuts in zip(times, windows, corners or [np.empty(0)] * len(times), strict=True):
            begin, end = window or (-np.inf, -np.inf)
            switches = np.clip(np.r_[begin, end, cuts], sampled[0], sampled[-1])
            knots = np.union1d(sampled if cut_at_samples else sampled[[0, -1]], switches)
            piece = np.maximum(np.searchsorted(knots, sampled) - 1, 0)
            starts.append(knots[:-1])
            widths.append(np.diff(knots))
            stimulated.append((begin <= knots[:-1]) & (knots[:-1] < end))
            pieces.append(first_piece[-1] + piece)
            shares.append((sampled - knots[piece]) / widths[-1][piece])
            first_piece.append(first_piece[-1] + len(knots) - 1)
        join = np.concatenate
        first_sample = np.cumsum([0, *map(len, times)])
        return cls(
            join(starts), join(widths), join(stimulated), np.array(first_piece),
            join(times), join(pieces), join(shares), first_sample,
        )  # fmt: skip

    @cached_property
    def bounds(self) -> np.ndarray:
        """`[start and end, piece]`"""
        return np.array([self.start, self.start + self.width])

    def pieces(self, course: int) -> slice:
        return slice(*self.first_piece[course : course + 2])

    @property
    def sample_course(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.first_sample) - 1), np.diff(self.first_sample))
