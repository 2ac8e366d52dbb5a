"""Allow for how the experiment was done, before any method sees the data."""

from grnopt.corrections.baselines import align_fold_changes
from grnopt.corrections.batches import remove_batch_effects
from grnopt.corrections.corrected import Corrected
from grnopt.corrections.dense import bin_dense_series
from grnopt.corrections.gains import remove_gains
from grnopt.corrections.loading import remove_loading
from grnopt.corrections.slips import drop_dropouts, drop_failures, drop_outliers
from grnopt.corrections.steady import convert_steady_states
from grnopt.corrections.weights import weigh_samples
from grnopt.data.dataset import Dataset

__all__ = ["Corrected", "correct"]

#: Each of these needs to know whether the values are levels or logarithms.
ON_LEVELS = (
    drop_failures,
    drop_dropouts,
    drop_outliers,
    align_fold_changes,
    remove_batch_effects,
    remove_loading,
    remove_gains,
    # Loading and batches hide the lesser outliers.
    drop_outliers,
    convert_steady_states,
)


def correct(data: Dataset) -> Corrected:
    """Make each correction that the data gives evidence for. The genes, series and scale stay the same."""
    done = Corrected(data)
    for step in (*(() if data.scale_doubt() else ON_LEVELS), weigh_samples, bin_dense_series):
        done += step(done.data)
    return done
