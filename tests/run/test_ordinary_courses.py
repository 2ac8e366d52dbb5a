"""Designs that laboratories use, with curves in closed form."""

import numpy as np
import pandas as pd
import pytest

import grnopt
from grnopt.cli import main


def course(times, **curves):
    rng = np.random.default_rng(0)
    noisy = {gene: levels * rng.normal(1, 0.02, len(times)) for gene, levels in curves.items()}
    return pd.DataFrame({"time": times, **noisy})


TIMES = np.arange(-2.0, 13)
SINCE = TIMES.clip(0)
STEP = course(TIMES, A=6 - 5 * np.exp(-0.6 * SINCE), B=1 + 4 * np.exp(-0.5 * SINCE))
NO_EDGES = pd.DataFrame({"regulator": ["A"], "target": ["B"], "probability": [0.0]})


@pytest.mark.parametrize(("stimulus", "late"), [("0:inf", 6), ("0:12", 6), ("0:20", 1)])
def test_a_treatment_that_lasts_to_the_last_sample_stays_on(stimulus, late):
    result = grnopt.infer(grnopt.read(STEP), network=NO_EDGES, stimulus=stimulus, validate=True, jobs=1)
    assert result.simulate(times=[60]).query("gene == 'A'").value.item() == pytest.approx(late, rel=0.1)
    assert result.run["losses"]["held_out_error"] < 0.05


def test_a_stimulus_that_begins_in_the_held_out_times_is_not_validated():
    result = grnopt.infer(grnopt.read(STEP), network=NO_EDGES, stimulus="10:12", validate=True, jobs=1)
    assert "Not validated: the stimulus begins in the held-out times." in result.findings.warnings


def test_slow_genes_are_followed_where_the_intervals_widen():
    times = np.array([0, 5, 10, 15, 20, 30, 60, 120, 480, 1440.0])
    table = course(times, A=1 + 5 * np.exp(-times / 10), B=5 - 4 * np.exp(-times / 300))
    assert grnopt.infer(grnopt.read(table), jobs=1).fit.error.max() < 0.04


def test_a_simulation_does_not_replace_the_data(tmp_path):
    data, tidy = grnopt.read(STEP), tmp_path / "tidy.csv"
    data.tidy().to_csv(tidy, index=False)
    measured = tidy.read_bytes()
    grnopt.infer(data, network=NO_EDGES, output=tmp_path / "out", jobs=1)
    with pytest.raises(SystemExit, match="2"):
        main(["simulate", str(tmp_path / "out"), "-o", str(tidy)])
    assert tidy.read_bytes() == measured


def test_a_model_whose_errors_feed_back_is_fitted_as_one(public_data):
    result = grnopt.infer(grnopt.read(*sorted(public_data.glob("sos/Exp*.txt"))), jobs=1)
    assert result.run["losses"]["free_running_error"] < 0.7 * result.run["losses"]["flat_error"]
