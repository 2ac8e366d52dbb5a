"""A method is a whole way from data to a result."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from grnopt.data.units import Scaling
from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.engine.system import Form
from grnopt.errors import InputError
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.hooks import Hook
from grnopt.interfaces.part import Part, option
from grnopt.interfaces.screen import Screening
from grnopt.interfaces.strategy import Problem, Strategy
from grnopt.output.result import Result
from grnopt.run.context import Context
from grnopt.run.posterior.misfit import is_sparse
from grnopt.run.posterior.refinement import refined

#: A model that runs astray is fitted again as one simulation, if it has at most this many parameters.
MOST_COUPLED = 500


@dataclass(frozen=True)
class Method(Part, ABC):
    kind: ClassVar[str] = "method"

    @abstractmethod
    def run(self, context: Context) -> Result: ...


@dataclass(frozen=True)
class Recipe(Method):
    """A screen, then a fit of the edges that it supports. Either may be left out.

    A subclass names its parts, and the user can swap any of them.
    """

    name = "recipe"
    screen: ClassVar[str | None] = None
    model: ClassVar[str | None] = None
    objective: ClassVar[str] = "sse"
    strategy: ClassVar[str] = "least-squares"
    hooks: ClassVar[tuple[str, ...]] = ()

    form: Form = option("decoupled", "integral, decoupled (regulators read from the data) or coupled")
    scaling: Scaling = option("max", "divide each gene by its max or its area, or by none")
    fit_starts: bool = option(True, "fit each series' starting levels, as suits noisy data")

    def run(self, context: Context) -> Result:
        given = context.knowledge.network
        screen = context.part("screen", self.screen if given is None else None)
        model = context.part("model", self.model) if context.wants_fit else None
        if model is None:
            if screen is None:
                raise InputError(
                    "With no screen and no fit there is nothing to do. Choose a --screen or a --model."
                )
            return context.result(context.screen(screen))

        objective, strategy = (
            context.part("objective", self.default_objective(context)),
            context.part("strategy", self.strategy),
        )
        hooks = context.hooks(*self.hooks)
        # Whatever would refuse the fit should do so before a long screen.
        residuals = np.abs if objective.offers_residuals else None
        strategy.check(Problem(np.abs, np.zeros(1), np.ones(1), len(objective.goals), residuals))
        context.data.linear()

        screening = context.screen(screen) if screen else None
        fitting = context.pose(
            model,
            objective,
            edges=screening.supported if screening and given is None else given,
            drive=screening.drive if screening else None,
            form=self.form,
            scaling=self.scaling,
            fit_starts=self.fit_starts,
        )
        if screening and model.name in screening.starts and self.scaling == "max":
            starts = screening.starts[model.name]
            # The screen has weighed signs and stimuli against the noise, which a fit would not.
            switches = [parameter.name for parameter in model.edge_parameters if parameter.switch]
            fitting = fitting.starting_at(starts).fixing(starts[starts.parameter.isin(switches)])
            learned = ~np.isnan(fitting.layout.look_up(starts))
            unsupported = (fitting.parameters.parameter == "stimulus").to_numpy() & ~learned
            fitting = fitting.with_values(fitting.space.values, fitting.space.free & ~unsupported)
            if self.strategy == Recipe.strategy and self._refines(context, fitting, strategy):
                # Between a good start and the refinement, a short search is as good as a long one.
                strategy = context.part("strategy", self.strategy, starts=1, generations=5)
        return self.finish(context, screening, fitting, strategy, hooks)

    def default_objective(self, context: Context) -> str:
        return self.objective

    def finish(
        self,
        context: Context,
        screening: Screening | None,
        fitting: Fitting,
        strategy: Strategy,
        hooks: Sequence[Hook],
    ) -> Result:
        """Solve the posed problem. A method with stages of its own overrides this."""
        fit = context.fit(fitting, strategy, hooks)
        parts, notes = (fitting.model, fitting.objective, strategy, *hooks), []
        if self._refines(context, fitting, strategy) and not context.out_of_time():
            screened = screening is not None and context.knowledge.network is None
            fit = Fit.of(refined(fit.coarsened(), context, add_edges=screened), fit.outcomes)
            if (added := len(fit.fitting.layout.edges) - len(fitting.layout.edges)) > 0:
                notes.append(
                    f"Edges added to the model, beyond the screen's, to follow the mutants: {added:,}."
                )
            if _runs_astray(fit):
                whole = replace(fit.fitting, form="coupled")
                fit = context.fit(whole, context.named("strategy", Recipe.strategy, generations=30), hooks)
                notes.append(
                    "Fitted gene by gene, the model ran astray, so all genes were then fitted as one."
                )
        findings = sum((part.findings(fit) for part in parts), Findings(tuple(notes)))
        return context.result(screening, fit, findings=findings)

    def _refines(self, context: Context, fitting: Fitting, strategy: Strategy) -> bool:
        """Another objective, strategy or form, or a budget, asks for that search's own answer."""
        usual = fitting.objective.name == Recipe.objective and strategy.name == Recipe.strategy
        return usual and fitting.form == "decoupled" and np.isinf(context.evaluations) and is_sparse(fitting)


def _runs_astray(fit: Fit) -> bool:
    """Whether a small model's own errors feed back, and leave it further from the data than flat lines."""
    if fit.fitting.space.free.sum() > MOST_COUPLED or fit.failed.any():
        return False
    observed, weights = fit.fitting.experiment.observed, fit.fitting.experiment.weights
    flat = (weights * (observed - np.average(observed, axis=0, weights=weights + 1e-12)) ** 2).sum()
    return Fit.of(replace(fit.fitting, form="coupled")).loss > max(flat, 2 * fit.loss)
