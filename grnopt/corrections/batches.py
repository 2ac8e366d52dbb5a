"""Each gene's shift in each batch that the sample sheet names.

A shift is read only from comparisons that a treatment cannot explain: replicates in different batches,
batches that alternate along a series, and the state that series share. Empirical Bayes then shrinks it,
as in ComBat (Johnson, Li and Rabinovic 2007).
"""

import numpy as np
from scipy.special import chdtri

from grnopt.corrections.baselines import LEAST_SERIES, baselines
from grnopt.corrections.corrected import Corrected, divided, with_replicates
from grnopt.corrections.gains import CHANCE, NEGLIGIBLE
from grnopt.corrections.logarithms import Logarithms, stacked
from grnopt.data.dataset import Dataset
from grnopt.data.robust import departures, mean, median, spread
from grnopt.data.wording import quoted

#: A series whose batch changes this often has them interleaved, and not one after another.
INTERLEAVED = 4


def remove_batch_effects(data: Dataset) -> Corrected:
    labels = [
        np.where(np.isfinite(part.replicates).any(axis=2), "" if part.batches is None else part.batches, "")
        for part in data.series
    ]
    names = sorted(set(np.concatenate(labels, axis=None)) - {""})
    if len(names) < 2:
        return Corrected(data)
    members = [(part[..., None] == np.array(names, dtype=object)).astype(float) for part in labels]
    logs = Logarithms.of(data)

    # Comparisons within series come first, and are the surer.
    design, values = _within_series(members, logs)
    effects, known = _estimated(design, values, 0 * logs.noise)
    logs = Logarithms([v - m @ effects for v, m in zip(logs.series, members, strict=True)], logs.steady)
    open_ = np.eye(len(names)) - known
    design, values = _between_series(data, members, logs)
    further, also = _estimated(design @ open_, values, logs.noise)
    effects += further

    untold = np.diag(open_ - also) > 1 / len(names) + 1e-6
    warning = (
        f"Batches {quoted(np.array(names)[untold])} coincide with series or times, so a batch effect cannot "
        "be told from a response, and both are left in. Read differences between them with care."
    )
    warnings = (warning,) if untold.any() else ()
    if not effects.any():
        return Corrected(data, warnings=warnings)
    effects -= np.average(effects, 0, stacked(members).sum(axis=0))
    size = np.expm1(np.mean(spread(effects, 1)))
    note = f"Removed each gene's shift in batches {quoted(names)}, typically {size:.0%}."
    pairs = zip(data.series, members, strict=True)
    replicates = [divided(data, part.replicates, member @ effects) for part, member in pairs]
    return Corrected(with_replicates(data, replicates), (note,), warnings)


def _within_series(members: list[np.ndarray], logs: Logarithms) -> tuple[np.ndarray, np.ndarray]:
    """Each sample against its replicates or neighbours: `design[row, batch]`, `logs[row, gene]`."""
    designs = []
    for member in members:
        member = np.where(member.any(axis=2, keepdims=True), member, np.nan)
        replicated = np.isfinite(member[..., 0]).sum(axis=0) > 1
        changes = np.sum(np.abs(np.diff(mean(member), axis=0)).sum(axis=1) > 1)
        interleaved = changes >= max(INTERLEAVED, np.sum(np.nansum(member, (0, 1)) > 0))
        designs.append(np.nan_to_num(departures(member)) * (replicated | interleaved)[:, None])
    return stacked(designs), stacked([departures(values) for values in logs.series])


def _between_series(
    data: Dataset, members: list[np.ndarray], logs: Logarithms
) -> tuple[np.ndarray, np.ndarray]:
    """Each series' baseline against those of like series, laid out as `_within_series` does."""
    levels, settled = baselines(data.series, logs)
    design = np.array([member[:, -1 if settled else 0].sum(axis=0) for member in members])
    design /= np.maximum(design.sum(axis=1, keepdims=True), 1)
    # A control and one treatment, each in its own batch, may have differed from the start.
    kinds = [
        (sorted(part.perturbation.items()), settled or part.times[0]) if row.any() else None
        for part, row in zip(data.series, design, strict=True)
    ]
    alike = np.array([[one == other and one is not None for other in kinds] for one in kinds])
    alike &= alike.sum(axis=1, keepdims=True) >= LEAST_SERIES
    means = {tuple(row): (design[row].mean(axis=0), mean(levels[row])) for row in alike if row.any()}
    for at, row in enumerate(alike):
        usual = means.get(tuple(row), (design[at].copy(), levels[at].copy()))
        design[at], levels[at] = design[at] - usual[0], levels[at] - usual[1]
    return design, levels


def _estimated(design: np.ndarray, values: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shrunken `effects[batch, gene]`, and the projection onto the contrasts that the design can show.

    `noise` is that of one measurement, where the rows are too few to show their own.
    """
    sizes, axes = np.linalg.eigh(design.T @ design)
    axes = axes[:, sizes > 1e-6]
    rotated = design @ axes
    seen = (rotated**2).T @ np.isfinite(values)
    seen[seen < 1e-6] = np.nan
    contrasts = rotated.T @ np.nan_to_num(values) / seen
    if not np.isfinite(contrasts).any():
        return np.zeros((len(axes), values.shape[1])), axes @ axes.T
    residuals = values - rotated @ np.nan_to_num(contrasts)
    freedom = np.maximum(np.isfinite(values).sum(axis=0) - len(contrasts) - 1, 0)
    errors = (np.nansum(residuals**2, axis=0) + noise**2) / (freedom + 1) / seen + 1e-12
    count = np.isfinite(contrasts).sum()
    # Medians ignore responders, so a few genes' large differences are no batch effect. Rows that share
    # samples make the errors up to twice what they seem.
    excess = spread((contrasts / np.sqrt(2 * errors)).ravel()) ** 2
    variance = spread(contrasts.ravel()) ** 2 - median(errors.ravel())
    believed = excess > chdtri(count, CHANCE) / count and variance > (NEGLIGIBLE / 2) ** 2
    variance = max(variance, float(mean((contrasts**2 - errors).ravel())))
    kept = variance / (variance + errors) if believed else 0
    return axes @ np.nan_to_num(kept * contrasts), axes @ axes.T
