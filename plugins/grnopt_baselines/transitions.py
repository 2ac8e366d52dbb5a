"""Pairs of samples, one before the other, from which both baselines learn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grnopt import Dataset, InputError


class Transitions(NamedTuple):
    """`before[row, gene]`, `after[row, gene]` and the time between them. A steady state follows itself.

    A mutated gene is a gap in `after`, since its regulators do not explain it. `inputs[row, input]` are
    their means over that time.
    """

    before: np.ndarray
    after: np.ndarray
    interval: np.ndarray
    inputs: np.ndarray

    @classmethod
    def of(cls, data: Dataset, lag: int = 1) -> "Transitions":
        rows = [
            (
                part.levels[row],
                part.levels[row + lag],
                part.times[row + lag] - part.times[row],
                part.perturbation,
            )
            for part in data.series
            for row in range(len(part.times) - lag)
        ]
        rows += [(state.levels, state.levels, np.inf, state.perturbation) for state in data.steady]
        if len(rows) < 3:
            raise InputError(
                f"Only {len(rows)} pairs of samples lie {lag} step(s) apart, and at least 3 are needed. "
                "Give longer series, or more of them."
            )
        before, after, interval, mutations = zip(*rows, strict=True)
        inputs = np.array([_means(data, name, lag) for name in data.inputs]).reshape(-1, len(rows)).T
        found = cls(np.array(before), np.array(after), np.array(interval), inputs)
        for row, mutated in enumerate(mutations):
            found.after[row, [data.index[gene] for gene in mutated if gene in data.index]] = np.nan
        return found

    def causes(self, data: Dataset, regulators: Sequence[str]) -> np.ndarray:
        """`[row, candidate]`, standardised: these genes, then the inputs."""
        return standardised(
            np.hstack([self.before[:, [data.index[gene] for gene in regulators]], self.inputs])
        )


def _means(data: Dataset, name: str, lag: int) -> np.ndarray:
    means = []
    for part in data.series:
        end = part.times[lag:]
        means.append(part.inputs[name].mean(part.times[: len(end)], end) if name in part.inputs else 0 * end)
    return np.concatenate([*means, [state.inputs.get(name, 0.0) for state in data.steady]])


def standardised(values: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and length 1, whose products are correlations. Gaps and constants are 0."""
    seen = np.isfinite(values)
    # Taking off one of the values first leaves a constant column exactly 0.
    shifted = np.where(seen, values - np.fmax.reduce(values), 0)
    centred = seen * (shifted - shifted.sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
    length = np.linalg.norm(centred, axis=0)
    return centred / np.where(length > 0, length, 1)
