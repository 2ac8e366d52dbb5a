"""Every clause of the contract catches a part that breaks it."""

import random
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import pandas as pd
import pytest
import sympy as sp

import grnopt
from grnopt import Parameter, Population, Screening, hookimpl, option
from grnopt.cli import main
from grnopt.testing import check, checks
from grnopt.testing.contract import BY_KIND
from grnopt.testing.parts import CHECKS
from grnopt_linear import Linear
from grnopt_objectives import SquaredError

CALLS = count()


class Walk(grnopt.Strategy):
    """Keeps the better of each individual and a step from it."""

    def start(self, problem, rng):
        positions = problem.uniform(10, rng)
        return Population(positions, problem.losses(positions))

    def step(self, problem, state, rng):
        moved = self.confined(problem, state.positions + self.moves(problem, rng))
        losses = self.losses(problem, moved)
        better = losses < state.losses
        return Population(np.where(better, moved, state.positions), np.where(better, losses, state.losses))

    def moves(self, problem, rng):
        return rng.normal(0, 0.2, (10, 1)) * (problem.upper - problem.lower)

    def confined(self, problem, positions):
        return np.clip(positions, problem.lower, problem.upper)

    def losses(self, problem, positions):
        return problem.losses(positions)


class Even(grnopt.Screen):
    """Scores all pairs alike."""

    def run(self, data, context):
        regulators = self.regulators(data, context)
        scores = np.ones((len(regulators), len(data.genes))) * self.score(data, context)
        return Screening(grnopt.network_from_matrix(regulators, data.genes, scores, scores))

    def regulators(self, data, context):
        return context.knowledge.regulators

    def score(self, data, context):
        return 1.0


def broken(base, **members):
    return type("Broken", (base,), {"__doc__": "Broken on purpose.", **members})()


def stage(change):
    return broken(grnopt.Stage, run=lambda self, fit, context: change(fit))


def hook(act, at=1000):
    """A hook that shows its fault only once, late in a search."""

    @hookimpl
    def after(self, search):
        if search.generation == at:
            act(search)

    return broken(grnopt.Hook, grnopt_after_generation=after)


def method(screen=None, then=lambda context: None, **result):
    def run(self, context):
        then(context)
        return replace(context.result(context.screen(screen or Even())), **result)

    return broken(grnopt.Method, run=run)


def summed(errors, total=np.sum):
    return broken(grnopt.Objective, losses=lambda self, trial: total(errors(trial), axis=1)[..., None])


def squares(trial):
    return (trial.predict() - trial.observed) ** 2


def shared_generator(self, data, context):
    rng = context.rng()
    return np.array(context.map(lambda gene: rng.random(), data.genes, "Screening"))


def reading_doses(self, data, context):
    return 1 + len([series.inputs[name] for series in data.series for name in data.inputs])


def swallowing(self, problem, positions):
    with suppress(Exception):
        return problem.losses(positions)
    return np.full((len(positions), 1), np.inf)


def in_place(self, problem, state, rng):
    state.positions[:] = problem.uniform(10, rng)
    return state


def remembering(self, problem, rng):
    vars(self)["steps"] = vars(self).get("steps", 0) + 1
    return Walk.moves(self, problem, rng) / self.steps


@hookimpl
def counting(self, search):
    vars(self)["calls"] = vars(self).get("calls", 0) + 1
    if self.calls % 500 == 0:
        search.reseed()


@dataclass(frozen=True)
class Locked(Even):
    """Holds what cannot be pickled."""

    lock: object = option(threading.Lock(), "a lock")


def raw_start(self, problem, rng):
    positions = problem.uniform(10, rng)
    return Population(positions, problem.function(positions))


EVERYONE = broken(Even, regulators=lambda self, data, context: data.genes)
RESTLESS = broken(Even, score=lambda self, data, context: 1 + next(CALLS))
TWICE = pd.DataFrame({"regulator": ["G1"] * 2, "target": "G2", "score": 1.0, "sign": 1})

# The part, the clause that it breaks, and a few words of what its author is told.
CASES = [
    (broken(Even, __doc__=None), "describes itself", "docstring"),
    (broken(Even, name="my screen"), "describes itself", "letters"),
    (broken(Even, lag=option(1, "a lag")), "declares its options", "@dataclass"),
    (Locked(), "reaches workers", "cannot be pickled"),
    (broken(Linear, influence=lambda self, level, edge: level), "declares a rate law", '"weight"'),
    (broken(Linear, edge_parameters=(Parameter("weight", guess=2),)), "declares a rate law", "bounds"),
    (
        broken(Linear, rate=lambda self, x, sums, gene: 9 * x * x + sums[0]),
        "runs from its guesses",
        "diverges",
    ),
    (
        broken(Linear, gene_parameters=(Parameter("basal", 0, 1), Parameter("decay", 500, 900))),
        "kernel matches reference",
        "disagree",
    ),
    (broken(Linear, in_user_units=lambda *_: {}), "converts to the users units", "in_user_units"),
    (broken(Linear, influence=lambda self, x, edge: edge.weight * sp.atan(x)), "exports to sbml", "atan"),
    (broken(SquaredError, goals=("a", "b")), "gives a loss for each goal", "shape"),
    (
        broken(SquaredError, losses=lambda self, trial: 2 * SquaredError.losses(self, trial)),
        "residuals make up the loss",
        "do not sum",
    ),
    (summed(lambda t: squares(t) / squares(t).mean()), "scores each individual alone", "the others"),
    (summed(lambda t: squares(t) * random.random()), "repeats and changes nothing", "global"),
    (summed(lambda t: squares(t) * np.sign(t.weights.__iadd__(1))), "repeats and changes nothing", "writes"),
    (summed(lambda t: -squares(t)), "prefers the closer prediction", "minimised"),
    (summed(squares), "ignores gaps", "weights"),
    (summed(squares, np.nansum), "never favours divergence", "NaN"),
    (broken(SquaredError, choose=lambda self, trial, losses: trial), "chooses one answer", "one individual"),
    (broken(Walk, losses=lambda self, p, x: p.losses(x) / 2), "reports true losses", "not those"),
    (broken(Walk, confined=lambda self, p, x: x), "stays within bounds", "out of bounds"),
    (broken(Walk, moves=lambda *_: 0), "makes progress", "never beat"),
    (broken(Walk, start=raw_start), "survives divergence", "problem.losses"),
    (
        broken(Walk, moves=lambda self, p, rng: Walk.moves(self, p, np.random.default_rng(next(CALLS)))),
        "repeats with a seed",
        "two answers",
    ),
    (broken(Walk, losses=swallowing), "keeps to the budget", "went on"),
    (broken(Walk, step=in_place), "leaves the last state alone", "changes the state"),
    (broken(Walk, moves=remembering), "resumes from a checkpoint", "differently"),
    (
        broken(Walk, reseed=lambda self, p, state, rng, keep: state),
        "reseeds within narrowed bounds",
        "outside",
    ),
    (broken(grnopt.Hook, grnopt_after_generation=lambda self, search: None), "is called", "hookimpl"),
    (hook(lambda s: s.problem.losses(s.best[None] + 1)), "stays within bounds", "out of bounds"),
    (hook(lambda s: setattr(s, "loss", 0.0)), "reports true losses and tables", "not those"),
    (hook(lambda s: s.tables.update(best=[1])), "reports true losses and tables", "DataFrames"),
    (hook(lambda s: s.rng.random(1 + next(CALLS))), "repeats with a seed", "two answers"),
    (hook(lambda s: setattr(s, "evaluations", 0), at=500), "keeps to the budget", "outside the budget"),
    (broken(grnopt.Hook, grnopt_after_generation=counting), "resumes from a checkpoint", "search.memory"),
    (broken(Even, run=lambda *_: Screening(TWICE)), "gives a network", "twice"),
    (broken(Even, score=reading_doses), "takes inputs and mutants", "KeyError"),
    (
        stage(lambda fit: fit.fitting.observed.reshape(34, 4) is None or fit),
        "takes inputs and mutants",
        "reshape",
    ),
    (method(broken(Even, score=reading_doses)), "takes inputs and mutants", "test_broken_parts.py"),
    (broken(Even, procedure="With x_{ij}."), "declares its options", "braces"),
    (
        broken(Linear, influence=lambda self, x, edge: edge.weight * np.exp(x)),
        "declares a rate law",
        "sympy.exp",
    ),
    (broken(Even, probabilities=True, score=lambda *_: 2), "gives a network", "between 0 and 1"),
    (EVERYONE, "keeps to the regulators", "knowledge.regulators"),
    (RESTLESS, "repeats with a seed", "two answers"),
    (broken(Even, score=shared_generator), "is the same on workers", "context.rng"),
    (
        broken(Even, score=lambda self, data, _: data.series[0].levels.fill(1) or 1),
        "leaves the data alone",
        "writes",
    ),
    (stage(lambda fit: fit.fitting), "gives a fit", "grnopt.Fit"),
    (stage(lambda fit: fit.at(fit.fitting.split()[0])), "gives a fit", "targets"),
    (stage(lambda fit: fit.fitting.values.fill(0.5) or fit), "leaves the fit alone", "writes"),
    (
        stage(lambda fit: fit.at(fit.fitting.fixing(decay=1 / (1 + next(CALLS))))),
        "repeats with a seed",
        "two answers",
    ),
    (method(network=TWICE), "gives a network", "twice"),
    (method(network=TWICE[:1]), "keeps to the regulators", "knowledge.regulators"),
    (method(RESTLESS), "repeats with a seed", "two answers"),
    (method(then=lambda context: setattr(context, "spent", 10**6)), "keeps to the budget", "1,000,000"),
    (method(findings=grnopt.Findings(tables={"a/b": TWICE})), "saves and loads", "plain name"),
]


@pytest.mark.parametrize(("part", "clause", "told"), CASES, ids=[f"{p.kind} {c}" for p, c, _ in CASES])
def test_a_broken_part_is_told_what_is_wrong(part, clause, told):
    (found,) = (each for each in checks(part) if str(each) == clause)
    assert told in (found.failure() or "it passed")


def test_every_clause_has_a_broken_part():
    shown = {each.clause for part, clause, _ in CASES for each in checks(part) if str(each) == clause}
    assert shown == {*CHECKS, *(clause for clauses in BY_KIND.values() for clause in clauses)}


@pytest.mark.parametrize("part", [Walk(), Even(), method(), hook(lambda search: search.reseed())])
def test_the_same_parts_pass_without_their_faults(part):
    check(part)


def test_check_lists_every_failure():
    with pytest.raises(grnopt.PluginError, match=r"(?s)describes itself.*stays within bounds"):
        check(broken(Walk, __doc__=None, confined=lambda self, problem, positions: positions))


def test_a_class_is_refused_in_place_of_a_part():
    with pytest.raises(grnopt.InputError, match="instance"):
        checks(Walk)


@pytest.mark.parametrize("module", [np.random, random])
def test_seeding_a_global_generator_fails_whatever_ran_before(module):
    part = broken(Walk, moves=lambda self, problem, rng: module.seed(0) or Walk.moves(self, problem, rng))
    with pytest.raises(grnopt.PluginError, match="global random state"):
        check(part)


def test_a_check_that_does_not_apply_is_not_counted_as_passed(capsys):
    assert "reseeds within narrowed bounds" not in map(str, checks(Walk()))
    with pytest.raises(SystemExit, match="0"):
        main(["plugins", "check", "pymoo"])
    shown = capsys.readouterr().out
    assert "skipped reseeds within narrowed bounds" in shown
    assert "All" not in shown
