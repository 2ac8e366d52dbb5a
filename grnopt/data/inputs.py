"""An input is a regulator with a profile in time for each series, and no equation of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Tie(NamedTuple):
    """A profile suits a `gene` that begins at this `start`, and grows as that `power` of another start."""

    gene: str
    start: float
    power: float


@dataclass(frozen=True, eq=False)
class Profile:
    """An input's `values` at increasing `times`.

    A schedule, such as a dose, is 0 before its first time, and each value holds until the next. An
    `estimated` profile, such as a regulator's activity, runs straight between its values and holds its ends.
    """

    times: np.ndarray
    values: np.ndarray
    estimated: bool = False
    tie: Tie | None = None
    #: Such as "nM", if the user wrote one.
    unit: str = ""

    def __call__(self, times: np.ndarray) -> np.ndarray:
        if self.estimated:
            return np.interp(times, self.times, self.values)
        return np.r_[0.0, self.values][np.searchsorted(self.times, times, side="right")]

    @classmethod
    def constant(cls, value: float, since: float = 0.0) -> "Profile":
        """A schedule with one value."""
        return cls(np.array([since], dtype=float), np.array([value], dtype=float))

    @classmethod
    def average(cls, profiles: Sequence["Profile"]) -> "Profile":
        """The mean of estimated profiles that have one tie, or none."""
        times = np.unique(np.concatenate([profile.times for profile in profiles]))
        return cls(times, np.mean([profile(times) for profile in profiles], axis=0), True, profiles[0].tie)

    @property
    def corners(self) -> np.ndarray:
        """The times at which it jumps or bends."""
        if self.estimated:
            slopes = np.zeros(len(self.times) + 1)
            slopes[1:-1] = (self.values[1:] - self.values[:-1]) / (self.times[1:] - self.times[:-1])
            return self.times[slopes[1:] != slopes[:-1]]
        return self.times[np.diff(self.values, prepend=0.0) != 0]

    def ends(self, begin: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its values just inside both ends of intervals that hold no corner."""
        return self(begin), self(end if self.estimated else begin)

    def mean(self, begin: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Its average over each interval, and its value where one has no width."""
        knots = np.union1d(self.times, np.r_[begin, end])
        areas = np.r_[0.0, np.cumsum(np.diff(knots) * np.mean(self.ends(knots[:-1], knots[1:]), axis=0))]
        area = areas[np.searchsorted(knots, end)] - areas[np.searchsorted(knots, begin)]
        return np.divide(area, end - begin, out=self(begin), where=end > begin)


#: The profile of an input in a series that lacks it.
ABSENT = Profile.constant(0.0)
