"""A data set as the rows of a regression."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from grnopt import Dataset, filled

from .likelihood import AT_REST, FIRST


@dataclass(frozen=True, eq=False)
class Samples:
    """A scaled data set as one list of samples: each series in turn, then the steady states."""

    data: Dataset

    @cached_property
    def nodes(self) -> np.ndarray:
        """The names of all that can regulate: the genes, then the inputs."""
        return np.array(self.data.genes + self.data.inputs, dtype=object)

    @cached_property
    def doses(self) -> dict[str, np.ndarray]:
        """The values that each input takes. One that is never on, as in a part of the data, counts as 1."""
        series, steady = self.data.series, self.data.steady
        taken = {
            name: np.hstack(
                [part.inputs[name].values for part in series if name in part.inputs]
                + [state.inputs.get(name, 0) for state in steady]
            )
            for name in self.data.inputs
        }
        return {name: values if values.any() else np.ones(1) for name, values in taken.items()}

    @cached_property
    def series(self) -> np.ndarray:
        """Each sample's series. A steady state counts as a series of its own."""
        sizes = [len(part.times) for part in self.data.series] + [1] * len(self.data.steady)
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def times(self) -> np.ndarray:
        return np.concatenate([part.times for part in self.data.series] + [np.zeros(len(self.data.steady))])

    @cached_property
    def first(self) -> np.ndarray:
        """The first sample of each sample's series."""
        return np.searchsorted(self.series, self.series)

    @cached_property
    def kind(self) -> np.ndarray:
        starts = np.where(self.first == np.arange(len(self.first)), FIRST, 0)
        return np.where(self.series >= len(self.data.series), AT_REST, starts)

    @cached_property
    def steps(self) -> np.ndarray:
        """The time since the sample before, or 0 where there is none."""
        return np.where(self.kind, 0, np.diff(self.times, prepend=0))

    @cached_property
    def inside(self) -> np.ndarray:
        """Whether each sample has one before it and one after it in its series."""
        return (self.kind == 0) & (np.roll(self.kind, -1) == 0)

    @cached_property
    def shares(self) -> np.ndarray:
        """`shares[sample, gene]` of normal expression: below 1 where the gene is mutated."""
        shares = np.ones((self.series[-1] + 1, len(self.data.genes)), np.float32)
        for row, part in enumerate(self.data.series + self.data.steady):
            for gene in part.perturbation.keys() & self.data.index.keys():
                shares[row, self.data.index[gene]] = part.perturbation[gene]
        return shares[self.series]

    @cached_property
    def mutants(self) -> np.ndarray:
        """Whether each sample is a mutant at rest."""
        return (self.kind == AT_REST) & (self.shares != 1).any(axis=1)

    @cached_property
    def levels(self) -> np.ndarray:
        """`levels[sample, gene]` as regulators act: gaps are bridged, and a knockout is 0."""
        parts = [filled(part.times, part.levels) for part in self.data.series]
        levels = np.vstack(parts + [state.levels for state in self.data.steady])
        usual = np.nansum(levels, axis=0) / np.maximum(np.isfinite(levels).sum(axis=0), 1)
        levels = np.where(np.isnan(levels), usual * self.shares, levels)
        return np.where(self.shares == 0, 0, np.maximum(levels, 0))

    @cached_property
    def typical(self) -> np.ndarray:
        """The levels under a running median of three, so that a sample's own noise hardly shows in them."""
        inside = self.inside[:, None]
        before, after = np.roll(self.levels, 1, axis=0), np.roll(self.levels, -1, axis=0)
        return np.where(
            inside, np.clip(self.levels, np.minimum(before, after), np.maximum(before, after)), self.levels
        )

    @cached_property
    def precision(self) -> np.ndarray:
        """`precision[sample, gene]`: summed weights of the replicates that tell of a gene's regulation."""
        return self._own([part.counts for part in self.data.series])

    @cached_property
    def replicates(self) -> np.ndarray:
        """`replicates[sample, gene]`: how many those are."""
        weights = (
            np.isfinite(p.replicates) * (1 if p.weights is None else p.weights > 0) for p in self.data.series
        )
        return self._own([measured.sum(axis=0) for measured in weights])

    def _own(self, series: list[np.ndarray]) -> np.ndarray:
        return np.vstack(series + [np.isfinite(state.levels) for state in self.data.steady]) * (
            self.shares == 1
        )

    def bridging_errors(self, courses: np.ndarray) -> np.ndarray:
        """What a straight line across each gap would miss of `courses[sample, gene]`."""
        errors = np.zeros_like(courses)
        for place, part in enumerate(self.data.series):
            own = courses[self.series == place]
            errors[self.series == place] = filled(part.times, np.where(part.counts, own, np.nan)) - own
        return np.nan_to_num(errors) * (self.shares == 1)

    def named(self, edges: pd.DataFrame) -> pd.DataFrame:
        """With names in place of the nodes in the columns regulator and target."""
        return edges.assign(regulator=self.nodes[edges.regulator], target=self.nodes[edges.target])

    def fading(self, decay: float | np.ndarray) -> np.ndarray:
        """What is left, at each sample, of a disturbance at the start of its series."""
        return np.exp(-decay * (self.times - self.times[self.first])) * (self.kind != AT_REST)
