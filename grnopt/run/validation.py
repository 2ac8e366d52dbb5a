"""How well a method predicts data that it was not shown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from grnopt.data.dataset import Dataset, Series
from grnopt.data.units import filled
from grnopt.engine.profiles import Profiles
from grnopt.engine.system import Conditions
from grnopt.engine.timeline import Timeline
from grnopt.errors import InputError
from grnopt.interfaces.findings import Findings
from grnopt.output.result import Result
from grnopt.results.model import FittedModel

#: With more series than this, several are held out at once.
MOST_FOLDS = 10
#: A single series has this share of its times held out, and keeps at least `LEAST_TIMES`.
LAST_SHARE = 0.25
LEAST_TIMES = 4


def validated(result: Result, data: Dataset, rerun: Callable[[Dataset], Result]) -> Result:
    """Add the errors of predicting each series, or the last times of a single one, from a run without them.

    Errors are root mean squares, as a share of each gene's highest level. The flat line lies at each
    gene's mean in the training data or at its starting level, whichever predicts the series better.
    """
    try:
        if result.model is None:
            raise InputError("only a fitted model predicts levels.")
        table = pd.concat(_errors(result.model, data, rerun), ignore_index=True)
    except InputError as why:
        return replace(result, findings=result.findings + Findings(warnings=(f"Not validated: {why}",)))

    error, flat = table.error.mean(skipna=False), table.flat_error.mean()
    losses = {
        "held_out_error": float(error) if np.isfinite(error) else None,
        "held_out_flat_error": float(flat),
    }
    verdict = "predicts them no better than a flat line" if np.isfinite(error) else "diverges"
    warnings = () if error < flat else (f"With data held out, the model {verdict}.",)
    return replace(
        result,
        validation=table,
        findings=result.findings + Findings(warnings=warnings),
        run={**result.run, "losses": {**result.run.get("losses", {}), **losses}},
    )


def _errors(whole: FittedModel, data: Dataset, rerun: Callable[[Dataset], Result]) -> list[pd.DataFrame]:
    tables = []
    for training, held_out in _folds(data):
        model = rerun(training).model
        assert model is not None
        # A stimulus may have ended just where the training data does.
        if whole.window != model.stimulus:
            model = replace(model, stimulus=model.window)
        genes = model.system.genes
        seen = training.linear().select(genes)
        usual = np.nanmean(seen.samples, axis=0)
        top = whole.system.top[pd.Index(whole.system.genes).get_indexer(genes)]
        for series in data.linear().select(genes).series:
            if series.name in held_out:
                tables.append(_predicted(model, series, _origin(model, seen, series), usual, top))
    if not any(map(len, tables)):
        raise InputError("the held-out samples hold no values.")
    return tables


def _folds(data: Dataset) -> Iterator[tuple[Dataset, Sequence[str]]]:
    """Training data, and the names of the series to predict from it."""
    if len(data.series) > 1:
        folds = min(len(data.series), MOST_FOLDS)
        for fold in range(folds):
            held_out = [series.name for series in data.series[fold::folds]]
            yield replace(data, series=tuple(s for s in data.series if s.name not in held_out)), held_out
        return
    (series,) = data.series
    if len(series.times) <= LEAST_TIMES:
        raise InputError(f"that takes a second series, or more than {LEAST_TIMES} times.")
    kept = max(int(len(series.times) * (1 - LAST_SHARE)), LEAST_TIMES)
    early = series.at(slice(kept))
    yield replace(data, series=(early,)), [series.name]


def _origin(model: FittedModel, training: Dataset, series: Series) -> int:
    """The last sample that a prediction may read.

    Which genes a stimulus acts on is learned for each series, so a new one is predicted from its end.
    """
    for seen in training.series:
        if seen.name == series.name:
            return len(seen.times) - 1
    after = int(np.searchsorted(series.times, model.stimulus[1])) if model.stimulus else 0
    return after if after < len(series.times) - 2 else 0


def _predicted(
    model: FittedModel, series: Series, origin: int, usual: np.ndarray, top: np.ndarray
) -> pd.DataFrame:
    system = model.system
    shares = np.array([series.perturbation.get(gene, 1.0) for gene in system.genes])
    past = filled(series.times[: origin + 1], series.levels[: origin + 1])
    past = np.where(np.isnan(past), usual * shares, past)
    past = np.maximum(past, system.knocked_out) if system.law.positive else past
    conditions = Conditions(
        (series.name,),
        start=past[-1:] / np.where(shares > 0, shares, 1),
        protein_start=_proteins(model, series.times[: origin + 1], past, shares),
        stimulus=model.conditions.stimulus.mean(axis=0, keepdims=True),
        shares=shares[None],
    )
    predicted = replace(model, conditions=conditions, times=(series.times[origin:],)).run_free().levels[1:]

    observed = series.levels[origin + 1 :]
    counted = np.isfinite(observed) & (shares == 1)
    scored = counted.any(axis=0)

    def error(levels: np.ndarray) -> np.ndarray:
        squares = np.where(counted, (levels - observed) / top, 0) ** 2
        return np.sqrt(squares.sum(axis=0)[scored] / counted.sum(axis=0)[scored])

    columns = {"error": error(predicted), "flat_error": min(error(usual), error(past[-1]), key=np.sum)}
    return pd.DataFrame(
        {"series": series.name, "gene": np.array(system.genes, dtype=object)[scored]} | columns
    )


def _proteins(model: FittedModel, times: np.ndarray, levels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The hidden proteins after `levels[time, gene]`, as one row."""
    usual = np.median(model.conditions.protein_start, axis=0)
    start = np.where(model.shared_proteins & (shares == 1), usual, levels[:1])
    if len(times) == 1:
        return start
    timeline = Timeline.of([times], [None], cut_at_samples=True)
    profiles = Profiles.of(timeline, [PchipInterpolator(times, levels)], model.system.lag, start)
    return profiles.proteins(timeline.sample_piece[-1:], 1.0)
