"""What the genes that are expressed like a target say of its regulators. The target itself has no say.

Covariance ridge regression, whose leave-one-out predictions have a closed form. Past `LANDMARKS` genes it is
approximated through that many of them (FITC; Snelson and Ghahramani 2006).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.sparse import csr_array

from .prior import Prior
from .profiles import Expression

LANDMARKS, BLOCK = 2000, 1000


@dataclass(frozen=True)
class Covariance:
    """exp(-shape (1 - likeness)^power - spread gap^2 - level gap^2), and the regression's `noise`."""

    shape: float
    power: float
    spread: float
    level: float
    noise: float

    def __call__(self, profiles: Expression, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        # The small offset keeps a root from magnifying rounding errors near 0.
        distance = self.shape * (_unlike(profiles, these, those) + 1e-3) ** self.power
        distance += self.spread * _gaps(profiles.spread, these, those)
        distance += self.level * _gaps(profiles.level, these, those)
        return np.exp(-distance)


def _unlike(profiles: Expression, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return 1 - profiles.shapes[these] @ profiles.shapes[those].T


def _gaps(values: np.ndarray, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return (values[these, None] - values[those]) ** 2


@dataclass(frozen=True, eq=False)
class Regression:
    """`weights[landmark, regulator]` end with a constant's column. An unstudied gene's `leverage` is 0."""

    profiles: Expression
    kernel: Covariance
    landmarks: np.ndarray
    weights: np.ndarray
    leverage: np.ndarray

    @classmethod
    def of(cls, profiles: Expression, prior: Prior, kernel: Covariance) -> "Regression":
        covered = prior.strength.sum(axis=1)[prior.studied] > 0
        # Evenly through the genome, but the few targets of a narrow prior first.
        order = np.lexsort((np.arange(len(covered)) * 0.618 % 1, ~covered))
        landmarks = prior.studied[order[:LANDMARKS]]
        identity = np.eye(len(landmarks), dtype=np.float32)
        root = cholesky(kernel(profiles, landmarks, landmarks) + 0.01 * identity, lower=True)
        blocks = np.array_split(prior.studied, len(prior.studied) // BLOCK + 1)
        bases = [solve_triangular(root, kernel(profiles, landmarks, genes), lower=True) for genes in blocks]
        precision, moments = identity.copy(), 0
        for genes, basis in zip(blocks, bases, strict=True):
            # What the landmarks miss of a gene counts as noise.
            scale = (kernel.noise + np.maximum(1 - (basis**2).sum(axis=0), 0)) ** -0.5
            basis *= scale
            precision += basis @ basis.T
            moments += (basis * scale) @ _with_ones(prior.strength[genes].toarray())
        inner, leverage = cholesky(precision, lower=True), np.zeros(len(profiles.shapes), np.float32)
        for genes, basis in zip(blocks, bases, strict=True):
            leverage[genes] = (solve_triangular(inner, basis, lower=True) ** 2).sum(axis=0)
        weights = solve_triangular(root, cho_solve((inner, True), moments), lower=True, trans="T")
        return cls(profiles, kernel, landmarks, weights, leverage)

    def at(self, genes: np.ndarray, strength: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """Predictions `[gene, regulator]` without each gene's own `strength`. They fade to the `usual`."""
        fitted, leverage = (
            self.kernel(self.profiles, genes, self.landmarks) @ self.weights,
            self.leverage[genes, None],
        )
        left_out = (fitted - leverage * _with_ones(strength)) / (1 - leverage)
        return left_out[:, :-1] + usual * (1 - left_out[:, -1:])


def _with_ones(strength: np.ndarray) -> np.ndarray:
    return np.column_stack([strength, np.ones(len(strength), np.float32)])


def nearest(profiles: Expression, prior: Prior, genes: np.ndarray, count: int) -> np.ndarray:
    """Each gene's most alike among the other studied genes, nearest first: `[gene, rank]`."""
    unlike = _unlike(profiles, genes, prior.studied)
    unlike[genes[:, None] == prior.studied] = np.inf
    count = min(count, len(prior.studied) - 1)
    near = np.argpartition(unlike, count, axis=1)[:, :count]
    return prior.studied[np.take_along_axis(near, np.take_along_axis(unlike, near, 1).argsort(axis=1), 1)]


def votes(near: np.ndarray, edges: csr_array, reach: float) -> np.ndarray:
    """The mean of the neighbours' `edges`, with weights that fall by e every `reach` ranks."""
    weights = np.exp(-np.arange(near.shape[1], dtype=np.float32) / reach)
    rows = np.tile(weights / weights.sum(), len(near)), near.ravel(), np.arange(len(near) + 1) * near.shape[1]
    return (csr_array(rows, (len(near), edges.shape[0])) @ edges).toarray()
