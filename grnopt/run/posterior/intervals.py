"""90% intervals for one target's parameters, given its edges, from the curvature of its loss."""

from dataclasses import replace

import numpy as np

from grnopt.results.model import in_user_units
from grnopt.results.prediction.bands import TAIL
from grnopt.run.posterior.descent import Descent
from grnopt.run.posterior.target import Noise, Target

SAMPLES = 1000
#: A logarithmic parameter is determined if its interval spans less than this factor. Another one is if
#: its interval is narrower than its own size, or than this share of its bounds, as about a true 0.
FACTOR, NARROW = 10.0, 0.05
#: The squared error, in units of the noise, that the loss of an edge must add for its sign to be known.
NEEDED = 4.0


def intervals(
    target: Target, noise: Noise, agreed: np.ndarray, rng: np.random.Generator, converted: bool
) -> np.ndarray:
    """`[slot, lower and upper and determined]`, in the user's units if the model was `converted` to them.

    Where edges have switches, nothing about one is determined unless the data needs it, and other networks
    have `agreed[edge]` on it.
    """
    layout, space, position, on = target.fitting.layout, target.space, target.position, target.on
    descent = Descent.to_data(target, noise.weight, on[None], series=True)
    errors, moved = target.errors(position[None], on[None]), descent.columns[0]
    slopes = descent.jacobian(position[None], errors, np.zeros(1, dtype=int))[0]

    # The weights are not the noise's, so the covariance is a sandwich. Heavy tails allow for few samples.
    prior, noisy = np.eye(len(moved)), slopes * (noise.weight * noise.spread)
    root = np.linalg.qr(np.vstack([noisy.T, prior]), mode="r")
    steps = rng.standard_normal((SAMPLES, len(moved))) @ root @ np.linalg.inv(slopes @ slopes.T + prior)
    steps *= np.sqrt(noise.freedom / rng.chisquare(noise.freedom, (SAMPLES, 1)))
    steps = np.clip(steps, (target.lower - position)[moved], (target.upper - position)[moved])

    slots = np.flatnonzero(space.free)[moved]
    width = np.ptp(np.quantile(steps, [TAIL, 1 - TAIL], axis=0), axis=0) * target.scale[moved]
    bounds = (space.upper - space.lower)[slots]
    linear = width < np.clip(np.abs(space.values[slots]), NARROW * bounds, bounds / 2)
    determined = np.ones(len(space.values))
    determined[slots] = np.where(space.log[slots], width < np.log(FACTOR), linear)

    ends = _ends(target, moved, steps, converted)
    switches = [p.name for p in target.fitting.model.edge_parameters if p.switch]
    if switches:
        sure = agreed & _needed(target, noise, errors[0], slopes, moved)
        for name in layout.edge_parameters:
            determined[layout.span(name)] *= sure
        for span in map(layout.span, switches):
            ends[span] = np.where(sure[:, None], ends[span], [0.0, 1.0])
    return np.column_stack([ends, determined])


def _ends(target: Target, moved: np.ndarray, steps: np.ndarray, converted: bool) -> np.ndarray:
    """A change of units can mix the parameters, but is linear in the logarithms of the logarithmic ones."""
    own = ~target.of_series[moved]
    nudge = 1e-4
    probes = np.tile(target.position, (1 + own.sum(), 1))
    probes[1 + np.arange(own.sum()), moved[own]] += nudge
    values = target.values(probes, np.tile(target.on, (len(probes), 1)))
    shown = _in_user_units(target, values) if converted else values
    log = target.space.log & (shown > 0).all(axis=1)
    value = shown[:, :1].copy()
    shown[log] = np.log(shown[log])
    slopes = (shown[:, 1:] - shown[:, :1]) / nudge
    varied = slopes.any(axis=1)
    shift = np.zeros((len(shown), 2))
    shift[varied] = np.quantile(slopes[varied] @ steps[:, own].T, [TAIL, 1 - TAIL], axis=1).T
    shift = np.column_stack([np.minimum(shift[:, 0], 0), np.maximum(shift[:, 1], 0)])
    with np.errstate(over="ignore"):
        ends = np.where(log[:, None], value * np.exp(np.where(log[:, None], shift, 0)), value + shift)
    # What is left of a bound of 0 is rounding.
    return np.where(~log[:, None] & (np.abs(ends) < 1e-6 * np.abs(value)), 0.0, ends)


def _in_user_units(target: Target, values: np.ndarray) -> np.ndarray:
    """Convert `values[slot, individual]`, as one system that has a copy of the target for each."""
    fitting, layout, count = target.fitting, target.fitting.layout, values.shape[1]
    system, edges = fitting.system(values[:, 0])[0], np.flatnonzero(target.on)
    gene_slots = np.array([layout.span(name).start for name in layout.gene_parameters], dtype=int)
    edge_slots = (
        np.array([layout.span(name).start for name in layout.edge_parameters], dtype=int)[:, None] + edges
    )
    copies = replace(
        system,
        targets=np.repeat(system.targets, count),
        edge_regulator=np.tile(system.edge_regulator, count),
        edge_target=np.repeat(np.arange(count), len(edges)),
        gene_values=values[gene_slots],
        edge_values=values[edge_slots].transpose(0, 2, 1).reshape(len(edge_slots), count * len(edges)),
        units=fitting.experiment.units,
    )
    copies, values = in_user_units(copies, fitting.model), values.copy()
    values[gene_slots] = copies.gene_values
    values[edge_slots] = copies.edge_values.reshape(len(edge_slots), count, len(edges)).transpose(0, 2, 1)
    return values


def _needed(
    target: Target, noise: Noise, errors: np.ndarray, slopes: np.ndarray, moved: np.ndarray
) -> np.ndarray:
    """For each edge, whether the other parameters could not make up for its loss."""
    edges, needed = np.flatnonzero(target.on), np.zeros(len(target.on), dtype=bool)
    if not len(edges):
        return needed
    without = target.on & (np.arange(len(target.on)) != edges[:, None])
    losses = (target.errors(np.tile(target.position, (len(edges), 1)), without) - errors) / noise.usual
    slopes = slopes / (noise.weight * noise.usual)
    curvature = slopes @ slopes.T + np.eye(len(moved))
    for edge, loss in zip(edges, losses, strict=True):
        others = target.edge[moved] != edge
        pull = slopes[others] @ loss
        needed[edge] = loss @ loss - pull @ np.linalg.solve(curvature[np.ix_(others, others)], pull) > NEEDED
    return needed
