import numpy as np
import pandas as pd
import pytest

import grnopt
from grnopt_objectives.squares import RelativeSquaredError, SquaredError
from grnopt_objectives.structure import SparseError, StructurePrior

LEVELS = np.array([[1.0, 0.5, 1.0], [0.5, 1.0, 0.2], [0.0, 0.25, np.nan], [0.25, 0.5, 0.4]])
DATA = grnopt.Dataset(("A", "B", "C"), (grnopt.Series("1", np.arange(4.0), LEVELS[None]),), scale="linear")


def still(objective, prior=None, **orders):
    """A model in which nothing changes, unless orders of gene A are given, such as g_B."""
    knowledge = grnopt.Knowledge(DATA.genes, prior=None if prior is None else grnopt.read_edges(prior))
    fitting = grnopt.pose(DATA, grnopt.part("model", "s-system"), objective, knowledge=knowledge)
    rows = [("A", name[2], name[0], value) for name, value in orders.items()]
    table = pd.DataFrame(rows, columns=["target", "regulator", "parameter", "value"])
    return fitting.fixing(h=0).fixing(table)


def losses(fitting):
    return fitting.losses(fitting.trial())[0, :, 0]


@pytest.mark.parametrize(
    ("objective", "divisor"),
    [
        (SquaredError(), 1),
        (RelativeSquaredError(), np.maximum(LEVELS, 0.01)),
        (RelativeSquaredError(background=0.3), np.maximum(LEVELS, 0.01) + 0.3),
    ],
)
def test_errors_skip_gaps_and_floor_zeros(objective, divisor):
    assert losses(still(objective)) == pytest.approx(np.nansum(((LEVELS[0] - LEVELS) / divisor) ** 2, axis=0))


def test_the_sparse_loss_ranks_as_the_bayesian_information_criterion():
    fitting = still(SparseError())
    dense, empty = losses(fitting)[0], losses(fitting.fixing(on=0))[0]
    assert 4 * np.log(dense / empty) == pytest.approx(3 * np.log(4))


@pytest.mark.parametrize(
    ("orders", "sp1", "sp2"),
    [
        ({"h_A": 1, "g_B": 1}, 0, 0),
        ({"h_A": 1, "h_B": -1, "g_C": 0.09}, 0, 0),
        ({"h_A": 1, "g_B": -1}, 0, 0.5),
        ({"h_A": 1, "g_B": 1, "g_C": 0.2}, 0.5, 0),
        ({"g_C": 1, "h_C": 1}, 1, 1),
    ],
)
def test_the_prior_counts_extra_and_missing_orders(orders, sp1, sp2):
    prior = pd.DataFrame({"regulator": ["B"], "target": ["A"], "sign": [1]})
    error = losses(still(RelativeSquaredError(), **orders))[0]
    loss = losses(still(StructurePrior(w=0.25), prior, **orders))[0]
    assert loss - 0.25 * error == pytest.approx(0.75 * (sp1 + sp2) / 6, abs=1e-9)


def test_the_structure_prior_asks_for_a_prior():
    with pytest.raises(grnopt.InputError, match="--prior"):
        losses(still(StructurePrior()))
