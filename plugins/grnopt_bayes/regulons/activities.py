"""A regulator's activity a(t), from its targets' levels.

Each target follows it with a gain and a delay of its own, as in Barenco et al. 2006:

    lag_g dx_g/dt = basal_g + gain_g a(t) - x_g

The activity, under a random-walk prior, and the targets' parameters are fitted in turn. A target that
follows badly is given a large variance, and so counts for little.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve
from scipy.special import log_softmax, logsumexp, softmax

from grnopt import Dataset

#: The lags that a target may have, in usual sampling intervals.
LAGS = 2.0 ** np.arange(-3, 6)
#: Targets show only how their lags differ. So fits are averaged, by their evidence, whose usual lags are
#: these shares of the time in which the targets change.
USUAL_LAGS = 0.15, 0.7, 1.5
ROUNDS = 4
#: No target is trusted to within less than this share of its variance.
LEAST_NOISE = 0.02


@dataclass(frozen=True, eq=False)
class Timing:
    """The samples of a data set, as linear filters over them."""

    data: Dataset

    @cached_property
    def interval(self) -> float:
        return float(np.median(np.concatenate([np.diff(part.times) for part in self.data.series])))

    @cached_property
    def slices(self) -> list[slice]:
        """Each series' samples. The steady states come after them."""
        ends = np.cumsum([len(part.times) for part in self.data.series])
        return [slice(end - len(part.times), end) for end, part in zip(ends, self.data.series, strict=True)]

    @cached_property
    def filters(self) -> np.ndarray:
        """`filters[lag] @ a` is how a gene follows a from rest, if a runs straight between samples."""
        steady = np.eye(len(self.data.steady))
        steps = [np.diff(part.times) / self.interval for part in self.data.series]
        return np.array([block_diag(*(_following(step / lag) for step in steps), steady) for lag in LAGS])

    @cached_property
    def squares(self) -> np.ndarray:
        centred = self.filters - self.filters.mean(axis=1, keepdims=True)
        return centred.transpose(0, 2, 1) @ centred

    @cached_property
    def roughness(self) -> np.ndarray:
        """`a @ roughness @ a` sums a's squared steps. All count alike: samples are dense where it is fast."""
        steps = [np.diff(np.eye(len(part.times)), axis=0) for part in self.data.series]
        return block_diag(*(step.T @ step for step in steps), np.zeros((len(self.data.steady),) * 2))


def _following(steps: np.ndarray) -> np.ndarray:
    matrix = np.eye(len(steps) + 1)
    for at, step in enumerate(steps):
        kept, mean = np.exp(-step), -np.expm1(-step) / step
        matrix[at + 1] = kept * matrix[at]
        matrix[at + 1, at : at + 2] += mean - kept, 1 - mean
    return matrix


@dataclass(frozen=True, eq=False)
class Activity:
    """`value[sample]` runs from 0, the lowest seen, to 1, with a standard `error`.

    `gains[target]` say which way, and how closely, each target follows it.
    """

    value: np.ndarray
    error: np.ndarray
    gains: np.ndarray

    @classmethod
    def of(cls, timing: Timing, levels: np.ndarray, chances: np.ndarray, signs: np.ndarray) -> "Activity":
        """From standardised `levels[target, sample]`, and their edges' probabilities and stated signs."""
        weights = chances / chances.max()
        shape = _first_component(levels, weights, signs)
        timed = shape[: timing.slices[-1].stop]
        pace = np.sqrt((timed.var() * len(timed) + 1e-9) / (shape @ timing.roughness @ shape + 1e-9))
        fits = [_fitted(timing, levels, weights, shape, share * pace) for share in USUAL_LAGS]
        values, variances, gains, evidence = map(np.array, zip(*fits, strict=True))
        # Tempered, since the targets of one regulator share errors too.
        shares = softmax(evidence / max(3, weights.sum() / 2))
        value, gains = shares @ values, shares @ gains
        error = np.sqrt(shares @ (variances + 2 * (values - value) ** 2))
        way, span = _orientation(gains, weights, signs), max(np.ptp(value), 1e-9)
        return cls((way * value - (way * value).min()) / span, error / span, way * gains)


def _fitted(
    timing: Timing, levels: np.ndarray, weights: np.ndarray, shape: np.ndarray, lag: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """At this usual lag: the standardised activity, its variance, the gains, and the log evidence."""
    samples, prior = len(shape), log_softmax(-((np.log(LAGS / lag)) ** 2))
    smoothness = timing.roughness + np.eye(samples) / 4
    responses = np.tile(shape - shape.mean(), (len(LAGS), 1))
    for _ in range(ROUNDS):
        dots, squares = levels @ responses.T, (responses**2).sum(axis=1) + 1e-9
        gains = dots / squares
        noise = np.maximum(1 - gains * dots / samples, 0) + LEAST_NOISE
        # Samples in time are not independent, so they count as half.
        fits = prior - samples / 4 * np.log(noise)
        lags = softmax(fits, axis=1)
        pulls = lags * weights[:, None] * gains / noise
        precision = np.tensordot((pulls * gains).sum(axis=0), timing.squares, 1) + smoothness
        factor = cho_factor(precision, check_finite=False)
        value = cho_solve(factor, np.tensordot(pulls.T @ levels, timing.filters, 2), check_finite=False)
        size = max(value.std(), 1e-9)
        value = (value - value.mean()) / size
        responses = timing.filters @ value
        responses -= responses.mean(axis=1, keepdims=True)
    covariance = cho_solve(factor, np.eye(samples), check_finite=False)
    # The targets' basal rates absorb the mean, so only differences from it are estimated.
    variance = (np.diag(covariance) - 2 * covariance.mean(axis=0) + covariance.mean()) / size**2
    occam = np.log(np.diag(factor[0])).sum() + value @ smoothness @ value / 2
    followed = (lags * gains * np.sqrt(squares / samples)).sum(axis=1)
    return value, variance, followed, weights @ logsumexp(fits, axis=1) - occam / 2


def _first_component(levels: np.ndarray, weights: np.ndarray, signs: np.ndarray) -> np.ndarray:
    value = (weights * np.where(signs, signs, 1)) @ levels + 1e-3 * levels[0]
    for _ in range(10):
        value = (weights * (levels @ value)) @ levels
        value /= max(value.std(), 1e-12)
    return value


def _orientation(gains: np.ndarray, weights: np.ndarray, signs: np.ndarray) -> int:
    """The stated signs decide which way is up. With none, most targets rise with the activity."""
    return 1 if (weights * (signs if signs.any() else 1)) @ gains >= 0 else -1
