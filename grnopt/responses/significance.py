"""A moderated F test of whether each gene varies over time or between series.

    F = (explained squares / their degrees of freedom) / ((d0 s0^2 + d s^2) / (d0 + d))

Each gene's variance s^2 is shrunk toward a trend s0^2 over the genes' mean levels, by as many degrees of
freedom d0 as the genes' agreement earns (Smyth 2004, Stat Appl Genet Mol Biol 3:3, with limma's trend).
Responses are mostly smooth, so the test is also made on the slowest few cosines of each series, and the P
values are combined by the Cauchy rule (Liu and Xie 2020, JASA 115:393).
"""

import numpy as np
from scipy.fft import dct
from scipy.optimize import brentq
from scipy.special import digamma, fdtrc, polygamma

from grnopt.responses.means import LogMeans

#: The trend of the variances has a knot for each of this many genes.
GENES_PER_KNOT = 200
#: Replicates alone measure the noise if they have this many degrees of freedom for each sample.
REPLICATED = 0.25
MOST_PRIOR_FREEDOM = 1e4


def p_values(logs: LogMeans) -> np.ndarray:
    """For each gene. Without replicates, the faster half of each series' cosines measures the noise."""
    standard = np.nan_to_num(np.sqrt(logs.weights) * (logs.means - logs.average))
    measured = logs.weights > 0
    # Each cosine's square, and the share of a degree of freedom that gaps leave it.
    squares, shares = standard**2, measured.astype(float)
    order, fast = np.zeros(len(squares)), np.zeros(len(squares), dtype=bool)
    for span in logs.spans:
        squares[span] = dct(standard[span], axis=0, norm="ortho") ** 2
        shares[span] = measured[span].mean(axis=0)
        order[span] = np.arange(span.stop - span.start)
        fast[span] = order[span] >= max((span.stop - span.start + 1) // 2, 2)

    scatter, freedom = logs.scatter, logs.freedom
    if np.median(freedom) >= REPLICATED * logs.spans[-1].stop:
        fast[:] = False
    scatter, freedom = scatter + squares[fast].sum(axis=0), freedom + shares[fast].sum(axis=0)
    variance, freedom = moderated(scatter, freedom, logs.average)

    slowest = order[~fast].max()
    tests = []
    for most in np.unique(np.minimum(2 ** np.arange(1, 12), slowest)):
        chosen = ~fast & (order <= most)
        # The gene's overall mean took one degree of freedom.
        explained = np.maximum(shares[chosen].sum(axis=0) - measured.mean(axis=0), 1e-3)
        tests.append(fdtrc(explained, freedom, squares[chosen].sum(axis=0) / explained / variance))
    cauchy = np.mean(1 / np.tan(np.pi * np.clip(tests, 1e-300, 0.99)), axis=0)
    return np.arctan2(1, cauchy) / np.pi


def moderated(scatter: np.ndarray, freedom: np.ndarray, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's posterior variance and its degrees of freedom, from its own sum of squares."""
    known = (freedom >= 0.5) & (scatter > 1e-20)
    if not known.any():
        return np.full(len(scatter), 1e-20), np.maximum(freedom, 1)
    half = freedom[known] / 2
    unbiased = np.log(scatter[known] / 2) - digamma(half)
    groups = np.array_split(np.argsort(level[known], kind="stable"), max(known.sum() // GENES_PER_KNOT, 1))
    knots = np.array([(level[known][group].mean(), unbiased[group].mean()) for group in groups])
    trend = np.interp(level, *knots.T)

    spread = ((unbiased - trend[known]) ** 2).sum() / max(known.sum() - len(groups), 1)
    excess = max(spread - polygamma(1, half).mean(), polygamma(1, MOST_PRIOR_FREEDOM))
    prior = brentq(lambda x: polygamma(1, x) - excess, 1e-3, 2 * MOST_PRIOR_FREEDOM)
    # A few genes cannot lend more than they have.
    prior = min(prior, half.sum())
    total = freedom + 2 * prior
    return (scatter + 2 * np.exp(trend + digamma(prior))) / total, total


def false_discovery_rates(p: np.ndarray) -> np.ndarray:
    """By Benjamini and Hochberg's rule. SciPy's is in `scipy.stats`, which takes a second to import."""
    order = np.argsort(-p, kind="stable")
    rates = np.empty_like(p)
    rates[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return rates
