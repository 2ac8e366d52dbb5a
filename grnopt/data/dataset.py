"""Expression levels over time, as every method sees them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from grnopt.data.description import replicate_line, series_name, time_lines
from grnopt.data.inputs import Profile
from grnopt.data.scales import doubt_about
from grnopt.data.wording import counted, listed
from grnopt.errors import InputError

Scale = Literal["linear", "log2", "log10", "ln"]
LOG_BASES = {"log2": 2.0, "log10": 10.0, "ln": np.e}


@dataclass(frozen=True, eq=False)
class Series:
    """One time course: `replicates[replicate, time, gene]` at increasing `times`, with NaN for gaps.

    `perturbation` gives each mutated gene's share of its normal expression: 0 is a knockout. An input
    that `inputs` lacks is 0 in this series.

    What is known of each sample is `[replicate, time]`, or None: its name among the `labels`, its name
    among the `batches`, the size factor in `depths` that its raw counts were divided by, and the number of
    single `cells` that it sums. `weights[replicate, time, gene]` are precisions, where 1 is the usual one.
    """

    name: str
    times: np.ndarray
    replicates: np.ndarray
    perturbation: Mapping[str, float] = field(default_factory=dict)
    _: KW_ONLY
    inputs: Mapping[str, Profile] = field(default_factory=dict)
    labels: np.ndarray | None = None
    batches: np.ndarray | None = None
    depths: np.ndarray | None = None
    cells: np.ndarray | None = None
    weights: np.ndarray | None = None

    @cached_property
    def counts(self) -> np.ndarray:
        """How many replicates were measured, each counted by its weight: `counts[time, gene]`."""
        measured = np.isfinite(self.replicates)
        return (measured if self.weights is None else measured * self.weights).sum(axis=0)

    @cached_property
    def levels(self) -> np.ndarray:
        """The mean of the replicates: `levels[time, gene]`, NaN where none was measured."""
        weighted = self.replicates if self.weights is None else self.replicates * self.weights
        return np.nansum(weighted, axis=0) / np.where(self.counts, self.counts, np.nan)

    def at(self, times: np.ndarray | slice) -> "Series":
        """Only the times at these positions."""
        names = ("replicates", "labels", "batches", "depths", "cells", "weights")
        arrays = {name: array[:, times] for name in names if (array := getattr(self, name)) is not None}
        return replace(self, times=self.times[times], **arrays)


@dataclass(frozen=True, eq=False)
class SteadyState:
    """One sample at rest: `levels[gene]`, with a perturbation as in `Series`, and constant `inputs`."""

    name: str
    levels: np.ndarray
    perturbation: Mapping[str, float] = field(default_factory=dict)
    inputs: Mapping[str, float] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Series and steady states over the same genes.

    Values are held as given, on `scale`, which is None if the user did not say. `notes` tells how the
    files were read, and `sources` maps each file's name to its SHA-256. `doubt` is the reader's verdict on
    the whole of the files: why they do not look like linear levels, or "" if they do. `left_out` are
    the files' genes that were not selected, and `read_with` the options that `read` was given.
    `symbols` gives the genes that have one a name to show beside their identifier. `files` are the sources
    that hold the time courses, and `unselected` is the data before `read` chose its genes.
    """

    genes: tuple[str, ...]
    series: tuple[Series, ...]
    steady: tuple[SteadyState, ...] = ()
    scale: Scale | None = None
    time_unit: str | None = None
    notes: tuple[str, ...] = ()
    sources: Mapping[str, str] = field(default_factory=dict)
    doubt: str | None = None
    left_out: frozenset[str] = frozenset()
    read_with: Mapping[str, Any] = field(default_factory=dict)
    symbols: Mapping[str, str] = field(default_factory=dict)
    files: tuple[str, ...] = ()
    unselected: "Dataset | None" = None

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The names of the inputs that any series or steady state has."""
        return tuple(sorted({name for part in self.series + self.steady for name in part.inputs}))

    @cached_property
    def index(self) -> dict[str, int]:
        """Each gene's column."""
        return {gene: column for column, gene in enumerate(self.genes)}

    @cached_property
    def samples(self) -> np.ndarray:
        """Every series' levels, then every steady state: `samples[sample, gene]`."""
        return np.vstack([part.levels for part in self.series] + [state.levels for state in self.steady])

    def with_values(self, change: Callable[[np.ndarray], np.ndarray]) -> "Dataset":
        """Apply `change` to every array of values, whose last axis is the gene."""
        return replace(
            self,
            series=tuple(replace(part, replicates=change(part.replicates)) for part in self.series),
            steady=tuple(replace(state, levels=change(state.levels)) for state in self.steady),
        )

    def select(self, genes: Sequence[str]) -> "Dataset":
        """Only these genes, in this order."""
        if tuple(genes) == self.genes:
            return self
        columns = [self.index[gene] for gene in genes]
        left_out = self.left_out.union(self.genes).difference(genes)
        data = self.with_values(lambda values: values[..., columns])
        series = tuple(
            part if part.weights is None else replace(part, weights=part.weights[..., columns])
            for part in data.series
        )
        return replace(data, genes=tuple(genes), series=series, left_out=left_out)

    def linear(self) -> "Dataset":
        """The data as linear levels, which kinetic models need."""
        if self.scale in LOG_BASES:
            base = LOG_BASES[self.scale]
            return replace(self.with_values(lambda values: base**values), scale="linear")
        if doubt := self.scale_doubt():
            raise InputError(
                f"{next(iter(self.files), 'The data')} does not look like linear levels. {doubt}"
            )
        return replace(self, scale="linear")

    def scale_doubt(self) -> str:
        """Why data of no stated scale does not look like linear levels and what to pass, or else ""."""
        if self.scale is not None:
            return ""
        return doubt_about(self.samples) if self.doubt is None else self.doubt

    def describe(self) -> list[str]:
        """The genes, series, times, replicates, gaps and scale, in a few lines."""
        names = [series_name(part.name, part.perturbation) for part in self.series]
        cells = sum(int(part.cells.sum()) for part in self.series if part.cells is not None)
        lines = [
            f"{counted(len(self.genes), 'gene')}: {listed(self.genes, 8)}",
            f"{counted(len(names), 'series')}: {listed(names, 6)}",
            *time_lines({part.name: part.times for part in self.series}, self.time_unit),
            replicate_line([part.replicates for part in self.series], len(self.genes), cells),
        ]
        if self.inputs:
            lines.append(f"{counted(len(self.inputs), 'input')}: {listed(self.inputs)}")
        if self.steady:
            perturbed = sum(bool(state.perturbation) for state in self.steady)
            lines.append(f"{counted(len(self.steady), 'steady state')}, {perturbed:,} with a perturbed gene")
        doubt = self.scale_doubt()
        unstated = f"not given. {doubt}" if doubt else "linear (assumed; --scale changes it)"
        counts = " (normalised counts)" * any(part.depths is not None for part in self.series)
        return [*lines, f"Scale: {self.scale or unstated}{counts}"]

    def tidy(self) -> pd.DataFrame:
        """One row for each measured value of the series: series, time, gene, value."""
        tables = []
        for part in self.series:
            values = part.replicates.transpose(1, 2, 0)
            time, gene, _ = measured = np.nonzero(np.isfinite(values))
            names = np.array(self.genes, dtype=object)[gene]
            columns = {"series": part.name, "time": part.times[time], "gene": names}
            tables.append(pd.DataFrame(columns | {"value": values[measured]}))
        return pd.concat(tables, ignore_index=True)
