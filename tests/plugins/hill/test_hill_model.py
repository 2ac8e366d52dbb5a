import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnopt
from grnopt_hill import Hill

TIMES = np.array([0.0, 1, 2, 3, 5, 8])
EDGE = pd.DataFrame({"regulator": ["R"], "target": ["T"]})


@pytest.mark.parametrize("check", grnopt.testing.checks(Hill()), ids=str)
def test_keeps_the_contract(check):
    check()


@given(st.floats(0.1, 2), st.floats(0.1, 2), st.floats(1, 5), st.floats(0.05, 1), st.booleans())
def test_a_steady_regulator_gives_the_closed_form(level, threshold, n, decay, activates):
    levels = np.column_stack([np.full(6, level), np.linspace(1, 2, 6)])
    data = grnopt.Dataset(("R", "T"), (grnopt.Series("a", TIMES, levels[None]),))
    fitting = grnopt.pose(
        data, Hill(), grnopt.part("objective", "sse"), edges=EDGE, targets=["T"], scaling="none"
    )
    fitting = fitting.fixing(
        basal=0.1, weight=0.7, threshold=threshold, n=n, decay=decay, activates=activates
    )
    rest = (0.1 + 0.7 * (level if activates else threshold) ** n / (threshold**n + level**n)) / decay
    expected = rest + (1 - rest) * np.exp(-decay * TIMES)
    assert fitting.trial().predict()[0, :, 0] == pytest.approx(expected, rel=1e-4)


def test_bounds_stretch_to_cover_the_weakest_and_the_strongest_gene():
    model = Hill(lowest_peak=0.01, highest_peak=100, interval=30)
    bounds = {p.name: (p.lower, p.upper) for p in (*model.gene_parameters, *model.edge_parameters)}
    assert bounds["threshold"] == pytest.approx((1e-4, 500))
    assert bounds["weight"] == pytest.approx((1e-6 / 30, 100))
    assert bounds["decay"] == pytest.approx((1e-3 / 30, 1 / 3))
    assert bounds["n"] == (1, 5)
