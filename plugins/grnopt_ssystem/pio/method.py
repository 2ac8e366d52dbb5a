"""Parameter identification and optimisation (Hsiao and Lee 2014): GA-PSO, steered by m-MPSA.

Each gene is fitted alone, on all its candidate regulators. The best run gives the model, and all runs
together give the network and the sensitive parameters. On measured data that model seldom runs free, so the
stage `coupled` then fits it again as one simulation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnopt import Context, Fit, Fitting, Hook, Part, Recipe, Result, Screening, Strategy, option
from grnopt_ssystem.model import ORDERS
from grnopt_ssystem.pio.agreement import Examined, agreed_network, edge_support
from grnopt_ssystem.pio.summary import LEAST_ORDER, before_the_stages, summarised

#: Every gene has two orders for every regulator, which is more than a course determines.
COUPLED = {"shrink": True, "most_parameters": 1500}


@dataclass(frozen=True)
class Pio(Recipe):
    """Hsiao and Lee's S-system search: GA-PSO with m-MPSA, over one or many runs."""

    name = "pio"
    citation = "Hsiao and Lee 2014, BMC Bioinformatics 15(S15):S8"
    procedure = (
        "Each gene was fitted separately, on all its candidate regulators, in {runs} independent run(s). An "
        "edge was scored by the rise in the loss when it was removed, averaged over the runs."
    )
    model = "s-system"
    objective = "relative-sse"
    strategy = "ga-pso"
    hooks = ("m-mpsa",)
    stages = ("coupled", "ensemble")

    runs: int = option(1, "how many independent searches to make; the paper makes 20", ge=1)
    fit_starts: bool = option(False, "fit each series' starting levels, which the paper does not")
    check_leaders: bool = option(True, "simulate the best of each population again, with shorter steps")

    def default_objective(self, context: Context) -> str:
        return self.objective if context.knowledge.prior is None else "structure-prior"

    def finish(
        self,
        context: Context,
        screening: Screening | None,
        fitting: Fitting,
        strategy: Strategy,
        hooks: Sequence[Hook],
    ) -> Result:
        if self.check_leaders and len(fitting.objective.goals) == 1:
            fitting = replace(fitting, checked=True)
        fits = context.fit_runs(fitting, strategy, hooks, runs=self.runs)
        parts = (fitting.model, fitting.objective, strategy, *hooks)
        runs = context.map(partial(_examined, parts), fits, "Analysing", threads=True)
        best = min(runs, key=lambda run: run.fit.loss)
        own = tuple(f"Best run: {note}" if self.runs > 1 else note for note in best.findings.notes)
        findings = replace(best.findings, notes=own) + summarised(runs)
        fit = context.refine(_holding_zeros(best.fit), *self.stages, coupled=COUPLED)
        if not np.array_equal(fit.fitting.values, best.fit.fitting.values):
            findings += before_the_stages(context.result(fit=best.fit)) + fitting.model.findings(fit)
        return context.result(screening, fit, network=agreed_network(runs), findings=findings)


def _holding_zeros(fit: Fit) -> Fit:
    """The stages fit squared errors, and would undo the structure that any other objective has paid for."""
    fitting, table = fit.fitting, fit.fitting.parameters
    if fitting.objective.offers_residuals:
        return fit
    return fit.at(fitting.fixing(table[table.parameter.isin(ORDERS) & (table.value.abs() < LEAST_ORDER)]))


def _examined(parts: Sequence[Part], fit: Fit) -> Examined:
    first, *others = (part.findings(fit) for part in parts)
    return Examined(fit, edge_support(fit), sum(others, first))
