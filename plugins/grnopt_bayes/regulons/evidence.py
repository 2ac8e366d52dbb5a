"""What expression says of each pair of a gene and a regulator, with that gene left out of the prior."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from grnopt import ScreenContext

from .neighbours import Covariance, Regression, nearest, votes
from .prior import BROAD, Prior
from .profiles import Expression

#: Each feature's source. A curated prior is served by close neighbours, and a noisy one by many.
SOURCES = np.array(["size", *["neighbours"] * 5, *["activity"] * 3, "transcript", "dynamics"])
KERNELS = (
    Covariance(2.5, 1, 0.1, 0, 0.7),
    Covariance(1.4, 0.5, 0.15, 0.15, 0.4),
    Covariance(1, 1, 0.04, 0.04, 4),
)
CLOSE, WIDE = 30, 120
#: The feature by which a regulon is judged to hold together.
COHESION = 2


@dataclass(frozen=True, eq=False)
class EdgeEvidence:
    """`centred[gene]` is a shape less the usual one, and `summed[regulator]` adds up its targets'.

    `scales` standardise the regressions.
    """

    profiles: Expression
    prior: Prior
    regressions: tuple[Regression, ...]
    centred: np.ndarray
    summed: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, profiles: Expression, prior: Prior, context: ScreenContext) -> "EdgeEvidence":
        centred = profiles.shapes - profiles.shapes[prior.studied].mean(axis=0)
        regressions = tuple(
            context.map(partial(Regression.of, profiles, prior), KERNELS, "Learning regulons", threads=True)
        )
        evidence = cls(
            profiles, prior, regressions, centred, prior.strength.T @ centred, np.ones(len(regressions))
        )
        some = prior.studied[:: len(prior.studied) // 1000 + 1]
        excesses = evidence._regressed(some, prior.strength[some].toarray())
        return replace(
            evidence, scales=np.array([np.sqrt(np.mean(e[:, prior.sizes > 0] ** 2)) + 1e-3 for e in excesses])
        )

    def at(self, genes: np.ndarray, dynamics: np.ndarray) -> np.ndarray:
        """The features `[feature, gene, regulator]`. Each is about 0 where it says nothing.

        `dynamics[gene, regulator]`, the log Bayes factor of the time courses, is the last.
        """
        prior, own = self.prior, self.prior.strength[genes].toarray()
        others = prior.sizes - (own > 0)
        size = np.log((others + 0.3) / prior.sizes[prior.sizes > 0].mean())
        mean, deviation = self._usual(own)
        near = nearest(self.profiles, prior, genes, 4 * WIDE)
        close = np.log(votes(near[:, : 5 * CLOSE], prior.strength, CLOSE) / mean + 0.3)
        wide = (votes(near, prior.strength, WIDE) - mean) / deviation * np.sqrt(2 * WIDE)
        excesses = [_tamed(self._specific(z * (others > 0))) for z in (*self._regressed(genes, own), wide)]
        likeness, coherence = self._followed(genes, own) * (others > 0)
        follows = 3 * np.arctanh(np.clip(likeness, -0.98, 0.98))
        # A regulator's own transcript matters most where few of its targets are known.
        shapes = self.profiles.shapes
        transcript = 8 * (shapes[genes] @ shapes[prior.own].T) ** 2 / np.sqrt(1 + others) * (prior.own >= 0)
        activity = follows, 2 * follows * np.sqrt(np.maximum(coherence, 0)), 4 * coherence
        features = size, close * (others > 0), *excesses, *activity, transcript, dynamics
        return np.array(features, dtype=np.float32)

    def _usual(self, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and deviation of a regulator's strengths over the other studied genes."""
        prior, count = self.prior, len(self.prior.studied)
        mean = (prior.totals - own + 0.3 * prior.usual) / count
        square = (prior.squares - own**2 + 0.3 * prior.usual**2) / count
        return mean, np.sqrt(np.maximum(square - mean**2, 1e-6))

    def _specific(self, excess: np.ndarray) -> np.ndarray:
        """Less what the gene has for all regulators, as where its neighbours have long promoters."""
        listed = self.prior.sizes > 0
        return excess - listed * excess.sum(axis=1, keepdims=True) / np.float32(listed.sum() + BROAD)

    def _regressed(self, genes: np.ndarray, own: np.ndarray) -> list[np.ndarray]:
        mean, deviation = self._usual(own)
        pairs = zip(self.regressions, self.scales.tolist(), strict=True)
        return [(regression.at(genes, own, mean) - mean) / deviation / scale for regression, scale in pairs]

    def _followed(self, genes: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Each gene's likeness to the sum of a regulator's other targets, and theirs to each other."""
        prior, lengths = self.prior, (self.centred**2).sum(axis=1)
        dot, length = self.centred[genes] @ self.summed.T, lengths[genes, None]
        square = np.maximum((self.summed**2).sum(axis=1) - 2 * own * dot + own**2 * length, 1e-4)
        selves = csr_array(prior.strength**2).T @ lengths - own**2 * length
        pairs = np.maximum((prior.totals - own) ** 2 - prior.squares + own**2, prior.usual**2)
        return np.array([(dot - own * length) / np.sqrt(square), (square - selves) / pairs])


def _tamed(deviations: np.ndarray) -> np.ndarray:
    return 2 * np.arcsinh(deviations / 2)
