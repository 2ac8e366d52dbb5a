"""Unmeasured causes, as random effects: the columns Z of y = X w + Z u + noise, with u ~ N(0, var(y) I).

Their size is fixed, since a learned one would shrink away as soon as any regulator fits.
"""

import numpy as np

from .hyperparameters import unit
from .likelihood import AT_REST, FIRST
from .samples import Samples

#: The most times at which a course may bend, and the most columns.
KNOTS, COLUMNS = 24, 48
#: A course's length scale, in sampling times.
SMOOTHNESS = 0.8
#: This many genes may share a pattern for no other reason than that they regulate one another.
HANDFUL = 3.0


def confounders(samples: Samples, values: np.ndarray) -> np.ndarray:
    """`[column, sample]`, from the genes' centred `values[gene, sample]`."""
    values = unit(values)
    power = _power(samples, values)
    columns = np.vstack([_courses(samples, values, power), _patterns(samples, values, power)])
    return columns[np.argsort(-np.linalg.norm(columns, axis=1), kind="stable")[:COLUMNS]]


def _power(samples: Samples, values: np.ndarray) -> float:
    """Series that start far apart and converge owe their differences to their starts, and not to a cause.

    So the shares below, all under 1, are raised to this: the starts' variance over twice that of all samples.
    """
    starts = values[:, samples.kind == FIRST]
    return max(values.shape[1] * starts.var(axis=1, ddof=starts.shape[1] > 1).mean() / 2, 1)


def _courses(samples: Samples, values: np.ndarray, power: float) -> np.ndarray:
    """Any smooth course of the gene's own, with the gains that most genes have in each series.

        cov(series s at time t, series s' at time t') = c^2 B[s, s'] exp(-(t - t')^2 / 2 smoothness^2)

    This is the intrinsic coregionalisation model (Bonilla et al. 2008). B is the genes' covariance between
    series, and c = trace(B^2) / trace(B)^2. That is 1 where the series repeat or scale one course, which
    then tells nothing of an edge, and 1 / n for n unrelated series.
    """
    timed, series = samples.kind != AT_REST, samples.data.series
    times = np.unique(samples.times[timed])
    knots = times[np.linspace(0, len(times) - 1, min(len(times), KNOTS)).round().astype(int)]
    courses = np.stack(
        [
            values[:, samples.series == place] @ _interpolation(part.times, knots)
            for place, part in enumerate(series)
        ]
    )
    courses -= courses.mean(axis=2, keepdims=True)
    # Products of neighbouring times leave out white noise.
    between = np.tensordot(courses[..., 1:], courses[..., :-1], axes=((1, 2), (1, 2)))
    shares, gains = np.linalg.eigh(between + between.T)
    shares = np.maximum(shares, 1e-12) / np.maximum(shares, 1e-12).sum()
    gains = (gains * np.sqrt(shares * len(series)) * (shares @ shares) ** power).T[-COLUMNS:]

    apart = np.subtract.outer(np.arange(len(knots)), np.arange(len(knots)))
    curves = np.linalg.eigh(np.exp(-((apart / SMOOTHNESS) ** 2) / 2))
    curves = (curves.eigenvectors * np.sqrt(curves.eigenvalues)).T @ _interpolation(knots, samples.times)
    return (gains[:, None, samples.series * timed] * curves * timed).reshape(-1, len(timed))


def _patterns(samples: Samples, values: np.ndarray, power: float) -> np.ndarray:
    """The principal components that many genes share, each also a little early and a little late.

    As in the mixed models of association studies (Listgarten et al. 2010), a pattern's variance follows the
    share of the genes that have it. The square of that share spares the patterns of single regulons.
    """
    _, singular, patterns = np.linalg.svd(values, full_matrices=False)
    shares = (singular**2 - HANDFUL) / len(values)
    patterns = patterns[shares > 0] * shares[shares > 0, None] ** power * np.sqrt(values.shape[1])
    rises = np.diff(patterns, prepend=0) * (samples.kind == 0)
    return np.vstack([patterns, rises, np.roll(rises, -1, axis=1)])


def _interpolation(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The matrix `[known, wanted]` that interpolates linearly."""
    return np.array([np.interp(wanted, known, hat) for hat in np.eye(len(known))])
