"""The level of a gene that follows one regulator, input or stimulus, for each of a few decay rates.

    lag dp/dt = level - p,    dx/dt = decay (H(p) - x),    H(p) = p^n / (threshold^n + p^n)

Each equation is solved exactly for a piecewise-linear drive, so no derivative of noisy data is taken.
"""

import numpy as np

from grnopt import Drive, Profile

from .likelihood import FIRST, inner, kernel
from .samples import Samples

#: Decay rates, per median sampling interval.
DECAYS = np.array([0.01, 0.05, 0.12, 0.22, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 6.0])
SUBSTEPS = 4

Window = tuple[float, float]


def hill(levels: np.ndarray | float, curves: np.ndarray) -> np.ndarray:
    """`curves[..., 2]` are exponents and thresholds."""
    bound = (levels / curves[..., 1]) ** curves[..., 0]
    return bound / (1 + bound)


def gene_responses(
    samples: Samples, levels: np.ndarray, genes: np.ndarray, curves: np.ndarray, drive: Drive
) -> np.ndarray:
    """`[decay, curve x gene, sample]`, from rest. `levels[sample, gene]` are those by which genes act."""
    pieces = np.where(samples.kind, 1, SUBSTEPS)
    ends = np.cumsum(pieces) - 1
    after = np.repeat(np.arange(len(pieces)), pieces)
    back = ((ends[after] - np.arange(len(after))) / SUBSTEPS)[:, None]
    levels = levels[:, genes]
    protein = (levels[after] * (1 - back) + levels[after - 1] * back).astype(np.float32, order="C")
    steps = samples.steps[after] / SUBSTEPS
    if drive.lag:
        start = protein.copy()
        if drive.protein_start == "shared":
            first = samples.kind == FIRST
            mutated = samples.shares[first][:, genes] != 1
            start[ends[first]] = np.where(mutated, levels[first], levels[first].mean(axis=0))
        protein = _relaxed(protein, start, steps / drive.lag, np.arange(len(steps)))
    bound = np.hstack([(protein / float(threshold)) ** int(exponent) for exponent, threshold in curves])
    bound /= 1 + bound
    return np.stack([_relaxed(bound, bound, steps * decay, after) for decay in DECAYS]).transpose(0, 2, 1)


def input_responses(samples: Samples, name: str, curves: np.ndarray) -> np.ndarray:
    """`[decay, curve, sample]`. An input has no lag, and each step of it adds one exponential approach."""
    parts, size = [], samples.doses[name].max()
    for part in samples.data.series:
        begins, doses = _steps(part.inputs.get(name, Profile(np.zeros(0), np.zeros(0))))
        jumps = np.diff(hill(doses / size, curves[:, None]), prepend=0)
        parts.append(jumps @ -np.expm1(-DECAYS[:, None, None] * np.maximum(part.times - begins[:, None], 0)))
    held = hill(
        np.array([state.inputs.get(name, 0) for state in samples.data.steady]) / size, curves[:, None]
    )
    return np.concatenate([*parts, np.tile(held, (len(DECAYS), 1, 1))], axis=2)


def stimulus_responses(samples: Samples, window: Window) -> np.ndarray:
    """`[decay, series, sample]`: the response to a stimulus in that series."""
    began = samples.times[samples.first]
    since_on, since_off = (np.maximum(samples.times - np.maximum(edge, began), 0) for edge in window)
    response = np.exp(-DECAYS[:, None] * since_off) - np.exp(-DECAYS[:, None] * since_on)
    return response[:, None] * (np.arange(len(samples.data.series))[:, None] == samples.series)


def _steps(profile: Profile) -> tuple[np.ndarray, np.ndarray]:
    """A schedule as it is, or an estimated profile as a fine staircase that begins at rest."""
    if not profile.estimated:
        return profile.times, profile.values
    count = len(profile.times)
    corners = np.interp(np.arange(SUBSTEPS * (count - 1) + 1) / SUBSTEPS, np.arange(count), profile.times)
    return np.r_[-np.inf, (corners[:-1] + corners[1:]) / 2], profile(corners)


def _relaxed(drive: np.ndarray, start: np.ndarray, steps: np.ndarray, kept_as: np.ndarray) -> np.ndarray:
    out = np.empty((kept_as[-1] + 1, drive.shape[1]), np.float32)
    kept, ramp = np.exp(-steps), 1 + np.expm1(-steps) / np.where(steps, steps, 1)
    _relax(drive, start, np.array([kept, 1 - kept - ramp, ramp], np.float32), steps == 0, kept_as, out)
    return out


@kernel
def _relax(
    drive: np.ndarray,
    start: np.ndarray,
    shares: np.ndarray,
    anew: np.ndarray,
    kept_as: np.ndarray,
    out: np.ndarray,
) -> None:
    """Solve y' = drive - y, beginning from `start` where it is `anew`. Step k ends in `out[kept_as[k]]`."""
    for k in range(len(anew)):
        now = out[kept_as[k]]
        if anew[k]:
            _copy(start[k], now)
            continue
        if kept_as[k] != kept_as[k - 1]:
            _copy(out[kept_as[k - 1]], now)
        kept, before, after = shares[0, k], shares[1, k], shares[2, k]
        for j in range(len(now)):
            now[j] = kept * now[j] + before * drive[k - 1, j] + after * drive[k, j]


@inner
def _copy(source: np.ndarray, copy: np.ndarray) -> None:
    for j in range(len(copy)):
        copy[j] = source[j]
