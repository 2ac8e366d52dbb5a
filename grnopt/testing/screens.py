"""A screen gives a well-formed network, and the same one wherever its tasks run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset
from grnopt.interfaces.screen import Screen, ScreenContext, Screening
from grnopt.run.conformance import require_network, returned
from grnopt.run.inference import infer
from grnopt.run.method import Recipe
from grnopt.testing.demands import require, require_repeatable, stored
from grnopt.testing.networks import require_signed
from grnopt.testing.samples import course, perturbed


@dataclass(frozen=True)
class _WatchedScreen(Screen):
    """Lets a check stand between a real run and the screen."""

    call: Callable[[Dataset, ScreenContext], Screening]

    def run(self, data: Dataset, context: ScreenContext) -> Screening:
        return self.call(data, context)


@dataclass(frozen=True)
class _Workers:
    """A context whose tasks each run on their own copies, last first, as they might on a cluster."""

    context: ScreenContext

    def __reduce__(self) -> tuple:
        return _Workers, (self.context,)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)

    def map(self, task: Callable, items: Sequence, label: str, **_: Any) -> list:
        jobs = [stored((task, item), "Its task") for item in items]
        return [run(item) for run, item in reversed(jobs)][::-1]


def gives_a_network(screen: Screen) -> None:
    screening, genes = _screened(screen), course().genes
    require_signed(screening.network, genes, screen.probabilities)
    for name in ("supported", "draws"):
        if (edges := getattr(screening, name)) is not None:
            require({*edges.regulator, *edges.target} <= set(genes), f"`{name}` names unknown genes.")


def takes_inputs_and_mutants(screen: Screen) -> None:
    infer(perturbed(), method=Recipe(), screen=screen, jobs=1)


def keeps_to_the_regulators(screen: Screen) -> None:
    allowed = course().genes[1:3]
    network = _screened(screen, regulators=allowed).network
    require(
        network.regulator.isin(allowed).all(),
        "It scores edges from genes that are not in context.knowledge.regulators.",
    )


def repeats_with_a_seed(screen: Screen) -> None:
    require_repeatable(lambda: _screened(screen).network, pd.DataFrame.equals)


def is_the_same_on_workers(screen: Screen) -> None:
    require(
        _screened(screen, _Workers).network.equals(_screened(screen).network),
        "Its network depends on the order of its tasks. Give each task its own context.rng(target).",
    )


def leaves_the_data_alone(screen: Screen) -> None:
    def values(data: Dataset) -> np.ndarray:
        arrays = [a for series in data.series for a in (series.times, series.replicates, series.levels)]
        return np.concatenate([array.ravel() for array in (*arrays, data.samples)])

    def call(data: Dataset, context: ScreenContext) -> Screening:
        before, screening = values(data), screen.run(data, context)
        require(
            np.array_equal(before, values(data), equal_nan=True), "It writes to the data. Work on copies."
        )
        return screening

    infer(course(), method=Recipe(), screen=_WatchedScreen(call), jobs=1)


def _screened(screen: Screen, wrap: Callable[[Any], Any] = lambda context: context, **how: Any) -> Screening:
    """What the screen itself returned, before the core put it in order."""
    screenings = []

    def call(data: Dataset, context: ScreenContext) -> Screening:
        screenings.append(screen.run(data, wrap(context)))
        returned(screen, screenings[0], Screening, "in Screening(network)")
        require_network(screenings[0].network, "this part")
        return screenings[0]

    infer(course(), method=Recipe(), screen=_WatchedScreen(call), jobs=1, **how)
    return screenings[0]


CHECKS = (
    gives_a_network,
    takes_inputs_and_mutants,
    keeps_to_the_regulators,
    repeats_with_a_seed,
    is_the_same_on_workers,
    leaves_the_data_alone,
)
