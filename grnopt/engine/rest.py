"""Where each target would come to rest, if the other genes stayed at the levels of a steady state.

    rest = level - rate(level) / (d rate / d level)

This is one step of Newton's method, which is exact where decay is linear, and moves nothing at a true rest.
"""

import numpy as np

from grnopt.engine.experiment import Experiment
from grnopt.engine.law import ON, RateLaw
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
    pull = np.maximum((rate - nudged) / nudge, LEAST_PULL / experiment.interval)
    return (own + rate / pull).transpose(1, 2, 0)


def _sums(law: RateLaw, layout: Layout, values: np.ndarray, read: np.ndarray) -> list[np.ndarray]:
    """Each term's sums `[target, individual, state]`. Only edges unlike the last individual's are redone."""
    count, edge = values.shape[1], np.array([values[layout.span(n)] for n in (*layout.edge_parameters, ON)])
    own = (edge != edge[..., -1:]).any(axis=0) | (np.arange(count) == count - 1)
    which, individual = np.nonzero(own)
    number = np.cumsum(own).reshape(own.shape) - 1
    number = np.where(own, number, number[:, -1:])
    *parameters, on = edge[:, which, individual, None]
    terms = [
        np.broadcast_to(on * term, (len(on), read.shape[2]))
        for term in law.numpy_terms(read[which, 0], *parameters)
    ]
    sums = np.zeros((len(terms), len(layout.targets), count, read.shape[2]))
    # Each turn adds one more edge of every target that has so many.
    turns = np.arange(len(number)) - np.searchsorted(layout.edge_target, layout.edge_target)
    for turn in range(turns.max(initial=-1) + 1):
        for total, term in zip(sums, terms, strict=True):
            total[layout.edge_target[turns == turn]] += term[number[turns == turn]]
    return list(sums)
