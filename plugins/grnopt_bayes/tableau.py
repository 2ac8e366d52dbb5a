"""A ridge regression that gains or loses one column at a time, and scores every other column in one pass.

This is the sweep operator (Goodnight 1979), kept only for the rows of the columns in use.
"""

import math
from typing import NamedTuple

import numpy as np

from .likelihood import inner

ZERO, ONE = np.float32(0), np.float32(1)
#: The log odds of a column that may never be used.
BARRED = np.float32(-1e6)
#: This share of a column's square is added to its ridge, so that single precision holds for exact data too.
ROUNDING = np.float32(1e-5)


class ColumnPrior(NamedTuple):
    """The `columns` that a target may use, of which the first `fixed` are always in.

    It takes at most one of each `group[column]`. A priori, `ridge[column]` is the precision of the weight
    and `log_odds[column]` are those of its use. These three are padded to whole vector registers. A
    weight below the share `negligible` of its prior's standard deviation does not count as an effect.
    """

    columns: np.ndarray
    fixed: int
    group: np.ndarray
    ridge: np.ndarray
    log_odds: np.ndarray
    negligible: float


class Tableau(NamedTuple):
    """The regression of each column of `white[sample, column]` on those in `slots` (-1 is empty).

    Its coefficients are `slopes[slot, column]`, with covariance `inverse[slot, slot]`. The column after the
    prior's last is the target. `spread[column]` is what is left of each column's square, and `cross[column]`
    of its product with the target. `taken[column]` is 1 where its group is in use.
    """

    white: np.ndarray
    slots: np.ndarray
    slopes: np.ndarray
    inverse: np.ndarray
    spread: np.ndarray
    cross: np.ndarray
    taken: np.ndarray
    ridge: np.ndarray
    scratch: np.ndarray

    @classmethod
    def blank(cls, samples: int, width: int, size: int) -> "Tableau":
        white, slopes, inverse, rows = aligned(
            (-(-samples // 4) * 4, width), (size, width), (size, size), (5, width)
        )
        white[samples:] = slopes[:] = inverse[:] = 0
        return cls(white, np.empty(size, np.int64), slopes, inverse, *rows)


def aligned(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    """Empty arrays that each begin a cache line. A vector that straddles two takes twice as long to load."""
    sizes = [math.prod(shape) for shape in shapes]
    room, arrays = np.empty(sum(sizes) + 16 * len(sizes), np.float32), []
    first = -room.ctypes.data // 4 % 16
    for shape, size in zip(shapes, sizes, strict=True):
        arrays.append(room[first : first + size].reshape(shape))
        first += -(-size // 16) * 16
    return arrays


@inner
def clear(table: Tableau, raw: np.ndarray, gains: np.ndarray, prior: ColumnPrior) -> None:
    """Whiten `raw[sample, column]`, and regress on nothing."""
    white, slots, _, _, spread, cross, taken, ridge, state = table
    target = len(prior.columns)
    for j in range(len(state)):
        spread[j], cross[j], taken[j], state[j] = 0, 0, 0, 0
    for n in range(len(raw)):
        kept, gain, scale = gains[0, n], gains[1, n], gains[2, n]
        value = scale * (raw[n, target] - kept * state[target])
        for j in range(len(state)):
            expected = kept * state[j]
            surprise = raw[n, j] - expected
            state[j] = expected + gain * surprise
            white[n, j] = innovation = scale * surprise
            spread[j] += innovation * innovation
            cross[j] += innovation * value
    for j in range(len(state)):
        ridge[j] = prior.ridge[j] + ROUNDING * spread[j]
        spread[j] += ridge[j]
    for a in range(len(slots)):
        slots[a] = -1


@inner
def add(table: Tableau, slot: int, column: int, prior: ColumnPrior) -> None:
    white, slots, slopes, inverse, spread, _, _, ridges, products = table
    new, ridge = slopes[slot], ridges[column]
    for j in range(len(new)):
        products[j] = 0
    for n in range(0, len(white), 4):
        p, q, r, s = white[n], white[n + 1], white[n + 2], white[n + 3]
        own = p[column], q[column], r[column], s[column]
        for j in range(len(new)):
            products[j] += own[0] * p[j] + own[1] * q[j] + own[2] * r[j] + own[3] * s[j]
    pivot = spread[column] if spread[column] > ridge else ridge
    products[column] += ridge
    for j in range(len(new)):
        new[j] = products[j] / pivot
    for a in range(len(slots)):
        if slots[a] >= 0:
            _subtract(new, products[slots[a]] / pivot, slopes[a])
    _restore(table, slot, -pivot, prior.group[column], prior)
    for a in range(len(slots)):
        inverse[a, slot] = inverse[slot, a] = -slopes[a, column] / pivot if slots[a] >= 0 else ZERO
    for a in range(len(slots)):
        if slots[a] >= 0:
            slope = slopes[a, column]
            _subtract(slopes[a], slope, new)
            _subtract(inverse[a], slope, inverse[slot])
    for a in range(len(slots)):
        inverse[a, slot] = inverse[slot, a]
    slots[slot], inverse[slot, slot] = column, ONE / pivot


@inner
def remove(table: Tableau, slot: int, prior: ColumnPrior) -> None:
    slots, slopes, inverse = table.slots, table.slopes, table.inverse
    pivot = ONE / inverse[slot, slot]
    _restore(table, slot, pivot, prior.group[slots[slot]], prior)
    slots[slot] = -1
    for a in range(len(slots)):
        if slots[a] >= 0:
            share = inverse[a, slot] * pivot
            _subtract(slopes[a], share, slopes[slot])
            _subtract(inverse[a], share, inverse[slot])


@inner
def _restore(table: Tableau, slot: int, pivot: np.float32, member: np.int32, prior: ColumnPrior) -> None:
    """Give back to each column what this slot explains of it or, with a negative pivot, take that away."""
    slope, weight = table.slopes[slot], table.slopes[slot, len(prior.columns)]
    for j in range(len(slope)):
        table.spread[j] += pivot * slope[j] * slope[j]
        table.cross[j] += pivot * slope[j] * weight
    for j in range(len(slope)):
        table.taken[j] = ONE - table.taken[j] if prior.group[j] == member else table.taken[j]


@inner
def _subtract(row: np.ndarray, factor: np.float32, other: np.ndarray) -> None:
    for j in range(len(row)):
        row[j] -= factor * other[j]


@inner
def conditional_odds(table: Tableau, slot: int, prior: ColumnPrior, out: np.ndarray) -> tuple[float, float]:
    """Each column's posterior odds of filling `slot`, given the other slots, against leaving it empty.

        odds = prior odds * sqrt(ridge / spread) * exp(z^2 / 2),    z = cross / sqrt(spread)

    `out[:, column]` gets the odds, z, and roughly the probability that the weight is not negligible. All odds
    share a factor: this returns their sum, and that factor.
    """
    _, slots, slopes, inverse, spread, cross, taken, ridge, score = table
    _, _, group, _, log_odds, negligible = prior
    used, odds, signs, sizeable = slots[slot] >= 0, out[0], out[1], out[2]
    pivot = ONE / inverse[slot, slot] if used else ZERO
    old, member = slopes[slot], group[slots[slot]] if used else np.int32(-1)
    weight, shift = old[len(prior.columns)], np.int32(0)
    for j in range(len(odds)):
        left = spread[j] + pivot * old[j] * old[j]
        error = ONE / np.sqrt(left if left > ridge[j] else ridge[j])
        odds[j], signs[j] = error * np.sqrt(ridge[j]), (cross[j] + pivot * old[j] * weight) * error
    for j in range(len(odds)):
        ratio = np.float32(negligible * negligible) / ((ONE + signs[j] * signs[j]) * odds[j] * odds[j])
        sizeable[j] = ONE / (ONE + ratio * ratio)
    for j in range(len(odds)):
        gain = np.float32(0.5) * signs[j] * signs[j] + log_odds[j]
        barred = (taken[j] > 0) & (group[j] != member) | (log_odds[j] <= BARRED)
        score[j] = gain = BARRED if barred else gain if gain < -BARRED else -BARRED
        shift = np.int32(gain) if np.int32(gain) > shift else shift
    total, top = ZERO, np.float32(shift)
    for j in range(len(odds)):
        odds[j] *= _exp(score[j] - top)
        total += odds[j]
    return np.float64(total), np.exp(-np.float64(shift if shift < 600 else 600))


@inner
def _exp(x: np.float32) -> np.float32:
    """exp(x) to four digits for x up to 1, and 0 below -30. Unlike the library's, it vectorises."""
    small = (x if x > np.float32(-30) else np.float32(-30)) * np.float32(1 / 64)
    y = np.float32(1 / 6) + small * (np.float32(1 / 24) + small * np.float32(1 / 120))
    y = ONE + small * (ONE + small * (np.float32(0.5) + small * y))
    for _ in range(6):
        y *= y
    return y if x > np.float32(-30) else ZERO
