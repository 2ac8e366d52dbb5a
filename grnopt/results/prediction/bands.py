"""Where a measurement should fall: the ensemble's members, each blurred by the gene's noise."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from grnopt.estimation.intervals import TAIL
from grnopt.results.model import FittedModel

BISECTIONS = 16
#: The solver's tolerance for members, whose spread is far wider.
ROUGH = 1e-5


def member_levels(model: FittedModel, kept: np.ndarray, *, measured_start: bool) -> np.ndarray:
    """`levels[member, sample, gene]`, NaN once it has diverged. A measured start is itself uncertain."""
    conditions, rng, levels = model.conditions, np.random.default_rng(0), []
    spread = _spread(model, conditions.start) * measured_start
    least = np.where(conditions.start >= 0, conditions.start / 10, -np.inf)
    for system in model.ensemble:
        start = np.maximum(conditions.start + spread * rng.standard_normal(spread.shape), least)
        # Nobody measured the hidden proteins, which may have followed the new levels or not.
        followed = rng.random(start.shape) * measured_start
        protein = conditions.protein_start + followed * (start * conditions.shares - conditions.protein_start)
        begun = replace(conditions, start=start, protein_start=protein)
        member = replace(model, system=replace(system, bottom=model.system.bottom), conditions=begun)
        levels.append(member.run_free(ROUGH).levels[kept])
    return np.array(levels)


def band(model: FittedModel, kept: np.ndarray, value: np.ndarray, members: np.ndarray) -> list[np.ndarray]:
    """The lower and upper ends, which hold the `value`. They are infinite if many members diverge."""
    shares = np.repeat(model.conditions.shares, list(map(len, model.times)), axis=0)[kept]
    # Half of the members that diverged count as above every level, and half as below.
    alive = np.isfinite(members)
    lost = (1 - alive.mean(axis=0)) / 2
    members = np.where(alive, members, value)
    spread = _spread(model, members) + 1e-12 * model.top

    ends = []
    for side in (-1, 1):
        centres = side * members
        # The mixture's quantile lies between the median member and the farthest one's.
        inner, outer = np.median(centres, axis=0), (centres + 3 * spread).max(axis=0)
        for _ in range(BISECTIONS):
            middle = (inner + outer) / 2
            beyond = (ndtr((centres - middle) / spread) * alive).mean(axis=0) + lost > TAIL
            inner, outer = np.where(beyond, middle, inner), np.where(beyond, outer, middle)
        end = side * np.maximum(np.where(lost < TAIL, outer, np.inf), side * value)
        ends.append(np.where(shares > 0, end, value))
    if (model.conditions.start >= 0).all():
        ends[0] = np.maximum(ends[0], np.minimum(value, 0))
    return ends


def change_band(change: np.ndarray, members: np.ndarray) -> list[np.ndarray]:
    """The ends that hold a `change` and the middle of the members' changes, with no noise of measuring."""
    ends = []
    for side in (-1, 1):
        # A member that diverged counts as beyond the end.
        outward = np.where(np.isnan(members), np.inf, side * members)
        ends.append(
            side * np.maximum(np.quantile(outward, 1 - TAIL, axis=0, method="inverted_cdf"), side * change)
        )
    return ends


def _spread(model: FittedModel, levels: np.ndarray) -> np.ndarray:
    assert model.noise is not None
    return np.hypot(model.noise[0], model.noise[1] * levels)
