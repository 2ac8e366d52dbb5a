"""Steady states by algebra, which is far quicker than integrating to them."""

import numpy as np
from scipy.sparse import csr_array

from grnopt.engine.fitting import Fitting
from grnopt.engine.law import rate_law

#: A gene's pull back to rest counts as at least this in a sampling interval.
LEAST_PULL = 0.01


def way_to_rest(fitting: Fitting, values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """`[individual, state, target]`: how far each target would move if the others stayed at their levels.

    It is one Newton step from `levels[state, gene]`, which is exact where decay is linear.
    """
    layout, experiment, law = fitting.layout, fitting.experiment, rate_law(fitting.model)
    levels = np.maximum(levels, fitting.least).T[:, None]
    own, nudge = levels[layout.targets], 1e-3 * experiment.top[layout.targets, None, None]
    gene = [values[layout.span(name), :, None] for name in layout.gene_parameters]
    inputs = levels[layout.edge_regulator]
    sums = _sums(fitting, values, inputs)
    (rate,) = law.numpy_rate(own, *sums, *gene)
    if layout.is_self_edge.any():
        sums = _sums(fitting, values, inputs + nudge[layout.edge_target] * layout.is_self_edge[:, None, None])
    (nudged,) = law.numpy_rate(own + nudge, *sums, *gene)
    return (rate / np.maximum((rate - nudged) / nudge, LEAST_PULL / experiment.interval)).transpose(1, 2, 0)


def _sums(fitting: Fitting, values: np.ndarray, inputs: np.ndarray) -> list[np.ndarray]:
    """Each term's sums `[target, individual, state]`. Only edges unlike the last individual's are redone."""
    layout, count = fitting.layout, values.shape[1]
    edge = np.array([values[layout.span(name)] for name in layout.edge_parameters])
    own = (edge != edge[..., -1:]).any(axis=0) | (np.arange(count) == count - 1)
    which, individual = np.nonzero(own)
    number = np.cumsum(own).reshape(own.shape) - 1
    rows = (layout.edge_target[:, None] * count + np.arange(count)).ravel()
    summing = csr_array(
        (np.ones(own.size), (rows, np.where(own, number, number[:, -1:]).ravel())),
        shape=(len(layout.targets) * count, len(which)),
    )
    read = inputs[which, 0]
    terms = rate_law(fitting.model).numpy_terms(read, *edge[:, which, individual, None])
    return [(summing @ np.broadcast_to(t, read.shape)).reshape(len(layout.targets), count, -1) for t in terms]
