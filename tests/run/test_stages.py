"""Stages, budgets and the count of evaluations."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import grnopt
from grnopt.cli import main
from grnopt_hill import Hill
from grnopt_lsq import LeastSquares
from grnopt_objectives import SquaredError

TRUTH = grnopt.datasets.simulate_hill(genes=5, series=3, seed=1)
FEW = {"ensemble.members": 2}
GIVEN = {"network": TRUTH.network, "stages": ["none"], "options": {}}
SWARM = grnopt.part("strategy", "ga-pso", generations=5, population=20)


class Renamed(LeastSquares):
    pass


class RenamedError(SquaredError):
    pass


@dataclass(frozen=True)
class Alone(LeastSquares):
    separable = False


class Probes(grnopt.Hook):
    """Spends unequally on the genes, and steers by what it finds and remembers."""

    @grnopt.hookimpl
    def grnopt_after_generation(self, search):
        seen = search.memory.setdefault(self.name, [])
        for _ in range(2):
            seen.append(
                search.problem.losses(search.problem.uniform(len(search.best) ** 2, search.rng)).min()
            )
            search.reseed(keep=len(seen))


def run(**how):
    return grnopt.infer(TRUTH.data, **{"jobs": 1, "options": FEW} | how)


def stages_of(result):
    return [part["name"] for part in result.run["parts"] if part["kind"] == "stage"]


@pytest.fixture(scope="module")
def usual():
    return run()


@pytest.mark.parametrize("how", [{"strategy": Renamed()}, {"objective": RenamedError()}], ids=str)
def test_a_part_under_another_name_changes_nothing(usual, how):
    pd.testing.assert_frame_equal(run(**how).intervals, usual.intervals, check_exact=True)


def test_genes_side_by_side_get_the_fit_that_each_gets_alone(usual):
    np.testing.assert_allclose(run(strategy=Alone()).parameters.value, usual.parameters.value, rtol=1e-3)


@pytest.mark.parametrize(
    "how", [{}, GIVEN | {"strategy": Alone()}, GIVEN | {"strategy": SWARM, "hooks": [Probes()]}], ids=len
)
def test_a_budget_that_just_suffices_changes_nothing(how):
    free = run(**how)
    for budget in (free.run["evaluations"], 10**9):
        limited = run(evaluations=budget, **how)
        pd.testing.assert_frame_equal(limited.parameters, free.parameters, check_exact=True)
        assert limited.run["evaluations"] == free.run["evaluations"]
        assert limited.findings.warnings == free.findings.warnings


@pytest.mark.parametrize(
    "how",
    [
        {"method": "s-system"},
        {"method": "hill-nsga2", "options": FEW | {"nsga2.generations": 5}},
        {"method": "pio", "options": FEW | {"ga-pso.generations": 10, "m-mpsa.every": 4, "m-mpsa.draws": 10}},
    ],
    ids=lambda how: how["method"],
)
def test_a_generous_budget_changes_no_method(how):
    free, limited = run(**how), run(evaluations=10**9, **how)
    for table in ("network", "parameters", "intervals"):
        pd.testing.assert_frame_equal(getattr(limited, table), getattr(free, table), check_exact=True)
    assert limited.run["evaluations"] == free.run["evaluations"]


def test_a_stage_that_the_budget_cannot_finish_is_left_out_with_a_warning(usual):
    short = run(evaluations=usual.run["evaluations"] - 1)
    assert short.run["evaluations"] < usual.run["evaluations"]
    assert short.intervals is None and any("left out: ensemble" in text for text in short.findings.warnings)
    pd.testing.assert_frame_equal(short.parameters, usual.parameters)


def test_each_stage_adds_its_evaluations_and_is_recorded(usual):
    bare, shrunk = run(stages=["none"], options={}), run(stages=["shrinkage"], options={})
    assert bare.run["evaluations"] < shrunk.run["evaluations"] < usual.run["evaluations"]
    assert [stages_of(each) for each in (bare, shrunk)] == [[], ["shrinkage"]]
    acted = {part["name"] for part in usual.run["parts"] if part.get("idle") is False}
    assert {"shrinkage", "ensemble"} <= acted and not {"mutant-edges", "coupled"} & acted
    # The prior costs some fit. Only a search that has converged can show that, and the default stops early.
    best = run(stages=["none"], options={"least-squares.tolerance": 1e-4})
    assert bare.intervals is None and best.fit.loss.sum() < shrunk.fit.loss.sum()


def test_the_command_takes_stages_in_order(tmp_path):
    TRUTH.data.tidy().to_csv(tmp_path / "data.csv", index=False)
    words = ["--stage", "coupled", "--stage", "shrinkage", "--set", "coupled.when=always", "--jobs", "1"]
    with pytest.raises(SystemExit, match="0"):
        main(["infer", str(tmp_path / "data.csv"), "-o", str(tmp_path / "out"), *words])
    result = grnopt.load(tmp_path / "out")
    assert stages_of(result) == ["coupled", "shrinkage"]
    assert any("as one simulation" in note for note in result.findings.notes)


def test_a_priors_width_does_not_follow_the_bounds():
    class Wide(Hill):
        @property
        def gene_parameters(self):
            return tuple(replace(p, upper=100 * p.upper) for p in super().gene_parameters)

    precisions = []
    for model in (Hill(), Wide()):
        fitting = grnopt.pose(TRUTH.data, model, SquaredError(), edges=TRUTH.network, fit_starts=True)
        precisions.append(grnopt.Misfit.of(fitting).posterior(fitting).precision)
    np.testing.assert_array_equal(*precisions)


class ByHand(grnopt.Method):
    """Searches in tasks of its own, and also adds to `spent`."""

    def run(self, context):
        fitting = context.pose(Hill(), SquaredError(), edges=TRUTH.network)
        parts = fitting.split()
        outcomes = context.map(
            lambda part: grnopt.minimise(part.problem, LeastSquares(starts=1)), parts, "Own"
        )
        context.spent += (total := sum(outcome.evaluations for outcome in outcomes))
        grnopt.counted(fitting.separated).losses(fitting.encode(fitting.values)[None])
        assert context.spent == total + len(parts)
        fitting = fitting.joined(
            [part.at(outcome.best) for part, outcome in zip(parts, outcomes, strict=True)]
        )
        return context.result(fit=grnopt.Fit.of(fitting))


def test_a_methods_own_searches_are_counted_once_and_it_still_gets_an_ensemble():
    result = run(method=ByHand())
    assert stages_of(result) == ["ensemble"] and len(result.model.ensemble) == 2


class Blind(grnopt.Strategy):
    """Ignores the guess."""

    def start(self, problem, rng):
        positions = problem.uniform(2, rng)
        return grnopt.Population(positions, problem.losses(positions))

    def step(self, problem, state, rng):
        return self.start(problem, rng)


def test_no_strategy_ends_above_its_starting_guess(usual):
    bowl = grnopt.Problem(lambda x: (x**2).sum(axis=1), np.full(9, -1), 1.0, guess=np.full(9, 0.01))
    outcome = grnopt.minimise(bowl, Blind(generations=3))
    assert (outcome.best == bowl.guess).all() and outcome.loss == pytest.approx(9e-4) == outcome.history[
        -1, 2
    ]
    blind, guess = (
        run(strategy=each, stages=["none"]) for each in (Blind(generations=1), Alone(generations=0))
    )
    assert (blind.fit.loss <= guess.fit.loss * 1.01).all()


class Committee(grnopt.Screen):
    def run(self, data, context):
        networks = [context.screen("correlation", edges=10).network, context.screen("bayes").network]
        return grnopt.Screening(
            pd.concat(networks).groupby(["regulator", "target"], as_index=False).score.mean()
        )


def test_a_screen_calls_others_by_name_and_their_options_are_recorded():
    result = run(screen=Committee(), fit=False, options={})
    screens = {part["name"]: part["options"] for part in result.run["parts"] if part["kind"] == "screen"}
    assert screens.keys() == {"committee", "correlation", "bayes"} and screens["correlation"]["edges"] == 10
    assert not result.run["probabilities"]


def test_an_input_that_a_screen_estimated_drives_the_fit_its_stages_and_its_ensemble():
    times = np.linspace(0, 12, 25)
    ramp = grnopt.Profile(times[[0, -1]], np.array([0.0, 6.0]), estimated=True)
    # dx/dt = t / 2 - x, from 0
    levels = np.column_stack([(times - 1 + np.exp(-times)) / 2, 2 + np.exp(-times)])
    levels += np.random.default_rng(0).normal(0, 0.01, levels.shape)
    data = grnopt.Dataset(("a", "b"), (grnopt.Series("s", times, levels[None]),), scale="linear")
    edge = pd.DataFrame({"regulator": ["cause"], "target": ["a"], "sign": [1]})

    class Hidden(grnopt.Screen):
        def run(self, data, context):
            draws = pd.concat([edge.assign(draw=0), edge.assign(draw=1, target="b")])
            return grnopt.Screening(edge[:0], edge, draws=draws, inputs={"s": {"cause": ramp}})

    result = grnopt.infer(data, screen=Hidden(), model="linear", jobs=1, options=FEW)
    fitted = result.intervals.query("target == 'a'").set_index("parameter").value
    assert fitted.weight / fitted.decay == pytest.approx(1, rel=0.03)
    assert [member.edge_target.tolist() for member in result.model.ensemble] == [[0], [1]]
