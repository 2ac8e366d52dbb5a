"""Levenberg-Marquardt within bounds, for many starts and many independent parts at once.

    loss = deviance(residuals - offset) + sum(precision * (position - centre)^2)
    (J'WJ + precision + damping * D) move = -gradient,    D = diag(J'WJ + precision)

(Marquardt 1963, J Soc Indust Appl Math 11:431.) The Jacobian J is by finite differences. Variables that
move different residuals share a probe (Curtis, Powell and Reid 1974, J Inst Maths Applics 13:117), so all
the probes of all parts are one small population. So are the moves at several dampings.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grnopt.estimation.arrowhead import Arrowhead
from grnopt.estimation.noise import NoiseModel
from grnopt.interfaces.strategy import DIVERGED, Problem

#: The finite difference, as a share of a variable's scale.
NUDGE = 1e-6
#: A step tries these multiples of its damping, and keeps the best.
DAMPINGS = np.array([0.01, 0.1, 1.0, 30.0])
FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 1e-2, 1e-12, 1e6
#: This share of a matrix's diagonal outweighs its rounding errors.
RIDGE = 1e-13


class Iterate(NamedTuple):
    """`positions[start, variable]`, with the `losses` and the `damping` of each `[start, part]`."""

    positions: np.ndarray
    losses: np.ndarray
    damping: np.ndarray

    def unsettled(self, before: "Iterate", enough: float, *, rugged: bool = False) -> np.ndarray:
        """Whether each part has just gained more than `enough`, or may yet gain with a shorter step.

        On a `rugged` loss the shortest steps are tried too, and a short one is not expected to gain much.
        """
        gain = before.losses - self.losses
        if rugged:
            return np.where(gain > 0, (gain > enough) | (self.damping > 1), before.damping < MOST_DAMPING)
        return np.where(gain > 0, gain > enough, self.damping < 10)


class _Variables(NamedTuple):
    """The `variables` that move, and the `part`, `column` within that part, `probe` and `block` of each."""

    variables: np.ndarray
    part: np.ndarray
    column: np.ndarray
    probe: np.ndarray
    block: np.ndarray


@dataclass(frozen=True, eq=False)
class Posterior:
    """A problem's residuals, with a model of their `noise` and a normal prior: a loss of -2 log posterior.

    With neither, the loss is the problem's own sum of squares. `centre`, `precision` and `moving`, which
    marks the variables that a step may change, are `[variable]`. Switches never move. The noise is
    judged on the residuals less their `offset`.
    """

    problem: Problem
    noise: NoiseModel | None = None
    _: KW_ONLY
    centre: np.ndarray | float = 0.0
    precision: np.ndarray | float = 0.0
    moving: np.ndarray | bool = True
    offset: np.ndarray | None = None

    def residuals(self, positions: np.ndarray) -> np.ndarray:
        """`residuals[individual, sample, target]` if there is a noise model, or else by part."""
        assert self.problem.residuals
        across = len(self.noise.samples) if self.noise else self.problem.parts
        residuals = self.problem.residuals(positions).reshape(len(positions), -1, across)
        return residuals if self.offset is None else residuals - self.offset

    def losses(self, positions: np.ndarray, residuals: np.ndarray | None = None) -> np.ndarray:
        """`losses[individual, part]`. Pass the `residuals` of these positions if they are known."""
        problem = self.problem
        if self.noise is None:
            losses = problem.losses(positions)[:, :: problem.goals]
        else:
            deviance = self.noise.deviance(self.residuals(positions) if residuals is None else residuals)
            losses = deviance.reshape(len(positions), problem.parts, -1).sum(axis=2)
        return losses + problem.by_part(self.precision * (positions - self.centre) ** 2)

    def descend(
        self, position: np.ndarray, steps: int, enough: float = 0.0, *, rugged: bool = False
    ) -> Iterate:
        """Take these many steps from one position, or fewer once no part gains more than `enough`."""
        at = self.start(position[None])
        for _ in range(steps):
            before, at = at, self.step(at)
            if not at.unsettled(before, enough, rugged=rugged).any():
                break
        return at

    def modes_near(self, position: np.ndarray, steps: int) -> np.ndarray:
        """A position for each row of `offset` and `centre`, where these make many problems a little apart.

        All keep the Jacobian at the one position (the chord method), so a step is one evaluation of each.
        """
        assert self.noise and self.offset is not None
        problem, (variables, part, column, *_) = self.problem, self.columns
        plain, positions = replace(self, offset=None), np.tile(position, (len(self.offset), 1))
        (jacobian,), _ = plain.jacobian(position[None])
        prior = self.padded(self._precision)
        inverse = inverted(
            jacobian @ jacobian.swapaxes(1, 2) + np.eye(prior.shape[1]) * np.where(prior, prior, 1)[:, None]
        )
        residuals = plain.residuals(position[None]) - self.offset
        best, least = positions, self.losses(positions, residuals)
        for _ in range(steps):
            strays = self.padded(self._precision * (positions - self.centre)[:, variables])
            moves = inverse @ (jacobian @ (residuals / self.noise.scale).T + strays.transpose(1, 2, 0))
            positions = positions.copy()
            positions[:, variables] -= moves[part, column].T
            residuals = self.residuals(positions := positions.clip(problem.lower, problem.upper))
            # A step may leave a curved valley, and the next return to it further on.
            losses = self.losses(positions, residuals)
            best, least = (
                np.where((losses < least)[:, problem.owner], positions, best),
                np.minimum(losses, least),
            )
        return best

    def start(self, positions: np.ndarray) -> Iterate:
        losses = self.losses(positions)
        return Iterate(positions, losses, np.full(losses.shape, FIRST_DAMPING))

    def step(self, at: Iterate, others: np.ndarray | None = None) -> Iterate:
        """Each part of each start takes its best trial, or of `others[start, trial, variable]`, or stays."""
        trials = self.trials(at.positions, at.damping[:, None] * DAMPINGS[:, None])
        trials = trials if others is None else np.concatenate([trials, others], axis=1)
        losses = self.losses(np.concatenate(trials)).reshape(*trials.shape[:2], -1)
        better, owner = losses.min(axis=1) < at.losses, self.problem.owner
        best = np.take_along_axis(trials, losses.argmin(axis=1)[:, None, owner], axis=1)[:, 0]
        factor = np.where(better, DAMPINGS[losses[:, : len(DAMPINGS)].argmin(axis=1)], 1e4)
        return Iterate(
            np.where(better[:, owner], best, at.positions),
            np.minimum(losses.min(axis=1), at.losses),
            np.clip(at.damping * factor, LEAST_DAMPING, MOST_DAMPING),
        )

    def trials(
        self, positions: np.ndarray, dampings: np.ndarray, lengths: Sequence[float] = (1,)
    ) -> np.ndarray:
        """Where each start would go, `[start, trial, variable]`, at `dampings[start, damping, part]`.

        Each move is tried at each of these multiples of its length.
        """
        problem, (variables, part, column, *_) = self.problem, self.columns
        curvature, gradient = self.normal_equations(positions)
        here, lower, upper = positions[:, variables], problem.lower[variables], problem.upper[variables]
        loose = self.padded(np.where(gradient[:, part, column] > 0, here > lower, here < upper))
        curvature *= loose[..., None] & loose[..., None, :]
        # A floor keeps a variable that hardly matters here from being thrown to its bound.
        diagonal, scale = np.arange(loose.shape[-1]), self.padded(self.scale) + ~loose
        own = curvature[..., diagonal, diagonal]
        usual = (own * scale**2).sum(axis=-1, keepdims=True) / np.maximum(
            loose.sum(axis=-1, keepdims=True), 1
        )
        own = own + 1e-3 * usual / scale**2 + 1e-100
        ridge = np.maximum(dampings, RIDGE)[..., None] * own[:, None]
        moves = self._arrowhead.solve(curvature[:, None], ridge, -(gradient * loose)[:, None])[
            :, :, part, column
        ]
        moves = np.concatenate([length * moves for length in lengths], axis=1)
        trials = np.repeat(positions[:, None], moves.shape[1], axis=1)
        trials[..., variables] = np.clip(here[:, None] + moves, lower, upper)
        return trials

    def normal_equations(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Half the loss's curvature `[start, part, column, column]` and gradient `[start, part, column]`.

        `columns` says where each variable lies.
        """
        changes, factors = self._differences(positions)
        curvature, gradient = self._arrowhead.products(changes, self._member)
        curvature *= factors[..., None] * factors[..., None, :]
        gradient *= factors
        variables, diagonal = self.columns.variables, np.arange(gradient.shape[-1])
        curvature[..., diagonal, diagonal] += self.padded(self._precision)
        return curvature, gradient + self.padded(self._precision * (positions - self.centre)[:, variables])

    def jacobian(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slopes `[start, part, column, residual]` and residuals, each times the root of its weight."""
        (changes, factors), shared = self._differences(positions), self._arrowhead.shared
        local = changes[:, :, None, shared:-1] * self._member.T[:, None]
        slopes = np.concatenate(
            [changes[:, :, :shared], local.reshape(*local.shape[:2], -1, local.shape[-1])], axis=2
        )
        return slopes * factors[..., None], changes[:, :, -1]

    def _differences(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each probe's weighted changes `[start, part, probe, residual]`, followed by the residuals
        themselves, and the factors `[start, part, column]` that turn changes into slopes."""
        problem, (variables, _, _, probe, _) = self.problem, self.columns
        nudge = NUDGE * self.scale
        nudge = np.where(positions[:, variables] + nudge > problem.upper[variables], -nudge, nudge)
        probes = np.repeat(positions[:, None], probe.max(initial=-1) + 2, axis=1)
        probes[:, probe, variables] += nudge
        found = self.residuals(np.concatenate(probes))
        found = found.reshape(*probes.shape[:2], *found.shape[1:])
        roots = np.sqrt(self.noise.weights(found[:, -1:])) if self.noise else np.ones_like(found[:, -1:])

        def parts_first(table: np.ndarray) -> np.ndarray:
            return table.reshape(*table.shape[:2], -1, problem.parts).transpose(0, 3, 1, 2)

        changes, roots = np.array(parts_first(found), order="C"), parts_first(roots)
        here = changes[:, :, -1:].copy()
        changes -= here
        # A probe that diverged says nothing of the slope.
        limit = np.minimum(1 + (here**2).sum(axis=-1), DIVERGED / 4)
        sound = np.einsum("...r,...r", changes, changes) < limit
        if not sound.all():
            changes[~sound] = 0
        changes[:, :, -1:] = here
        changes *= roots
        return changes, self.padded(1 / nudge)

    def padded(self, values: np.ndarray) -> np.ndarray:
        """`[..., part, column]` from `[..., variable that moves]`, with 0 where a part has no more."""
        _, part, column, *_ = self.columns
        table = np.zeros((*values.shape[:-1], self.problem.parts, self._arrowhead.width), values.dtype)
        table[..., part, column] = values
        return table

    @cached_property
    def columns(self) -> _Variables:
        problem = self.problem
        variables = np.flatnonzero(self.moving & ~problem.switches & (problem.lower < problem.upper))
        part = problem.owner[variables]
        block = np.full(len(part), -1) if problem.blocks is None else problem.blocks[0][variables]
        probe = _ranks(part * (block.max(initial=0) + 2) + block)
        local, shared, column = block >= 0, probe[block < 0].max(initial=-1) + 1, probe.copy()
        column[local] += shared + np.unique_inverse(block[local])[1] * (probe[local].max(initial=0) + 1)
        probe[local] += shared
        return _Variables(variables, part, column, probe, block)

    @cached_property
    def _arrowhead(self) -> Arrowhead:
        *_, probe, block = self.columns
        shared = int(probe[block < 0].max(initial=-1)) + 1
        return Arrowhead(shared, len(np.unique(block[block >= 0])), int(probe.max(initial=-1)) + 1 - shared)

    @cached_property
    def scale(self) -> np.ndarray:
        """The usual size of a change in each variable that moves: by its prior, or else by its bounds."""
        span, known = (self.problem.upper - self.problem.lower)[self.columns.variables], self._precision > 0
        return np.where(known, (self._precision + ~known) ** -0.5, span / 10)

    @cached_property
    def _member(self) -> np.ndarray:
        """`[residual, block]`, for the blocks that have variables."""
        block = self.columns.block
        of = np.zeros(1, int) if self.problem.blocks is None else self.problem.blocks[1]
        return (of[:, None] == np.unique(block[block >= 0])).astype(float)

    @cached_property
    def _precision(self) -> np.ndarray:
        return (self.precision + np.zeros(len(self.problem.lower)))[self.columns.variables]


def inverted(curvature: np.ndarray) -> np.ndarray:
    """The inverse of each J'J + prior. A ridge stands in for a prior that steep slopes round away."""
    return np.linalg.inv(curvature * (1 + RIDGE * np.eye(curvature.shape[-1])))


def _ranks(groups: np.ndarray) -> np.ndarray:
    """Number the members of each group from 0."""
    order, ranks = np.argsort(groups, kind="stable"), np.empty_like(groups)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
