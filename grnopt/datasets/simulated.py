"""What the simulators share. They run on SciPy alone, so that they can test the engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

from grnopt.data.dataset import Dataset, Series
from grnopt.datasets.benchmark import Benchmark
from grnopt.errors import InputError


@dataclass(frozen=True, eq=False)
class Simulated(Benchmark):
    """Simulated data, its true signed edges and, in the data's units, its true parameters."""

    network: pd.DataFrame = field()


def gene_names(count: int) -> np.ndarray:
    return np.array([f"G{number + 1}" for number in range(count)], dtype=object)


def at_least(**limits: tuple[float, float]) -> None:
    """Refuse any setting, given as `name=(value, least)`, that is too small."""
    for name, (value, least) in limits.items():
        if not least <= value < np.inf:
            raise InputError(f"Cannot simulate with {name}={value}: give at least {least}.")


def sampling_times(times: int | Sequence[float], end: float) -> np.ndarray:
    """The times given, or that many even ones from 0 to `end`."""
    chosen = np.linspace(0, end, max(times, 0)) if isinstance(times, int) else np.array(times, dtype=float)
    if chosen.ndim != 1 or len(chosen) < 2 or not np.all(np.diff(chosen) > 0):
        raise InputError(f"Cannot simulate with times={times}: give a count above 1, or increasing times.")
    return chosen


def observe(
    rate: Callable[[np.ndarray], np.ndarray],
    starts: np.ndarray,
    times: np.ndarray,
    noise: float,
    rng: np.random.Generator,
) -> Dataset:
    """Solve `d level / dt = rate(levels[series, gene])` from `starts`, and measure with log-normal noise."""

    # In logarithms, the solver's trial steps stay positive.
    def growth(_: float, logs: np.ndarray) -> np.ndarray:
        levels = np.exp(logs).reshape(starts.shape)
        return (rate(levels) / levels).ravel()

    span, first = (times[0], times[-1]), np.log(starts).ravel()
    solution = solve_ivp(
        growth, span, first, "DOP853", times, rtol=1e-10, atol=1e-10, first_step=1e-6 * np.ptp(times)
    )
    if not solution.success:
        raise InputError(f"This system grows without bound before time {times[-1]:g}. Give earlier times.")
    logs = solution.y.reshape(*starts.shape, len(times)).transpose(0, 2, 1)
    measured = np.exp(logs + noise * rng.standard_normal(logs.shape))
    series = tuple(Series(str(number), times, levels[None]) for number, levels in enumerate(measured, 1))
    return Dataset(tuple(gene_names(starts.shape[1])), series, scale="linear")


def parameter_rows(
    values: Mapping[str, np.ndarray], targets: np.ndarray, regulators: object = ""
) -> pd.DataFrame:
    """Rows of `parameters.tsv`, from each parameter's value for each of these genes or edges."""
    table = pd.DataFrame({"target": targets, "regulator": regulators, **values})
    return table.melt(["target", "regulator"], var_name="parameter").astype({"value": float})
