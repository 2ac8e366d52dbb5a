"""The factors that a panel's samples need to lie on the trajectories of one Hill network.

    dx/dt = decay (basal + sum_j weight_j H(x_j) - x),    log level = log x + gain + loading + noise

The whole network is simulated, so no measured level, with its unknown factor, stands in for a regulator.
The loadings are integrated out, and the rest is fitted by Gauss-Newton steps. Every gene starts with all
the others as regulators, and automatic relevance determination prunes them (MacKay 1994).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

#: The Hill curves' thresholds, over a gene's median level, and their exponent.
THRESHOLDS, EXPONENT = np.array([0.6, 1.0, 1.6]), 3
#: The usual decay rate for each sampling interval, and the variances at which a weight starts and is dropped.
DECAY, WEIGHT, DROPPED = 0.3, 0.1, 1e-6
#: Pruning tightens evenly over these steps, up to this price of a regulator in degrees of freedom.
STEPS, PRICE = 40, 1.2


class Trajectories(NamedTuple):
    """Log `gains[series]` with `errors`, log `loadings[sample]`, `misfit[gene]`, and the log `evidence`."""

    gains: np.ndarray
    errors: np.ndarray
    loadings: np.ndarray
    misfit: np.ndarray
    evidence: float


def fit_trajectories(
    times: Sequence[np.ndarray],
    logs: np.ndarray,
    measured: np.ndarray,
    made: np.ndarray | float,
    variance: float,
    gain: float,
    *,
    each_gene: bool = False,
) -> Trajectories:
    """Fit `logs[sample, gene]`, from which the loadings `made[sample]` have already been taken.

    Times are in sampling intervals. `variance` is the loadings', and `gain` the gains' standard deviation.
    With `each_gene`, the gains are `[series, gene]`, flattened.
    """
    lengths, genes = np.array(list(map(len, times))), logs.shape[1]
    real = np.arange(lengths.max()) < lengths[:, None]
    intervals = np.array([np.pad(np.diff(t), (0, lengths.max() - len(t))) for t in times])
    members, curves = np.eye(len(times))[np.nonzero(real)[0]], genes * len(THRESHOLDS)
    design = np.kron(members, np.eye(genes) if each_gene else np.ones((genes, 1))).reshape(*logs.shape, -1)
    logs = logs - np.median(logs, axis=0)
    # Each gene's row holds its weights, its basal level, its log decay rate and its log starts.
    centre = np.tile(np.r_[np.zeros(curves), 1, np.log(DECAY), np.zeros(len(times))], (genes, 1))
    priors = np.c_[np.tile(WEIGHT * (1 - np.eye(genes)), len(THRESHOLDS)), np.ones((genes, 2 + len(times)))]
    priors[:, curves] = WEIGHT
    values = np.c_[centre[:, : curves + 2], logs[np.cumsum(lengths) - lengths].T]
    logs, gains, noise = (logs.T + made).T, np.zeros(design.shape[2]), np.full(genes, 0.2)

    def residuals(values: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return logs - _simulated(values, intervals, np.zeros_like(free))[real][..., 0] - design @ gains

    for step in range(STEPS):
        free = priors > DROPPED
        values, sizes = np.where(free, values, centre), np.sqrt(priors[free])
        courses = _simulated(values, intervals, free)[real]
        scales = measured / noise
        slopes = np.dstack([courses[..., 1:] * sizes, gain * design])
        left = logs - courses[..., 0] - design @ gains
        slopes, white = (
            _whitened(slopes, scales, variance),
            _whitened(left[..., None], scales, variance)[:, 0],
        )
        scores = np.r_[(values - centre)[free] / sizes, gains / (gain or 1)]
        covariance = np.linalg.inv(slopes.T @ slopes + np.eye(len(scores)))
        change, before = covariance @ (white @ slopes - scores), white @ white + scores @ scores
        for length in (1, 0.5, 0.25, 0.1, 0.03, 0):
            moved = scores + length * change
            values[free], gains = (
                centre[free] + moved[: len(sizes)] * sizes,
                moved[len(sizes) :] * gain,
            )
            left = residuals(values, gains)
            if np.sum(_whitened(left[..., None], scales, variance) ** 2) + moved @ moved <= before:
                break
        unsure = variance / (1 + variance * np.sum(scales**2, axis=1))
        loadings = unsure * np.sum(scales**2 * left, axis=1)
        used = np.zeros(free.shape)
        used[free] = 1 - np.diag(covariance)[: len(sizes)]
        squares = np.sum(measured * ((left - loadings[:, None]) ** 2 + unsure[:, None]), axis=0)
        noise = np.sqrt(squares / np.maximum(measured.sum(axis=0) - used.sum(axis=1), 1) + DROPPED)
        # A regulator's curves stay or go together.
        power, used = (part[:, :curves].reshape(genes, -1, genes).sum(axis=1) for part in (values**2, used))
        if step > 2:
            priors[:, :curves] = np.tile(power / (used + PRICE * step / STEPS), len(THRESHOLDS))
    centring = np.eye(len(gains)) - 1 / len(gains)
    errors = gain * np.sqrt(np.diag(centring @ covariance[len(sizes) :, len(sizes) :] @ centring))
    volume = np.log(scales[measured]).sum() - np.log1p(variance * np.sum(scales**2, axis=1)).sum() / 2
    evidence = volume + (np.linalg.slogdet(covariance)[1] - before) / 2
    return Trajectories(centring @ gains, errors, loadings, noise, evidence)


def _whitened(columns: np.ndarray, scales: np.ndarray, variance: float) -> np.ndarray:
    """`columns[sample, gene, column]` in units of their noise, of which the genes share the loading."""
    total = np.sum(scales**2, axis=1) + 1e-12
    share = (1 - (1 + variance * total) ** -0.5) / total
    shared = share[:, None] * np.vecmat(scales**2, columns)
    return (scales[..., None] * (columns - shared[:, None])).reshape(-1, columns.shape[2])


def _simulated(values: np.ndarray, intervals: np.ndarray, free: np.ndarray) -> np.ndarray:
    """`[series, time, gene]`, the log level followed by its slopes in the `free` values, by Heun's method."""
    (series, _), genes = intervals.shape, len(values)
    curves, (owner, kind) = genes * len(THRESHOLDS), np.nonzero(free)
    weights, decay = values[:, :curves], np.exp(values[:, curves + 1])
    own = owner == np.arange(genes)[:, None]

    def synthesis(state: np.ndarray) -> np.ndarray:
        bound = 1 / (1 + (THRESHOLDS[:, None] / state[:, None, :, 0]) ** EXPONENT)
        terms = np.c_[bound.reshape(series, -1) - 0.5, np.ones(series), np.zeros((series, 1 + series))]
        steepness = EXPONENT * bound * (1 - bound) / state[:, None, :, 0]
        made = np.einsum("gcj,scj->sgj", weights.reshape(genes, -1, genes), steepness) @ state
        made[..., 0] = terms @ values.T
        made[:, owner, 1 + np.arange(len(owner))] += terms[:, kind]
        return made

    def advanced(state: np.ndarray, made: np.ndarray | float, elapsed: np.ndarray) -> np.ndarray:
        later = made + np.exp(-elapsed) * (state - made)
        later[..., 1:] += elapsed * (made - later)[..., :1] * (own & (kind == curves + 1))
        later[..., 0] = np.maximum(later[..., 0], 0.01)
        return later

    starts = own & (kind == curves + 2 + np.arange(series)[:, None, None])
    states = [np.exp(values[:, curves + 2 :].T[..., None]) * np.dstack([np.ones((series, genes)), starts])]
    for elapsed in intervals.T[..., None, None] * decay[:, None]:
        made = synthesis(states[-1])
        states.append(
            advanced(states[-1], (made + synthesis(advanced(states[-1], made, elapsed))) / 2, elapsed)
        )
    courses = np.stack(states, axis=1)
    return np.concatenate([np.log(courses[..., :1]), courses[..., 1:] / courses[..., :1]], axis=3)
