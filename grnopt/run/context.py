"""The few things that a method calls: get a part, screen, pose a problem, fit it, and map over tasks."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from grnopt.data.dataset import Dataset
from grnopt.data.inputs import Profile
from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.engine.metering import OverBudget
from grnopt.engine.posing import pose
from grnopt.engine.search import Budget
from grnopt.engine.solving import Fitter, SearchTask
from grnopt.errors import InputError, PluginError
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.hooks import Hook
from grnopt.interfaces.model import Model
from grnopt.interfaces.network import Network, ranked
from grnopt.interfaces.objective import Objective
from grnopt.interfaces.part import Part
from grnopt.interfaces.screen import Drive, Knowledge, Screen, Screening
from grnopt.interfaces.strategy import Strategy
from grnopt.output.result import Result
from grnopt.results.assessment import assess, history_of, network_of
from grnopt.results.prediction.interventions import ACTIVITY
from grnopt.run.choices import Choices
from grnopt.run.conformance import require_network, returned
from grnopt.run.runner import Runner

Item = TypeVar("Item")
Answer = TypeVar("Answer")

#: From a screen that does not say which edges to fit, each target takes its best this many.
SCREENED_REGULATORS = 3


@dataclass
class Context:
    """`data` holds values as given, with genes sorted and none of them constant. `genome` also has
    the genes that were set aside because they do not respond.

    `wants_fit` is false under `--no-fit`. `evaluations` is the run's budget, of which `spent` are gone.
    `screening` is what the method's screen gave, once it has run.
    """

    data: Dataset
    genome: Dataset
    knowledge: Knowledge
    choices: Choices
    runner: Runner
    seed: int
    wants_fit: bool
    evaluations: float = np.inf
    #: Whether a result needs intervals and an ensemble. A run that only validates another needs neither.
    wants_uncertainty: bool = True
    screening: Screening | None = None
    _probabilities: bool = False
    _refined: bool = False
    _declared: int = 0

    def __getstate__(self) -> dict[str, Any]:
        # A task may refer to its context for `rng`, `data` or `knowledge`. The rest stays with the caller.
        stays = ("genome", "choices", "runner", "screening")
        return {name: value for name, value in vars(self).items() if name not in stays}

    @property
    def spent(self) -> int:
        """The evaluations so far, by `fit`, `minimise` and `counted` problems, in any task."""
        return self.runner.meter.evaluations

    @spent.setter
    def spent(self, total: int) -> None:
        """What a method adds by hand may have counted itself already, so the greater count stands."""
        self._declared += total - self.spent
        self.runner.meter.evaluations = max(self.spent, self._declared)

    def part(self, kind: str, default: str | Part | None, **defaults: Any) -> Any:
        """The part of this kind that the user chose, or else `default`, whose options are `defaults`."""
        return self.choices.part(kind, default, **defaults)

    def named(self, kind: str, name: str, **defaults: Any) -> Any:
        """This very part, with the user's options for it, whatever else the user chose."""
        return self.choices.named(kind, name, **defaults)

    def hooks(self, *default: str) -> list[Hook]:
        return self.choices.parts("hook", default)

    def rng(self, *keys: str | int) -> np.random.Generator:
        """A generator that depends on the run's seed and these keys alone, such as a target's name."""
        text = "\0".join(map(str, (self.seed, *keys)))
        return np.random.default_rng(int.from_bytes(hashlib.sha256(text.encode()).digest()))

    def map(
        self,
        task: Callable[[Item], Answer],
        items: Sequence[Item],
        label: str,
        *,
        threads: bool = False,
        hurried: Callable[[Item], Answer] | None = None,
    ) -> list[Answer]:
        """Run a pure task on each item, on all cores or the cluster. A resumed run skips those it has done.

        `threads` suits tasks that release the GIL. Once the time limit has passed, `hurried` gives the
        remaining items quick, rough answers. Without it, they are run in full.
        """
        return self.runner.map(task, items, label, self.choices.plugins(), threads=threads, hurried=hurried)

    def out_of_time(self) -> bool:
        """Whether the time limit has passed. Ask it before optional work: a yes marks the result."""
        return self.runner.out_of_time()

    def screen(self, screen: Screen | str, data: Dataset | None = None, **options: Any) -> Screening:
        """Run a screen, and fill in the supported edges if it leaves them out.

        One that is given by name takes these `options`, under the user's. Unless other `data` is given, the
        inputs that it estimated join the run's data.
        """
        part = self.named("screen", screen, **options) if isinstance(screen, str) else screen
        # The screen gets a context of its own, so that those that it calls in turn leave this one as it is.
        screening = part.run(data or self.data, replace(self, data=data or self.data))
        screening = returned(part, screening, Screening, "in Screening(network)")
        require_network(screening.network, f'the screen "{part.name}"', part.probabilities)
        network = ranked(self._allowed(screening.network))
        screening = replace(screening, network=network, supported=self._allowed(screening.supported))
        if screening.supported is None:
            best = network[network.score > 0].groupby("target").head(SCREENED_REGULATORS)
            screening = replace(screening, supported=best)
        if data is None:
            self.screening, self.data = screening, with_inputs(self.data, screening.inputs)
            self._probabilities = part.probabilities
        return screening

    def _allowed(self, edges: Network | None) -> Any:
        """Less the edges from genes that the user's list of regulators leaves out."""
        if edges is None or not self.knowledge.listed:
            return edges
        barred = edges.regulator.isin(set(self.data.genes).difference(self.knowledge.regulators))
        return edges[~barred | (edges.regulator.to_numpy() == edges.target.to_numpy())]

    def _require_regulators(self, network: Network | None) -> None:
        """Regulators that never change are of use only to a screen that estimates their activities."""
        if not (self.knowledge.regulators or self.data.inputs) and (network is None or network.empty):
            raise InputError(
                "None of the --regulators is a gene that changes, and this method reads only transcripts. "
                "Use the default method, which estimates their activities from the --prior."
            )

    def pose(self, model: Model | str, objective: Objective | str, **how: Any) -> Fitting:
        """`grnopt.pose` on the run's data, with the user's stimulus unless a `drive` is given."""
        self._require_regulators(self.screening.network if self.screening else how.get("edges"))
        model = self.named("model", model) if isinstance(model, str) else model
        objective = self.named("objective", objective) if isinstance(objective, str) else objective
        window = self.knowledge.stimulus if isinstance(self.knowledge.stimulus, tuple) else None
        how["drive"] = how.get("drive") or Drive(stimulus=window)
        return pose(self.data, model, objective, knowledge=self.knowledge, **how)

    def budget(self, searches: int) -> Budget:
        """What each of this many searches may spend of what the run has left."""
        return Budget((self.evaluations - self.spent) / searches, self.runner.share(searches))

    def fit(
        self,
        fitting: Fitting,
        strategy: Strategy | str,
        hooks: Sequence[Hook] = (),
        *,
        together: bool = False,
        share: float = 1.0,
    ) -> Fit:
        """Minimise each target's problem alone or, if `together` or coupled, all as one.

        It keeps within this `share` of what the budget and the time limit have left.
        """
        return self.fit_runs(fitting, strategy, hooks, together=together, runs=1, share=share)[0]

    def fit_runs(
        self,
        fitting: Fitting,
        strategy: Strategy | str,
        hooks: Sequence[Hook] = (),
        *,
        together: bool = False,
        runs: int,
        share: float = 1.0,
    ) -> list[Fit]:
        """As `fit`, several times from different seeds."""
        strategy = self.named("strategy", strategy) if isinstance(strategy, str) else strategy
        limit, plugins = self.spent + share * (self.evaluations - self.spent), self.choices.plugins()
        fitter = Fitter(
            strategy,
            hooks,
            lambda searches: Budget((limit - self.spent) / searches, share * self.runner.share(searches)),
            partial(self.rng, "fit"),
            partial(
                self.runner.map,
                label="Fitting",
                threads=strategy.threads and not hooks,
                plugins=plugins,
                going_on=SearchTask.going_on if share == 1 else None,
            ),
            self.out_of_time,
        )
        return fitter.fits(fitting, runs, together or fitting.form == "coupled")

    def refine(self, fit: Fit, *default: str | Part, **options: Mapping[str, Any]) -> Fit:
        """Take a fit through the stages that the user chose, or else these. `options` are by stage.

        A stage that cannot be finished within the budget or the time limit is left out, with those after it.
        """
        self._refined, meter = True, self.runner.meter
        stages = [
            self.choices.named("stage", part, **options.get(part, {}) if isinstance(part, str) else {})
            for part in self.choices.stages(default)
        ]
        for place, stage in enumerate(stages):
            if self.out_of_time():
                break
            try:
                meter.limit = self.evaluations
                before, fit = fit, returned(stage, stage.run(fit, self), Fit, "in fit.at(fitting)")
            except OverBudget:
                names = ", ".join(each.name for each in stages[place:])
                warning = f"The budget of evaluations ran out, so these stages were left out: {names}."
                return fit.noting(Findings(warnings=(warning,)))
            finally:
                meter.limit = np.inf
            if fit.fitting is not before.fitting or fit.intervals is not before.intervals:
                self.choices.acted.add(stage.name)
            fit = fit.noting(stage.findings(fit))
        return fit

    def result(
        self,
        screening: Screening | None = None,
        fit: Fit | None = None,
        *,
        network: Network | None = None,
        findings: Findings | None = None,
    ) -> Result:
        """The network is the one given, or else the screen's, or else the fit's edges by strength.

        Unless the method has called `refine`, the fit gets the user's stages, or else its ensemble, here.
        """
        if not isinstance(screening, Screening | None):
            raise PluginError("context.result takes a Screening first. Give a fit= or a network= by name.")
        if network is not None:
            scored = network.assign(score=network.get("score", 1.0))
            require_network(scored, "this method")
        fit = self.refine(fit, "ensemble") if fit and not self._refined else fit
        run = {"probabilities": network is None and screening is not None and self._probabilities}
        if network is None:
            network = screening.network if screening else network_of(fit) if fit else None
        assert network is not None, "A result needs a screening, a fit or a network."
        self._require_regulators(network)
        if screening and screening.inputs and network is not screening.network:
            # A regulator that acts through its estimated activity goes by its own name here.
            own = {ACTIVITY.format(name): name for name in screening.network.regulator.unique()}
            network = ranked(network.assign(regulator=[own.get(name, name) for name in network.regulator]))
            network = network.drop_duplicates(["regulator", "target"])
        found = (screening.findings if screening else Findings()) + (findings or Findings())
        result = Result(
            self.data.genes,
            ranked(network),
            draws=screening.draws if screening else None,
            findings=found,
            run=run,
        )
        result = replace(result, activities=screening.activities) if screening else result
        if fit is None:
            return result
        judged = assess(fit, self.data)
        return replace(
            result, model=replace(judged.model, ensemble=fit.ensemble), fit=judged.fit, curves=judged.curves,
            history=history_of(fit), intervals=fit.intervals, findings=found + fit.findings + judged.findings,
            run={**run, "form": fit.fitting.form},
        )  # fmt: skip


def with_inputs(data: Dataset, inputs: Mapping[str, Mapping[str, Profile]]) -> Dataset:
    """The data with these `inputs[series][name]` too. A steady state takes each profile's first value."""
    if not inputs:
        return data
    series = [replace(part, inputs={**part.inputs, **inputs.get(part.name, {})}) for part in data.series]
    steady = []
    for state in data.steady:
        levels = {name: float(profile.values[0]) for name, profile in inputs.get(state.name, {}).items()}
        steady.append(replace(state, inputs={**state.inputs, **levels}))
    return replace(data, series=tuple(series), steady=tuple(steady))
