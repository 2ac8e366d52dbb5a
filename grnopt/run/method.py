"""A method is a whole way from data to a result, and a stage is one step of it after the search."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from grnopt.data.dataset import Dataset
from grnopt.data.units import Scaling
from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.engine.posing import pose
from grnopt.engine.system import Form
from grnopt.errors import InputError
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.hooks import Hook
from grnopt.interfaces.model import Model
from grnopt.interfaces.objective import Objective
from grnopt.interfaces.part import Part, option
from grnopt.interfaces.screen import Screen, Screening
from grnopt.interfaces.strategy import Problem, Strategy
from grnopt.output.result import Result
from grnopt.run.conformance import require_losses
from grnopt.run.context import Context
from grnopt.run.scheduling.warming import warming


@dataclass(frozen=True)
class Stage(Part, ABC):
    """One step from a fit to a better one, after the search. A method lists its stages by name."""

    kind: ClassVar[str] = "stage"

    @abstractmethod
    def run(self, fit: Fit, context: Context) -> Fit:
        """Give `fit.at(fitting)` to move it, `fit.noting(findings)` to add to the result, or it as it is."""


@dataclass(frozen=True)
class Method(Part, ABC):
    kind: ClassVar[str] = "method"

    @abstractmethod
    def run(self, context: Context) -> Result: ...


@dataclass(frozen=True)
class Recipe(Method):
    """A screen, then a fit of the edges that it supports, then stages. Any may be left out.

    A subclass names its parts, or gives them as objects, and the user can swap any of them. If `strategy`
    needs a sum of squares, and the objective is some other single loss, the default is `general_strategy`.
    """

    name = "recipe"
    screen: ClassVar[str | Screen | None] = None
    model: ClassVar[str | Model | None] = None
    objective: ClassVar[str] = "sse"
    strategy: ClassVar[str] = "least-squares"
    general_strategy: ClassVar[str] = "nsga2"
    hooks: ClassVar[tuple[str, ...]] = ()
    stages: ClassVar[tuple[str | Stage, ...]] = (
        "mutant-edges",
        "shrinkage",
        "causes",
        "treatment",
        "coupled",
        "ensemble",
    )

    form: Form = option("decoupled", "integral, decoupled (regulators read from the data) or coupled")
    scaling: Scaling = option("max", "divide each gene by its max or its area, or by none")
    fit_starts: bool = option(True, "fit each series' starting levels, as suits noisy data")

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in ("hooks", "stages"):
            if isinstance(lone := getattr(cls, name), str | Part):
                setattr(cls, name, (lone,))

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

        objective = context.part("objective", self.default_objective(context))
        strategy = context.part("strategy", self._default_strategy(context, objective))
        hooks = context.hooks(*self.hooks)
        # Whatever would refuse the fit should do so before a long screen.
        context.choices.stages(self.stages)
        residuals = np.abs if objective.offers_residuals else None
        strategy.check(Problem(np.abs, np.zeros(1), np.ones(1), len(objective.goals), residuals))
        context.data.linear()

        screening = None
        if screen:
            sample = context.data.select(context.data.genes[:2])
            with warming(
                context.runner.scheduler,
                screen.precompile,
                partial(_simulate, sample, model, objective, self.form),
            ):
                screening = context.screen(screen)
        fitting = context.pose(
            model,
            objective,
            edges=screening.supported if screening and given is None else given,
            drive=screening.drive if screening else None,
            form=self.form,
            scaling=self.scaling,
            fit_starts=self.fit_starts,
        )
        require_losses(fitting)
        if screening and model.name in screening.starts and self.scaling == "max":
            starts = screening.starts[model.name]
            # The screen has weighed signs and stimuli against the noise, which a fit would not.
            switches = [parameter.name for parameter in model.edge_parameters if parameter.switch]
            fitting = fitting.starting_at(starts).fixing(starts[starts.parameter.isin(switches)])
            free, stimulus = fitting.free.copy(), fitting.rows("stimulus")
            free[stimulus] &= fitting.values[stimulus] != 0
            fitting = replace(fitting.with_values(fitting.values, free), initial="estimate")
        return self.finish(context, screening, fitting, strategy, hooks)

    def default_objective(self, context: Context) -> str:
        return self.objective

    def _default_strategy(self, context: Context, objective: Objective) -> str:
        offers = context.choices.registry.offers
        if not {("strategy", self.strategy), ("strategy", self.general_strategy)} <= offers.keys():
            return self.strategy
        usual = offers["strategy", self.strategy][0].part
        assert issubclass(usual, Strategy)
        unsuited = usual.needs_residuals and not objective.offers_residuals and len(objective.goals) == 1
        return self.general_strategy if unsuited else self.strategy

    def finish(
        self,
        context: Context,
        screening: Screening | None,
        fitting: Fitting,
        strategy: Strategy,
        hooks: Sequence[Hook],
    ) -> Result:
        """Solve the posed problem, and take it through the stages. A method may override this."""
        fit = context.refine(context.fit(fitting, strategy, hooks), *self.stages)
        parts = (fitting.model, fitting.objective, strategy, *hooks)
        return context.result(
            screening, fit, findings=sum((part.findings(fit) for part in parts), Findings())
        )


def _simulate(data: Dataset, model: Model, objective: Objective, form: Form) -> None:
    """For the kernel that it compiles."""
    pose(data, model, objective, form=form).trial().predict()
