"""Who may drive a module: regulators whose timing fits, and regulons that its genes are rich in."""

import numpy as np
from scipy.sparse import sparray
from scipy.special import gammaln, logsumexp, softmax

from grnopt.responses.significance import false_discovery_rates

#: The rates at which a module may follow its regulator, per usual sampling interval.
RATES = (0.1, 0.3, 1.0, 3.0)
#: The set of candidates holds this much of the posterior.
CREDIBLE = 0.95
#: No regulator's transcript is trusted to explain more of a module's variance than all but this share.
UNEXPLAINED = 0.05
#: Neighbouring samples of a smooth course are not independent, so a sample counts as this much of one.
WORTH = 0.5
#: Where no regulator explains this share of the variance, there is no candidate.
LEAST_EXPLAINED = 0.5
ENRICHED_FDR = 0.05


def followed(steps: np.ndarray, regulators: np.ndarray) -> np.ndarray:
    """`[rate, sample, regulator]`: the solution of dy/dt = rate (regulator - y), centred and of length 1.

    `steps[sample]` is the time since the sample before, in usual intervals, or 0 where a series begins.
    """
    levels = np.empty((len(RATES), *regulators.shape))
    for sample, step in enumerate(steps):
        levels[:, sample] = regulators[sample]
        if step:
            decay = np.array(RATES)[:, None] * step
            kept, ramp = np.exp(-decay), 1 + np.expm1(-decay) / decay
            levels[:, sample] = kept * levels[:, sample - 1] + ramp * regulators[sample]
            levels[:, sample] += (1 - kept - ramp) * regulators[sample - 1]
    levels -= levels.mean(axis=1, keepdims=True)
    return levels / np.maximum(np.linalg.norm(levels, axis=1, keepdims=True), 1e-12)


def credible_set(course: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """The regulators, best first, that the data cannot tell apart as the one that a module follows."""
    course = course - course.mean()
    explained = (course @ responses) ** 2 / max(course @ course, 1e-300)
    if explained.max(initial=0) < LEAST_EXPLAINED:
        return np.zeros(0, dtype=int)
    posterior = softmax(logsumexp(-WORTH * len(course) / 2 * np.log1p(UNEXPLAINED - explained), axis=0))
    order = np.argsort(-posterior, kind="stable")
    return order[: np.searchsorted(posterior[order].cumsum(), CREDIBLE) + 1]


def enriched(members: np.ndarray, regulons: sparray) -> np.ndarray:
    """The regulons, best first, with more of the `members[gene]` than chance gives, by Fisher's exact test.

    `regulons[regulator, gene]` is 1 for a target.
    """
    genes, drawn = len(members), int(members.sum())
    sizes, hits = regulons.sum(axis=1).astype(int), (regulons @ members.astype(int)).astype(int)
    log_p = np.zeros(len(sizes))
    for regulon in np.flatnonzero((hits > 1) & (hits * genes > sizes * drawn)):
        size, shared = sizes[regulon], np.arange(hits[regulon], min(sizes[regulon], drawn) + 1)
        ways = _log_choose(size, shared) + _log_choose(genes - size, drawn - shared)
        log_p[regulon] = logsumexp(ways) - _log_choose(genes, drawn)
    order = np.argsort(log_p, kind="stable")
    return order[false_discovery_rates(np.exp(log_p))[order] < ENRICHED_FDR]


def _log_choose(n: int, k: np.ndarray | int) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
