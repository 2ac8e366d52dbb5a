"""A stage turns a fit into a fit, and leaves the one that it was given as it was.

It follows a short search of a Hill model on the true edges, inside a real run.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grnopt.engine.fit import Fit
from grnopt.output.result import Result
from grnopt.run.context import Context
from grnopt.run.inference import infer
from grnopt.run.method import Recipe, Stage
from grnopt.testing.demands import require, require_repeatable
from grnopt.testing.samples import course, perturbed, perturbed_edges, true_edges


@dataclass(frozen=True)
class _WatchedStage(Stage):
    """Lets a check stand between a real run and the stage."""

    call: Callable[[Fit, Context], Fit]

    def run(self, fit: Fit, context: Context) -> Fit:
        return self.call(fit, context)


def gives_a_fit(stage: Stage) -> None:
    def call(fit: Fit, context: Context) -> Fit:
        found = stage.run(fit, context)
        require(isinstance(found, Fit), "`run` must return a grnopt.Fit, such as fit.at(fitting).")
        require(found.fitting.targets == fit.fitting.targets, "It loses or adds targets. Use fitting.joined.")
        require(not found.failed.any(), "It turns a sound fit into one that diverges.")
        found.noting(stage.findings(found))
        return found

    _result(_WatchedStage(call))


def takes_inputs_and_mutants(stage: Stage) -> None:
    infer(perturbed(), method=Recipe(), model="hill", network=perturbed_edges(), stages=[stage], jobs=1)


def leaves_the_fit_alone(stage: Stage) -> None:
    def call(fit: Fit, context: Context) -> Fit:
        fitting = fit.fitting
        given = fitting.values, fitting.free, fitting.lower, fitting.upper, fitting.observed, fitting.weights
        before, found = [array.copy() for array in given], stage.run(fit, context)
        require(all(map(np.array_equal, given, before)), "It writes to the fitting's arrays. Work on copies.")
        return found

    _result(_WatchedStage(call))


def repeats_with_a_seed(stage: Stage) -> None:
    def same(one: Result, other: Result) -> bool:
        intervals = one.intervals is None or one.intervals.equals(other.intervals)
        return one.parameters.equals(other.parameters) and intervals

    require_repeatable(lambda: _result(stage), same)


def _result(stage: Stage) -> Result:
    return infer(course(), method=Recipe(), model="hill", network=true_edges(), stages=[stage], jobs=1)


CHECKS = (gives_a_fit, takes_inputs_and_mutants, leaves_the_fit_alone, repeats_with_a_seed)
