"""Factors that only the dynamics can show, where series start far apart and never rest in one state.

Each gene is fitted with a few others as its regulators, by forward selection:

    dx/dt = decay (basal + sum_j weight_j H(x_j) - x)

A factor on all genes spoils these fits, because a gene rises by it and its synthesis does not. So the factors
are refined by Gauss-Newton steps, with the weights projected out (Golub and Pereyra 1973). That is too rough
for a small panel, whose whole network is simulated instead.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from grnopt.corrections.logarithms import LEAST_GENES, Logarithms, is_noisy
from grnopt.corrections.trajectories import EXPONENT, THRESHOLDS, Trajectories, fit_trajectories
from grnopt.data.dataset import Dataset
from grnopt.data.robust import median, spread
from grnopt.data.units import filled

#: Decay rates for each sampling interval.
DECAYS = 0.08 * 1.5 ** np.arange(8)
#: A gene has at most this many terms, and each must take this much off its deviance.
TERMS, PRICE = 4, 12.0
#: The work grows with the squares of the genes and of the samples.
MOST_GENES, MOST_TARGETS, MOST_SAMPLES = 150, 40, 300
#: The work of simulating a network grows with the sixth power of its genes.
MOST_SIMULATED = 12
#: The log gains' standard deviation, and the nats that they must earn, since a fit may miss the best network.
GAINS, DECISIVE = 0.3, 20.0
#: Starts are far apart at this many times the noise, and the fits are to be trusted up to this many.
APART, MISFIT = 4.0, 1.5
#: A simulation may be the only evidence of gains, so it must then fit to within this many.
CLOSE = 1.1
STEPS = 6
#: The fits are rough, so a gain errs by this many times what they say, and by no less than the second.
ROUGHNESS, LEAST_ERROR = 4.0, 0.04


class Factors(NamedTuple):
    """Log factors, and their standard errors by the scatter among the genes."""

    shifts: np.ndarray
    errors: np.ndarray


class Dynamics:
    """The series' `logs[sample, gene]`, and `responses[decay, sample, sample]` to an earlier synthesis."""

    def __init__(self, times: Sequence[np.ndarray], logs: Logarithms) -> None:
        self.logs = np.vstack([filled(t, levels) for t, levels in zip(times, logs.levels, strict=True)])
        self.measured = np.isfinite(np.vstack(logs.levels))
        self.noise = np.median(logs.noise) / np.sqrt(np.mean([len(values) for values in logs.series]))
        self.members = block_diag(*(np.ones((len(t), 1)) for t in times))
        interval = np.median(np.concatenate([np.diff(t) for t in times]))
        self.steps = steps = [(t - t[0]) / interval for t in times]
        self.fadings = np.exp(-np.outer(DECAYS, np.concatenate(steps)))
        self.responses = np.array([block_diag(*(_response(rate * t) for t in steps)) for rate in DECAYS])

    @classmethod
    def of(cls, data: Dataset) -> "Dynamics | None":
        """None unless the data is a small network's unforced courses from starts that are far apart."""
        times = [part.times for part in data.series]
        forced = any(part.inputs or part.perturbation for part in data.series)
        sized = len(times) > 2 and min(map(len, times)) > 2 * TERMS and sum(map(len, times)) <= MOST_SAMPLES
        if forced or not sized or len(data.genes) > MOST_GENES or not is_noisy(data.series):
            return None
        logs = Logarithms.of_panel(data)
        if len(logs.noise) < LEAST_GENES:
            return None
        starts = np.diff([levels[0] for levels in logs.levels], axis=0)
        apart = spread(((starts - median(starts, 1)[:, None]) / logs.noise).ravel()) / np.sqrt(2)
        dynamics = cls(times, logs)
        return dynamics if apart > APART and np.isfinite(dynamics.logs).all() else None

    @property
    def small(self) -> bool:
        return self.logs.shape[1] <= MOST_SIMULATED

    def simulated(self, made: np.ndarray | float = 0, variance: float = 0) -> Trajectories | None:
        """A small panel's factors, if it fits one network. Loadings of this `variance` were `made`."""
        start = np.median(self._ratios(), axis=1)
        levelled = self.logs - (self.members @ start)[:, None]
        fit = fit_trajectories(self.steps, levelled, self.measured, made, variance, GAINS)
        fit = fit._replace(gains=fit.gains + start - start.mean())
        if variance or np.any(np.abs(fit.gains) > ROUGHNESS * fit.errors):
            plain = fit_trajectories(self.steps, self.logs, self.measured, made, variance, 0)
            fit = fit if fit.evidence > plain.evidence + DECISIVE else plain
        return fit if np.median(fit.misfit) < MISFIT * self.noise else None

    def baselines(self) -> np.ndarray | float:
        """What a small panel's series, aligned at their ends, still differ by in each gene's log level."""
        fit = fit_trajectories(self.steps, self.logs, self.measured, 0, 0, GAINS / 3, each_gene=True)
        return fit.gains.reshape(len(self.steps), -1) if np.median(fit.misfit) < MISFIT * self.noise else 0

    def gains(self) -> Factors | None:
        """Each series' log gain, which is the less sure the farther it is from the median of ratios."""
        if self.small:
            fit = self.simulated()
            sure = fit and fit.gains.any() and np.median(fit.misfit) < CLOSE * self.noise
            return Factors(fit.gains, ROUGHNESS / 2 * fit.errors) if fit and sure else None
        ratios = self._ratios()
        start = np.median(ratios, axis=1)
        found = self._refined(self.members, start, 0 * start, variance=1.0)
        if found is None:
            return None
        shifts = found.shifts - found.shifts.mean()
        errors = np.maximum(ROUGHNESS * found.errors, LEAST_ERROR)
        strayed = np.hypot(shifts - start + start.mean(), ratios.std(axis=1) / np.sqrt(ratios.shape[1]))
        return Factors(shifts, np.hypot(errors, strayed / 2))

    def loadings(self, made: np.ndarray, variance: float) -> np.ndarray:
        """What is left of each time's log loading, of this `variance`, after a correction was `made`."""
        found = self._refined(np.eye(len(made)), 0 * made, made, variance)
        return 0 * made if found is None else found.shifts

    def _ratios(self) -> np.ndarray:
        means = self.members.T @ self.logs / self.members.sum(axis=0)[:, None]
        return means - means.mean(axis=0)

    def _refined(
        self, design: np.ndarray, start: np.ndarray, made: np.ndarray, variance: float
    ) -> Factors | None:
        """The log factors on the columns of `design[sample, factor]`, or None if the genes do not fit.

        The search begins at `start`. Their prior has this `variance`, about minus those already `made`.
        """
        shifts, prior = start, np.eye(len(start)) / variance
        for step in range(STEPS):
            # At first each series has its own basal rate, so that no regulator is chosen to explain a gain.
            fits = self._fits(self.logs - (design @ shifts)[:, None], design, own_basal=step < STEPS // 2)
            sizes = np.array([fit.size for fit in fits])
            weights = np.minimum(np.quantile(sizes, 0.3) / sizes, 1) ** 4 / np.quantile(sizes, 0.3) ** 2
            pulls = np.array([w * fit.residuals @ fit.slopes for w, fit in zip(weights, fits, strict=True)])
            slopes = np.vstack([np.sqrt(w) * fit.slopes for w, fit in zip(weights, fits, strict=True)])
            covariance = np.linalg.inv(slopes.T @ slopes + prior)
            shifts = shifts + covariance @ (pulls.sum(axis=0) - prior @ (shifts + made))
        centred = covariance - covariance.mean(axis=0)
        errors = np.maximum(np.sum((centred @ pulls.T) ** 2, axis=1), np.diag(centred) - centred.mean(axis=1))
        return Factors(shifts, np.sqrt(errors)) if np.median(sizes) < MISFIT * self.noise else None

    def _fits(self, logs: np.ndarray, design: np.ndarray, *, own_basal: bool) -> list["_Fit"]:
        levels, genes = np.exp(logs - np.median(logs, axis=0)), logs.shape[1]
        curves = np.hstack([1 / (1 + (threshold / levels) ** EXPONENT) for threshold in THRESHOLDS])
        terms, fits = self.responses @ curves, []
        for gene in range(0, genes, 1 + genes // MOST_TARGETS):
            # Errors are relative, and so every target is 1.
            target = self.measured[:, gene] * 1.0
            scale = (target / levels[:, gene])[:, None]
            fading = self.fadings[..., None]
            starts, candidates = scale * fading * self.members, scale * terms
            candidates[..., gene::genes] = 0
            basal = scale * (1 - fading)
            fixed = np.concatenate([starts, basal * self.members if own_basal else basal], axis=2)
            rate, chosen = _selected(target, fixed, candidates)
            # A regulator then gets all of the curves, to bend as its target needs.
            chosen = np.flatnonzero(np.isin(np.arange(curves.shape[1]) % genes, chosen % genes))
            columns = np.hstack([candidates[rate][:, chosen], starts[rate], basal[rate]])
            inverse = np.linalg.pinv(columns)
            weights, bound = (inverse @ target)[: len(chosen)], curves[:, chosen]
            synthesis = EXPONENT * bound * (1 - bound) @ weights
            slopes = target[:, None] * design - scale * (self.responses[rate] @ (synthesis[:, None] * design))
            residuals = target - columns @ (inverse @ target)
            size = np.sqrt(residuals @ residuals / max(target.sum() - columns.shape[1], 1))
            fits.append(_Fit(residuals, slopes - columns @ (inverse @ slopes), max(size, 1e-3)))
        return fits


class _Fit(NamedTuple):
    """One gene's relative `residuals[sample]`, their `slopes[sample, factor]`, and their `size`."""

    residuals: np.ndarray
    slopes: np.ndarray
    size: float


def _response(times: np.ndarray) -> np.ndarray:
    """What the synthesis at each time adds to the level at each time, where the decay rate is 1."""
    intervals = np.diff(np.exp(np.minimum(times - times[:, None], 0)), axis=1) / 2
    return np.pad(intervals, ((0, 0), (0, 1))) + np.pad(intervals, ((0, 0), (1, 0)))


def _selected(target: np.ndarray, fixed: np.ndarray, candidates: np.ndarray) -> tuple[int, np.ndarray]:
    """The best decay rate and its terms, given `fixed[decay, sample, column]` and like `candidates`."""
    basis, rates = np.linalg.qr(fixed)[0], np.arange(len(fixed))
    residuals = target - np.matvec(basis, target @ basis)
    candidates = candidates - basis @ (basis.mT @ candidates)
    squares, chosen = [np.sum(residuals**2, axis=1)], []
    for _ in range(TERMS):
        lengths = np.sqrt(np.sum(candidates**2, axis=1)) + 1e-6
        chosen.append(np.abs(np.vecmat(residuals, candidates) / lengths).argmax(axis=1))
        unit = candidates[rates, :, chosen[-1]] / lengths[rates, chosen[-1], None]
        residuals = residuals - unit * np.vecdot(unit, residuals)[:, None]
        candidates = candidates - unit[..., None] * np.vecmat(unit, candidates)[:, None]
        squares.append(np.sum(residuals**2, axis=1))
    deviances = target.sum() * np.log(np.array(squares) + 1e-12) + PRICE * np.arange(TERMS + 1)[:, None]
    count, rate = np.unravel_index(deviances.argmin(), deviances.shape)
    return int(rate), np.array(chosen)[:count, rate]
