import numpy as np
import pytest
from grnopt_cma import CmaEs
from scipy.optimize import rosen

import grnopt


@pytest.mark.parametrize("check", grnopt.testing.checks(CmaEs()), ids=str)
def test_keeps_the_contract(check):
    check()


def test_finds_the_minimum_of_rosenbrocks_valley_in_silence(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problem = grnopt.Problem(lambda positions: rosen(positions.T), np.full(3, -5), np.full(3, 5))
    assert grnopt.minimise(problem, CmaEs()).best == pytest.approx([1, 1, 1], abs=1e-3)
    assert capsys.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_searches_one_free_variable_beside_a_fixed_one():
    problem = grnopt.Problem(lambda x: (x[:, 0] - x[:, 1]) ** 2, np.array([0, 0.3]), np.array([1, 0.3]))
    assert grnopt.minimise(problem, CmaEs()).best == pytest.approx([0.3, 0.3], abs=1e-4)
