"""A collapsed Gibbs sampler over one target's regulator sets, with Metropolis steps for its traits."""

from typing import NamedTuple

import numpy as np

from .noise import DECAY, Columns, Target, filter_gains, gather, inner, kernel, log_fit, whiten
from .tableau import Tableau, add, cleared, offers, remove

#: Each iteration makes this many passes over the slots, which cost less than a change of traits.
SWEEPS = 3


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
    log_odds: np.ndarray,
    trait_prior: np.ndarray,
    temperature: float,
    dice: Dice,
    chain: Chain,
    burn: int,
) -> np.ndarray:
    """Fill the chain. Returns each column's probability `[sign, column]`, over the rows after `burn`.

    `trait_prior[trait]` holds a normal prior's mean and standard deviation, then the lowest and highest value.
    """
    samples, width = columns.responses.shape[1:]
    gains, white = np.zeros((samples, 3), np.float32), np.zeros((samples, width), np.float32)
    raw, values = np.zeros((samples, 1), np.float32), np.zeros((samples, 1), np.float32)
    included = np.zeros((2, width), np.float32)
    for n in range(samples):
        raw[n, 0] = target.values[n]
    size = chain.slots.shape[1]
    for row in range(1, len(chain.fit)):
        _move_traits(columns, target, trait_prior, temperature, dice, chain, row, gains)
        whiten(columns.responses[int(chain.traits[row, DECAY])], gains, white)
        whiten(raw, gains, values)
        table = cleared(white, values, columns.ridge, size)
        for slot in range(size):
            if chain.slots[row - 1, slot] >= 0:
                add(table, slot, chain.slots[row - 1, slot], white, columns.ridge, columns.group)
        share = 1 / (SWEEPS * (len(chain.fit) - 1 - burn)) if row > burn else 0.0
        _move_slots(table, columns, white, log_odds, dice.picks[row], included, share)
        for slot in range(size):
            chain.slots[row, slot], chain.weights[row, slot] = table.slots[slot], table.weights[slot]
    return included


@inner
def _move_slots(
    table: Tableau,
    columns: Columns,
    white: np.ndarray,
    log_odds: np.ndarray,
    picks: np.ndarray,
    included: np.ndarray,
    share: float,
) -> None:
    """Redraw each slot given the others, adding the chances themselves to `included`, not the picks."""
    slots, odds = table.slots, np.zeros(len(table.spread), np.float32)
    total, shift, vacancy = 0.0, 0.0, False
    for sweep in range(SWEEPS):
        for slot in range(columns.fixed, len(slots)):
            # Empty slots all have the same offers.
            if slots[slot] >= 0 or not vacancy:
                total, shift = offers(table, slot, columns.ridge, columns.group, log_odds, odds)
            # A set can lie in the slots in many ways; weighing emptiness so gives each set its own prior.
            empty = 1
            for other in range(len(slots)):
                empty += slots[other] < 0 and other != slot
            nothing = empty * np.exp(-min(shift, 600.0))
            scale = np.float32(share / (total + nothing))
            for j in range(len(odds)):
                included[0, j] += max(odds[j], np.float32(0)) * scale
                included[1, j] -= min(odds[j], np.float32(0)) * scale
            left, pick = picks[sweep, slot] * (total + nothing) - nothing, -1
            if left >= 0 and slots[slot] >= 0:
                # Most slots keep their column, so trying it first saves the search.
                pick = slots[slot]
                left -= abs(odds[pick])
            for j in range(len(odds)):
                if left < 0:
                    break
                if j != slots[slot] and odds[j] != 0:
                    left, pick = left - abs(odds[j]), j
            if pick != slots[slot]:
                if slots[slot] >= 0:
                    remove(table, slot, columns.group)
                if pick >= 0:
                    add(table, slot, pick, white, columns.ridge, columns.group)
            vacancy = pick < 0


@inner
def _move_traits(
    columns: Columns,
    target: Target,
    prior: np.ndarray,
    temperature: float,
    dice: Dice,
    chain: Chain,
    row: int,
    gains: np.ndarray,
) -> None:
    """Fill the row's traits and fit, given the slots of the row before, and leave their `gains`."""
    chosen, count = np.empty(chain.slots.shape[1], np.int64), 0
    for slot in range(len(chosen)):
        chosen[count] = chain.slots[row - 1, slot]
        count += chosen[count] >= 0
    chosen, traits, trial = chosen[:count], chain.traits[row], np.empty(len(prior), np.float64)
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
        fit += log_fit(raw, chosen, columns.ridge, gains)
        if fit + belief - best > dice.bars[row, proposal]:
            best, chain.fit[row] = fit + belief, fit
            for k in range(len(traits)):
                traits[k] = trial[k]
    filter_gains(columns, target, traits, temperature, gains)
