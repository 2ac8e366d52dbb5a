"""What the simulators share. They run on SciPy alone, so that they can test the engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

from grnopt.data.dataset import Dataset, Series, SteadyState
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


def solve(rate: Callable[[np.ndarray], np.ndarray], starts: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Solve `d level / dt = rate(levels[series, gene])` from `starts`, for `logs[series, time, gene]`."""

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
    return solution.y.reshape(*starts.shape, len(times)).transpose(0, 2, 1)


def observe(logs: np.ndarray, times: np.ndarray, noise: float, rng: np.random.Generator) -> Dataset:
    """Measure `logs[series, time, gene]` with log-normal noise."""
    measured = np.exp(logs + noise * rng.standard_normal(logs.shape))
    series = tuple(Series(str(number), times, levels[None]) for number, levels in enumerate(measured, 1))
    return Dataset(tuple(gene_names(logs.shape[2])), series, scale="linear")


def knockouts(levels: np.ndarray, noise: float, rng: np.random.Generator) -> tuple[SteadyState, ...]:
    """Measure `levels[state, gene]`: each gene's knockout in turn, and last the wild type."""
    *mutants, wild = levels * rng.lognormal(0, noise, levels.shape)
    names = gene_names(len(mutants))
    states = (
        SteadyState(f"{gene} knockout", row, {gene: 0.0}) for gene, row in zip(names, mutants, strict=True)
    )
    return (*states, SteadyState("wild type", wild))


def parameter_rows(
    values: Mapping[str, np.ndarray], targets: np.ndarray, regulators: object = ""
) -> pd.DataFrame:
    """Rows of `parameters.tsv`, from each parameter's value for each of these genes or edges."""
    table = pd.DataFrame({"target": targets, "regulator": regulators, **values})
    return table.melt(["target", "regulator"], var_name="parameter").astype({"value": float})
