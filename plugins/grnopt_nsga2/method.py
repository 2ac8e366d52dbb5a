"""Thomas and Jin's method: dx/dt = weight H(regulator) - decay x for each connection, fitted by NSGA-II.

Regulators are read from the data. The chapter's eight set-ups are the choices of `scaling`, of `extent`,
and of the objective: `sign-split`, or `sse`, which searches the sign as a fifth variable.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from grnopt import (
    Context,
    Findings,
    Fitting,
    InputError,
    Method,
    Model,
    Objective,
    Problem,
    Result,
    Scaling,
    Units,
    among,
    option,
)
from grnopt_nsga2.refinement import refined
from grnopt_nsga2.sign_split import SHARED_SIGNS, SIGN
from grnopt_nsga2.summary import EDGE, signed_network, summarised

GENERATIONS = {"decoupled": 100, "whole": 1000}
#: Margins compare the kernel's losses, so it takes enough steps in an interval for the fastest decay.
REFINED_STEPS = 8
#: The share of a run's budget that the search leaves for the refinement.
RESERVE = 0.3
#: A gene that fits badly tries this many of the screen's next best regulators.
CANDIDATES = 4


@dataclass(frozen=True)
class HillNSGA2(Method):
    """Hill kinetics and signs for a given network, or for each gene's best regulator, by NSGA-II."""

    name = "hill-nsga2"
    procedure = "Each connection's sign and kinetics were fitted with its regulator read from the data."
    citation = "Thomas and Jin, on Hill kinetics fitted by single- and multi-objective NSGA-II"

    scaling: Scaling = option("area", "divide each gene by its area or its max, or by none")
    extent: Literal["decoupled", "whole"] = option(
        "decoupled", "search each connection alone (decoupled), or the whole network as one vector"
    )
    basal: bool = option(False, "fit a basal rate of synthesis, which is otherwise 0")
    refine: bool = option(True, "finish by least squares, with a margin for each sign and further regulators")
    odds: float = option(20.0, "a sign is 0 unless it is this many times as likely as the other", ge=1)
    further: int | None = option(
        None, "the most regulators to add to a gene that fits badly: 2, or 0 with --network", ge=0
    )
    tolerated: float = option(0.05, "a gene fits badly if its error is above this share of its peak", ge=0)

    def run(self, context: Context) -> Result:
        given = context.knowledge.network
        further = (2 * (given is None) if self.further is None else self.further) * self.refine
        screen = context.part("screen", "bayes") if given is None or further else None
        if screen is None and (given is None or further or not context.wants_fit):
            raise InputError(
                "With no screen, hill-nsga2 can only fit a --network as it is. "
                "Give one, and leave out --no-fit and hill-nsga2.further."
            )
        if screen and not context.wants_fit:
            return context.result(context.screen(screen))

        model = context.part("model", "hill", **self._stretch(context))
        objective = context.part("objective", "sign-split")
        strategy = context.part("strategy", "nsga2", generations=GENERATIONS[self.extent])
        hooks = context.hooks()
        summed = objective.offers_residuals and len(objective.goals) == 1
        squares = objective if summed else context.named("objective", "sse")
        descent = context.named("strategy", "least-squares") if self.refine else None
        if not any(parameter.name == SIGN for parameter in model.edge_parameters):
            raise InputError(
                f'hill-nsga2 needs a model with the edge switch "{SIGN}", and "{model.name}" has none. '
                "Leave out --model, or choose another --method."
            )
        residuals = np.abs if objective.offers_residuals else None
        strategy.check(Problem(np.abs, np.zeros(1), np.ones(1), len(objective.goals), residuals))

        screening = context.screen(screen) if screen else None
        scored = screening.network[screening.network.score > 0] if screening else pd.DataFrame()
        # A regulator that was not measured acts through the activity that the screen estimated, if it did.
        measured = {*context.data.genes, *context.data.inputs}
        hidden = {name: f"{name} activity" for name in {*scored.get("regulator", ())} - measured}
        if hidden:
            scored = scored.replace({"regulator": hidden})
            scored = scored[scored.regulator.isin(measured) & scored.target.isin(measured)]
        edges = _first_edges(given, scored)

        # Thomas and Jin start at random. In a long vector, a guess would take over the population at once.
        posed = replace(self._pose(context, model, objective, edges), initial="none")
        searched = context.fit(
            posed, strategy, hooks, together=self.extent == "whole", share=1 - RESERVE * self.refine
        )
        fit = searched.at(replace(searched.fitting, objective=squares, initial="guess"))
        findings = sum((part.findings(fit) for part in (model, objective, strategy, *hooks)), Findings())

        weighed = pd.DataFrame()
        if descent:
            tried = pd.concat([edges, _candidates(edges, scored)]) if further else edges
            wider = self._pose(context, model, squares, tried, steps=REFINED_STEPS, fit_starts=True)
            fitting, weighed = refined(context, wider, fit.fitting, descent, further, self.tolerated)
            fit = fit.at(fitting)
            # The refinement has given each edge a sign of its own.
            findings = replace(findings, warnings=tuple(w for w in findings.warnings if w != SHARED_SIGNS))

        result = context.result(screening, fit, findings=findings)
        network = signed_network(result, fit, weighed, edges, scored, self.odds)
        network = network.replace({"regulator": {activity: name for name, activity in hidden.items()}})
        return summarised(replace(result, network=network), context, self.tolerated)

    def _stretch(self, context: Context) -> dict[str, float]:
        """The options with which one set of Hill bounds covers every gene in this scaling."""
        data = context.data.linear()
        scaled = Units.of(data, self.scaling).scaled(data)
        own = Units.of(scaled)
        return {"lowest_peak": own.levels.min(), "highest_peak": own.levels.max(), "interval": own.time}

    def _pose(
        self, context: Context, model: Model, objective: Objective, edges: pd.DataFrame, **how: Any
    ) -> Fitting:
        """Only the genes that the edges name are carried, which keeps a genome's worth of tasks small."""
        named = replace(
            context,
            data=context.data.select(sorted({*edges.regulator, *edges.target} - {*context.data.inputs})),
        )
        targets = list(edges.target.unique())
        fitting = named.pose(model, objective, edges=edges, targets=targets, scaling=self.scaling, **how)
        pinned = not self.basal and any(parameter.name == "basal" for parameter in model.gene_parameters)
        return fitting.fixing(basal=0) if pinned else fitting


def _first_edges(given: pd.DataFrame | None, scored: pd.DataFrame) -> pd.DataFrame:
    edges = (scored.groupby("target").head(1) if given is None else given)[EDGE].drop_duplicates()
    if edges.empty:
        cause = "The screen found no edge" if given is None else "The --network has no edge"
        raise InputError(f"{cause} between genes that change over time. Give a --network that has some.")
    return edges


def _candidates(edges: pd.DataFrame, scored: pd.DataFrame) -> pd.DataFrame:
    unused = scored[scored.target.isin(edges.target) & ~among(scored, edges)]
    return unused.groupby("target").head(CANDIDATES)[EDGE]
