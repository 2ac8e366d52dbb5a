"""A model on given edges, with a value for every parameter: how to read it, and how to edit it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from grnopt.data.inputs import Profile
from grnopt.engine.experiment import Experiment
from grnopt.engine.law import ON
from grnopt.engine.layout import Layout
from grnopt.engine.space import Space
from grnopt.engine.wiring import carry_over, rewired, turn
from grnopt.interfaces.model import Model
from grnopt.interfaces.objective import Objective
from grnopt.interfaces.screen import Knowledge


@dataclass(frozen=True, eq=False)
class Parameterised:
    """All of a `Fitting` that needs no simulation."""

    model: Model
    objective: Objective
    knowledge: Knowledge
    experiment: Experiment
    layout: Layout
    space: Space

    # The network

    @property
    def nodes(self) -> tuple[str, ...]:
        """The genes and inputs that the fitting reads."""
        return self.layout.nodes

    @property
    def targets(self) -> list[str]:
        """The genes that it fits."""
        return [self.layout.nodes[target] for target in self.layout.targets]

    @property
    def edges(self) -> pd.DataFrame:
        """The regulator and target of each edge, in the order of each edge parameter's rows."""
        return self.layout.edges

    @property
    def on(self) -> np.ndarray:
        """For each edge, whether it is switched on."""
        return self.values[self.rows(ON)] > 0

    @property
    def edge_regulator(self) -> np.ndarray:
        """Each edge's regulator, as a position in `nodes`."""
        return self.layout.edge_regulator

    @property
    def edge_target(self) -> np.ndarray:
        """Each edge's target, as a position in `targets`."""
        return self.layout.edge_target

    @property
    def is_self_edge(self) -> np.ndarray:
        return self.layout.is_self_edge

    # The data

    @property
    def observed(self) -> np.ndarray:
        """`observed[sample, node]`, 0 at a gap. The series' samples come first, then the steady states."""
        return self.experiment.observed

    @property
    def weights(self) -> np.ndarray:
        """`weights[sample, node]`: the number of replicates over the usual number, 0 at a gap."""
        return self.experiment.weights

    @property
    def floor(self) -> np.ndarray:
        """`floor[node]`: the least level that it is safe to divide by."""
        return self.experiment.floor

    @property
    def sample_series(self) -> np.ndarray:
        """The position of each sample's series, or -1 for a steady state."""
        return np.r_[self.experiment.timeline.sample_course, np.full(len(self.experiment.resting), -1)]

    @property
    def shares(self) -> np.ndarray:
        """`shares[sample, node]`: what a mutation leaves of the normal expression, or else 1."""
        experiment = self.experiment
        return np.vstack([experiment.shares[experiment.timeline.sample_course], experiment.resting_shares])

    # The parameters

    @property
    def parameters(self) -> pd.DataFrame:
        """Every parameter, its value, and whether it is `free`. The free ones are the problem's variables."""
        return self.layout.slots.assign(value=self.values, free=self.free)

    def rows(self, parameter: str) -> slice:
        """Where a parameter lies: by target, by edge or, for `start` and `stimulus`, by series and target."""
        return self.layout.span(parameter)

    def rows_of(self, targets: np.ndarray) -> np.ndarray:
        """Where the parameters of the targets at these positions lie, in the order of `select`."""
        return self.layout.slots_of(targets)

    @property
    def values(self) -> np.ndarray:
        return self.space.values

    @property
    def free(self) -> np.ndarray:
        return self.space.free

    @property
    def lower(self) -> np.ndarray:
        return self.space.lower

    @property
    def upper(self) -> np.ndarray:
        return self.space.upper

    @property
    def switches(self) -> np.ndarray:
        return self.space.switch

    @property
    def logarithmic(self) -> np.ndarray:
        return self.space.log

    @property
    def guesses(self) -> np.ndarray:
        """The model's own guesses, and the measured starts."""
        return Space.of(self.model, self.objective, self.experiment, self.layout, fit_starts=False).values

    @property
    def owner(self) -> np.ndarray:
        """Each parameter's position in `targets`."""
        return self.layout.owner

    def encode(self, values: np.ndarray) -> np.ndarray:
        """The problem's `positions[..., variable]` that stand for `values[..., parameter]`."""
        return self.space.encode(values)

    # Edits

    def at(self, position: np.ndarray) -> Self:
        """Take the values that one position of the problem stands for."""
        return self.with_values(self.space.decode(position[None])[:, 0])

    def starting_at(self, table: pd.DataFrame) -> Self:
        """Take the values that the table has, within their bounds."""
        given = self.layout.look_up(table)
        inside = np.where(self.space.free, np.clip(given, self.space.lower, self.space.upper), given)
        return self.with_values(np.where(np.isnan(given), self.space.values, inside))

    def fixing(self, table: pd.DataFrame | None = None, **parameters: float) -> Self:
        """Hold the table's rows, and every parameter of these names, at the values given."""
        given = np.full(len(self.space.values), np.nan) if table is None else self.layout.look_up(table)
        for name, value in parameters.items():
            given[self.layout.span(name)] = value
        values = np.where(np.isnan(given), self.space.values, given)
        return self.with_values(values, free=self.space.free & np.isnan(given))

    def with_values(self, values: np.ndarray, free: np.ndarray | None = None) -> Self:
        """The same problem from other values, and with other free slots, in the order of `parameters`."""
        space = replace(self.space, values=values, free=self.space.free if free is None else free)
        changed = replace(self, space=space)
        # A kernel's plan does not depend on the values.
        vars(changed).update({name: vars(self)[name] for name in ("_plan", "_rest") if name in vars(self)})
        return changed

    def bounded(self, lower: np.ndarray, upper: np.ndarray) -> Self:
        """The same problem within other bounds, in the order of `parameters`."""
        return replace(self, space=replace(self.space, lower=lower, upper=upper))

    def rewired(self, edges: pd.DataFrame) -> Self:
        """The model on exactly these edges. Those that are new start at its guess, with their `sign`."""
        layout, signs = rewired(self.layout, edges)
        space = Space.of(self.model, self.objective, self.experiment, layout, fit_starts=False)
        turn(space, layout, self.model, signs)
        carry_over(space, layout, self.space, self.layout)
        return replace(self, layout=layout, space=space)

    def stimulated_throughout(self) -> Self:
        """The same problem with the stimulus on at all times. Its weights stay as free as they were."""
        return replace(self, experiment=self.experiment.stimulated_throughout())

    def knocked_out(self, target: int) -> Self:
        """The same problem with the target at this position knocked out in every series."""
        shares = self.experiment.shares.copy()
        shares[:, self.layout.targets[target]] = 0
        return replace(self, experiment=replace(self.experiment, shares=shares))

    def with_inputs(self, inputs: Mapping[str, tuple[Profile, ...]]) -> Self:
        """More inputs for edges to read: a profile for each series, at its times, in the user's units."""
        experiment = self.experiment.with_inputs(inputs)
        return replace(self, experiment=experiment, layout=replace(self.layout, nodes=experiment.nodes))

    def select(self, targets: np.ndarray) -> Self:
        """The problem of the targets at these increasing positions, with other genes read from the data."""
        layout, nodes = self.layout.select(targets)
        space = self.space.select(self.layout.slots_of(targets))
        return replace(self, experiment=self.experiment.select(nodes), layout=layout, space=space)

    def split(self, size: int = 1) -> list[Self]:
        """One problem for each target, or each `size` of them."""
        targets = np.arange(len(self.layout.targets))
        return [self.select(targets[first : first + size]) for first in targets[::size]]

    def joined(self, parts: Sequence[Self]) -> Self:
        """This problem with the values, and the free parameters, of parts that `split` or `select` gave."""
        values, free = self.values.copy(), self.free.copy()
        position = {target: place for place, target in enumerate(self.targets)}
        for part in parts:
            slots = self.layout.slots_of(np.array([position[target] for target in part.targets]))
            values[slots], free[slots] = part.values, part.free
        return self.with_values(values, free)
