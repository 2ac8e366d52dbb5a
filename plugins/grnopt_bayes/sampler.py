"""A collapsed Gibbs sampler over one target's regulator sets (George and McCulloch 1997).

Each iteration makes a Metropolis step for each nuisance parameter, and then redraws each slot of the set
given the others. Probabilities are Rao-Blackwellised: they average conditional probabilities, not draws.
"""

from typing import NamedTuple

import numpy as np

from .likelihood import (
    AT_REST,
    DECAY,
    INTRINSIC,
    MEASUREMENT,
    STEADY,
    Basis,
    Target,
    filter_gains,
    inner,
    kernel,
    log_fit,
    whiten,
)
from .tableau import ONE, ColumnPrior, Tableau, add, aligned, clear, conditional_odds, remove

#: After a move for each nuisance parameter comes one that trades measurement noise for intrinsic noise.
TRADE = STEADY + 1
IMPOSSIBLE = -1e100


class Chain(NamedTuple):
    """One draw for each iteration, after a first that holds the start: `slots[draw, slot]` are columns or -1.

    `weights[draw, slot]` are their posterior means, and `fit[draw]` is the tempered log likelihood.
    """

    slots: np.ndarray
    weights: np.ndarray
    nuisance: np.ndarray
    fit: np.ndarray


class Uniforms(NamedTuple):
    """Random numbers in [0, 1): `gibbs[draw, sweep, slot]`, and `metropolis[draw, move, 3]`.

    The moves may make several passes over the noise. All but the first are left out after burn-in.
    """

    gibbs: np.ndarray
    metropolis: np.ndarray


class Workspace(NamedTuple):
    """Room for all columns as `raw[sample, column]`, the chosen ones as `white[slot, sample]`, and so on."""

    raw: np.ndarray
    gains: np.ndarray
    white: np.ndarray
    ridge: np.ndarray
    odds: np.ndarray
    gram: np.ndarray

    @classmethod
    def blank(cls, samples: int, width: int, size: int) -> "Workspace":
        shapes = (samples, width), (3, samples), (size + 1, samples), (size,)
        singles = aligned(*shapes, (2, 3, width))
        return cls(*singles, np.empty((size + 1, size + 1)))  # type: ignore[call-arg]


@kernel
def sample(
    columns: Basis,
    target: Target,
    prior: ColumnPrior,
    nuisance_prior: np.ndarray,
    temperature: float,
    uniforms: Uniforms,
    chain: Chain,
    burn_in: int,
    table: Tableau,
    work: Workspace,
    included: np.ndarray,
) -> None:
    """Fill the chain, whose slots index the prior's columns, and add to `included[:, column]` the averages
    after `burn_in` iterations: each column's probability, that of a sizeable weight, and that times its
    expected sign.

    `nuisance_prior[parameter]` holds a normal prior's mean and standard deviation, then the two bounds.
    """
    decay, share = -1, 1 / (uniforms.gibbs.shape[1] * (len(chain.fit) - 1 - burn_in))
    for draw in range(1, len(chain.fit)):
        turns = uniforms.metropolis[draw, : uniforms.metropolis.shape[1] if draw <= burn_in else TRADE + 1]
        _metropolis(columns, target, prior, nuisance_prior, temperature, turns, chain, draw, work)
        if int(chain.nuisance[draw, DECAY]) != decay:
            decay = int(chain.nuisance[draw, DECAY])
            _gather(columns.responses[decay], prior.columns, target.values, work.raw)
        clear(table, work.raw, work.gains, prior)
        for slot in range(len(table.slots)):
            if chain.slots[draw - 1, slot] >= 0:
                add(table, slot, chain.slots[draw - 1, slot], prior)
        _gibbs(table, prior, uniforms.gibbs[draw], work.odds, included, share if draw > burn_in else 0.0)
        for slot in range(len(table.slots)):
            chain.slots[draw, slot] = table.slots[slot]
            chain.weights[draw, slot] = table.slopes[slot, len(prior.columns)]


@inner
def _gather(responses: np.ndarray, chosen: np.ndarray, values: np.ndarray, raw: np.ndarray) -> None:
    # Sixteen columns fill a cache line, so each is written once.
    for first in range(0, len(chosen), 16):
        block = chosen[first : first + 16]
        for n in range(len(raw)):
            for a in range(len(block)):
                raw[np.uint64(n), np.uint64(first + a)] = responses[np.uint64(block[a]), np.uint64(n)]
    for n in range(len(raw)):
        for j in range(len(chosen), raw.shape[1]):
            raw[n, j] = values[n]


@inner
def _gibbs(
    table: Tableau,
    prior: ColumnPrior,
    uniforms: np.ndarray,
    room: np.ndarray,
    included: np.ndarray,
    share: float,
) -> None:
    """All empty slots have the same odds, which `room[0]` keeps until the set changes."""
    slots, vacant, owed = table.slots, (-1.0, 0.0), 0.0
    for sweep in range(len(uniforms)):
        for slot in range(prior.fixed, len(slots)):
            held = slots[slot]
            odds = room[1 if held >= 0 else 0]
            total, nothing = (
                conditional_odds(table, slot, prior, odds) if held >= 0 or vacant[0] < 0 else vacant
            )
            if held < 0:
                vacant = total, nothing
            # A set can lie in the slots in many ways; weighing emptiness so gives each set its own prior.
            empty = 1
            for other in range(len(slots)):
                empty += slots[other] < 0 and other != slot
            total += empty * nothing
            if held >= 0:
                _count(odds, share / total, included)
            else:
                owed += share / total
            pick = _pick(odds[0], held, uniforms[sweep, slot] * total - empty * nothing)
            if pick != held:
                _count(room[0], owed, included)
                vacant, owed = (-1.0, 0.0), 0.0
                if held >= 0:
                    remove(table, slot, prior)
                if pick >= 0:
                    add(table, slot, pick, prior)
    _count(room[0], owed, included)


@inner
def _pick(odds: np.ndarray, held: int, left: float) -> int:
    """Most slots keep their column, so trying it first saves the search."""
    pick = -1
    if left >= 0 and held >= 0:
        left, pick = left - odds[held], held
    for j in range(len(odds)):
        if left < 0:
            break
        if j != held and odds[j] != 0:
            left, pick = left - odds[j], j
    return pick


@inner
def _count(odds: np.ndarray, scale: float, included: np.ndarray) -> None:
    """The expected sign is erf(z / sqrt 2), here a clipped line."""
    for j in range(odds.shape[1] if scale else 0):
        chance, sign = odds[0, j] * np.float32(scale), odds[1, j] * np.float32(0.6)
        included[0, j] += chance
        included[1, j] += chance * odds[2, j]
        included[2, j] += chance * odds[2, j] * (ONE if sign > ONE else -ONE if sign < -ONE else sign)


@inner
def _metropolis(
    columns: Basis,
    target: Target,
    prior: ColumnPrior,
    nuisance_prior: np.ndarray,
    temperature: float,
    uniforms: np.ndarray,
    chain: Chain,
    draw: int,
    work: Workspace,
) -> None:
    """Fill the draw's nuisance parameters and fit, given the last draw's slots, and leave their gains."""
    nuisance, slots, fit = chain.nuisance[draw], chain.slots[draw - 1], -1e300
    for k in range(len(nuisance)):
        nuisance[k] = chain.nuisance[draw - 1, k]
    # Proposals range from about a standard error to the prior's width.
    log_error = np.log(4 * temperature / (4 * temperature + len(target.values))) / 2
    # The first proposal is no change, and so scores the start.
    for move in range(-1, len(uniforms)):
        turn = move % (TRADE + 1) if move > 0 else move
        if (turn == STEADY and columns.kind[-1] != AT_REST) or turn == DECAY < move:
            continue
        k = turn if DECAY < turn < TRADE else MEASUREMENT if turn == TRADE else DECAY
        old, intrinsic, before = nuisance[k], nuisance[INTRINSIC], _log_prior(nuisance, nuisance_prior)
        step, size = 2 * uniforms[move, 0] - 1, uniforms[move, 1]
        if turn == DECAY:
            nuisance[k] += (1 if size < 0.5 else 2 if size < 0.75 else 3) * (1 if step > 0 else -1)
        elif turn == TRADE:
            # The data shows the sum of the two variances far better than their ratio.
            ratio, total = np.exp(2 * (old - intrinsic) + 5 * step), np.exp(2 * old) + np.exp(2 * intrinsic)
            nuisance[INTRINSIC] = np.log(total / (1 + ratio)) / 2
            nuisance[MEASUREMENT] = np.log(total * ratio / (1 + ratio)) / 2
        elif turn > DECAY:
            nuisance[k] += 2.5 * step * np.exp(log_error * size)
        after = _log_prior(nuisance, nuisance_prior)
        if after > IMPOSSIBLE or turn < 0:
            trial = _log_likelihood(columns, target, prior, nuisance, temperature, slots, work)
            if trial - fit + after - before > np.log(1 - uniforms[move, 2]):
                fit, old, intrinsic = trial, nuisance[k], nuisance[INTRINSIC]
        nuisance[k], nuisance[INTRINSIC] = old, intrinsic
    chain.fit[draw] = fit
    filter_gains(columns, target, nuisance, temperature, work.gains)


@inner
def _log_prior(nuisance: np.ndarray, prior: np.ndarray) -> float:
    total = 0.0
    for k in range(len(nuisance)):
        total -= ((nuisance[k] - prior[k, 0]) / prior[k, 1]) ** 2 / 2
        if not prior[k, 2] <= nuisance[k] <= prior[k, 3]:
            return IMPOSSIBLE
    return total


@inner
def _log_likelihood(
    columns: Basis,
    target: Target,
    prior: ColumnPrior,
    nuisance: np.ndarray,
    temperature: float,
    slots: np.ndarray,
    work: Workspace,
) -> float:
    fit, size = filter_gains(columns, target, nuisance, temperature, work.gains), 0
    for slot in range(len(slots)):
        if slots[slot] >= 0:
            whiten(
                columns.responses[int(nuisance[DECAY]), prior.columns[slots[slot]]],
                work.gains,
                work.white[size],
            )
            work.ridge[size] = prior.ridge[slots[slot]]
            size += 1
    whiten(target.values, work.gains, work.white[size])
    return fit + log_fit(work.white, work.ridge, size, work.gram)
