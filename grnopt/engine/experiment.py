"""A data set laid out for fitting, in scaled units."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from grnopt.data.dataset import Dataset, Series, SteadyState
from grnopt.data.units import Scaling, Units, filled
from grnopt.engine.profiles import Interpolation, Profiles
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

    `observed` and `weights` are `[sample, gene]`, and 0 at gaps. `start`, `protein_start` and `shares`
    (of normal expression) are `[course, gene]`. `top` and `floor` are `[gene]`.
    """

    genes: tuple[str, ...]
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
        data = units.scaled(data)
        interval = float(np.median(np.concatenate([np.diff(part.times) for part in data.series])))
        courses = [*data.series, *(_as_series(state, REST * interval) for state in data.steady)]
        window = drive.stimulus and tuple(map(float, units.scaled_time(np.array(drive.stimulus))))
        windows: list = [window] * len(data.series) + [None] * len(data.steady)
        timeline = Timeline.of([course.times for course in courses], windows, cut_at_samples=True)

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
        return cls(
            genes=data.genes,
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

    @property
    def lag(self) -> float:
        return float(self.units.scaled_time(self.drive.lag))

    def select(self, genes: np.ndarray) -> "Experiment":
        """Only the genes at these positions."""
        by_gene = ("observed", "weights", "start", "protein_start", "shares", "top", "floor")
        return replace(
            self,
            genes=tuple(self.genes[gene] for gene in genes),
            units=Units(self.units.time, self.units.levels[genes]),
            profiles=self.profiles.select(genes),
            **{name: getattr(self, name)[..., genes] for name in by_gene},
        )


def _as_series(state: SteadyState, rest: float) -> Series:
    levels = np.stack([np.full_like(state.levels, np.nan), state.levels])
    return Series(state.name, np.array([0.0, rest]), levels[None], state.perturbation)
