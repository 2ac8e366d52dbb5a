"""Run a model through time, or until it comes to rest."""

from dataclasses import replace

import numpy as np

from grnopt.errors import GrnoptError
from grnopt.results.model import FittedModel

#: A steady state is sought for up to this many times the length of the series.
HORIZONS = (10, 40, 160, 1000, 10_000)
#: Uneven shares of a horizon, so that no rhythm looks the same at them all.
LOOKS = np.r_[0, np.sort(1 - np.arange(16) * 0.618034 % 1 / 2)]
#: At rest, no gene moves by more than this share of its level between those looks.
STILL = 1e-5
TURNS = 3
FADED = 1e-9


def levels_of(model: FittedModel) -> np.ndarray:
    solution = model.run_free()
    if solution.failures:
        raise min(solution.failures, key=lambda failure: failure.time)
    # What is left of a level that has faded away is the solver's error, and may be negative.
    return np.where(np.abs(solution.levels) < FADED * model.top, 0.0, solution.levels)


def settled(model: FittedModel) -> tuple[FittedModel, np.ndarray]:
    """The model with times long enough to come to rest, and its levels at them."""
    profiles = [*model.synthesis.values(), *(p for own in model.inputs.values() for p in own)]
    switches = np.concatenate([model.stimulus or (), *(profile.corners for profile in profiles)])
    switches = switches[np.isfinite(switches)]
    spans = [np.max([times[-1], *switches]) - times[0] for times in model.times]
    swing_before = np.inf
    for horizon in HORIZONS:
        looks = [times[0] + horizon * span * LOOKS for times, span in zip(model.times, spans, strict=True)]
        longer = replace(model, times=tuple(looks))
        levels = levels_of(longer)
        late = levels.reshape(len(looks), len(LOOKS), -1)[:, 1:]
        late = late / np.maximum(np.abs(late[:, -1:]), model.top)
        if np.ptp(late, axis=1).max() < STILL:
            return longer, levels
        # A drift seldom turns and may yet end, but a rhythm that has not faded by now never will.
        moves = np.diff(late, axis=1)
        turns = (moves[:, 1:] * moves[:, :-1] < -(STILL**2)).sum(axis=1)
        swing = (np.ptp(late, axis=1) * (turns >= TURNS)).max()
        if swing > swing_before / 2:
            break
        swing_before = swing or np.inf
    series, gene = divmod(int(np.ptp(late, axis=1).argmax()), late.shape[2])
    raise GrnoptError(
        f'The model does not come to rest: gene "{model.system.genes[gene]}" still moves at time '
        f'{looks[series][-1]:.4g} of series "{model.conditions.names[series]}". Simulate its --times instead.'
    )
