"""Curves in time for what is not simulated: the inputs, and the regulators of a gene that is fitted alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from grnopt.data.inputs import ABSENT, Profile
from grnopt.engine.timeline import Timeline

#: `(times, levels[time, gene]) -> curve`, where `curve(times, derivative)` is cubic between the times.
Interpolation = Callable[[np.ndarray, np.ndarray], Callable[..., Any]]


@dataclass(frozen=True, eq=False)
class Profiles:
    """Cubics in the share of a piece, `[power, piece, gene]`, for the level and for its hidden protein.

    The protein is exact: its cubic, plus `transient[piece, gene]` fading at `fading[piece]`.
    """

    level: np.ndarray
    protein: np.ndarray
    transient: np.ndarray
    fading: np.ndarray

    @classmethod
    def of(
        cls, timeline: Timeline, curves: Sequence[Callable[..., Any]], lag: float, protein_start: np.ndarray
    ) -> "Profiles":
        """From a curve for each course, and `protein_start[course, gene]`."""
        spans = [timeline.pieces(course) for course in range(len(curves))]
        cubics = [_cubic(f, timeline.start[s], timeline.width[s]) for f, s in zip(curves, spans, strict=True)]
        level = np.concatenate(cubics, axis=1)
        if lag == 0:
            return cls(level, level, np.zeros_like(level[0]), np.zeros_like(timeline.width))

        fading = timeline.width / lag
        protein, transient = level.copy(), np.empty_like(level[0])
        for power in (2, 1, 0):
            protein[power] -= (power + 1) * protein[power + 1] / fading[:, None]
        for span, value in zip(spans, protein_start, strict=True):
            for piece in range(span.start, span.stop):
                transient[piece] = value - protein[0, piece]
                value = protein[:, piece].sum(axis=0) + transient[piece] * np.exp(-fading[piece])
        return cls(level, protein, transient, fading)

    @classmethod
    def of_inputs(cls, timeline: Timeline, inputs: Sequence[Sequence[Profile]]) -> "Profiles":
        """From `inputs[input][course]`, on a timeline that is cut at their `corners`. They have no lag."""
        ends = np.zeros((2, len(timeline.start), len(inputs)))
        for course, profiles in enumerate(zip(*inputs, strict=True)):
            span = timeline.pieces(course)
            bounds = timeline.bounds[:, span]
            for column, profile in enumerate(profiles):
                if profile is not ABSENT:
                    ends[:, span, column] = profile.ends(*bounds)
        return cls._straight(*ends)

    @classmethod
    def through(cls, timeline: Timeline, levels: np.ndarray) -> "Profiles":
        """Inputs that run straight between `levels[sample, input]`."""
        courses = zip(
            *(np.split(a, timeline.first_sample[1:-1]) for a in (timeline.times, levels)), strict=True
        )
        lines = [scipy.interpolate.make_interp_spline(times, values, k=1) for times, values in courses]
        return cls._straight(
            *np.hstack([f(timeline.bounds[:, timeline.pieces(k)]) for k, f in enumerate(lines)])
        )

    @classmethod
    def _straight(cls, first: np.ndarray, last: np.ndarray) -> "Profiles":
        level = np.stack([first, last - first, 0 * first, 0 * first])
        return cls(level, level, np.zeros_like(first), np.zeros(len(first)))

    def followed_by(self, inputs: "Profiles") -> "Profiles":
        return self._with(lambda name: np.concatenate([getattr(self, name), getattr(inputs, name)], -1))

    def select(self, genes: np.ndarray) -> "Profiles":
        return self._with(lambda name: getattr(self, name).take(genes, axis=-1))

    def at(self, pieces: np.ndarray) -> "Profiles":
        return replace(
            self._with(lambda name: getattr(self, name)[..., pieces, :]), fading=self.fading[pieces]
        )

    def _with(self, changed: Callable[[str], np.ndarray]) -> "Profiles":
        level = changed("level")
        # With no lag, one array serves for both.
        protein = level if self.protein is self.level else changed("protein")
        return replace(self, level=level, protein=protein, transient=changed("transient"))

    def levels(self, pieces: np.ndarray | slice, share: np.ndarray | float) -> np.ndarray:
        """`levels[piece, gene]`, a `share` of the way through each piece."""
        return _evaluate(self.level[:, pieces], share)

    def proteins(self, pieces: np.ndarray | slice, share: np.ndarray | float) -> np.ndarray:
        if self.protein is self.level:
            return self.levels(pieces, share)
        fade = np.exp(-self.fading[pieces] * share)[:, None]
        return _evaluate(self.protein[:, pieces], share) + self.transient[pieces] * fade


def corners(inputs: Sequence[Sequence[Profile]]) -> list[np.ndarray]:
    """For each course, the times at which any of `inputs[input][course]` jumps or bends."""
    return [
        np.concatenate([profile.corners for profile in set(course)]) for course in zip(*inputs, strict=True)
    ]


def _cubic(curve: Callable[..., Any], start: np.ndarray, width: np.ndarray) -> np.ndarray:
    # Values and slopes at both ends determine the cubic.
    a, b = curve(start, 0), curve(start + width, 0)
    da, db = (curve(times, 1) * width[:, None] for times in (start, start + width))
    return np.stack([a, da, 3 * (b - a) - 2 * da - db, 2 * (a - b) + da + db])


def _evaluate(cubic: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    s = np.reshape(share, (-1, 1))
    value = s * cubic[3]
    for power in (2, 1):
        value += cubic[power]
        value *= s
    value += cubic[0]
    return value
