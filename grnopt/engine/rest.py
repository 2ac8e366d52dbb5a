"""Where each target would come to rest, if the other genes stayed at the levels of a steady state.

    rest = level - rate(level) / (d rate / d level)

This is one step of Newton's method, which is exact where decay is linear, and moves nothing at a true rest.
"""

import numpy as np
from scipy.sparse import csr_array

from grnopt.engine.experiment import Experiment
from grnopt.engine.law import RateLaw
from grnopt.engine.layout import Layout

#: A gene's pull back to rest counts as at least this in a sampling interval.
LEAST_PULL = 1e-3


def resting_levels(law: RateLaw, experiment: Experiment, layout: Layout, values: np.ndarray) -> np.ndarray:
    """`levels[individual, state, target]` from `values[slot, individual]`."""
    levels = np.maximum(experiment.resting, experiment.floor if law.positive else -np.inf).T[:, None]
    own, nudge = levels[layout.targets], 1e-3 * experiment.top[layout.targets, None, None]
    gene = [values[layout.span(name), :, None] for name in layout.gene_parameters]
    read = levels[layout.edge_regulator]
    sums = _sums(law, layout, values, read)
    (rate,) = law.numpy_rate(own, *sums, *gene)
    if layout.is_self_edge.any():
        sums = _sums(
            law, layout, values, read + nudge[layout.edge_target] * layout.is_self_edge[:, None, None]
        )
    (nudged,) = law.numpy_rate(own + nudge, *sums, *gene)
    move = rate / np.maximum(rate - nudged, nudge * (LEAST_PULL / experiment.interval))
    return (own + move * nudge).transpose(1, 2, 0)


def _sums(law: RateLaw, layout: Layout, values: np.ndarray, read: np.ndarray) -> list[np.ndarray]:
    """Each term's sums `[target, individual, state]`. Only edges unlike the last individual's are redone."""
    count, on = values.shape[1], values[layout.span("on")]
    edge = np.array([values[layout.span(name)] for name in layout.edge_parameters])
    own = (edge != edge[..., -1:]).any(axis=0) | (np.arange(count) == count - 1)
    which, individual = np.nonzero(own)
    number = np.cumsum(own).reshape(own.shape) - 1
    rows = (layout.edge_target[:, None] * count + np.arange(count)).ravel()
    summing = csr_array(
        (on.ravel(), (rows, np.where(own, number, number[:, -1:]).ravel())),
        shape=(len(layout.targets) * count, len(which)),
    )
    read = read[which, 0]
    terms = law.numpy_terms(read, *edge[:, which, individual, None])
    return [(summing @ np.broadcast_to(t, read.shape)).reshape(len(layout.targets), count, -1) for t in terms]
