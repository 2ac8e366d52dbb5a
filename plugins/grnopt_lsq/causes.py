"""A course that a gene repeats in every series, and that its regulators do not explain, has another cause.

That cause becomes an estimated input of the gene. In each series it is what would drive the gene along the
other series' mean course m, at a rate r, scaled to the gene's start x0:

    cause(t) = (m(t) + m'(t) / r) * (x0 / m(0))^power

A power above 0 lets a strain, a cell or a probe keep its own level. No series enters its own profile, so the
fit weighs the cause against the regulators as a prediction would (stacking: Wolpert 1992).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnopt import (
    Context,
    Dataset,
    Findings,
    Fit,
    Fitting,
    Misfit,
    Profile,
    Stage,
    Tie,
    Units,
    edge_price,
    gain,
    mean_courses,
)
from grnopt_lsq.shrinkage import is_dosed, is_refinable, shrunk

CAUSE = "cause of {}"
LEAST_SERIES = 3
POWERS = np.linspace(0, 1, 5)
#: The rate at which a gene follows its cause, in scaled time.
RATE = 1.0
#: A cause is tried where the mean course leaves less than these multiples of a flat line's and the fit's
#: squared errors. The fit's are flattered, since it has seen the series.
OF_FLAT, OF_FIT = 0.9, 4.0


@dataclass(frozen=True)
class Causes(Stage):
    """Give a gene an unmeasured cause where that predicts each series better than its regulators alone."""

    name = "causes"
    citation = "Wolpert 1992, Neural Networks 5:241"
    procedure = (
        "Where the other series' mean course predicted a gene better than its regulators alone, by the "
        "Bayesian information criterion, that course entered its equation as an unmeasured input."
    )

    def run(self, fit: Fit, context: Context) -> Fit:
        fitting, data = fit.fitting, context.data
        # Under the user's inputs, series differ by design, and a new schedule has no mean course.
        given = is_dosed(data) or context.knowledge.network is not None
        if len(data.series) < LEAST_SERIES or given or not is_refinable(fitting):
            return fit
        data = data.linear().select(fitting.targets)
        courses, misfit = mean_courses(data, data.series), Misfit.of(fitting, context)
        powers, tried = _promising(fitting, misfit, data, courses)
        if not len(tried):
            return fit

        causes = _causes(data, courses, powers, tried)
        edges = pd.DataFrame({"regulator": list(causes), "target": np.array(data.genes)[tried], "sign": 1})
        plain = fitting.select(tried)
        wider = plain.with_inputs(causes).rewired(pd.concat([plain.edges, edges]))
        # A cause replaces a stimulus that the screen proposed, whose weights say nothing of a new series.
        spent = np.bincount(wider.owner, wider.free)
        wider = wider.fixing(stimulus=0.0) if context.knowledge.stimulus is None else wider
        saved = spent - np.bincount(wider.owner, wider.free)
        # The first descent takes the missing cause for noise.
        wider, _ = shrunk(wider, misfit.select(tried), context)
        wider, loss = shrunk(wider, misfit := Misfit.of(wider, context), context)
        _, without = shrunk(plain, misfit, context)
        kept = np.flatnonzero(
            without - loss > edge_price((wider.trial().weights > 0).sum(axis=0)) * (1 - saved)
        )
        if not len(kept):
            return fit

        edges = edges.iloc[kept]
        fitting = fitting.with_inputs({name: causes[name] for name in edges.regulator})
        fitting = fitting.rewired(pd.concat([fitting.edges, edges])).joined([wider.select(kept)])
        note = (
            f"Genes whose course repeats in every series, unexplained by their regulators: {len(kept):,} "
            f"of {len(data.genes):,}. In the model, each has an unmeasured cause."
        )
        return fit.at(fitting).noting(Findings((note,)))


def _promising(
    fitting: Fitting, misfit: Misfit, data: Dataset, courses: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each target's best power, and the positions of those that the scaled mean course predicts well."""
    trial, series, top = fitting.trial(), fitting.sample_series >= 0, np.fmax.reduce(np.abs(data.samples))
    weights, observed = trial.weights[series], np.nan_to_num(data.samples[series])

    def squares(levels: np.ndarray) -> np.ndarray:
        return (weights * ((levels - observed) / top) ** 2).sum(axis=0)

    gains = [gain(part.levels[0], course[0], top) for part, course in zip(data.series, courses, strict=True)]
    scale, mean = np.nan_to_num(gains, nan=1.0)[fitting.sample_series[series]], np.vstack(courses)
    # A series' first sample sets its gain, and so tests nothing.
    first = np.diff(fitting.sample_series[series], prepend=-1)[:, None] > 0
    errors = np.array([squares(np.where(first, observed, mean * scale**power)) for power in POWERS])
    flat = squares(np.average(observed, axis=0, weights=weights + 1e-12))
    fitted = (misfit.errors[series] ** 2).sum(axis=0) / (trial.observed**2).max(axis=0)
    promising = errors.min(axis=0) < np.minimum(OF_FLAT * flat, OF_FIT * fitted)
    return POWERS[errors.argmin(axis=0)], np.flatnonzero(promising & np.isfinite(mean).all(axis=0))


def _causes(
    data: Dataset, courses: list[np.ndarray], powers: np.ndarray, genes: np.ndarray
) -> dict[str, tuple[Profile, ...]]:
    """The cause of each of these genes, in each series."""
    top, rate = np.fmax.reduce(np.abs(data.samples)), RATE / Units.of(data).time
    names = [data.genes[gene] for gene in genes]
    causes: dict[str, tuple[Profile, ...]] = {CAUSE.format(name): () for name in names}
    for part, course in zip(data.series, courses, strict=True):
        start = np.where(np.isnan(part.levels[0]), course[0], part.levels[0])
        drive = (course + np.gradient(course, part.times, axis=0) / rate) * gain(
            start, course[0], top
        ) ** powers
        ties = map(Tie, names, start[genes].tolist(), powers[genes].tolist())
        for name, values, tie in zip(causes, drive.T[genes].clip(0), ties, strict=True):
            causes[name] += (Profile(part.times, values, estimated=True, tie=tie),)
    return causes
