"""Allow for how the experiment was done, before any method sees the data."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from grnopt.corrections.baselines import align_fold_changes
from grnopt.corrections.batches import remove_batch_effects
from grnopt.corrections.corrected import Corrected
from grnopt.corrections.dense import bin_dense_series
from grnopt.corrections.gains import remove_gains
from grnopt.corrections.loading import remove_loading
from grnopt.corrections.slips import drop_dropouts, drop_failures, drop_outliers, slip_notes
from grnopt.corrections.steady import convert_steady_states
from grnopt.corrections.weights import weigh_samples
from grnopt.data.dataset import Dataset
from grnopt.data.robust import median

__all__ = ["Corrected", "comparable", "correct"]

SLIPS = (drop_failures, drop_dropouts, drop_outliers)
FACTORS = (align_fold_changes, remove_batch_effects, remove_loading, remove_gains, convert_steady_states)
#: What each step did, for a paper's methods section.
METHODS: dict[Callable[[Dataset], Corrected], str] = {
    drop_failures: "Failed samples were excluded.",
    drop_dropouts: "Zeros that neighbouring samples contradicted were excluded as dropouts.",
    drop_outliers: "Values far outside their replicates and neighbours in time were excluded as outliers.",
    align_fold_changes: "Series of fold changes were aligned, gene by gene, at the state that they shared.",
    remove_batch_effects: "Batch effects were removed gene by gene, with empirical Bayes shrinkage.",
    remove_loading: "Each sample was divided by a loading factor that was estimated from all genes.",
    remove_gains: "Each series was divided by a gain that was estimated from all genes.",
    convert_steady_states: "The steady states were rescaled to the unit of the series.",
    weigh_samples: "Samples were weighted by their depth or their number of cells.",
    bin_dense_series: "Densely sampled series were reduced to bins in time.",
}


def correct(data: Dataset) -> Corrected:
    """Make each correction that the data gives evidence for. The genes, series and scale stay the same."""
    return _then(_sample_by_sample(data), bin_dense_series)


def comparable(training: Dataset, data: Dataset) -> tuple[Dataset, Dataset]:
    """Some of the data, corrected by itself, and all of it in the same units: both linear, and not binned."""
    seen, every = (_sample_by_sample(part).data.linear() for part in (training, data))
    known = {part.name: part.levels for part in every.series}
    own, same = (
        np.vstack(levels)
        for levels in zip(*((p.levels, known[p.name][: len(p.times)]) for p in seen.series), strict=True)
    )
    factors = np.nan_to_num(median(own / np.where(same != 0, same, np.nan)), nan=1)
    return seen, every.with_values(lambda values: values * factors)


def _sample_by_sample(data: Dataset) -> Corrected:
    done = Corrected(data)
    # These need to know whether the values are levels or logarithms.
    if not data.scale_doubt():
        done = cleaned = reduce(_then, SLIPS, done)
        done = reduce(_then, FACTORS, done)
        # Loading and batches hide the lesser outliers.
        if done.data is not cleaned.data:
            done = _then(done, drop_outliers)
        done = replace(done, notes=slip_notes(done.table, data) + done.notes)
    return _then(done, weigh_samples)


def _then(done: Corrected, step: Callable[[Dataset], Corrected]) -> Corrected:
    later = step(done.data)
    new = later.data is not done.data and METHODS[step] not in done.methods
    return done + replace(later, methods=(METHODS[step],) * new)
