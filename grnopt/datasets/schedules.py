"""Drugs for a simulation: each adds `strength * dose / (HALF + dose)` to a few genes' levels at rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset
from grnopt.data.inputs import Profile
from grnopt.datasets.simulated import solve

#: The dose that has half of the full effect, and the share of the genes that a drug acts on.
HALF, REACH = 0.5, 0.2


@dataclass(frozen=True, eq=False)
class Schedules:
    """Each series' `profiles` by the drugs' names, and `strength[drug, gene]`."""

    profiles: list[dict[str, Profile]]
    strength: np.ndarray

    @classmethod
    def random(
        cls, drugs: int, series: int, genes: int, times: np.ndarray, rng: np.random.Generator
    ) -> "Schedules":
        """One window of each drug in each series, but for a control where there are several."""

        def window() -> Profile:
            begin = rng.integers(0, 6)
            tenths = np.array([begin, begin + rng.integers(2, 6)])
            return Profile(times[0] + tenths * np.ptp(times) / 10, np.array([rng.choice([0.5, 1, 2]), 0]))

        names = [f"drug{number + 1}" for number in range(drugs)]
        profiles = [{name: window() for name in names if n or series == 1} for n in range(series)]
        strength = np.zeros((drugs, genes))
        for row in strength:
            targets = rng.choice(genes, max(round(REACH * genes), 1), replace=False)
            row[targets] = rng.uniform(1, 3, len(targets))
        return cls(profiles, strength)

    def solve(
        self,
        rate: Callable[[np.ndarray], np.ndarray],
        decay: np.ndarray,
        starts: np.ndarray,
        times: np.ndarray,
    ) -> np.ndarray:
        """`logs[series, time, gene]` under the drugs, solved from one switch to the next."""
        switches = [profile.times for profiles in self.profiles for profile in profiles.values()]
        knots = np.unique(np.concatenate([times[[0, -1]], *switches]).clip(times[0], times[-1]))
        logs = np.zeros((len(starts), len(times), len(decay)))
        for begin, end in pairwise(knots):
            doses = np.zeros((len(starts), len(self.strength)))
            for row, profiles in zip(doses, self.profiles, strict=True):
                row[: len(profiles)] = [profile(begin) for profile in profiles.values()]
            push, inside = decay * (doses / (HALF + doses) @ self.strength), (begin <= times) & (times <= end)
            moments = np.union1d(times[inside], [begin, end])
            piece = solve(lambda levels, push=push: rate(levels) + push, starts, moments)  # type: ignore[misc]
            logs[:, inside], starts = piece[:, np.isin(moments, times)], np.exp(piece[:, -1])
        return logs

    def added_to(self, data: Dataset) -> Dataset:
        pairs = zip(data.series, self.profiles, strict=True)
        return replace(data, series=tuple(replace(part, inputs=profiles) for part, profiles in pairs))

    def edges(self, genes: np.ndarray) -> list[pd.DataFrame]:
        pairs = zip(self.profiles[-1], self.strength, strict=True)
        return [pd.DataFrame({"regulator": name, "target": genes[row > 0], "sign": 1}) for name, row in pairs]
