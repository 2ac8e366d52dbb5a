"""A part that skipped the contract still cannot turn a slip into a result."""

import math

import numpy as np
import pandas as pd
import pytest

import grnopt
from grnopt import Findings, PluginError, Screening
from grnopt_linear import Linear

DATA = grnopt.datasets.simulate_hill(genes=4, series=2).data
EDGES = pd.DataFrame({"regulator": ["G1", "G2"], "target": ["G2", "G3"], "score": [0.9, 0.5], "sign": 1})


def made(base, **members):
    return type("Mine", (base,), members)()


def screen(answer, **members):
    return made(grnopt.Screen, run=lambda self, data, context: answer, **members)


def method(run):
    return made(grnopt.Method, run=lambda self, context: run(context))


def never(*_):
    pytest.fail("The refusal should have come first.")


def run(data=DATA, **how):
    return grnopt.infer(data, jobs=1, **how)


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (EDGES, 'screen "mine" gave a DataFrame'),
        (Screening(np.ones((4, 4))), "network_from_matrix"),
        (Screening(EDGES.rename(columns={"score": "weight"})), "columns"),
        (Screening(EDGES.assign(score=[np.nan, 1])), "finite"),
        (Screening(EDGES.assign(score=[-1, 1])), "at least 0"),
        (Screening(EDGES.assign(score=[4, 1])), "between 0 and 1"),
        (Screening(EDGES.assign(regulator=[0, 1])), "by name"),
        (Screening(pd.concat([EDGES, EDGES])), "twice"),
    ],
)
def test_a_screens_malformed_answer_is_refused(answer, told):
    with pytest.raises(PluginError, match=told):
        run(screen=screen(answer, probabilities=True), fit=False)


@pytest.mark.parametrize(
    ("how", "told"),
    [
        ({"method": method(lambda context: EDGES)}, "context.result"),
        ({"method": method(lambda context: context.result(EDGES))}, "network="),
        ({"method": method(lambda context: context.result(network=EDGES.assign(score=np.nan)))}, "finite"),
        ({"network": EDGES, "model": made(Linear, in_user_units=lambda *_: {"rate": 1})}, '"rate"'),
        (
            {"network": EDGES, "strategy": made(grnopt.Strategy, start=lambda *_: [], step=never)},
            "Population",
        ),
        ({"network": EDGES, "stages": [made(grnopt.Stage, run=lambda *_: None)]}, "grnopt.Fit"),
        (
            {
                "network": EDGES,
                "objective": made(grnopt.Objective, losses=lambda _, t: t.predict().sum(axis=1)),
            },
            "target, goal",
        ),
    ],
)
def test_a_part_that_returns_the_wrong_thing_is_told(how, told):
    with pytest.raises(PluginError, match=told):
        run(**how)


@pytest.mark.parametrize(
    ("how", "told"),
    [
        ({"model": made(Linear, influence=lambda self, x, edge: math.exp(x))}, "sympy.exp"),
        ({"model": made(Linear, edge_parameters=grnopt.Parameter("weight"))}, "comma"),
        ({"model": made(Linear, procedure="With x_{ij}.")}, "braces"),
        ({"method": made(grnopt.Recipe, model="linear", stages=("ensembel",))}, 'Did you mean "ensemble"'),
    ],
)
def test_a_slip_in_a_declaration_is_refused_before_the_screen(how, told):
    with pytest.raises(grnopt.GrnoptError, match=told):
        run(screen=made(grnopt.Screen, run=never), **how)


def test_values_of_the_wrong_shape_or_type_are_refused_where_they_are_made():
    with pytest.raises(PluginError, match=r"\(2, 3\)"):
        grnopt.network_from_matrix("ab", "abc", np.ones((2, 2)), np.ones((2, 2)))
    with pytest.raises(PluginError, match="goal"):
        grnopt.Population(np.ones((3, 2)), np.ones(3))
    with pytest.raises(PluginError, match="functions"):
        Findings(figures={"drawn": object()})
    assert (Findings("One.") + Findings(["Two."])).notes == ("One.", "Two.")


def test_a_weight_given_as_a_sign_keeps_its_sign():
    network = run(screen=screen(Screening(EDGES.assign(sign=[0.4, -3]))), fit=False).network
    assert network.sign.tolist() == [1, -1]


def test_the_users_regulators_hold_for_a_screen_that_ignores_them():
    result = run(screen=screen(Screening(EDGES, EDGES)), regulators=["G1"], stages=["none"])
    assert set(result.network.regulator) == set(result.parameters.regulator) - {""} == {"G1"}


def test_a_recipe_runs_a_lone_stage_that_is_an_object():
    stage = made(grnopt.Stage, run=lambda self, fit, context: fit.noting(Findings("Ran.")))
    assert "Ran." in run(method=made(grnopt.Recipe, model="linear", stages=stage)).findings.notes


def test_a_method_may_pose_and_fit_by_name():
    mine = method(lambda c: c.result(fit=c.fit(c.pose("linear", "sse", edges=EDGES), "least-squares")))
    assert {"linear", "sse", "least-squares"} <= {part["name"] for part in run(method=mine).run["parts"]}


def test_an_objective_that_is_no_sum_of_squares_needs_no_choice_of_strategy():
    def losses(self, trial):
        return (abs(trial.predict() - trial.observed) * trial.weights).sum(axis=1)[..., None]

    absolute = made(grnopt.Objective, losses=losses)
    result = run(objective=absolute, stages=["none"], options={"nsga2.generations": 10})
    assert result.fit.error.mean() < result.fit.flat_error.mean()
    with pytest.raises(grnopt.InputError, match="needs residuals"):
        run(objective=absolute, strategy="least-squares")


@pytest.mark.parametrize("how", [{"method": "pio"}, {"screen": "correlation"}], ids=str)
def test_regulators_that_a_method_cannot_read_are_refused_before_its_search(how):
    unmeasured = {"regulators": ["TF"], "prior": EDGES.assign(regulator="TF")[["regulator", "target"]]}
    with pytest.raises(grnopt.InputError, match="reads only transcripts"):
        run(strategy=made(grnopt.Strategy, start=never, step=never), **unmeasured, **how)
