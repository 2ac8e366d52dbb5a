"""Whether values are linear levels, logarithms or raw counts."""

import numpy as np

from grnopt.errors import InputError

_OR_LINEAR = "or --scale linear to use them as they are."
_LOGS = f"Pass --scale log2, log10 or ln, {_OR_LINEAR}"
_COUNTS = f"Pass --scale counts, {_OR_LINEAR}"
#: By what the reader knows of the values.
DOUBTS = {
    "cycles": f"The values are PCR cycles. Pass --scale ct, {_OR_LINEAR}",
    "logs": f"The headings say that the values are logarithms. {_LOGS}",
    "counts": f"The headings say that the values are counts. {_COUNTS}",
    "cell logs": f"The cells' values are small fractions or zero, as log(1 + level) is. {_LOGS}",
}


def doubt_about(samples: np.ndarray) -> str:
    """Why `samples[sample, gene]` do not look like linear levels, and what to pass; or "" if they do."""
    samples = samples[:, np.isfinite(samples).any(axis=0)]
    # Evenly spaced genes tell as much as all of them.
    samples = samples[:, :: 1 + samples.size // 400_000]
    values = samples[np.isfinite(samples)]
    if not values.size:
        return ""
    negative = np.mean(values < 0)
    low, high = np.percentile(values, [2, 98])
    # Noise takes linear levels a little below zero, but not far.
    if negative > 0.3 or (negative > 0.08 and low < -0.2 * high):
        return f"{negative:.0%} of the values are negative, as logarithms are. {_LOGS}"
    if _are_counts(samples, values):
        return f"The values are whole numbers, whose totals differ between samples, as counts do. {_COUNTS}"
    if not _are_logs(samples, values):
        return ""
    cycles = " If they are PCR cycles, pass --scale ct." * bool(values.min() > 8 and np.median(values) > 18)
    return (
        f"The values lie between {values.min():.3g} and {values.max():.3g} and vary little, as log "
        f"expression does. {_LOGS}{cycles}"
    )


def _are_counts(samples: np.ndarray, values: np.ndarray) -> bool:
    whole, genes = np.mean(values[values != 0] % 1 == 0) if values.any() else 0, samples.shape[1]
    totals = np.nansum(samples, axis=1)
    if values.min() < 0 or values.max() <= 50 or totals.max() <= 1.2 * totals[totals > 0].min():
        return False
    if genes >= 50:
        # Counts that Salmon or RSEM estimate are whole wherever no read is shared between genes.
        return bool(whole == 1 or (whole > 0.25 and values.max() > 1000))
    # A few genes show a depth only by jumping together from one sample to the next.
    jumps = np.diff(np.log1p(np.nan_to_num(samples)), n=2, axis=0)
    if whole < 1 or genes < 4 or len(jumps) < 3:
        return False
    return bool(genes * np.mean(jumps.mean(axis=1) ** 2) > 5 * jumps.var(axis=1, ddof=1).mean())


def _are_logs(samples: np.ndarray, values: np.ndarray) -> bool:
    means, spreads, genes = np.nanmean(samples, axis=0), np.nanstd(samples, axis=0), samples.shape[1]
    if values.max() > 45 or means.max() <= 0:
        return False
    upper = (means >= np.median(means)) & (means > 0)
    # A few genes may well lie in this range by chance, so they must be flatter, or as high as PCR cycles are.
    in_range = (genes >= 5 and np.median(means[upper]) >= 4) or (genes > 1 and values.min() > 12)
    if in_range and 0 < np.median(spreads[upper] / means[upper]) < (0.15 if genes >= 50 else 0.1):
        return True
    # Levels vary in proportion to their size. In log(TPM + 1) the highest vary no more than the low.
    top = np.percentile(means, 95)
    high, low = means >= top, (means > 0.15 * top) & (means < 0.5 * top)
    if genes < 100 or top < 1.2 or low.mean() < 0.05:
        return False
    return bool(0 < np.median(spreads[high]) < min(0.12 * top, 1.5 * np.median(spreads[low])))


def size_factors(counts: np.ndarray) -> np.ndarray:
    """Each sample's median ratio to the genes' geometric means (Anders and Huber 2010), or NaN."""
    if (counts < 0).any():
        raise InputError("--scale counts: some values are negative, so they are not counts. Check --scale.")
    logs = np.log(np.where(counts > 0, counts, np.nan))
    seen = np.isfinite(logs)
    measured = seen.any(axis=1)
    if not measured.any():
        raise InputError("--scale counts: all the values are zero. Export the table again.")
    usable = seen.any(axis=0) & ~(counts[measured] == 0).any(axis=0)
    # Where every gene has a zero somewhere, the ratios come from the counts above zero.
    if not seen[np.ix_(measured, usable)].any(axis=1).all():
        usable = seen.any(axis=0)
    logs, factors = logs[np.ix_(measured, usable)], np.full(len(counts), np.nan)
    factors[measured] = np.exp(np.nanmedian(logs - np.nanmean(logs, axis=0), axis=1))
    return factors
