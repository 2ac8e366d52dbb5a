"""The small data set and problems on which parts are checked."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset
from grnopt.datasets.hill import simulate_hill
from grnopt.datasets.simulated import Simulated
from grnopt.interfaces.strategy import Problem
from grnopt.readers.edges import read_edges
from grnopt.testing.demands import require

#: The second variable is held, and the last is a switch.
LOWER = np.array([-5.0, 2.0, 10.0, -0.1, 0.0])
UPPER = np.array([5.0, 2.0, 300.0, 0.1, 1.0])
#: One optimum lies past a bound, which tempts a search to leave the box.
OPTIMUM = np.array([1.3, 2.0, 330.0, -0.04, 1.0])


@cache
def _simulated() -> Simulated:
    times = [0, 10, 20, 30, 45, 60, 75, 90, 110, 130, 150, 180]
    return simulate_hill(genes=4, regulators=1.5, series=3, times=times, noise=0.02, decades=1.5)


def course() -> Dataset:
    """Four genes, in odd units, at uneven times. A series is short, and one has replicates and gaps."""
    data = _simulated().data.with_values(np.copy)
    first, second, third = data.series
    replicates = first.replicates * np.array([0.99, 1.01])[:, None, None]
    replicates[:, 4, 1] = replicates[:, 7, 2] = replicates[0, 5, 0] = np.nan
    short = replace(third, times=third.times[:-2], replicates=third.replicates[:, :-2])
    return replace(data, series=(replace(first, replicates=replicates), second, short))


def true_edges() -> pd.DataFrame:
    return read_edges(_simulated().network)


@cache
def _dosed() -> Simulated:
    return simulate_hill(genes=4, series=3, times=8, noise=0.02, inputs=1, perturbations=True)


def perturbed() -> Dataset:
    """A drug that the control series lacks, a mutant's series, and knockouts at rest."""
    data = _dosed().data.with_values(np.copy)
    control, dosed, last = data.series
    mutant = replace(last, perturbation={data.genes[0]: 0.5})
    return replace(data, series=(replace(control, inputs={}), dosed, mutant))


def perturbed_edges() -> pd.DataFrame:
    return read_edges(_dosed().network)


@dataclass
class Bowl:
    """A sum of squares, with a second goal that pulls another way. It keeps every population that it saw.

    Where it is `treacherous`, the half of the box that lies away from the optimum diverges.
    """

    goals: int = 1
    treacherous: bool = False
    seen: list[np.ndarray] = field(default_factory=list)

    @property
    def problem(self) -> Problem:
        switches, guess = np.arange(len(LOWER)) == len(LOWER) - 1, LOWER + 0.9 * (UPPER - LOWER)
        residuals = self.residuals if self.goals == 1 else None
        return Problem(self.losses, LOWER, UPPER, self.goals, residuals, switches, guess)

    def residuals(self, positions: np.ndarray) -> np.ndarray:
        self.seen.append(np.array(positions))
        values = np.column_stack([positions[:, :-1], positions[:, -1] >= 0.5])
        residuals = (values - OPTIMUM) / np.where(UPPER > LOWER, UPPER - LOWER, 1.0)
        # As in a fit, residuals are capped, and losses may be NaN until `Problem.losses` has seen them.
        return np.where(self._diverged(positions), 1e15, residuals)

    def losses(self, positions: np.ndarray) -> np.ndarray:
        residuals = self.residuals(positions)
        losses = np.column_stack([((residuals - 0.3 * goal) ** 2).sum(axis=1) for goal in range(self.goals)])
        return np.where(self._diverged(positions), np.nan, losses)

    @property
    def evaluations(self) -> int:
        return sum(map(len, self.seen))

    def require_inside(self) -> None:
        seen = np.vstack(self.seen)
        require(
            ((seen >= LOWER) & (seen <= UPPER)).all(),
            "It evaluated a position that is NaN or out of bounds. Clip to problem.lower and problem.upper.",
        )

    def _diverged(self, positions: np.ndarray) -> np.ndarray:
        return self.treacherous & (positions[:, :1] < 0)
