"""The likelihood of one target, given its regulators, with their weights integrated out.

What the regulators leave unexplained is measurement noise plus a disturbance that decays as the gene
does. A scalar Kalman filter whitens both, in time linear in the samples, whatever is missing.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
kernel = njit(**_OPTIONS, cache=True)
# Only kernels call these, and leaving out their wrappers shortens compilation.
inner = njit(**_OPTIONS, no_cpython_wrapper=True, no_cfunc_wrapper=True)  # type: ignore[call-overload]

#: A target's traits: an index into the decay rates, then four logarithms of standard deviations.
DECAY, MEASUREMENT, INTRINSIC, START, STEADY = range(5)
#: What a sample is, where it does not simply follow the one before.
FIRST, AT_REST = 1, 2


class Target(NamedTuple):
    """One gene's `values[sample]`, and the `precision[sample]` of each, relative and 0 for a gap.

    `scatter` is the weighted sum of squares among replicates, on `freedom` degrees of freedom.
    """

    values: np.ndarray
    precision: np.ndarray
    scatter: float
    freedom: float


class Columns(NamedTuple):
    """What all targets share: `responses[decay, column, sample]`, and how a disturbance moves on.

    Since the sample before, a disturbance has shrunk by `kept[decay, sample]` and has gained the variance
    `gained[decay, sample]`.
    """

    responses: np.ndarray
    kept: np.ndarray
    gained: np.ndarray
    kind: np.ndarray


@inner
def filter_gains(
    columns: Columns, target: Target, traits: np.ndarray, temperature: float, gains: np.ndarray
) -> float:
    """Fill `gains[sample]` with (kept, Kalman gain, whitening scale). Returns the log normaliser."""
    decay = int(traits[DECAY])
    measurement, intrinsic = np.exp(2 * traits[MEASUREMENT]), np.exp(2 * traits[INTRINSIC])
    start, steady = np.exp(2 * traits[START]), np.exp(2 * traits[STEADY])
    total = -target.freedom * np.log(measurement) - target.scatter / measurement
    variance, product = 0.0, 1.0
    for n in range(len(gains)):
        kept = columns.kept[decay, n]
        variance = kept * kept * variance + intrinsic * columns.gained[decay, n]
        if columns.kind[n]:
            variance = start if columns.kind[n] == FIRST else steady
        weight = target.precision[n] / (target.precision[n] * variance + measurement)
        gains[n, 0], gains[n, 1], gains[n, 2] = kept, variance * weight, np.sqrt(weight / temperature)
        variance *= 1 - variance * weight
        if weight > 0:
            product *= weight
        if not 1e-200 < product < 1e200:
            total, product = total + np.log(product), 1.0
    return (total + np.log(product)) / (2 * temperature)


@inner
def whiten(raw: np.ndarray, gains: np.ndarray, white: np.ndarray) -> None:
    """Turn each column of `raw[sample, column]` into its standardised innovations."""
    state = np.zeros(raw.shape[1], np.float32)
    for n in range(len(raw)):
        kept, gain, scale = gains[n, 0], gains[n, 1], gains[n, 2]
        for j in range(len(state)):
            expected = kept * state[j]
            surprise = raw[n, j] - expected
            state[j] = expected + gain * surprise
            white[n, j] = scale * surprise


@inner
def gather(columns: Columns, target: Target, decay: int, chosen: np.ndarray) -> np.ndarray:
    """The chosen columns and then the target, padded to whole vector registers."""
    raw = np.zeros((len(target.values), (len(chosen) + 8) // 8 * 8), np.float32)
    responses = columns.responses[decay]
    # Sixteen columns fill a cache line, so each is written once.
    for first in range(0, len(chosen), 16):
        block = chosen[first : first + 16]
        for n in range(len(raw)):
            line = raw[n, first:]
            for a in range(len(block)):
                line[a] = responses[np.uint64(block[a]), np.uint64(n)]
    for n in range(len(raw)):
        raw[n, len(chosen)] = target.values[n]
    return raw


@inner
def log_fit(raw: np.ndarray, ridge: np.ndarray, gains: np.ndarray) -> float:
    """The rest of the log likelihood of what `gather` gave: the residuals, and the Occam factor."""
    white = np.empty(raw.shape, np.float32)
    whiten(raw, gains, white)
    gram, size, total = np.dot(white.T, white), len(ridge), 0.0
    for a in range(size):
        prior = ridge[a]
        pivot = prior + max(gram[a, a], 0.0)
        total -= np.log(pivot / prior)
        for b in range(a + 1, size + 1):
            for c in range(b, size + 1):
                gram[b, c] -= gram[a, b] * gram[a, c] / pivot
    return (total - gram[size, size]) / 2


@kernel
def residuals(
    columns: Columns, target: Target, traits: np.ndarray, slots: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """For one row of a chain: each sample's standardised innovation, and its expected measurement error."""
    gains, out = np.zeros((len(target.values), 3), np.float32), np.zeros((2, len(target.values)), np.float32)
    filter_gains(columns, target, traits, 1.0, gains)
    state = 0.0
    for n in range(len(gains)):
        surprise = target.values[n] - gains[n, 0] * state
        for a in range(len(slots)):
            if slots[a] >= 0:
                surprise -= weights[a] * columns.responses[int(traits[DECAY]), slots[a], n]
        state = gains[n, 0] * state + gains[n, 1] * surprise
        out[0, n] = gains[n, 2] * surprise
    # The smoother runs backwards, carrying what later samples say of the disturbance.
    later, measurement = 0.0, np.exp(2 * traits[MEASUREMENT])
    for n in range(len(gains) - 1, -1, -1):
        pull = out[0, n] * gains[n, 2] - gains[n, 1] * later
        later = gains[n, 0] * (later + pull)
        if target.precision[n] > 0:
            out[1, n] = measurement * pull / target.precision[n]
    return out
