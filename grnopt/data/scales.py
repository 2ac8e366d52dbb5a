"""Whether values are linear levels, logarithms or raw counts."""

import numpy as np

from grnopt.errors import InputError

_OR_LINEAR = "or --scale linear to use them as they are."
_LOGS = f"Pass --scale log2, log10 or ln, {_OR_LINEAR}"
CYCLES_DOUBT = (
    f"The values are PCR cycles. Pass --scale log2 to read each as minus a log2 level, {_OR_LINEAR}"
)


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
    if samples.shape[1] >= 50 and values.min() >= 0 and values.max() > 50 and (values % 1 == 0).all():
        sizes = np.nansum(samples, axis=1)
        sizes = sizes[sizes > 0]
        if sizes.max() > 1.2 * sizes.min():
            return (
                "The values are whole numbers, and the samples' totals differ up to "
                f"{sizes.max() / sizes.min():.2g}-fold, as raw counts do. Pass --scale counts, {_OR_LINEAR}"
            )
    means = np.nanmean(samples, axis=0)
    upper = (means >= np.median(means)) & (means > 0)
    if samples.shape[1] >= 5 and values.max() <= 40 and upper.any() and np.median(means[upper]) >= 4:
        variation = np.nanstd(samples[:, upper], axis=0) / means[upper]
        # A few genes may well lie in this range by chance, so they must be flatter to raise a doubt.
        if 0 < np.median(variation) < (0.15 if samples.shape[1] >= 50 else 0.1):
            return (
                f"The values lie between {values.min():.3g} and {values.max():.3g} and vary little, as log "
                f"expression does. {_LOGS}"
            )
    return ""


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
