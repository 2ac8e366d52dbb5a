"""An input is a regulator with a profile in time for each series, and no equation of its own."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Profile:
    """An input's `values` at increasing `times`.

    A schedule, such as a dose, is 0 before its first time, and each value holds until the next. An
    `estimated` profile, such as a regulator's activity, runs straight between its values and holds its ends.
    """

    times: np.ndarray
    values: np.ndarray
    estimated: bool = False

    def __call__(self, times: np.ndarray) -> np.ndarray:
        if self.estimated:
            return np.interp(times, self.times, self.values)
        return np.r_[0.0, self.values][np.searchsorted(self.times, times, side="right")]
