import numpy as np
import pytest
from grnopt_de import DifferentialEvolution
from scipy.optimize import rosen

import grnopt


@pytest.mark.parametrize("check", grnopt.testing.checks(DifferentialEvolution()), ids=str)
def test_keeps_the_contract(check):
    check()


def test_finds_the_minimum_of_rosenbrocks_valley():
    problem = grnopt.Problem(lambda positions: rosen(positions.T), np.full(3, -5), np.full(3, 5))
    assert grnopt.minimise(problem, DifferentialEvolution()).best == pytest.approx([1, 1, 1], abs=1e-3)
