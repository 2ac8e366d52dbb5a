from itertools import product

import numpy as np
import pytest

import grnopt
from grnopt_nsga2 import EdgeCount
from grnopt_nsga2.edge_count import knee

SIMULATED = grnopt.datasets.load("hill", genes=4, regulators=1, series=4, times=11, noise=0.01)


def inferred(model="hill", options=(), **how):
    options = {"recipe.fit_starts": False, "nsga2.generations": 60} | dict(options)
    return grnopt.infer(
        SIMULATED.data, method=grnopt.Recipe(), model=model, objective="edge-count", strategy="nsga2",
        options=options, jobs=1, **how,
    )  # fmt: skip


@pytest.fixture(scope="module")
def result():
    return inferred()


@pytest.mark.parametrize("check", grnopt.testing.checks(EdgeCount()), ids=str)
def test_keeps_the_contract(check):
    check()


@pytest.mark.parametrize(
    ("errors", "point"),
    [([10, 5, 0.1, 0.09, 0.085], 2), ([10, 1, 0.1], 2), ([1, 0.95, 0.93], 0), ([3], 0), ([4, 0, 0], 1)],
)
def test_the_knee_is_where_further_edges_stop_paying(errors, point):
    assert knee(np.arange(len(errors)), np.array(errors)) == point


def test_the_knee_of_a_simulation_is_its_true_network(result):
    columns = ["regulator", "target", "sign"]
    assert {*result.network[columns].itertuples(False)} == {*SIMULATED.network[columns].itertuples(False)}


def test_the_chosen_points_are_the_model(result):
    chosen = result.findings.tables["front"].query("chosen")
    assert chosen.target.tolist() == result.fit.gene.tolist()
    assert chosen.loss.tolist() == pytest.approx(result.fit.loss.tolist(), rel=1e-4)


def test_the_networks_front_is_the_best_of_all_combinations(result):
    front = result.findings.tables["front"]
    genes = [
        points[["edges", "loss"]].to_numpy() for _, points in front.query("target != ''").groupby("target")
    ]
    totals = np.sum(list(product(*genes)), axis=1)
    whole = front.query("target == ''")
    assert len(whole) > 4
    assert whole.loss.tolist() == pytest.approx([totals[totals[:, 0] <= k, 1].min() for k in whole.edges])


def test_another_point_can_be_taken():
    assert inferred(options={"edge-count.most": 0, "nsga2.generations": 5}).network.empty


@pytest.mark.parametrize(("model", "form"), [("s-system", "integral"), ("linear", "coupled")])
def test_any_model_and_form_saves_its_front(model, form, tmp_path):
    inferred(model, {"recipe.form": form, "nsga2.generations": 10}).save(tmp_path)
    front = grnopt.load(tmp_path).findings.tables["front"]
    assert front.chosen.any() and front.edges.nunique() > 1
    assert (tmp_path / "figures" / "front.svg").exists()
