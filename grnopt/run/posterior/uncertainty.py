"""Intervals for a fit's parameters, and an ensemble of other models that the data allows.

Each member takes its edges from one of the screen's draws, if there are any. Its parameters are those that
a fit would find on another sample of the noise, under a prior whose centre is drawn too.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.results.model import parameter_table, user_system
from grnopt.results.result import Result
from grnopt.run.posterior.descent import Descent
from grnopt.run.posterior.edges import widened
from grnopt.run.posterior.intervals import intervals
from grnopt.run.posterior.target import Noise, Target

if TYPE_CHECKING:
    from grnopt.run.context import Context

MEMBERS = 20
#: The members of a target choose among its own edges and this many others, the commonest in the draws.
RIVALS = 8
#: An edge's sign is not determined unless this share of the members has the edge.
AGREED = 0.9
PAIR = ["regulator", "target"]


@dataclass(frozen=True, eq=False)
class _Task:
    fitting: Fitting
    on: np.ndarray
    rng: np.random.Generator


def with_uncertainty(result: Result, fit: Fit, context: "Context") -> Result:
    """Add the `intervals` and the model's `ensemble`, unless the time limit passes first."""
    assert result.model is not None
    if fit.failed.all() or context.out_of_time():
        return result
    fitting, on = _with_rivals(fit.fitting, result.draws if context.knowledge.network is None else None)
    layout, parts = fitting.layout, fitting.split()
    first = np.searchsorted(layout.edge_target, np.arange(len(parts) + 1))
    tasks = [
        _Task(part, on[:, begin:end], context.rng("members", name))
        for part, name, begin, end in zip(parts, fitting.targets, first, first[1:], strict=False)
    ]
    converted = result.model.system.units is not fitting.experiment.units
    answers = context.map(partial(_explore, converted), tasks, "Weighing the doubt", hurried=_skipped)
    if any(answer is None for answer in answers):
        return result

    values = np.empty((len(fitting.space.values), MEMBERS + 3))
    values[np.argsort(layout.owner, kind="stable")] = np.vstack(answers)
    members = [user_system(fitting, column, fit.failed, convert=converted) for column in values.T[3:]]
    members = [member for member in members if (member.units is not fitting.experiment.units) == converted]

    table = result.model.parameters
    for name, column in zip(("lower", "upper", "determined"), values.T, strict=False):
        column[layout.span("on")] = fitting.space.values[layout.span("on")]
        table[name] = parameter_table(user_system(fitting, column, fit.failed, convert=False)).value
    model = replace(result.model, ensemble=tuple(members))
    return replace(result, model=model, intervals=table.astype({"determined": bool}))


def _with_rivals(fitting: Fitting, draws: pd.DataFrame | None) -> tuple[Fitting, np.ndarray]:
    """The fitting with the draws' other edges, and `on[member, edge]`. An edge in no draw is in all."""
    if draws is None or draws.empty:
        fitting = widened(fitting, pd.DataFrame(columns=[*PAIR, "sign"]))
        return fitting, np.tile(fitting.space.values[fitting.layout.span("on")] > 0, (MEMBERS, 1))
    numbers, drawn = np.unique(draws.draw, return_inverse=True)
    chosen = np.arange(MEMBERS) * len(numbers) // MEMBERS
    used = draws[np.isin(drawn, chosen)].groupby(PAIR, as_index=False).sign.agg(["size", "sum"])
    used = used.rename(columns={"sum": "sign"}).sort_values("size", ascending=False, kind="stable")
    fitted = fitting.layout.edges[fitting.space.values[fitting.layout.span("on")] > 0]
    rivals = used[~pd.MultiIndex.from_frame(used[PAIR]).isin(pd.MultiIndex.from_frame(fitted))]
    fitting = widened(fitting, rivals.groupby("target").head(RIVALS))

    edge = pd.MultiIndex.from_frame(fitting.layout.edges).get_indexer(pd.MultiIndex.from_frame(draws[PAIR]))
    on = np.zeros((len(numbers), len(fitting.layout.edges)), dtype=bool)
    on[drawn[edge >= 0], edge[edge >= 0]] = True
    own = fitting.space.values[fitting.layout.span("on")] > 0
    return fitting, on[chosen] | (own & (fitting.layout.is_self_edge | ~on.any(axis=0)))


def _skipped(task: _Task) -> None:
    return None


def _explore(converted: bool, task: _Task) -> np.ndarray:
    """`[slot, column]`: each slot's lower end, upper end and whether it is determined, then its members."""
    target = Target(task.fitting)
    noise = target.noise(target.position, target.on)
    ends = intervals(target, noise, task.on.mean(axis=0) >= AGREED, task.rng, converted)
    return np.hstack([ends, target.values(_members(target, noise, task.on, task.rng), task.on)])


def _members(target: Target, noise: Noise, on: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    networks, of = np.unique(on, axis=0, return_inverse=True)
    positions, others = np.tile(target.position, (len(networks), 1)), (networks != target.on).any(axis=1)
    if others.any():
        positions[others], _ = Descent.to_data(target, noise.weight, networks[others]).run(
            target.position, 4, 2.0
        )
    errors = target.errors(positions, networks)
    slopes = Descent.to_data(target, noise.weight, networks).jacobian(
        positions, errors, np.arange(len(networks))
    )

    of = of.ravel()
    aim = errors[of] + noise.spread * rng.standard_normal((len(on), len(noise.spread)))
    centre = positions[of] + rng.standard_normal(positions[of].shape)
    descent = replace(Descent.to_data(target, noise.weight, on), aim=aim, centre=centre)
    return descent.run(positions[of], 3, 0.5, slopes[of])[0]
