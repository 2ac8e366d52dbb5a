"""A fit's intervals, and an ensemble of other models that the data allows.

Each member is the fit to another sample of the noise, under a prior whose centre is drawn too:

    minimise |(errors - e) / noise|^2 + |(parameters - guess - d) / spread|^2,    e ~ noise, d ~ prior

This is randomised maximum likelihood (Kitanidis 1995, Water Resour Res 31:2411; Oliver, He and Reynolds
1996), which samples the posterior exactly where the model is linear.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from grnopt.engine.conversion import parameter_table, user_system
from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.engine.law import ON, START, STIMULUS
from grnopt.engine.system import System
from grnopt.estimation.intervals import intervals
from grnopt.estimation.least_squares import Posterior
from grnopt.estimation.posterior import Misfit
from grnopt.interfaces.network import among
from grnopt.interfaces.screen import ScreenContext

#: Nothing about an edge is determined unless this share of the members has it.
AGREED = 0.9


def with_uncertainty(
    fit: Fit, context: ScreenContext, networks: Sequence[pd.DataFrame | None], steps: int
) -> Fit:
    """Add the intervals, and a member for each of the `networks`, where None stands for the fit's own edges.

    A target with other edges takes so many `steps` of least squares. The starts and stimuli, which are no
    part of a member, are held. If the time limit passes first, there is no ensemble.
    """
    fitting = fit.fitting.rewired(fit.fitting.edges[fit.fitting.on])
    converted = user_system(fitting, fitting.values, fit.failed).units is not fitting.experiment.units
    source = _Source(fitting, Misfit.of(fitting, context), fit.failed, converted)
    blocks, kinetic = source.misfit.blocks(fitting), _kinetic(fitting).free
    tasks = [(targets, context.rng("block", fitting.targets[targets[0]])) for targets in blocks]
    found = context.map(partial(source.block, len(networks), steps), tasks, "Finding intervals", threads=True)
    columns, drawn = np.empty((3, len(kinetic))), np.empty((len(networks), kinetic.sum()))
    variable = np.cumsum(kinetic) - 1
    for targets, (ends, positions) in zip(blocks, found, strict=True):
        rows = fitting.rows_of(targets)
        columns[:, rows], drawn[:, variable[rows[kinetic[rows]]]] = ends, positions

    wirings = [fitting.edges if edges is None else edges for edges in networks]
    draws = [(edges, drawn[number], context.rng("member", number)) for number, edges in enumerate(wirings)]
    members = context.map(
        partial(source.member, steps), draws, "Drawing other models", threads=True, hurried=lambda _: None
    )
    ensemble = () if None in members and context.out_of_time() else tuple(filter(None, members))
    return replace(fit, intervals=source.table(columns, wirings, networks[0] is not None), ensemble=ensemble)


@dataclass(frozen=True, eq=False)
class _Source:
    """The fit from which members are drawn. It is `converted` if it can be put in the user's units."""

    fitting: Fitting
    misfit: Misfit
    failed: np.ndarray
    converted: bool

    def block(
        self, members: int, steps: int, task: tuple[np.ndarray, Generator]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Some targets' intervals, and every member's position for them if their edges stay as they are."""
        (targets, rng), fitting = task, self.fitting.select(task[0])
        misfit, part = self.misfit.select(targets), _kinetic(fitting)
        posterior = _randomised(misfit.posterior(part), misfit, rng, members)
        positions = posterior.modes_near(part.encode(part.values), 2 * steps)
        return intervals(fitting, misfit, self.converted), positions

    def member(self, steps: int, task: tuple[pd.DataFrame, np.ndarray, Generator]) -> System | None:
        (edges, position, rng), own = task, _kinetic(self.fitting)
        wired, parts = own if edges is self.fitting.edges else own.rewired(edges), []
        # A target needs a descent of its own if its edges differ, or if the shared steps did not move it.
        moved = np.bincount(own.owner[own.free], position != own.encode(own.values), len(own.targets)) > 0
        before, after = (each.edge_target * len(each.nodes) + each.edge_regulator for each in (own, wired))
        moved[np.setxor1d(before, after) // len(own.nodes)] = False
        for block in self.misfit.blocks(wired, ~moved):
            part, misfit = wired.select(block), self.misfit.select(block)
            posterior = _randomised(misfit.posterior(part), misfit, rng, 1)
            parts.append(part.at(posterior.descend(part.encode(part.values), steps).positions[0]))
        member, kept = wired.joined(parts), np.flatnonzero(moved)
        member.values[wired.rows_of(kept)] = own.at(position).values[own.rows_of(kept)]
        system = user_system(member, member.values, self.failed, convert=self.converted)
        # A member that overflows in the user's units could not be stored beside the others.
        return system if (system.units is not member.experiment.units) == self.converted else None

    def table(self, columns: np.ndarray, networks: Sequence[pd.DataFrame], drawn: bool) -> pd.DataFrame:
        """Each parameter's interval, from the blocks' and from the members' edges, which may be `drawn`.

        A switch, such as a sign, is determined if the draws agree on its edge, or the edge's size is.
        """
        fitting, parameters = self.fitting, self.fitting.model.edge_parameters
        lower, upper, determined = columns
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


def _kinetic(fitting: Fitting) -> Fitting:
    free = fitting.free.copy()
    free[fitting.rows(START)] = free[fitting.rows(STIMULUS)] = False
    return fitting.with_values(fitting.values, free)


def _randomised(posterior: Posterior, misfit: Misfit, rng: Generator, count: int) -> Posterior:
    """So many other samples of the noise, each with a prior whose centre is drawn from the prior."""
    centres = np.tile(posterior.centre, (count, 1))
    centres[:, posterior.columns.variables] += rng.normal(0, posterior.scale, (count, len(posterior.scale)))
    return replace(
        posterior, centre=centres, offset=misfit.spread * rng.standard_normal((count, *misfit.spread.shape))
    )
