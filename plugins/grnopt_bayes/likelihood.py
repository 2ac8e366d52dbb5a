"""The likelihood of one target, given its regulators, with their weights integrated out.

    y = X w + d + e,    w ~ N(0, diag(1 / ridge)),    e ~ N(0, measurement^2 / precision)

The disturbance d is an Ornstein-Uhlenbeck process that decays as the gene does. A scalar Kalman filter
whitens d + e in time linear in the samples, whatever is missing. For whitened X and y (Harvey 1989, ch. 3),

    log p(y) = -(sum log variance + log det(I + X'X / ridge) + y'y - y'X (X'X + ridge)^-1 X'y) / 2.
"""

from typing import NamedTuple

import numpy as np

from grnopt import compiled

# Callers supply all arrays. With no reference counts, the kernels compile and run much faster.
kernel = compiled(fastmath=True, _nrt=False)
inner = compiled(fastmath=True, _nrt=False, inner=True)

#: A target's nuisance parameters: an index into the decay rates, then four logs of standard deviations.
DECAY, MEASUREMENT, INTRINSIC, START, STEADY = range(5)
#: What a sample is, where it does not simply follow the one before.
FIRST, AT_REST = 1, 2
#: However many replicates there are, no model is expected to come closer than this share of a gene's maximum.
DISCREPANCY = 0.005


class Target(NamedTuple):
    """One gene's `values[sample]`, and the `precision[sample]` of each, relative and 0 for a gap.

    `volatility[sample]` is the relative variance of a fresh disturbance. `scatter` is the weighted sum of
    squares among replicates, on `freedom` degrees of freedom, and `span` the range of the values.
    """

    values: np.ndarray
    precision: np.ndarray
    volatility: np.ndarray
    scatter: float
    freedom: float
    span: float


class Basis(NamedTuple):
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
    columns: Basis, target: Target, nuisance: np.ndarray, temperature: float, gains: np.ndarray
) -> float:
    """Fill `gains[:, sample]` with (kept, Kalman gain, whitening scale). Returns the log normaliser."""
    decay = int(nuisance[DECAY])
    measurement, intrinsic = np.exp(2 * nuisance[MEASUREMENT]), np.exp(2 * nuisance[INTRINSIC])
    start, steady = np.exp(2 * nuisance[START]), np.exp(2 * nuisance[STEADY])
    total = -2 * target.freedom * nuisance[MEASUREMENT] - target.scatter / measurement
    variance, product = 0.0, 1.0
    for n in range(len(target.values)):
        kept = columns.kept[decay, n]
        fresh = intrinsic * target.volatility[n] * columns.gained[decay, n]
        variance = kept * kept * variance + fresh
        if columns.kind[n]:
            variance = (start if columns.kind[n] == FIRST else steady) * target.volatility[n]
        variance = variance if variance > DISCREPANCY**2 else DISCREPANCY**2
        spread = 1 / (target.precision[n] * variance + measurement)
        weight = target.precision[n] * spread
        gains[0, n], gains[1, n], gains[2, n] = kept, variance * weight, weight / temperature
        variance *= measurement * spread
        if weight > 0:
            product *= weight
        if not 1e-200 < product < 1e200:
            total, product = total + np.log(product), 1.0
    for n in range(len(target.values)):
        gains[2, n] = np.sqrt(gains[2, n])
    return (total + np.log(product)) / (2 * temperature)


@inner
def whiten(raw: np.ndarray, gains: np.ndarray, white: np.ndarray) -> None:
    """Turn `raw[sample]` into its standardised innovations."""
    state = np.float32(0)
    for n in range(len(raw)):
        kept, gain, value = gains[0, n], gains[1, n], raw[n]
        white[n] = gains[2, n] * (value - kept * state)
        state = (kept - kept * gain) * state + gain * value


@inner
def log_fit(white: np.ndarray, ridge: np.ndarray, size: int, gram: np.ndarray) -> float:
    """The rest of the log likelihood. `white[column, sample]` holds `size` columns, and then the target."""
    for a in range(size + 1):
        for b in range(a, size + 1):
            product = np.float32(0)
            for n in range(white.shape[1]):
                product += white[a, n] * white[b, n]
            gram[a, b] = product
    total = 0.0
    for a in range(size):
        pivot = ridge[a] + (gram[a, a] if gram[a, a] > 0 else 0.0)
        total -= np.log(pivot / ridge[a])
        for b in range(a + 1, size + 1):
            share = gram[a, b] / pivot
            for c in range(b, size + 1):
                gram[b, c] -= share * gram[a, c]
    return (total - gram[size, size]) / 2


@kernel
def whiten_rows(
    columns: Basis,
    target: Target,
    nuisance: np.ndarray,
    temperature: float,
    rows: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Whiten `rows[row, sample]` in place, and leave the filter's `gains`."""
    filter_gains(columns, target, nuisance, temperature, gains)
    for row in range(len(rows)):
        whiten(rows[row], gains, rows[row])


@kernel
def add_residuals(
    columns: Basis,
    target: Target,
    nuisance: np.ndarray,
    slots: np.ndarray,
    weights: np.ndarray,
    work: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Over a chain's draws, sum each sample's standardised innovation, measurement error and fit.

    The errors come from the disturbance smoother (Koopman 1993). `work` has four rows of samples.
    """
    left = work[3]
    for draw in range(len(slots)):
        filter_gains(columns, target, nuisance[draw], 1.0, work)
        for n in range(len(left)):
            left[n] = target.values[n]
        for slot in range(slots.shape[1]):
            if slots[draw, slot] >= 0:
                response = columns.responses[int(nuisance[draw, DECAY]), slots[draw, slot]]
                for n in range(len(left)):
                    left[n] -= weights[draw, slot] * response[n]
        for n in range(len(left)):
            sums[2, n] += target.values[n] - left[n]
        whiten(left, work, left)
        later, measurement = 0.0, np.exp(2 * nuisance[draw, MEASUREMENT])
        for n in range(len(left) - 1, -1, -1):
            pull = left[n] * work[2, n] - work[1, n] * later
            later = work[0, n] * (later + pull)
            sums[0, n] += left[n]
            if target.precision[n] > 0:
                sums[1, n] += measurement * pull / target.precision[n]
