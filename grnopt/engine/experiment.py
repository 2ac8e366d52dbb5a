"""A data set laid out for fitting, in scaled units."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from grnopt.data.dataset import Dataset, Series, SteadyState
from grnopt.data.inputs import ABSENT, Profile
from grnopt.data.units import Scaling, Units, filled, rounded
from grnopt.engine.profiles import Interpolation, Profiles, corners
from grnopt.engine.timeline import Timeline
from grnopt.interfaces.screen import Drive

#: Under a logarithm or as a divisor, zeros and knockouts are read as this share of a gene's maximum.
FLOOR = 0.01
#: A steady state is fitted as a course that starts there and must still be there after this many
#: sampling intervals, so that every form of problem takes it as it is.
REST = 5.0


@dataclass(frozen=True, eq=False)
class Experiment:
    """Its courses are the data's `series`, then its steady states. `interval` is the usual time step.

    Its nodes are the `genes`, then the `inputs`, which have a profile for each series, as it was given.
    `observed` and `weights` are `[sample, node]`, and 0 at gaps. An input has no weight. `start`,
    `protein_start` and `shares` (of normal expression) are `[course, node]`. `top` and `floor` are `[node]`.
    """

    genes: tuple[str, ...]
    inputs: Mapping[str, tuple[Profile, ...]]
    courses: tuple[str, ...]
    series: int
    interval: float
    units: Units
    drive: Drive
    timeline: Timeline
    profiles: Profiles
    observed: np.ndarray
    weights: np.ndarray
    start: np.ndarray
    protein_start: np.ndarray
    shares: np.ndarray
    top: np.ndarray
    floor: np.ndarray

    @classmethod
    def of(
        cls, data: Dataset, scaling: Scaling, drive: Drive, interpolation: Interpolation | None = None
    ) -> "Experiment":
        """By default, profiles are monotone cubics, which never overshoot the data."""
        units = Units.of(data, scaling)
        given = {name: tuple(part.inputs.get(name, ABSENT) for part in data.series) for name in data.inputs}
        sizes = np.ones(len(given)) if scaling == "none" else input_sizes(data)
        data = units.scaled(data)
        interval = float(np.median(np.concatenate([np.diff(part.times) for part in data.series])))
        courses = [*data.series, *(_as_series(state, REST * interval) for state in data.steady)]
        window = drive.stimulus and tuple(map(float, units.scaled_time(np.array(drive.stimulus))))
        windows: list = [window] * len(data.series) + [None] * len(data.steady)
        inputs = [
            [_divided(course.inputs.get(name, ABSENT), size) for course in courses]
            for name, size in zip(given, sizes, strict=True)
        ]
        times = [course.times for course in courses]
        timeline = Timeline.of(times, windows, cut_at_samples=True, corners=corners(inputs))

        # A gene that a whole course lacks is read there at its usual level.
        usual = np.nanmean(data.samples, axis=0)
        complete = [filled(course.times, course.levels) for course in courses]
        complete = [np.where(np.isnan(levels), usual, levels) for levels in complete]
        through = [interpolation or PchipInterpolator] * len(data.series)
        through += [PchipInterpolator] * len(data.steady)
        curves = [f(c.times, levels) for f, c, levels in zip(through, courses, complete, strict=True)]

        shares = np.ones((len(courses), len(data.genes)))
        for row, course in zip(shares, courses, strict=True):
            for gene in course.perturbation.keys() & data.index.keys():
                row[data.index[gene]] = course.perturbation[gene]
        start = np.array([levels[0] for levels in complete])
        protein_start = start.copy()
        if drive.protein_start == "shared":
            protein_start[: len(data.series)] = start[: len(data.series)].mean(axis=0)
            protein_start = np.where(shares == 1, protein_start, start)

        counts = np.vstack([course.counts for course in courses]) * (shares == 1)[timeline.sample_course]
        top, least = np.nanmax(np.abs(data.samples), axis=0), np.nanmin(data.samples, axis=0)
        experiment = cls(
            genes=data.genes,
            inputs={},
            courses=tuple(course.name for course in courses),
            series=len(data.series),
            interval=interval,
            units=units,
            drive=drive,
            timeline=timeline,
            profiles=Profiles.of(timeline, curves, float(units.scaled_time(drive.lag)), protein_start),
            observed=np.nan_to_num(np.vstack([course.levels for course in courses])),
            weights=counts / np.median(counts[counts > 0]),
            start=start,
            protein_start=protein_start,
            shares=shares,
            top=top,
            floor=np.where(least > 0, np.minimum(FLOOR * top, least), FLOOR * top),
        )
        return experiment._with_inputs(given, sizes, inputs) if given else experiment

    def _with_inputs(
        self, given: Mapping[str, tuple[Profile, ...]], sizes: np.ndarray, scaled: list[list[Profile]]
    ) -> "Experiment":
        timeline = self.timeline
        times = np.split(timeline.times, timeline.first_sample[1:-1])
        observed = np.column_stack(
            [np.concatenate([p(at) for p, at in zip(row, times, strict=True)]) for row in scaled]
        )
        start = observed[timeline.first_sample[:-1]]
        top = np.array([max(np.abs(p.values).max(initial=0) for p in row) or 1.0 for row in scaled])
        # The least dose must differ from none, also for a model that reads 0 at the floor.
        least = [
            min((p.values[p.values > 0].min(initial=np.inf) for p in row if not p.estimated), default=np.inf)
            for row in scaled
        ]
        columns = {
            "observed": observed,
            "weights": np.zeros_like(observed),
            "start": start,
            "protein_start": start,
            "shares": np.ones_like(start),
            "top": top,
            "floor": np.minimum(FLOOR * top, np.array(least) / 10),
        }
        joined: dict = {name: np.concatenate([getattr(self, name), a], -1) for name, a in columns.items()}
        return replace(
            self,
            inputs=given,
            units=Units(self.units.time, np.r_[self.units.levels, sizes]),
            profiles=self.profiles.followed_by(Profiles.of_inputs(timeline, scaled)),
            **joined,
        )

    @property
    def nodes(self) -> tuple[str, ...]:
        return (*self.genes, *self.inputs)

    @property
    def lag(self) -> float:
        return float(self.units.scaled_time(self.drive.lag))

    def select(self, nodes: np.ndarray) -> "Experiment":
        """Only the nodes at these increasing positions."""
        count, inputs = len(self.genes), list(self.inputs.items())
        by_node = ("observed", "weights", "start", "protein_start", "shares", "top", "floor")
        return replace(
            self,
            genes=tuple(self.genes[gene] for gene in nodes[nodes < count]),
            inputs=dict(inputs[node - count] for node in nodes[nodes >= count]),
            units=Units(self.units.time, self.units.levels[nodes]),
            profiles=self.profiles.select(nodes),
            **{name: getattr(self, name)[..., nodes] for name in by_node},
        )


def input_sizes(data: Dataset) -> np.ndarray:
    """One scaled unit of each of the data's `inputs`: its largest absolute value anywhere."""
    sizes = dict.fromkeys(data.inputs, 0.0)
    for part in data.series:
        for name, profile in part.inputs.items():
            sizes[name] = max(sizes[name], np.abs(profile.values).max(initial=0))
    for state in data.steady:
        for name, value in state.inputs.items():
            sizes[name] = max(sizes[name], abs(value))
    return np.array([size or 1.0 for size in sizes.values()])


def _divided(profile: Profile, size: float) -> Profile:
    return replace(profile, values=rounded(profile.values / size))


def _as_series(state: SteadyState, rest: float) -> Series:
    levels = np.stack([np.full_like(state.levels, np.nan), state.levels])
    inputs = {name: Profile.constant(value) for name, value in state.inputs.items()}
    return Series(state.name, np.array([0.0, rest]), levels[None], state.perturbation, inputs=inputs)
