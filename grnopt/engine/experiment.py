"""A data set laid out for fitting, in scaled units."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from grnopt.data.dataset import Dataset
from grnopt.data.inputs import ABSENT, Profile
from grnopt.data.units import Scaling, Units, filled, rounded
from grnopt.engine.profiles import Interpolation, Profiles, corners
from grnopt.engine.timeline import Timeline
from grnopt.interfaces.screen import Drive

#: Under a logarithm or as a divisor, zeros and knockouts are read as this share of a gene's maximum.
FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class Experiment:
    """Its `courses` are the data's series. `interval` is a step of time that follows the genes' courses.
    They `span` these times, in the user's unit.

    Its nodes are the `genes`, then the `inputs`, which have a profile for each series, as it was given.
    `observed` and `weights` are `[sample, node]`, and 0 at gaps: the series' samples, then the steady states.
    An input has no weight. `start`, `protein_start` and `shares` (of normal expression) are `[course, node]`,
    `resting` and `resting_shares` are `[steady state, node]`, and `top` and `floor` are `[node]`.
    """

    genes: tuple[str, ...]
    inputs: Mapping[str, tuple[Profile, ...]]
    courses: tuple[str, ...]
    interval: float
    span: tuple[float, float]
    units: Units
    drive: Drive
    timeline: Timeline
    profiles: Profiles
    observed: np.ndarray
    weights: np.ndarray
    start: np.ndarray
    protein_start: np.ndarray
    shares: np.ndarray
    resting: np.ndarray
    resting_shares: np.ndarray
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
        interval = Units.of(data).time if scaling == "none" else 1.0
        span = float(min(s.times[0] for s in data.series)), float(max(s.times[-1] for s in data.series))
        data = units.scaled(data)
        courses = data.series
        window = drive.stimulus and tuple(map(float, units.scaled_time(np.array(drive.stimulus))))
        windows: list = [window] * len(courses)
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
        curves = list(map(interpolation or scipy.interpolate.PchipInterpolator, times, complete))

        shares, resting_shares = np.split(
            every := np.ones((len(courses + data.steady), len(usual))), [len(courses)]
        )
        for row, course in zip(every, courses + data.steady, strict=True):
            for gene in course.perturbation.keys() & data.index.keys():
                row[data.index[gene]] = course.perturbation[gene]
        start = np.array([levels[0] for levels in complete])
        protein_start = start.copy()
        if drive.protein_start == "shared":
            protein_start = np.where(shares == 1, start.mean(axis=0), start)

        counts = np.vstack([course.counts for course in courses]) * (shares == 1)[timeline.sample_course]
        resting = data.samples[len(counts) :]
        counts = np.vstack([counts, np.isfinite(resting) & (resting_shares == 1)])
        top, least = np.nanmax(np.abs(data.samples), axis=0), np.nanmin(data.samples, axis=0)
        experiment = cls(
            genes=data.genes,
            inputs={},
            courses=tuple(course.name for course in courses),
            interval=interval,
            span=span,
            units=units,
            drive=drive,
            timeline=timeline,
            profiles=Profiles.of(timeline, curves, float(units.scaled_time(drive.lag)), protein_start),
            observed=np.nan_to_num(data.samples),
            weights=counts / np.median(counts[counts > 0]),
            start=start,
            protein_start=protein_start,
            shares=shares,
            resting=np.where(np.isnan(resting), usual * resting_shares, resting),
            resting_shares=resting_shares,
            top=top,
            floor=np.where(least > 0, np.minimum(FLOOR * top, least), FLOOR * top),
        )
        if not given:
            return experiment
        sampled = [np.concatenate([p(at) for p, at in zip(row, times, strict=True)]) for row in inputs]
        held = [[state.inputs.get(name, 0.0) for name in given] for state in data.steady]
        observed = np.vstack([np.transpose(sampled), *(rounded(np.array(row) / sizes) for row in held)])
        # The least dose must differ from none, also for a model that reads 0 at the floor.
        doses = [
            np.concatenate([*(p.values for p in row), rested]) * (not any(p.estimated for p in row))
            for row, rested in zip(inputs, observed[len(timeline.times) :].T, strict=True)
        ]
        least = np.array([values[values > 0].min(initial=np.inf) for values in doses])
        top = input_sizes(data) / sizes
        profiles = Profiles.of_inputs(timeline, inputs)
        return experiment._followed_by(
            given, sizes, profiles, observed, top, np.minimum(FLOOR * top, least / 10)
        )

    def with_inputs(self, inputs: Mapping[str, tuple[Profile, ...]]) -> "Experiment":
        """More inputs, estimated at each series' times. A steady state has the mean of their first values."""
        levels = np.column_stack([np.concatenate([p.values for p in row]) for row in inputs.values()])
        sizes = np.where(levels.any(axis=0), np.abs(levels).max(axis=0), 1.0)
        levels, top = rounded(levels / sizes), np.ones(len(sizes))
        held = np.tile(levels[self.timeline.first_sample[:-1]].mean(axis=0), (len(self.resting), 1))
        profiles = Profiles.through(self.timeline, levels)
        return self._followed_by(inputs, sizes, profiles, np.vstack([levels, held]), top, FLOOR * top)

    def stimulated_throughout(self) -> "Experiment":
        timeline = replace(self.timeline, stimulated=np.ones_like(self.timeline.stimulated))
        return replace(self, timeline=timeline, drive=replace(self.drive, stimulus=self.span))

    def _followed_by(
        self,
        inputs: Mapping[str, tuple[Profile, ...]],
        sizes: np.ndarray,
        profiles: Profiles,
        observed: np.ndarray,
        top: np.ndarray,
        floor: np.ndarray,
    ) -> "Experiment":
        start, held = observed[self.timeline.first_sample[:-1]], observed[len(self.timeline.times) :]
        columns = {
            "observed": observed,
            "weights": np.zeros_like(observed),
            "start": start,
            "protein_start": start,
            "shares": np.ones_like(start),
            "resting": held,
            "resting_shares": np.ones_like(held),
            "top": top,
            "floor": floor,
        }
        joined: dict = {name: np.concatenate([getattr(self, name), a], -1) for name, a in columns.items()}
        return replace(
            self,
            inputs={**self.inputs, **inputs},
            units=Units(self.units.time, np.r_[self.units.levels, sizes]),
            profiles=self.profiles.followed_by(profiles),
            **joined,
        )

    @property
    def nodes(self) -> tuple[str, ...]:
        return (*self.genes, *self.inputs)

    @cached_property
    def scheduled(self) -> np.ndarray:
        """For each node, whether it is one of the user's inputs."""
        given = [not any(profile.estimated for profile in profiles) for profiles in self.inputs.values()]
        return np.array([False] * len(self.genes) + given)

    @property
    def series(self) -> int:
        return len(self.courses)

    @property
    def lag(self) -> float:
        return float(self.units.scaled_time(self.drive.lag))

    def select(self, nodes: np.ndarray) -> "Experiment":
        """Only the nodes at these increasing positions."""
        count, inputs = len(self.genes), list(self.inputs.items())
        by_node = (
            "observed",
            "weights",
            "start",
            "protein_start",
            "shares",
            "resting",
            "resting_shares",
            "top",
            "floor",
        )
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
