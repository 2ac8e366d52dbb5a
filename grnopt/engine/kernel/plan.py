"""The fixed steps, inputs and wiring with which a kernel runs one fitting problem."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grnopt.engine.experiment import FLOOR, Experiment
from grnopt.engine.expressions import numpy_function
from grnopt.engine.kernel.lanes import WIDTH
from grnopt.engine.kernel.loading import Kernel, kernel
from grnopt.engine.kernel.source import STATE
from grnopt.engine.law import RateLaw
from grnopt.engine.layout import Layout
from grnopt.engine.system import RUNAWAY, Form

#: A positive model is stiffest as it leaves a start near 0, so its first piece gets this many times
#: the steps, and they begin short.
GRADING = 3
#: A gap of more sampling intervals than this gets longer steps, so that its cost stays bounded.
LONGEST_GAP = 1000
#: A search can settle right on its bound, as where a gene reads 0, so it lies well inside the reference's.
LIMIT = RUNAWAY / 1000
#: A gene's pull back to rest counts as at least this in a sampling interval.
LEAST_PULL = 1e-3


@dataclass(frozen=True, eq=False)
class _Steps:
    """Each step has a width, and ends at a sample or at -1. A course of n steps has 2 n + 1 nodes."""

    first: np.ndarray
    widths: np.ndarray
    stimulated: np.ndarray
    sample: np.ndarray
    node_piece: np.ndarray
    node_share: np.ndarray


class _Call:
    """A kernel's function with all its arguments but the values, which it takes in whole vectors."""

    function: Callable[..., None]
    arguments: tuple
    shape: tuple[int, int]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        size = values.shape[1]
        padded = np.empty((len(values), size + -size % WIDTH))
        padded[:, :size], padded[:, size:] = values, values[:, -1:]
        out = np.empty((*self.shape, padded.shape[1]))
        self.function(padded, out, *self.arguments)
        return out[..., :size].transpose(2, 0, 1)


class Plan(_Call):
    """Call it on `values[slot, individual]` to get `levels[individual, sample, target]`."""

    def __init__(self, law: RateLaw, experiment: Experiment, layout: Layout, form: Form, steps: int) -> None:
        compiled, targets = kernel(law), layout.targets
        lag = experiment.lag if form == "coupled" else 0.0
        grid = _steps(experiment, steps, lag, graded=law.positive and form != "integral")
        self.shape = (len(experiment.timeline.times), len(targets))

        def at_nodes(levels: np.ndarray, of: np.ndarray) -> np.ndarray:
            return np.log(np.maximum(levels, experiment.floor[of])) if law.positive else levels

        # The inputs are each regulator's protein and, for the integral form, each target's own level.
        read, source = np.unique(layout.edge_regulator, return_inverse=True)
        states = at_nodes(experiment.profiles.select(read).proteins(grid.node_piece, grid.node_share), read)
        position = np.full(len(layout.nodes), -1)
        position[targets] = np.arange(len(targets))
        simulated = position[layout.edge_regulator]
        if form == "integral":
            own = np.ascontiguousarray(
                at_nodes(
                    experiment.profiles.select(targets).levels(grid.node_piece, grid.node_share), targets
                )
            )
            states = np.hstack([states, own])
            source = np.where(layout.is_self_edge, len(read) + layout.edge_target, source)
            inner = np.zeros(len(source), dtype=bool)
        else:
            inner = simulated >= 0 if form == "coupled" else layout.is_self_edge

        # Others see a gene through its lag and mutation, in a second set of rows, if it has either.
        shares = experiment.shares[:, targets]
        relayed = form == "coupled" and (lag > 0 or bool((shares != 1).any()))
        row = simulated + len(targets) * (relayed & ~layout.is_self_edge)
        outer_first, outer_edges = _wiring(layout, ~inner, source)
        inner_first, inner_edges = _wiring(layout, inner, row)
        self.arguments = (
            grid.first, experiment.timeline.first_sample, grid.widths, grid.stimulated, grid.sample,
            _features(compiled, states), outer_first, outer_edges, inner_edges,
        )  # fmt: skip
        self.function = getattr(compiled.module, form)
        if form == "integral":
            self.arguments += (np.exp(own) if law.positive else own, own)
            return
        top = experiment.top[targets]
        bound = np.log(LIMIT) + np.abs(np.log(top)).max() if law.positive else LIMIT * top.max()
        self.arguments += (inner_first, _mutation(shares, top, law.positive), float(bound))
        if form == "coupled":
            proteins = np.maximum(experiment.protein_start, experiment.floor if law.positive else -np.inf)
            self.arguments += (relayed, lag, proteins[:, targets].copy())


class Rest(_Call):
    """Where each target would come to rest, `[individual, state, target]`, if the others stayed as measured.

        rest = level - rate(level) / (d rate / d level)

    This step of Newton's method is exact where decay is linear, and moves nothing at a true rest.
    """

    def __init__(self, law: RateLaw, experiment: Experiment, layout: Layout) -> None:
        compiled, targets, inner = kernel(law), layout.targets, layout.is_self_edge
        levels = np.maximum(experiment.resting, experiment.floor if law.positive else -np.inf)
        read, source = np.unique(layout.edge_regulator, return_inverse=True)
        inputs = _features(compiled, np.log(levels[:, read]) if law.positive else levels[:, read])
        inner_first, inner_edges = _wiring(layout, inner, source)
        self.function, self.shape = compiled.module.resting, (len(levels), len(targets))
        self.arguments = (
            experiment.series, inputs, *_wiring(layout, ~inner, source), inner_edges, inner_first,
            levels.take(targets, axis=1), 1e-3 * experiment.top[targets], LEAST_PULL / experiment.interval,
        )  # fmt: skip


def _features(compiled: Kernel, states: np.ndarray) -> np.ndarray:
    """`[..., feature]`: what the edges read of their regulators' states."""
    features = np.empty((*states.shape, len(compiled.features)))
    with np.errstate(all="ignore"):
        for k, feature in enumerate(numpy_function((STATE,), compiled.features)(states)):
            features[..., k] = feature
    return features


def _steps(experiment: Experiment, per_interval: int, lag: float, graded: bool) -> _Steps:
    timeline = experiment.timeline
    longest = min(experiment.interval / per_interval, lag or np.inf)
    # Short intervals are where the experimenter expected fast change, so they get their share of steps.
    counts = np.ceil(timeline.width / longest - 1e-6)
    counts = np.clip(counts, (per_interval + 1) // 2, per_interval * LONGEST_GAP).astype(int)
    power = np.ones(len(counts))
    if graded:
        opening = timeline.first_piece[: experiment.series]
        counts[opening] *= GRADING
        power[opening] = 2.0
    # Neighbouring steps share a node, so an input jumps within a step of no width.
    totals = counts + _jumps(experiment)
    ends = np.cumsum(totals)
    piece = np.repeat(np.arange(len(counts)), totals)
    turn = np.arange(ends[-1]) - (ends - counts)[piece]
    begin, end = ((np.maximum(turn + k, 0) / counts[piece]) ** power[piece] for k in (0, 1))

    sample = np.full(ends[-1], -1)
    later = np.flatnonzero(timeline.sample_share > 0)
    sample[ends[timeline.sample_piece[later]] - 1] = later
    first = np.concatenate([[0], ends])[timeline.first_piece]
    node_piece = np.insert(np.repeat(piece, 2), 2 * first[:-1], timeline.first_piece[:-1])
    node_share = np.insert(np.column_stack([(begin + end) / 2, end]).ravel(), 2 * first[:-1], 0.0)
    widths = (end - begin) * timeline.width[piece]
    return _Steps(first, widths, timeline.stimulated[piece], sample, node_piece, node_share)


def _jumps(experiment: Experiment) -> np.ndarray:
    """For each piece, whether an input begins it elsewhere than it ended the one before."""
    timeline = experiment.timeline
    lines = experiment.profiles.level[:2, : len(timeline.width), len(experiment.genes) :]
    jumps = ~np.isclose(lines[0], np.roll(lines.sum(axis=0), 1, axis=0), rtol=1e-9, atol=1e-14).all(axis=1)
    jumps[timeline.first_piece[:-1]] = False
    return jumps


def _wiring(layout: Layout, chosen: np.ndarray, source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each target's chosen edges begin, and for each its number and the row that it reads."""
    first = np.searchsorted(layout.edge_target[chosen], np.arange(len(layout.targets) + 1))
    # Unsigned indices spare the kernel numba's check for negative ones.
    edges = np.column_stack([np.flatnonzero(chosen), source[chosen]])
    return first.astype(np.uint32), np.ascontiguousarray(edges, dtype=np.uint32)


def _mutation(shares: np.ndarray, top: np.ndarray, positive: bool) -> np.ndarray:
    """The slope and offset that turn a state into what a mutation leaves of it: `[course, target, 2]`."""
    pair = (
        (shares > 0, np.log(np.where(shares > 0, shares, FLOOR * top))) if positive else (shares, 0 * shares)
    )
    return np.ascontiguousarray(np.stack(pair, axis=-1), dtype=float)
