import pytest
from grnopt_sigmoid import Sigmoid

import grnopt


@pytest.mark.parametrize("check", grnopt.testing.checks(Sigmoid()), ids=str)
def test_keeps_the_contract(check):
    check()


def test_finds_the_signs_of_a_hill_network():
    simulated = grnopt.datasets.example()
    result = grnopt.infer(simulated.data, model=Sigmoid(), network=simulated.network[["regulator", "target"]])
    assert result.score(simulated.network)["sign_accuracy"] > 0.9
