"""What a gene's course says by itself: whether it varies, and whether it is a near-copy of another's.

Near-copies measure one transcript, or have courses that the data cannot tell apart.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .likelihood import AT_REST
from .samples import Samples
from .targets import PROPORTIONAL, Scale, targets

#: Genes are as likely copies as not where their true courses may differ by this share of their variance.
TOLERANCE = 0.025
#: A difference is as likely real as not at this many standard errors.
SIGNIFICANT = 3.0
#: A gene is as likely to vary as not at this many: without replicates, and with them, when a real change
#: would show clearly.
VARIES = 1.0, 2.5
#: A gene has at most this many copies.
MOST = 8


@dataclass(frozen=True, eq=False)
class Courses:
    """`shapes[gene, sample]` are log levels, centred and of length 1.

    `own[form, gene]` are their quadratic forms, and `compared[form, regulator, sample]` gives those of a gene
    with the `regulators`. `noise[gene]` is the sum of squares that its replicates put down to noise, or NaN.
    """

    shapes: np.ndarray
    own: np.ndarray
    noise: np.ndarray
    regulators: np.ndarray
    compared: np.ndarray
    symbols: np.ndarray

    @classmethod
    def of(cls, samples: Samples, regulators: np.ndarray) -> "Courses":
        logs = PROPORTIONAL.of(samples.levels).T
        logs -= logs.mean(axis=1, keepdims=True)
        squares = np.maximum((logs**2).sum(axis=1), 1e-24)
        shapes = (logs / np.sqrt(squares[:, None])).astype(np.float32)
        observed = targets(samples, Scale(PROPORTIONAL, PROPORTIONAL))
        scatter = np.array([y.scatter / y.freedom if y.freedom else np.nan for y in observed])
        noise = scatter * (1 / np.where(samples.precision, samples.precision, np.inf)).sum(axis=0) / squares
        symbols = np.array([samples.data.symbols.get(gene, gene) for gene in samples.data.genes])
        genes, forms = regulators[regulators < len(shapes)], _forms(shapes, samples.kind)
        return cls(shapes, (shapes * forms).sum(axis=2), noise, genes, forms[:, genes], symbols)

    def varies(self) -> np.ndarray:
        """The probability that each gene does more than scatter about one level."""
        bar = np.where(np.isnan(self.noise), *VARIES)
        return expit(2 * (self._z(1, self.own[1:].max(axis=0), self.noise) - bar))

    def copies(self, gene: int) -> tuple[np.ndarray, np.ndarray]:
        """The places of the regulators that may be copies of this gene, and the probability of each.

        The difference of two copies is small, and is white noise. Correlated rows with one symbol are copies
        for certain.
        """
        correlation = self.compared[0] @ self.shapes[gene]
        near = np.flatnonzero((correlation > 0.5) & (self.regulators != gene))
        others, squares = self.regulators[near], np.maximum(2 - 2 * correlation[near], 1e-5)
        cross = self.compared[1:, near] @ self.shapes[gene]
        lasting = (self.own[1:, [gene]] + self.own[1:, others] - 2 * cross).max(axis=0)
        bound = (np.maximum(lasting, 0) + squares / np.sqrt(self.shapes.shape[1])) / (2 * correlation[near])
        z = self._z(squares, lasting, self.noise[gene] + self.noise[others])
        chance = expit(2 * (SIGNIFICANT - z)) / (1 + (bound / TOLERANCE) ** 4)
        chance = np.where(self.symbols[others] == self.symbols[gene], 1, np.minimum(chance, 0.999))
        best = np.argsort(-chance, kind="stable")[: min(np.count_nonzero(chance > 0.02), MOST)]
        return near[best], chance[best]

    def _z(self, squares: np.ndarray | float, lasting: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Standard errors beyond white noise: by autocorrelation, or by the F ratio to the replicates."""
        by_replicates = np.log(squares / np.maximum(noise, 1e-12)) / 2
        return np.sqrt(self.shapes.shape[1]) * np.fmax(lasting / squares, by_replicates)


def _forms(shapes: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """`x @ forms(x)` is a sum of squares, then two parts of it that white noise would leave at about 0: the
    lag-one autocovariance, and what steady states vary beyond the series' samples."""
    follows, steady = kind == 0, kind == AT_REST
    neighbours = (np.roll(shapes, 1, axis=1) * follows + np.roll(shapes * follows, -1, axis=1)) / 2
    excess = shapes * np.where(steady, 1, -steady.sum() / (~steady).sum())
    return np.array([shapes, neighbours, excess], np.float32)
