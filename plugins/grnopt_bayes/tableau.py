"""A regression that gains or loses one column at a time, and scores every other column in one pass."""

from typing import NamedTuple

import numpy as np

from .noise import inner

ONE = np.float32(1)
#: The log odds of a column that may never be used.
BARRED = np.float32(-1e6)


class Menu(NamedTuple):
    """The `columns` that a target may use, of which the first `fixed` are always in.

    It takes at most one of each `group[column]`. A priori, `ridge[column]` is the precision of the weight,
    `log_odds[column]` are those of its use, and `leaning[column]` is its expected sign. Past the columns,
    these four run on to the width that `gather` pads to.
    """

    columns: np.ndarray
    fixed: int
    group: np.ndarray
    ridge: np.ndarray
    log_odds: np.ndarray
    leaning: np.ndarray


class Tableau(NamedTuple):
    """The regression of every column, and of the target, on the columns in `slots` (-1 is empty).

    Its coefficients are `slopes[slot, column]` and `weights[slot]`, with covariance `inverse[slot, slot]`.
    `spread[column]` is what is left of each column's square, and `cross[column]` of its product with the
    target. `taken[column]` is 1 where its group is in use.
    """

    slots: np.ndarray
    slopes: np.ndarray
    inverse: np.ndarray
    weights: np.ndarray
    spread: np.ndarray
    cross: np.ndarray
    taken: np.ndarray


@inner
def cleared(white: np.ndarray, target: int, ridge: np.ndarray, size: int) -> Tableau:
    """The regression of the column `target` on no others."""
    width = len(ridge)
    spread, cross = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for j in range(width):
        spread[j] = ridge[j]
    for n in range(len(white)):
        value = white[n, target]
        for j in range(width):
            spread[j] += white[n, j] * white[n, j]
            cross[j] += white[n, j] * value
    slots = np.empty(size, np.int64)
    for a in range(size):
        slots[a] = -1
    slopes, inverse = np.zeros((size, width), np.float32), np.zeros((size, size), np.float32)
    weights, taken = np.zeros(size, np.float32), np.zeros(width, np.float32)
    return Tableau(slots, slopes, inverse, weights, spread, cross, taken)


@inner
def add(
    table: Tableau, slot: int, column: int, white: np.ndarray, ridge: np.ndarray, group: np.ndarray
) -> None:
    slots, slopes, inverse, weights, spread, cross, taken = table
    own = np.zeros(len(white), np.float32)
    for n in range(len(white)):
        own[n] = white[n, column]
    products, new = np.dot(own, white), slopes[slot]
    pivot = max(spread[column], ridge[column])
    products[column] += ridge[column]
    weight, member = cross[column] / pivot, group[column]
    for j in range(len(new)):
        new[j] = products[j] / pivot
    for a in range(len(slots)):
        if slots[a] >= 0:
            _subtract(new, products[slots[a]] / pivot, slopes[a])
    for j in range(len(new)):
        spread[j] -= pivot * new[j] * new[j]
        cross[j] -= pivot * new[j] * weight
        taken[j] += np.float32(group[j] == member)
    for a in range(len(slots)):
        inverse[a, slot] = inverse[slot, a] = -slopes[a, column] / pivot if slots[a] >= 0 else 0
    for a in range(len(slots)):
        if slots[a] >= 0:
            slope = slopes[a, column]
            weights[a] -= slope * weight
            _subtract(slopes[a], slope, new)
            _subtract(inverse[a], slope, inverse[slot])
    for a in range(len(slots)):
        inverse[a, slot] = inverse[slot, a]
    slots[slot], weights[slot], inverse[slot, slot] = column, weight, 1 / pivot


@inner
def remove(table: Tableau, slot: int, group: np.ndarray) -> None:
    slots, slopes, inverse, weights, spread, cross, taken = table
    old, pivot, member = slopes[slot], ONE / inverse[slot, slot], group[slots[slot]]
    weight = weights[slot]
    for j in range(len(old)):
        spread[j] += pivot * old[j] * old[j]
        cross[j] += pivot * old[j] * weight
        taken[j] -= np.float32(group[j] == member)
    slots[slot] = -1
    for a in range(len(slots)):
        if slots[a] >= 0:
            share = inverse[a, slot] * pivot
            weights[a] -= share * weight
            _subtract(slopes[a], share, old)
            _subtract(inverse[a], share, inverse[slot])


@inner
def _subtract(row: np.ndarray, factor: np.float32, other: np.ndarray) -> None:
    for j in range(len(row)):
        row[j] -= factor * other[j]


@inner
def offers(table: Tableau, slot: int, menu: Menu, odds: np.ndarray, signs: np.ndarray) -> tuple[float, float]:
    """Each column's posterior `odds` of filling `slot` against leaving it empty, and its expected sign.

    The odds are divided by exp(shift). Returns their sum, and the shift.
    """
    slots, slopes, inverse, weights, spread, cross, taken = table
    _, _, group, ridge, log_odds, leaning = menu
    used = slots[slot] >= 0
    pivot = ONE / inverse[slot, slot] if used else np.float32(0)
    old, weight, member = slopes[slot], weights[slot], group[slots[slot]] if used else np.int32(-1)
    score, shift = np.empty(len(odds), np.float32), np.int32(0)
    for j in range(len(odds)):
        error = ONE / np.sqrt(max(spread[j] + pivot * old[j] * old[j], ridge[j]))
        z = (cross[j] + pivot * old[j] * weight) * error
        gain = min(np.float32(0.5) * z * z + log_odds[j], -BARRED)
        score[j] = BARRED if (taken[j] > 0) & (group[j] != member) | (log_odds[j] <= BARRED) else gain
        odds[j], signs[j] = error * np.sqrt(ridge[j]), z
    for j in range(len(odds)):
        shift = max(shift, np.int32(score[j]))
    total, top = np.float32(0), np.float32(shift)
    for j in range(len(odds)):
        sign = _expected_sign(signs[j])
        agreement = ONE + leaning[j] * sign
        odds[j] *= agreement * _exp(score[j] - top)
        signs[j] = (leaning[j] + sign) / agreement
        total += odds[j]
    return np.float64(total), np.float64(shift)


@inner
def _expected_sign(z: np.float32) -> np.float32:
    """Of a normal variable that lies `z` standard deviations above 0, to within 0.02."""
    steep = z * (np.float32(0.8) + np.float32(0.18) * min(z * z, np.float32(1e4)))
    return steep / np.sqrt(ONE + steep * steep)


@inner
def _exp(x: np.float32) -> np.float32:
    """exp(x) to four digits for x up to 1, and 0 below -30. Unlike the library's, it vectorises."""
    small = max(x, np.float32(-30)) * np.float32(1 / 64)
    y = np.float32(1 / 6) + small * (np.float32(1 / 24) + small * np.float32(1 / 120))
    y = ONE + small * (ONE + small * (np.float32(0.5) + small * y))
    for _ in range(6):
        y *= y
    return y if x > np.float32(-30) else np.float32(0)
