"""How well a method predicts data that it was not shown."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from grnopt.corrections import comparable
from grnopt.data.dataset import Dataset, Series
from grnopt.data.rivals import mean_courses, rivals
from grnopt.data.units import filled
from grnopt.engine.profiles import Profiles
from grnopt.engine.timeline import Timeline
from grnopt.errors import InputError
from grnopt.interfaces.findings import Findings
from grnopt.output.result import Result
from grnopt.results.model import FittedModel
from grnopt.results.prediction.series import averaged

#: With more series than this, several are held out at once.
MOST_FOLDS = 10
#: Series part if they come to differ this many times as much as at first, and by this share of their moves.
PARTED, UNLIKE = 2.0, 0.7
#: Where no whole series can be, this share of each one's times is held out, and it keeps `LEAST_TIMES`.
LAST_SHARE = 0.25
LEAST_TIMES = 4
RIVALS = {
    "flat_error": "a flat line",
    "scaled": "the other series' mean course, scaled to their start",
    "mean": "the other series' mean course",
}
BY_TIMES = (
    "Validation held out the last times of every series, since these series cannot be predicted from one "
    "another. So it does not test how well the model predicts a new treatment."
)
#: Training data, and the names of the series to predict from it.
Folds = Iterator[tuple[Dataset, Sequence[str]]]


def validated(
    result: Result, data: Dataset, rerun: Callable[[Dataset], Result], *, corrections: bool = False
) -> Result:
    """Add the errors of predicting each series, or else their last times, from a run without them.

    Errors are root mean squares, as a share of each gene's highest level. The flat line lies at each
    gene's mean in the training data or at its starting level, whichever predicts the series better. The
    rival is the best, over all series, of that line and the training series' mean course, scaled or not.
    """
    try:
        if result.model is None:
            raise InputError("only a fitted model predicts levels.")
        by_series = _predictable(result.model, data)
        folds = _series_folds(data) if by_series else _time_folds(data)
        table = pd.concat(_errors(result.model, data, folds, rerun, corrections), ignore_index=True)
    except InputError as why:
        return replace(result, findings=result.findings + Findings(warnings=(f"Not validated: {why}",)))

    # Past its last time, another series' course is only a flat line too.
    rival = table[list(RIVALS)].mean().idxmin() if by_series else "flat_error"
    table = table[["series", "gene", "error", "flat_error"]].assign(rival_error=table[rival])
    errors = table.filter(like="error").mean(skipna=False)
    losses = {
        f"held_out_{name}": float(error) if np.isfinite(error) else None for name, error in errors.items()
    }
    verdict = f"predicts it no better than {RIVALS[rival]}" if np.isfinite(errors["error"]) else "diverges"
    warnings = (
        () if errors["error"] < errors["rival_error"] else (f"With data held out, the model {verdict}.",)
    )
    notes = () if by_series or len(data.series) == 1 else (BY_TIMES,)
    return replace(
        result,
        validation=table,
        findings=result.findings + Findings(notes, warnings),
        run={**result.run, "losses": {**result.run.get("losses", {}), **losses}},
    )


def _errors(
    whole: FittedModel, data: Dataset, folds: Folds, rerun: Callable[[Dataset], Result], corrections: bool
) -> list[pd.DataFrame]:
    tables = []
    for training, held_out in folds:
        model = rerun(training).model
        assert model is not None
        # A stimulus may have ended just where the training data does.
        if whole.window != model.stimulus:
            model = replace(model, stimulus=model.window)
        both = comparable(training, data) if corrections else (training, data)
        seen, every = (part.linear().select(model.genes) for part in both)
        usual, top = np.nanmean(seen.samples, axis=0), np.nanmax(np.abs(every.samples), axis=0)
        asked = [series for series in every.series if series.name in held_out]
        for series, course in zip(asked, mean_courses(seen, asked), strict=True):
            early = [len(part.times) - 1 for part in seen.series if part.name == series.name]
            origin = early[0] if early else _origin(model, series)
            shares = np.array([series.perturbation.get(gene, 1.0) for gene in model.genes])
            past = filled(series.times[: origin + 1], series.levels[: origin + 1])
            past = np.where(np.isnan(past), usual * shares, past)
            scaled, mean = rivals(np.where(np.isnan(course), usual, course)[origin:], past[-1], top)[:, 1:]
            predictions = {"error": _predicted(model, series, past, shares), "scaled": scaled, "mean": mean}
            predictions |= {"usual": usual, "start": past[-1]}
            observed = np.where(shares == 1, series.levels[origin + 1 :], np.nan)
            table = _scored(predictions, observed, top, model.genes)
            flat = table[table[["usual", "start"]].sum().idxmin()]
            tables.append(table.assign(series=series.name, flat_error=flat))
    if not any(map(len, tables)):
        raise InputError("the held-out samples hold no values.")
    return tables


def _scored(
    predictions: Mapping[str, np.ndarray], observed: np.ndarray, top: np.ndarray, genes: Sequence[str]
) -> pd.DataFrame:
    """The error of each prediction, for each gene that `observed[time, gene]` has."""
    counted = np.isfinite(observed)
    squares = {name: np.where(counted, levels - observed, 0) ** 2 for name, levels in predictions.items()}
    count = counted.sum(axis=0).clip(1)
    errors = {name: np.sqrt(each.sum(axis=0) / count) / top for name, each in squares.items()}
    return pd.DataFrame({"gene": np.array(genes, dtype=object), **errors})[counted.any(axis=0)]


def _predictable(model: FittedModel, data: Dataset) -> bool:
    """Whether the other series can teach a model what one will do. A single other, such as a control, cannot.

    Nor can any, if the series begin alike and then part, with no input or mutation to say why.
    """
    if len(data.series) < 3:
        return False
    if data.inputs or any(series.perturbation for series in data.series):
        return True
    data = data.linear().select(model.genes)
    top, squares = np.nanmax(np.abs(data.samples), axis=0), []
    for series, course in zip(data.series, mean_courses(data, data.series), strict=True):
        levels, others = (each[_origin(model, series) :] / top for each in (series.levels, course))
        gaps = levels[0] - others[0], levels[1:] - others[1:], levels[1:] - levels[0]
        squares.append([np.mean(np.nan_to_num(gap) ** 2) for gap in gaps])
    at_first, later, moved = np.sqrt(np.mean(squares, axis=0))
    return bool(later <= max(PARTED * at_first, UNLIKE * moved))


def _series_folds(data: Dataset) -> Folds:
    folds = min(len(data.series), MOST_FOLDS)
    for fold in range(folds):
        held_out = [series.name for series in data.series[fold::folds]]
        yield replace(data, series=tuple(s for s in data.series if s.name not in held_out)), held_out


def _time_folds(data: Dataset) -> Folds:
    long = [series.name for series in data.series if len(series.times) > LEAST_TIMES]
    if not long:
        raise InputError(
            f"that takes more than {LEAST_TIMES} times, or three series that can predict one another."
        )
    early = (s.at(slice(max(int(len(s.times) * (1 - LAST_SHARE)), LEAST_TIMES))) for s in data.series)
    yield replace(data, series=tuple(early)), long


def _origin(model: FittedModel, series: Series) -> int:
    """The last sample that the prediction of a new series may read.

    Which genes a stimulus acts on is learned for each series, so a new one is predicted from its end.
    """
    after = int(np.searchsorted(series.times, model.stimulus[1])) if model.stimulus else 0
    return after if after < len(series.times) - 2 else 0


def _predicted(model: FittedModel, series: Series, past: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The series' levels after `past[time, gene]`, under its own inputs.

    What is estimated for each series is its own if the model saw its first times, or else the usual.
    """
    origin, names = len(past) - 1, model.conditions.names
    if series.name in names:
        model = model.of_series([names.index(series.name)])
    new = averaged(model).retied(past[:1])
    if model.system.law.positive:
        past = np.maximum(past, model.system.knocked_out[: len(model.genes)])
    conditions = replace(
        new.conditions,
        start=past[-1:] / np.where(shares > 0, shares, 1),
        protein_start=_proteins(model, series.times[: origin + 1], past, shares),
        shares=shares[None],
    )
    inputs = {name: (series.inputs.get(name, usual),) for name, (usual,) in new.inputs.items()}
    return (
        replace(new, conditions=conditions, times=(series.times[origin:],), inputs=inputs)
        .run_free()
        .levels[1:]
    )


def _proteins(model: FittedModel, times: np.ndarray, levels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The hidden proteins after `levels[time, gene]`, as one row."""
    usual = np.median(model.conditions.protein_start, axis=0)
    start = np.where(model.shared_proteins & (shares == 1), usual, levels[:1])
    if len(times) == 1:
        return start
    timeline = Timeline.of([times], [None], cut_at_samples=True)
    profiles = Profiles.of(
        timeline, [scipy.interpolate.PchipInterpolator(times, levels)], model.system.lag, start
    )
    return profiles.proteins(timeline.sample_piece[-1:], 1.0)
