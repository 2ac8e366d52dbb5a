"""How much each kind of evidence is worth, and how good the prior is, learned from the prior itself.

An edge is real with probability q = logistic(weights . features). The prior lists a share `sensitivity` of
the real edges. It also lists pairs at random, at `noise` times the rate that the regulator's and the gene's
numbers of edges would give:

    P(not listed) = (1 - noise rate) (1 - sensitivity q)

The features leave each gene out, so the prior's own entries are fair examples to learn from.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from .evidence import SOURCES

#: A prior's edges are far from independent, so they count as at most this many.
WITNESSES = 1000


@dataclass(frozen=True, eq=False)
class Examples:
    """Pairs that each stand for `count` like them: `features[feature, pair]`, and whether it is `listed`.

    `rate` is the share of the studied genes that the regulator has, and `others` the same without this gene.
    `degree` is the gene's relative number of edges.
    """

    features: np.ndarray
    listed: np.ndarray
    count: np.ndarray
    others: np.ndarray
    rate: np.ndarray
    degree: np.ndarray


@dataclass(frozen=True, eq=False)
class Weights:
    """`gain` is the log of the evidence that the prior has anything to do with the data.

    `credence` is how far its edges are still believed where the data says nothing for them.
    """

    intercept: float
    slopes: np.ndarray
    noise: float
    sensitivity: float
    gain: float
    credence: float

    @classmethod
    def learned(cls, examples: Examples, density: float, trust: float) -> "Weights":
        """The posterior's mode, where real edges make up about this `density` of all pairs.

        The dynamics are a Bayes factor already, so their weight keeps near 1 as far as they have `trust`.
        """
        centre = np.where(SOURCES == "dynamics", 0.3 + 0.7 * trust, 0.0)
        spread = np.where(SOURCES == "dynamics", 0.3 - 0.22 * trust, 0.5)
        features, listed, degree = examples.features.astype(float), examples.listed, examples.degree
        count = examples.count * min(1, WITNESSES / (examples.count @ listed))
        share, rate = count / count.sum(), by_chance(examples.rate, degree)

        def cost(values: np.ndarray) -> tuple[float, np.ndarray]:
            (noise, sensitivity), slopes = expit(values[:2]), values[3:]
            real = expit(values[2] + slopes @ features)
            missed = 1 - sensitivity * real
            silent = np.clip((1 - noise * rate) * missed**degree, 1e-12, 1 - 1e-12)
            # The log likelihood's slope in log(silent).
            pull = count * np.where(listed, -silent / (1 - silent), 1)
            excess, stray = np.log(share @ real / density) / 0.05, (slopes - centre) / spread
            fit = count @ np.log(np.where(listed, 1 - silent, silent))
            fit += (
                np.log(16 * noise * (1 - noise) * sensitivity * (1 - sensitivity))
                - (excess**2 + stray @ stray) / 2
            )
            by_real = -pull * degree * sensitivity / missed - excess / 0.05 * share / (share @ real)
            by_odds = by_real * real * (1 - real)
            gradient = np.r_[
                1 - 2 * noise - noise * (1 - noise) * pull @ (rate / (1 - noise * rate)),
                1 - 2 * sensitivity - sensitivity * (1 - sensitivity) * pull @ (degree * real / missed),
                by_odds.sum(),
                features @ by_odds - stray / spread,
            ]
            return -fit, -gradient

        # A listed gene's regulon is smaller by that gene, which a negative weight of size would exploit.
        bounds = (
            [(-12, 12)] * 2
            + [(None, None)]
            + [(0 if s in ("size", "dynamics") else None, None) for s in SOURCES]
        )
        best = minimize(cost, np.r_[0, 0, logit(density), centre], jac=True, bounds=bounds)
        gain = -best.fun - count @ np.log(np.where(listed, rate, 1 - rate))
        # Where the evidence is against the prior, so is it against all that was learned from it.
        kept = np.exp(np.clip(gain, -5, 0))
        (noise, sensitivity), slopes = expit(best.x[:2]).tolist(), centre + kept * (best.x[3:] - centre)
        intercept = brentq(lambda value: share @ expit(value + slopes @ features) - density, -200, 200)
        sensitivity *= float(kept)
        # Only dynamics that are clear can refute a prior.
        return cls(
            intercept, slopes.astype(np.float32), noise, sensitivity, gain, 1 - trust * (1 - sensitivity)
        )

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        """Of an edge, before the prior's own entry for it is seen."""
        return np.tensordot(self.slopes, features, 1) + np.float32(self.intercept)


def by_chance(rate: np.ndarray, degree: np.ndarray) -> np.ndarray:
    """How often a pair would be listed, if the prior's edges were shuffled."""
    return np.clip(1 - (1 - rate) ** degree, 1e-7, 0.99)
