"""Parameter identification and optimisation (Hsiao and Lee 2014): GA-PSO, steered by m-MPSA.

Each gene is fitted alone, on all its candidate regulators. The best run gives the model, and all runs
together give the network and the critical parameters.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from grnopt import Context, Fit, Fitting, Hook, Part, Recipe, Result, Screening, Strategy, option
from grnopt_ssystem.checking import Checked
from grnopt_ssystem.pio.agreement import Examined, agreed_network, edge_support
from grnopt_ssystem.pio.summary import summarised


@dataclass(frozen=True)
class Pio(Recipe):
    """Hsiao and Lee's S-system search: GA-PSO with m-MPSA, over one or many runs."""

    name = "pio"
    citation = "Hsiao and Lee 2014, BMC Bioinformatics 15(S15):S8"
    model = "s-system"
    objective = "relative-sse"
    strategy = "ga-pso"
    hooks = ("m-mpsa",)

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
            fitting = Checked.of(fitting)
        fits = context.fit_runs(fitting, strategy, hooks, runs=self.runs)
        parts = (fitting.model, fitting.objective, strategy, *hooks)
        runs = context.map(partial(_examined, parts), fits, "Analysing", threads=True)
        best = min(runs, key=lambda run: run.fit.loss)
        findings = best.findings + summarised(runs)
        return context.result(screening, best.fit, network=agreed_network(runs), findings=findings)


def _examined(parts: Sequence[Part], fit: Fit) -> Examined:
    first, *others = (part.findings(fit) for part in parts)
    return Examined(fit, edge_support(fit), sum(others, first))
