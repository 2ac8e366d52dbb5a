"""Inputs, from the files to a prediction, with the default method and the others."""

from pathlib import Path
from runpy import run_path

import numpy as np
import pandas as pd
import pytest

import grnopt

CASES = Path(__file__).parents[1] / "plugins/bayes/cases"
CASCADE = run_path(str(Path(__file__).parents[2] / "benchmarks/inputs.py"))
INPUTS = {"doses.csv": "dose", "drug_windows.csv": CASES / "drug_windows.inputs.csv"}


def read(name):
    return grnopt.read(CASES / name, inputs=INPUTS[name])


@pytest.mark.parametrize("name", INPUTS)
def test_a_control_is_predicted_within_a_tenth(name, tmp_path):
    data = read(name)
    grnopt.infer(data, jobs=1, output=tmp_path)
    control = grnopt.load(tmp_path).simulate(inputs=pd.DataFrame({"time": [0], data.inputs[0]: 0}))
    untreated = np.mean([series.levels[0] for series in data.series], axis=0)
    np.testing.assert_allclose(control.value.to_numpy().reshape(-1, 5) / untreated, 1, atol=0.1)


def test_an_unseen_schedule_is_predicted_within_a_twentieth_of_the_peak():
    errors = CASCADE["errors"](1)
    assert errors["worst value"] < 0.05 < errors["rival"]


def test_a_dose_response_is_found_anywhere_among_doses_that_span_powers_of_ten():
    times, halves, rng = np.arange(9.0), np.array([0.05, 30]), np.random.default_rng(0)
    series = []
    for dose in (0, 0.01, 0.1, 1, 10, 100):
        levels = 1 - 4 * dose / (dose + halves) * np.expm1(-0.6 * times)[:, None]
        inputs = {"drug": grnopt.Profile.constant(dose)}
        series.append(
            grnopt.Series(str(dose), times, levels * rng.lognormal(0, 0.03, (2, 9, 2)), inputs=inputs)
        )
    edges = pd.DataFrame({"regulator": "drug", "target": ["a", "b"]})
    result = grnopt.infer(grnopt.Dataset(("a", "b"), tuple(series), scale="linear"), network=edges, jobs=1)
    np.testing.assert_allclose(result.parameters.query("parameter == 'threshold'").value, halves, rtol=0.25)


def test_validation_gives_a_held_out_series_its_own_inputs():
    losses = grnopt.infer(read("drug_windows.csv"), validate=True, jobs=1).run["losses"]
    assert losses["held_out_error"] < losses["held_out_rival_error"] / 3


@pytest.mark.parametrize("screen", ["correlation", "forest"])
def test_the_baselines_rank_an_input_as_a_regulator(screen):
    options = {"forest.trees": 50} if screen == "forest" else {}
    network = grnopt.infer(
        read("drug_windows.csv"), screen=screen, options=options, fit=False, jobs=1
    ).network
    assert "drug" not in set(network.target)
    assert tuple(network.query("target == 'A'").iloc[0][["regulator", "sign"]]) == ("drug", 1)


def test_a_stored_fit_with_inputs_can_be_posed_again():
    data = read("drug_windows.csv")
    result = grnopt.infer(data, corrections=False, jobs=1)
    assert grnopt.fit_of(result, data).loss == pytest.approx(result.fit.loss.sum(), rel=1e-4)
