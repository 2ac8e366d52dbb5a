"""A collapsed Gibbs sampler over one target's regulator sets, with Metropolis steps for its traits.

numba renews its cache of `sample` only when this file changes: delete it after editing what `sample` calls.
"""

from typing import NamedTuple

import numpy as np

from .noise import DECAY, Columns, Target, filter_gains, gather, inner, kernel, log_fit, whiten
from .tableau import Menu, Tableau, add, cleared, offers, remove


class Chain(NamedTuple):
    """One row for each iteration, after a first that holds the start: `slots[row, slot]` are columns or -1.

    `weights[row, slot]` are their posterior means, and `fit[row]` is the tempered log likelihood.
    """

    slots: np.ndarray
    weights: np.ndarray
    traits: np.ndarray
    fit: np.ndarray


class Dice(NamedTuple):
    """A run's random numbers: `picks[row, sweep, slot]` in [0, 1), and for each proposal a change of
    traits, `moves[row, proposal, trait]`, and the log ratio that it must beat, `bars[row, proposal]`."""

    picks: np.ndarray
    moves: np.ndarray
    bars: np.ndarray


@kernel
def sample(
    columns: Columns,
    target: Target,
    menu: Menu,
    trait_prior: np.ndarray,
    temperature: float,
    dice: Dice,
    chain: Chain,
    burn: int,
) -> np.ndarray:
    """Fill the chain, whose slots index the menu. Returns the averages past `burn` rows: each column's
    probability, and that times its expected sign.

    `trait_prior[trait]` holds a normal prior's mean and standard deviation, then the two bounds.
    """
    samples, width, size = len(target.values), len(menu.ridge), chain.slots.shape[1]
    gains, white = np.zeros((samples, 3), np.float32), np.zeros((samples, width), np.float32)
    included, raw, decay = np.zeros((2, width), np.float32), white, -1
    for row in range(1, len(chain.fit)):
        _move_traits(columns, target, menu, trait_prior, temperature, dice, chain, row, gains)
        if int(chain.traits[row, DECAY]) != decay:
            decay = int(chain.traits[row, DECAY])
            raw = gather(columns, target, decay, menu.columns)
        whiten(raw, gains, white)
        table = cleared(white, len(menu.columns), menu.ridge, size)
        for slot in range(size):
            if chain.slots[row - 1, slot] >= 0:
                add(table, slot, chain.slots[row - 1, slot], white, menu.ridge, menu.group)
        share = 1 / (dice.picks.shape[1] * (len(chain.fit) - 1 - burn)) if row > burn else 0.0
        _move_slots(table, menu, white, dice.picks[row], included, share)
        for slot in range(size):
            chain.slots[row, slot], chain.weights[row, slot] = table.slots[slot], table.weights[slot]
    return included


@inner
def _move_slots(
    table: Tableau,
    menu: Menu,
    white: np.ndarray,
    picks: np.ndarray,
    included: np.ndarray,
    share: float,
) -> None:
    """Redraw each slot given the others, adding the chances themselves to `included`, not the picks."""
    slots, odds, signs = (
        table.slots,
        np.zeros(len(menu.ridge), np.float32),
        np.zeros(len(menu.ridge), np.float32),
    )
    total, shift, vacancy = 0.0, 0.0, False
    for sweep in range(len(picks)):
        for slot in range(menu.fixed, len(slots)):
            # Empty slots all have the same offers.
            if slots[slot] >= 0 or not vacancy:
                total, shift = offers(table, slot, menu, odds, signs)
            # A set can lie in the slots in many ways; weighing emptiness so gives each set its own prior.
            empty = 1
            for other in range(len(slots)):
                empty += slots[other] < 0 and other != slot
            nothing = empty * np.exp(-min(shift, 600.0))
            scale = np.float32(share / (total + nothing))
            for j in range(len(odds)):
                included[0, j] += odds[j] * scale
                included[1, j] += odds[j] * scale * signs[j]
            left, pick = picks[sweep, slot] * (total + nothing) - nothing, -1
            if left >= 0 and slots[slot] >= 0:
                # Most slots keep their column, so trying it first saves the search.
                pick = slots[slot]
                left -= odds[pick]
            for j in range(len(odds)):
                if left < 0:
                    break
                if j != slots[slot] and odds[j] != 0:
                    left, pick = left - odds[j], j
            if pick != slots[slot]:
                if slots[slot] >= 0:
                    remove(table, slot, menu.group)
                if pick >= 0:
                    add(table, slot, pick, white, menu.ridge, menu.group)
            vacancy = pick < 0


@inner
def _move_traits(
    columns: Columns,
    target: Target,
    menu: Menu,
    prior: np.ndarray,
    temperature: float,
    dice: Dice,
    chain: Chain,
    row: int,
    gains: np.ndarray,
) -> None:
    """Fill the row's traits and fit, given the slots of the row before, and leave their `gains`."""
    chosen, count = np.empty(chain.slots.shape[1], np.int64), 0
    ridge = np.zeros(len(chosen), np.float32)
    for slot in chain.slots[row - 1]:
        if slot >= 0:
            chosen[count], ridge[count] = menu.columns[slot], menu.ridge[slot]
            count += 1
    chosen, ridge, traits, trial = (
        chosen[:count],
        ridge[:count],
        chain.traits[row],
        np.empty(len(prior), np.float64),
    )
    for k in range(len(traits)):
        traits[k] = chain.traits[row - 1, k]
    decay = int(traits[DECAY])
    raw, best = gather(columns, target, decay, chosen), -1e300
    # The first move is no change, and so scores the start.
    for proposal in range(dice.moves.shape[1]):
        belief, inside = 0.0, True
        for k in range(len(traits)):
            trial[k] = traits[k] + dice.moves[row, proposal, k]
            belief -= 0.5 * ((trial[k] - prior[k, 0]) / prior[k, 1]) ** 2
            inside &= prior[k, 2] <= trial[k] <= prior[k, 3]
        if not inside:
            continue
        if int(trial[DECAY]) != decay:
            decay = int(trial[DECAY])
            raw = gather(columns, target, decay, chosen)
        fit = filter_gains(columns, target, trial, temperature, gains)
        fit += log_fit(raw, ridge, gains)
        if fit + belief - best > dice.bars[row, proposal]:
            best, chain.fit[row] = fit + belief, fit
            for k in range(len(traits)):
                traits[k] = trial[k]
    filter_gains(columns, target, traits, temperature, gains)
