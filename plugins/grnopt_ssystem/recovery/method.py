"""Recover an S-system's structure and parameters.

1. Each gene alone: choose its kinetic orders by integral matching, which solves no ODE, and choose again
   with the gene simulated from its regulators' data.
2. All genes as one simulation, which reads no interpolated data: choose once more, among the best candidates.
3. Polish the chosen parameters under the objective.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from grnopt import Context, Findings, Fitting, Form, InputError, Method, Objective, Result, option
from grnopt_ssystem.model import ORDERS, SSystem
from grnopt_ssystem.recovery.background import background_of
from grnopt_ssystem.recovery.findings import PAIR, described, scored_network
from grnopt_ssystem.recovery.prices import prices_of
from grnopt_ssystem.recovery.selection import Chosen, Limits, select

#: A descent needs no narrow bounds, and orders on scaled levels can move a rate constant by decades.
BOUNDS = {"max_rate": 1e10, "decades": 24.0, "max_order": 4.0}
#: The coupled pass is left out past this many genes, or if its Jacobian would hold this many numbers.
MOST_COUPLED, LARGEST_JACOBIAN = 50, 3e7
#: While regulators are read from the data, errors below this are put down to the curves drawn through it.
INTERPOLATION_ERROR = 0.01
#: The polish has no prior, so it is kept from sliding along what the data leaves open: it may change a
#: rate constant by this factor, and anything else by this much.
RATE_REACH = 3.0
REACH = 0.25

Pose = Callable[..., Fitting]


@dataclass(frozen=True)
class Recovery(Method):
    """A sparse S-system: integral matching, an information criterion, and a coupled polish."""

    name = "s-system"
    procedure = (
        "The non-zero kinetic orders were chosen stepwise by the extended Bayesian information criterion, "
        "under Student's t errors."
    )
    citation = "Chen and Chen 2008, Biometrika 95:759-771"

    penalty: float = option(1.0, "multiplies the price of an order; more gives fewer edges", gt=0, le=1e6)
    most_orders: int = option(8, "the most orders of a gene, beside that of its own decay", ge=0)
    shortlist: int = option(10, "how many candidate regulators of each gene the coupled pass weighs", ge=1)
    least_noise: float = option(1e-3, "errors below this are no evidence for an order", ge=1e-8, le=1)
    least_decay: float = option(0.1, "the lowest order of a gene on its own degradation", le=1)
    form: Literal["coupled", "decoupled"] = option("coupled", "end with all genes as one, or each alone")

    def run(self, context: Context) -> Result:
        model = context.part("model", "s-system", **BOUNDS)
        objective = context.part("objective", "relative-sse", background=background_of(context.data))
        strategy = context.part("strategy", "least-squares", starts=1, generations=20)
        hooks, screen = context.hooks(), context.part("screen", None)
        screening = context.screen(screen) if screen else None
        if not isinstance(model, SSystem):
            raise InputError(f'Method "s-system" cannot fit model "{model.name}". Choose another --method.')
        pose = partial(
            self._pose,
            context,
            replace(model, log_rates=True),
            objective,
            fit_starts=True,
            drive=screening.drive if screening else None,
        )
        given = context.knowledge.network
        whole = pose(edges=screening.supported if screening and given is None else given)
        _require_residuals(whole)

        small = len(whole.targets) <= MOST_COUPLED and self._jacobian_size(whole) <= LARGEST_JACOBIAN
        coupled = self.form == "coupled" and small
        chosen = self._choose_alone(context, whole, last=not coupled)
        if coupled and not context.out_of_time():
            chosen = [self._choose_together(context, pose, _table(chosen))]
        table, form = _table(chosen), chosen[0].fitting.form
        network, findings = scored_network(table), described(table, chosen, context.data)
        if self.form == "coupled" and not coupled:
            findings += Findings(("There are too many genes to fit as one, so each was fitted alone.",))
        if not context.wants_fit:
            return context.result(screening, network=network, findings=findings)

        sparse = partial(_sparse, pose, table, max(each.fitting.steps for each in chosen))
        fit = context.fit(sparse(form), strategy, hooks)
        if form == "coupled" and fit.failed.any():
            # One gene that diverges takes the others with it.
            fit = context.fit(sparse("decoupled"), strategy, hooks)
            findings += Findings(warnings=("The coupled fit diverged, so each gene was fitted alone.",))
        findings = sum((part.findings(fit) for part in (model, objective, strategy, *hooks)), findings)
        return context.result(screening, fit, network=network, findings=findings)

    def _pose(self, context: Context, model: SSystem, objective: Objective, **how: Any) -> Fitting:
        """A decay that does not slow as the level falls would take it through 0, and the model with it."""
        fitting = context.pose(model, objective, **how)
        lower = fitting.lower.copy()
        lower[fitting.rows("h")][fitting.is_self_edge] = self.least_decay
        return fitting.bounded(lower, fitting.upper)

    def _choose_alone(self, context: Context, whole: Fitting, *, last: bool) -> list[Chosen]:
        # Each gene has two passes, and together they may spend half of the budget.
        least_noise = max(self.least_noise, INTERPOLATION_ERROR)
        limits = Limits(self.most_orders, least_noise, context.budget(4 * len(whole.targets)).evaluations)
        choose = partial(_choose, self.penalty, last)
        return context.map(
            partial(choose, limits),
            whole.split(),
            "Choosing orders",
            hurried=partial(choose, replace(limits, evaluations=0)),
        )

    def _choose_together(self, context: Context, pose: Pose, table: pd.DataFrame) -> Chosen:
        orders = table[table.parameter.isin(ORDERS) & (table.regulator != table.target)]
        edges = orders.assign(used=orders.value != 0).sort_values(["used", "evidence"], ascending=False)
        edges = edges.drop_duplicates(PAIR)
        edges = edges[edges.used | (edges.groupby("target").cumcount() < self.shortlist)]
        fitting = pose(edges=edges, form="coupled").starting_at(table)
        limits = Limits(
            self.most_orders, self.least_noise, context.budget(2).evaluations, context.out_of_time
        )
        return select(fitting, prices_of(fitting, self.penalty), limits, last=True)

    def _jacobian_size(self, whole: Fitting) -> int:
        genes, series = len(whole.targets), whole.sample_series.max() + 1
        orders = 2 * min(len(whole.edge_target), genes * (self.shortlist + 1))
        return whole.observed.size * (orders + genes * (2 + series))


def _choose(penalty: float, last: bool, limits: Limits, gene: Fitting) -> Chosen:
    prices, plain = prices_of(gene, penalty), gene.free.copy()
    # On interpolated data, an order on degradation or on a gene's own synthesis is too often a trap.
    plain[gene.rows("start")] = False
    plain[gene.rows("g")], plain[gene.rows("h")] = ~gene.is_self_edge, gene.is_self_edge
    rough = select(replace(gene, form="integral").with_values(gene.values, plain), prices, limits)
    gene = gene.with_values(rough.fitting.values)
    if rough.noise[0] <= limits.least_noise and not last:
        return rough._replace(fitting=gene)
    return select(gene, prices, limits, last=last)


def _table(chosen: list[Chosen]) -> pd.DataFrame:
    tables = [each.fitting.parameters.assign(evidence=each.evidence) for each in chosen]
    return pd.concat(tables, ignore_index=True)


def _sparse(pose: Pose, table: pd.DataFrame, steps: int, form: Form) -> Fitting:
    """The problem of the chosen orders alone, near their chosen values."""
    orders = table[table.parameter.isin(ORDERS)]
    fitting = pose(edges=orders[orders.value != 0], form=form, steps=steps)
    fitting = fitting.starting_at(table).fixing(orders[orders.value == 0])
    lower = np.where(fitting.logarithmic, fitting.values / RATE_REACH, fitting.values - REACH)
    upper = np.where(fitting.logarithmic, fitting.values * RATE_REACH, fitting.values + REACH)
    near = fitting.bounded(np.maximum(lower, fitting.lower), np.minimum(upper, fitting.upper))
    return replace(near, checked=True)


def _require_residuals(fitting: Fitting) -> None:
    objective, trial = fitting.objective, fitting.trial()
    plain = objective.offers_residuals and not objective.switches_edges and not objective.controls
    if not (plain and objective.residuals(trial).shape[1:] == trial.observed.shape):
        raise InputError(
            f'Method "s-system" chooses the edges itself, from one residual for each sample, which objective '
            f'"{objective.name}" does not give. Choose relative-sse or sse. A --prior works with either.'
        )
