"""A fit's intervals, and an ensemble of other models that the data allows.

Each member is the fit to another sample of the noise, under a prior whose centre is drawn too:

    minimise |(errors - e) / noise|^2 + |(parameters - guess - d) / spread|^2,    e ~ noise, d ~ prior

This is randomised maximum likelihood (Kitanidis 1995, Water Resour Res 31:2411; Oliver, He and Reynolds
1996), which samples the posterior exactly where the model is linear.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from grnopt.engine.conversion import parameter_table, user_system
from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.engine.law import ON, START, STIMULUS
from grnopt.engine.system import System
from grnopt.estimation.intervals import intervals
from grnopt.estimation.posterior import Misfit
from grnopt.interfaces.network import among

#: Nothing about an edge is determined unless this share of the members has it.
AGREED = 0.9


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """What the data leaves open about a fit. `block` and `member` are pure tasks, for `Context.map`."""

    fitting: Fitting
    misfit: Misfit
    failed: np.ndarray
    #: Whether the model's parameters can be given in the user's units.
    converted: bool

    @classmethod
    def of(cls, fit: Fit) -> Self:
        fitting = fit.fitting.rewired(fit.fitting.edges[fit.fitting.values[fit.fitting.rows(ON)] > 0])
        converted = user_system(fitting, fitting.values, fit.failed).units is not fitting.experiment.units
        return cls(fitting, Misfit.of(fitting), fit.failed, converted)

    @property
    def blocks(self) -> list[np.ndarray]:
        return self.misfit.blocks(self.fitting)

    def block(self, targets: np.ndarray) -> np.ndarray:
        """The intervals of one of the `blocks` of targets."""
        return intervals(self.fitting.select(targets), self.misfit.select(targets), self.converted)

    def member(self, edges: pd.DataFrame, rng: np.random.Generator, steps: int) -> System | None:
        """Another model, on these edges. The starts and stimuli, which are not part of it, are held."""
        fitting, parts = self.fitting.rewired(edges), []
        for name in (START, STIMULUS):
            fitting.free[fitting.rows(name)] = False
        for targets in self.misfit.blocks(fitting):
            part, misfit = fitting.select(targets), self.misfit.select(targets)
            posterior = misfit.posterior(part)
            drawn = np.zeros(part.free.sum())
            drawn[posterior.columns.variables] = rng.normal(0, posterior.scale)
            posterior = replace(
                posterior, centre=posterior.centre + drawn, offset=rng.normal(0, misfit.spread)
            )
            parts.append(part.at(posterior.descend(part.encode(part.values), steps).positions[0]))
        system = user_system(fitting, fitting.joined(parts).values, self.failed, convert=self.converted)
        # A member that overflows in the user's units could not be stored beside the others.
        return system if (system.units is not fitting.experiment.units) == self.converted else None

    def table(
        self, blocks: Sequence[np.ndarray], networks: Sequence[pd.DataFrame], drawn: bool
    ) -> pd.DataFrame:
        """Each parameter's interval, from the blocks' and from the members' edges, which may be `drawn`.

        A switch, such as a sign, is determined if the draws agree on its edge, or the edge's size is.
        """
        fitting, parameters = self.fitting, self.fitting.model.edge_parameters
        lower, upper, determined = columns = np.empty((3, len(fitting.values)))
        for targets, found in zip(self.blocks, blocks, strict=True):
            columns[:, fitting.layout.slots_of(targets)] = found
        agreed = np.mean([among(fitting.edges, edges) for edges in networks], axis=0) >= AGREED
        sure = agreed & drawn
        for rows in (fitting.rows(parameter.name) for parameter in parameters if not parameter.switch):
            determined[rows] *= agreed
            sure |= (determined[rows] > 0) & fitting.free[rows]
        for rows in (fitting.rows(parameter.name) for parameter in parameters if parameter.switch):
            determined[rows], lower[rows], upper[rows] = (
                sure,
                lower[rows] * sure,
                np.maximum(upper[rows], ~sure),
            )

        columns[:, fitting.rows(ON)] = 1.0
        table = parameter_table(user_system(fitting, fitting.values, self.failed))
        low, high, known = (
            parameter_table(user_system(fitting, column, self.failed, convert=False)).value
            for column in columns
        )
        return table.assign(
            lower=np.fmin(low, table.value), upper=np.fmax(high, table.value), determined=known > 0
        )
