"""The few things that a method calls: get a part, screen, pose a problem, fit it, and map over tasks."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from grnopt.data.dataset import Dataset
from grnopt.engine.fit import Fit, Task, fit_runs
from grnopt.engine.fitting import Fitting
from grnopt.engine.posing import pose
from grnopt.engine.search import Budget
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
from grnopt.run.choices import Choices
from grnopt.run.posterior.doubt import with_doubt
from grnopt.run.stages import Stages

Item = TypeVar("Item")
Answer = TypeVar("Answer")

#: From a screen that does not say which edges to fit, each target takes its best this many.
SCREENED_REGULATORS = 3


@dataclass
class Context:
    """`data` holds values as given, with genes sorted and none of them constant. `genome` also has
    the genes that were set aside because they do not respond.

    `wants_fit` is false under `--no-fit`. `evaluations` is the run's budget, of which `spent` are gone; a
    method that calls `minimise` itself adds to that.
    """

    data: Dataset
    genome: Dataset
    knowledge: Knowledge
    choices: Choices
    stages: Stages
    seed: int
    wants_fit: bool
    evaluations: float = np.inf
    spent: int = 0
    #: Whether a result gets intervals and an ensemble. A run that only validates another needs neither.
    wants_doubt: bool = True

    def __getstate__(self) -> dict[str, Any]:
        # A task may refer to its context for `rng`, `data` or `knowledge`. The rest stays with the caller.
        return {
            name: value for name, value in vars(self).items() if name not in ("genome", "choices", "stages")
        }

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
        return self.stages.map(task, items, label, self.choices.plugins(), threads=threads, hurried=hurried)

    def out_of_time(self) -> bool:
        """Whether the time limit has passed. Ask it before optional work: a yes marks the result."""
        return self.stages.out_of_time()

    def screen(self, screen: Screen) -> Screening:
        """Run a screen, and fill in the supported edges if it leaves them out."""
        screening = screen.run(self.data, self)
        network = ranked(screening.network)
        if screening.supported is not None:
            return replace(screening, network=network)
        best = network[network.score > 0].groupby("target").head(SCREENED_REGULATORS)
        return replace(screening, network=network, supported=best)

    def pose(self, model: Model, objective: Objective, **how: Any) -> Fitting:
        """`grnopt.pose` on the run's data, with the user's stimulus unless a `drive` is given."""
        window = self.knowledge.stimulus if isinstance(self.knowledge.stimulus, tuple) else None
        how["drive"] = how.get("drive") or Drive(stimulus=window)
        return pose(self.data, model, objective, knowledge=self.knowledge, **how)

    def budget(self, searches: int) -> Budget:
        """What each of this many searches may spend of what the run has left."""
        return Budget((self.evaluations - self.spent) / searches, self.stages.share(searches))

    def fit(
        self, fitting: Fitting, strategy: Strategy, hooks: Sequence[Hook] = (), *, together: bool = False
    ) -> Fit:
        """Minimise each target's problem as a task of its own or, if `together` or coupled, all as one."""
        return self.fit_runs(fitting, strategy, hooks, together=together, runs=1)[0]

    def fit_runs(
        self,
        fitting: Fitting,
        strategy: Strategy,
        hooks: Sequence[Hook] = (),
        *,
        together: bool = False,
        runs: int,
    ) -> list[Fit]:
        """As `fit`, several times from different seeds."""
        together = together or fitting.form == "coupled"
        fits = fit_runs(
            fitting,
            strategy,
            hooks,
            runs=runs,
            together=together,
            budget=self.budget(runs * (1 if together else len(fitting.targets))),
            rng=lambda *keys: self.rng("fit", *keys),
            map_tasks=lambda task, items: self.stages.map(
                task, items, "Fitting", self.choices.plugins(), going_on=Task.going_on
            ),
            out_of_time=self.out_of_time,
        )
        self.spent += sum(outcome.evaluations for fit in fits for outcome in fit.outcomes.values())
        return fits

    def result(
        self,
        screening: Screening | None = None,
        fit: Fit | None = None,
        *,
        network: Network | None = None,
        findings: Findings | None = None,
    ) -> Result:
        """The network is the one given, or else the screen's, or else the fit's edges by strength."""
        if network is None:
            network = screening.network if screening else network_of(fit) if fit else None
        assert network is not None, "A result needs a screening, a fit or a network."
        found = (screening.findings if screening else Findings()) + (findings or Findings())
        result = Result(
            self.data.genes, ranked(network), draws=screening.draws if screening else None, findings=found
        )
        result = replace(result, activities=screening.activities) if screening else result
        if fit is None:
            return result
        judged = assess(fit, self.data)
        result = replace(
            result, model=judged.model, fit=judged.fit, curves=judged.curves, history=history_of(fit),
            findings=found + judged.findings,
        )  # fmt: skip
        return with_doubt(result, fit, screening, self) if self.wants_doubt else result
