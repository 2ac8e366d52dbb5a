"""What all genes of a sample have in common, split into a response and loading.

    log level[sample, gene] = course[time, gene] + response[time] + loading[sample] + noise

Each gene's course is a Gaussian process from a bank that runs from flat to rough, so the flat genes say
most about what is shared. That is then split into variance components: the response, which replicates
share and which carries on in time, and the loading, which is white.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert
from scipy.special import softmax

from grnopt.corrections.logarithms import LEAST_GENES
from grnopt.data.robust import median
from grnopt.data.units import filled

#: The variances that a course may have, over that of its noise.
AMPLITUDES = np.r_[0, 5.0 ** np.arange(8)]
#: The degrees of freedom of the Student distributions of a course's noise and of the loadings.
FREEDOM = 4
#: Longer series are taken in stretches, since the work grows with the cube of the samples.
MOST_SAMPLES = 72


def _kernels(steps: np.ndarray) -> np.ndarray:
    """Covariances over the times' ranks: a random walk, a smooth curve, and one that settles."""
    rank = steps - steps.min()
    slow = np.log1p(rank / 3) / 0.7
    smooth = [np.exp(-0.5 * (scale[:, None] - scale) ** 2) for scale in (rank / 4, slow)]
    return np.array([np.minimum.outer(rank, rank) / 10, *smooth])


class Stretch:
    """Some samples of a series, `values[sample, gene]`, and the axes along which each kernel is diagonal."""

    def __init__(self, series: int, where: tuple[np.ndarray, np.ndarray], values: np.ndarray) -> None:
        self.series, self.where = series, where
        self.values = filled(np.arange(len(values)), values)
        self.kernels, contrasts = _kernels(where[1]), helmert(len(values))
        sizes, axes = np.linalg.eigh(contrasts @ self.kernels @ contrasts.T)
        self.axes = axes.swapaxes(1, 2) @ contrasts
        self.precisions = 1 / (1 + AMPLITUDES[:, None] * np.maximum(sizes, 0)[:, None])

    def information(self, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The precision of what the genes share, and its product with their estimate of it."""
        count = len(self.values) - 1
        rotated = self.axes @ self.values
        squares = self.precisions @ (rotated - (self.axes @ shared)[..., None]) ** 2
        volume = np.log(self.precisions).sum(axis=2)[..., None] / 2
        usual, kinds = median(squares[0, 3]) / count + 1e-8, np.ones_like(volume)
        for _ in range(4):
            variances = (squares + FREEDOM * usual) / (count + FREEDOM)
            fits = np.log(kinds) + volume - (count + FREEDOM) / 2 * np.log(variances)
            shares = softmax(fits, axis=(0, 1))
            weights, kinds = shares / variances, shares.sum(axis=2, keepdims=True) + 0.2
            usual = 1 / median(weights.sum(axis=(0, 1))) + 1e-8
        along = self.precisions.swapaxes(1, 2) @ weights
        matrix = (self.axes.swapaxes(1, 2) * along.sum(axis=2)[:, None]) @ self.axes
        return matrix.sum(axis=0), np.einsum("kan,ka->n", self.axes, (along * rotated).sum(axis=2))


def stretches_of(series: int, values: np.ndarray) -> list[Stretch]:
    measured = np.isfinite(values).sum(axis=2)
    time, replicate = np.nonzero((measured > measured.max() / 2).T)
    found = []
    for rows in np.array_split(np.arange(len(time)), 1 + len(time) // MOST_SAMPLES):
        part = values[replicate[rows], time[rows]]
        usable = np.isfinite(part).sum(axis=0) > 0.6 * len(rows)
        if len(rows) > 2 and usable.sum() >= LEAST_GENES:
            found.append(Stretch(series, (replicate[rows], time[rows]), part[:, usable]))
    return found


@dataclass(frozen=True, eq=False)
class Split:
    """The log likelihood, and the `shared[stretch, sample]` logarithms with the `loading` in them."""

    evidence: float
    shared: np.ndarray
    loading: np.ndarray


class CommonMode:
    """What the genes say of their shared logarithms, given a guess at those, padded to one length."""

    def __init__(self, stretches: list[Stretch], guess: np.ndarray | None = None) -> None:
        shape = (len(stretches), max(len(stretch.values) for stretch in stretches))
        guess = np.zeros(shape) if guess is None else guess
        self.precision, self.pull = np.zeros((*shape, shape[1])), np.zeros(shape)
        self.kernels, self.real = np.zeros((4, *self.precision.shape)), np.zeros(shape, bool)
        for row, stretch in enumerate(stretches):
            n, time = len(stretch.values), stretch.where[1]
            self.precision[row, :n, :n], self.pull[row, :n] = stretch.information(guess[row, :n])
            self.kernels[:3, row, :n, :n], self.real[row, :n] = stretch.kernels, True
            # Whatever all the replicates of a time share is real, however abrupt.
            if n >= 1.5 * len(set(time)):
                self.kernels[3, row, :n, :n] = time[:, None] == time

    def fit(self, *, loading: bool = True, response: bool = True, heavy_tails: bool = False) -> Split:
        """Maximise the likelihood over the components' variances, by MacKay's fixed point."""
        identity = np.eye(self.pull.shape[1])
        variances = np.full(len(self.kernels), 0.01 * response)
        noise, scales = 0.01 * loading, self.real * 1.0
        for _ in range(20):
            own = noise * scales
            prior = np.tensordot(variances, self.kernels, 1) + own[..., None] * identity
            system = identity + self.precision @ prior
            inverse = np.linalg.inv(system)
            pull, curvature = np.matvec(inverse, self.pull), inverse @ self.precision
            shared, white, bends = np.matvec(prior, pull), own * pull, np.diagonal(curvature, 0, 1, 2)
            explained = (np.matvec(self.kernels, pull) * pull).sum(axis=(1, 2))
            expected = np.tensordot(self.kernels, curvature, 3)
            variances = variances * np.maximum(explained, 0) / np.maximum(expected, 1e-12)
            if loading:
                noise = noise * np.sum(scales * pull**2) / max(np.sum(scales * bends), 1e-12) + 1e-12
            if heavy_tails:
                scales = self.real * (FREEDOM + (white**2 + own - own**2 * bends) / noise) / (FREEDOM + 1)
        evidence = (np.sum(shared * self.pull) - np.linalg.slogdet(system)[1].sum()) / 2
        return Split(evidence, shared, white)
