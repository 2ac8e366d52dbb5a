"""Intervals for a fit's parameters, and an ensemble of other models that the data allows.

Each member takes its edges from one of the screen's draws, if there are any. Its parameters are those that
a fit finds on another sample of the noise, under a prior whose centre is drawn too.
"""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.engine.law import ON
from grnopt.engine.system import System
from grnopt.interfaces.screen import Screening
from grnopt.output.result import Result
from grnopt.results.model import parameter_table, user_system
from grnopt.run.posterior.descent import descend
from grnopt.run.posterior.edges import active_edges, among, rewired
from grnopt.run.posterior.intervals import intervals
from grnopt.run.posterior.misfit import BLOCK, Misfit, is_sparse
from grnopt.run.posterior.noise import Noise

if TYPE_CHECKING:
    from grnopt.run.context import Context

MEMBERS, STEPS = 20, 4
#: Nothing about an edge is determined unless this share of the members has it.
AGREED = 0.9


def with_doubt(result: Result, fit: Fit, screening: Screening | None, context: "Context") -> Result:
    """Add the `intervals` and the model's `ensemble`, unless the model is dense or the time limit passes."""
    assert result.model is not None
    if fit.failed.all() or not is_sparse(fit.fitting) or context.out_of_time():
        return result
    fitting = rewired(fit.coarsened(), active_edges(fit.fitting))
    converted = result.model.system.units is not fit.fitting.experiment.units
    ends = context.map(partial(_judge, converted), fitting.split(BLOCK), "Finding intervals", threads=True)
    noises, networks = [noise for _, noise in ends], _networks(fitting, screening, context)
    tasks = [(edges, context.rng("member", number)) for number, edges in enumerate(networks)]
    draw = partial(_member, fitting, noises, fit.failed, converted)
    members = context.map(draw, tasks, "Drawing other models", threads=True, hurried=_skipped)

    table = result.model.parameters
    columns = np.empty((len(fitting.space.values), 3))
    columns[np.argsort(fitting.layout.owner // BLOCK, kind="stable")] = np.vstack([part for part, _ in ends])
    _doubt_edges(fitting, networks, *columns.T)
    for name, column in zip(("lower", "upper", "determined"), columns.T, strict=True):
        column[fitting.layout.span(ON)] = 1.0
        table[name] = parameter_table(user_system(fitting, column, fit.failed, convert=False)).value
    table = table.assign(lower=np.fmin(table.lower, table.value), upper=np.fmax(table.upper, table.value))
    model = replace(result.model, ensemble=() if context.stages.cut else tuple(filter(None, members)))
    return replace(result, model=model, intervals=table.astype({"determined": bool}))


def _judge(converted: bool, fitting: Fitting) -> tuple[np.ndarray, Noise]:
    misfit = Misfit(fitting)
    noise = Noise.of(misfit)
    return intervals(misfit, noise, converted), noise


def _networks(fitting: Fitting, screening: Screening | None, context: "Context") -> list[pd.DataFrame]:
    """Each member's edges. Those that the fit did not take from the screen are in all."""
    edges, draws = fitting.layout.edges, screening.draws if screening else None
    if draws is None or draws.empty or context.knowledge.network is not None:
        return [edges] * MEMBERS
    assert screening and screening.supported is not None
    always = edges[~among(edges, screening.supported) | fitting.layout.is_self_edge]
    # A draw that has no edges has no rows.
    numbers = np.linspace(draws.draw.min(), draws.draw.max(), MEMBERS).round()
    return [pd.concat([draws[draws.draw == number], always]) for number in numbers]


def _member(
    fitting: Fitting,
    noises: list[Noise],
    failed: np.ndarray,
    converted: bool,
    task: tuple[pd.DataFrame, np.random.Generator],
) -> System | None:
    edges, rng = task
    fitting, parts = rewired(fitting, edges), []
    for part, noise in zip(fitting.split(BLOCK), noises, strict=True):
        misfit = Misfit(part, whole=False)
        aim = noise.spread * rng.standard_normal(noise.spread.shape)
        centre = misfit.guess + rng.standard_normal(len(misfit.guess))
        parts.append(part.with_values(descend(misfit, noise.weight, STEPS, aim, centre)[0]))
    system = user_system(fitting, fitting.joined(parts).space.values, failed, convert=converted)
    # A member that overflows in the user's units could not be stored beside the others.
    return system if (system.units is not fitting.experiment.units) == converted else None


def _skipped(task: object) -> None:
    return None


def _doubt_edges(
    fitting: Fitting,
    networks: list[pd.DataFrame],
    lower: np.ndarray,
    upper: np.ndarray,
    determined: np.ndarray,
) -> None:
    """A switch, such as a sign, is determined if the draws agree on its edge, or the edge's size is."""
    layout, parameters = fitting.layout, fitting.model.edge_parameters
    agreed = np.mean([among(layout.edges, edges) for edges in networks], axis=0) >= AGREED
    sure = agreed & ("draw" in networks[0])
    for span in (layout.span(parameter.name) for parameter in parameters if not parameter.switch):
        determined[span] *= agreed
        sure |= (determined[span] > 0) & fitting.space.free[span]
    for span in (layout.span(parameter.name) for parameter in parameters if parameter.switch):
        determined[span], lower[span], upper[span] = sure, lower[span] * sure, np.maximum(upper[span], ~sure)
