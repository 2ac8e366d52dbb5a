"""m-MPSA (Hsiao and Lee 2014): vary one parameter at a time, and see which values the loss accepts.

A parameter's sensitivity is the correlation of the cumulative frequencies of its acceptable and its
unacceptable values, so low means sensitive.
"""

from typing import NamedTuple

import numpy as np

from grnopt import Problem

#: All draws are one population, unless that would hold more than this many numbers.
LARGEST_BATCH = 1_000_000
#: Unless the user sets CCR, it starts where this share of the parameters is sensitive.
SENSITIVE_SHARE = 0.25


class Analysis(NamedTuple):
    """For each variable: its `sensitivity`, and the share of its draws that were `rejected`."""

    sensitivity: np.ndarray
    rejected: np.ndarray


def analyse(
    problem: Problem, best: np.ndarray, loss: float, rng: np.random.Generator, *, draws: int, tolerance: float
) -> Analysis:
    """A value is acceptable if its loss is at most `tolerance` times the `loss` at `best`."""
    values = np.sort(problem.uniform(draws, rng).T)
    losses = np.empty_like(values)
    together = max(1, LARGEST_BATCH // (draws * max(len(best), 1)))
    for first in range(0, len(best), together):
        varied = np.arange(first, min(first + together, len(best)))
        positions = np.tile(best, (len(varied), draws, 1))
        positions[np.arange(len(varied)), :, varied] = values[varied]
        losses[varied] = problem.losses(positions.reshape(-1, len(best)))[:, 0].reshape(-1, draws)
    acceptable = losses <= loss + (tolerance - 1) * abs(loss)
    return Analysis(sensitivity(acceptable), 1 - acceptable.mean(axis=1))


def first_threshold(sensitivities: np.ndarray, ccr: float | None) -> float:
    return float(np.quantile(sensitivities, SENSITIVE_SHARE)) if ccr is None else ccr


def sensitivity(acceptable: np.ndarray) -> np.ndarray:
    """From `acceptable[variable, draw]`, with the draws in order. All acceptable gives 1, and none 0."""
    # Both curves start from 0 at the lower bound, so neither is flat if it has any draw.
    curves = np.pad(np.cumsum([acceptable, ~acceptable], axis=2, dtype=float), [(0, 0), (0, 0), (1, 0)])
    good, bad = curves - curves.mean(axis=2, keepdims=True)
    spread = np.sqrt((good**2).sum(axis=1) * (bad**2).sum(axis=1))
    return np.divide(
        (good * bad).sum(axis=1), spread, out=np.where(acceptable.all(axis=1), 1.0, 0.0), where=spread > 0
    )
