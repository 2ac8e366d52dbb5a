from dataclasses import replace

import numpy as np
import pytest

import grnopt
from grnopt.engine.law import rate_law
from grnopt.engine.system import Conditions, System
from grnopt.results.model import FittedModel
from grnopt_linear import Linear


@pytest.fixture(scope="session")
def linear():
    """Makes x' = basal + weights @ x - decay x, with genes g0, g1, ... and one series from 0 to 4."""

    def result(weights, basal=1.0, decay=1.0, start=0.0, *, lag=0.0, stimulus=None, push=0.0):
        weights = np.array(weights, float)
        ones, genes = np.ones(len(weights)), tuple(f"g{k}" for k in range(len(weights)))
        target, regulator = np.nonzero(weights)
        values = np.array([basal * ones, decay * ones]), weights[target, regulator][None]
        targets, units = np.arange(len(genes)), grnopt.Units(1.0, ones)
        system = System(rate_law(Linear()), genes, targets, regulator, target, *values, lag, ones, units)
        conditions = Conditions(("s",), *(np.array([row * ones]) for row in (start, start, push, 1)))
        model = FittedModel(system, conditions, (np.arange(5.0),), stimulus)
        return grnopt.Result(
            genes, grnopt.network_from_matrix(genes, genes, abs(weights.T), weights.T), model
        )

    return result


@pytest.fixture(scope="session")
def dosed(linear):
    """g0' = 1 + 2 drug - g0, g1' = 1 + g0 / 2 - g1 and g2' = 1 + (activity of R) - g2, off rest at first."""
    result = linear(np.zeros((3, 3)), start=0.5)
    model, ones = result.model, np.ones(5)
    system = replace(
        model.system,
        nodes=(*result.genes, "R activity", "drug"),
        inputs=("R activity", "drug"),
        edge_regulator=np.array([4, 0, 3]),
        edge_target=np.arange(3),
        edge_values=np.array([[2, 0.5, 1]]),
        top=ones,
        units=grnopt.Units(1.0, ones),
    )
    activity = grnopt.Profile(np.array([0.0, 4]), np.array([1.0, 1]), estimated=True)
    inputs = {"R activity": (activity,), "drug": (grnopt.Profile.constant(1, since=2),)}
    model = replace(model, system=system, inputs=inputs)
    return replace(result, genes=(*result.genes, "flat"), model=model, symbols={"g0": "FOS"})
