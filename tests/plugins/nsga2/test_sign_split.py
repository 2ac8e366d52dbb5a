import numpy as np
import pytest

import grnopt
from grnopt_nsga2 import SignSplit

SIMULATED = grnopt.datasets.load("connections", genes=4)


def posed(objective):
    return grnopt.pose(SIMULATED.data, grnopt.part("model", "hill"), objective, edges=SIMULATED.network)


@pytest.mark.parametrize("check", grnopt.testing.checks(SignSplit()), ids=str)
def test_keeps_the_contract(check):
    check()


def test_the_goals_are_the_squared_errors_of_the_two_signs():
    split, single = posed(SignSplit()).problem, posed(grnopt.part("objective", "sse"))
    positions = split.uniform(5, np.random.default_rng(0))
    expected = [single.fixing(activates=sign).problem.losses(positions) for sign in (1, 0)]
    assert split.losses(positions) == pytest.approx(np.hstack(expected))


def test_each_gene_takes_its_lowest_error_from_anywhere_on_the_front():
    fitting = posed(SignSplit())
    trial = fitting.trial(fitting.problem.uniform(3, np.random.default_rng(0)))
    activating = [[1, 5, 5, 3], [9, 9, 2, 9], [0, 99, 99, 99]]
    repressing = [[9, 9, 9, 9], [5, 1, 5, 2], [99, 0, 99, 99]]  # the last individual is dominated
    chosen = SignSplit().choose(trial, np.stack([activating, repressing], axis=2).astype(float))
    assert chosen["activates"][0].tolist() == [1, 0, 1, 0]
    assert (chosen["decay"][0] == trial["decay"][[0, 1, 1, 1], range(4)]).all()


def test_a_recipe_says_that_a_genes_regulators_share_one_sign():
    simulated = grnopt.datasets.load("hill", genes=3, regulators=2, series=1)
    result = grnopt.infer(
        simulated.data, network=simulated.network, objective="sign-split", strategy="nsga2",
        options={"nsga2.generations": 2}, jobs=1,
    )  # fmt: skip
    assert any("the same sign" in warning for warning in result.findings.warnings)
