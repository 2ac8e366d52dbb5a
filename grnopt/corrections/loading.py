"""Each sample's loading: a factor on all its genes, which has nothing to do with the next sample's."""

import numpy as np
import pandas as pd
from scipy.special import chdtri

from grnopt.corrections.common_mode import CommonMode, stretches_of
from grnopt.corrections.corrected import Corrected, rescaled, sample_rows
from grnopt.corrections.dynamics import Dynamics
from grnopt.corrections.gains import estimate_gains
from grnopt.corrections.logarithms import Logarithms, stacked
from grnopt.data.dataset import Dataset
from grnopt.data.robust import departures, mean, spread

#: The log likelihood ratio that loading must earn, and the standard deviation below which it is harmless.
EVIDENCE, NEGLIGIBLE = 3.0, 0.02
#: The genes' shares of a true loading differ by less than this.
UNEVEN = 0.1
#: Among fewer genes than this, the median gene may well respond.
PANEL = 200


def remove_loading(data: Dataset) -> Corrected:
    """The depths of a panel's counts are estimated again, as loading that is known to be there."""
    count = len(data.genes) + len(data.left_out)
    recount = count < PANEL and all(part.depths is not None and part.cells is None for part in data.series)
    raw = data
    if recount:
        raw = rescaled(data, [-np.log(np.nan_to_num(np.array(part.depths), nan=1)) for part in data.series])
    loadings = estimate_loading(raw, certain=recount)
    if loadings is None:
        return Corrected(data)
    if any(logs.any() for logs in loadings):
        loadings = _completed(raw, loadings)
    rows = []
    for part, logs in zip(data.series, loadings, strict=True):
        where = np.nonzero(np.isfinite(part.replicates).any(axis=2))
        rows.append(sample_rows("loading", part, where, factor=np.exp(logs[where])))
    factors = pd.concat(rows).factor
    note = (
        "Corrected each sample's loading (how much material it had), by factors from "
        f"{factors.min():.2f} to {factors.max():.2f}."
    )
    if recount:
        note += f" These replace the median of ratios, which among {count} genes would remove responses too."
    return Corrected(rescaled(raw, loadings), (note,), rows=tuple(rows))


def _completed(data: Dataset, loadings: list[np.ndarray]) -> list[np.ndarray]:
    """With the slow part of the loadings, which shows only against the dynamics and the other series."""
    variance = float(np.mean([np.mean(logs**2) for logs in loadings]))
    means, each = [logs.mean(axis=0) for logs in loadings], variance / np.mean(list(map(len, loadings)))
    made, ends = np.concatenate(means), np.cumsum(list(map(len, means)))[:-1]

    def plus(left: np.ndarray) -> list[np.ndarray]:
        return [logs + part for logs, part in zip(loadings, np.split(left, ends), strict=True)]

    dynamics = Dynamics.of(rescaled(data, loadings))
    fit = dynamics.simulated(made, each) if dynamics and dynamics.small else None
    # A response that the network cannot explain would pass for loading, but it has a course in time.
    if fit and not _carries_on(found := plus(fit.loadings - made)) and not _share_a_trend(found):
        return [logs + gain for logs, gain in zip(found, fit.gains, strict=True)]
    gains = estimate_gains(rescaled(data, loadings))
    if (dynamics := Dynamics.of(rescaled(rescaled(data, loadings), gains))) and not dynamics.small:
        loadings = plus(dynamics.loadings(made, each))
    # Gains that are beyond the loadings' chance are corrected, and reported, as such.
    if not gains.any():
        gains = estimate_gains(rescaled(data, loadings), variance / np.mean([logs.size for logs in loadings]))
        return [logs + gain for logs, gain in zip(loadings, gains, strict=True)]
    return loadings


def estimate_loading(data: Dataset, *, certain: bool = False) -> list[np.ndarray] | None:
    """Each series' log loadings, `[replicate, time]`, or None if the data does not show any."""
    logs = Logarithms.of_panel(data)
    if not (certain or _jitter_together(logs)):
        return None
    stretches = [found for number, values in enumerate(logs.series) for found in stretches_of(number, values)]
    if not stretches:
        return None
    common = CommonMode(stretches)
    split = common.fit()
    if not (certain or split.evidence - common.fit(loading=False).evidence > EVIDENCE):
        return None
    for _ in range(3):
        common = CommonMode(stretches, split.shared)
        split = common.fit()
    # By chance alone, some loading would pass for a response, and be left in.
    responds = split.evidence - common.fit(response=False).evidence > EVIDENCE
    split = common.fit(response=responds, heavy_tails=True)
    loadings = [np.full(values.shape[:2], np.nan) for values in logs.series]
    for stretch, found in zip(stretches, split.loading, strict=True):
        loadings[stretch.series][stretch.where] = found[: len(stretch.values)]
    loadings = _unshared(loadings, data)
    size = np.sqrt(mean(np.concatenate(loadings, axis=None) ** 2))
    if certain or (size > NEGLIGIBLE and not _carries_on(loadings) and _moves_genes_alike(loadings, logs)):
        return [np.nan_to_num(found) for found in loadings]
    return None


def _jitter_together(logs: Logarithms) -> bool:
    """A quick look, which spares clean data the rest: whether the genes' departures correlate at all."""
    scores = np.nan_to_num(
        np.clip(stacked([departures(values) for values in logs.series]) / logs.noise, -6, 6)
    )
    return bool(np.sum(scores.sum(axis=1) ** 2) > 1.3 * np.sum(scores**2))


def _unshared(loadings: list[np.ndarray], data: Dataset) -> list[np.ndarray]:
    """Less the peaks that several series have at one time, which are responses."""
    times = [np.broadcast_to(p.times, found.shape) for p, found in zip(data.series, loadings, strict=True)]
    table = pd.Series(np.concatenate(loadings, axis=None), np.concatenate(times, axis=None)).dropna()
    by_time = table.groupby(level=0)
    if not (freedom := len(table) - by_time.ngroups):
        return loadings
    within = np.sum((table - by_time.transform("mean")) ** 2) / freedom
    means, errors = by_time.mean(), within / by_time.size()
    between = np.mean(means**2 - errors)
    # Twice the variance that chance would give is not chance.
    real = means * between / (between + errors) if between > errors.mean() else 0 * means
    return [
        found - real.reindex(part.times).to_numpy() for part, found in zip(data.series, loadings, strict=True)
    ]


def _carries_on(loadings: list[np.ndarray]) -> bool:
    """Whether one time's loading foretells the next, as when a step in all genes was taken for loading."""
    pairs = np.concatenate([found[:, 1:] * found[:, :-1] for found in loadings], axis=None)
    correlation = mean(pairs) / mean(np.concatenate(loadings, axis=None) ** 2)
    return bool(correlation > max(1 / 3, 2 / np.sqrt(len(pairs))))


def _share_a_trend(loadings: list[np.ndarray]) -> bool:
    """Whether a parabola in time explains more of all series' loadings than chance would let it."""
    means = [found.mean(axis=0) - found.mean() for found in loadings]
    places, values = np.concatenate([np.linspace(0, 1, len(m)) for m in means]), np.concatenate(means)
    trend = np.polyval(np.polyfit(places, values, 2), places)
    return bool(trend @ trend > chdtri(2, 0.01) * np.var(values - trend))


def _moves_genes_alike(loadings: list[np.ndarray], logs: Logarithms) -> bool:
    """A response has a size of its own in each gene, and loading has not."""
    genes = stacked([departures(values) for values in logs.series])
    shared = stacked([departures(found[..., None]) for found in loadings]) + 0 * genes
    power = np.nansum(shared**2, axis=0)
    slopes = mean(genes * shared) / np.fmax(mean(shared**2), 1e-12)
    errors = np.nansum((genes - slopes * shared) ** 2, axis=0) / np.maximum(np.isfinite(shared).sum(0) - 1, 1)
    errors = 2 * np.minimum(errors, 2 * logs.noise**2) / np.where(power > 0, power, np.nan)
    allowed = np.sqrt(errors + UNEVEN**2)
    count = np.isfinite(slopes).sum()
    return bool(count and spread((slopes - 1) / allowed) ** 2 < 1.5 * chdtri(count, 0.01) / count)
