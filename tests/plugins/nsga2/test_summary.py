"""What `hill-nsga2` says must agree with what it draws, and with its model."""

import numpy as np
import pytest

import grnopt

QUICK = {"nsga2.generations": 15, "nsga2.population": 32}


@pytest.fixture(scope="module")
def data():
    return grnopt.datasets.example().data


@pytest.mark.parametrize("odds", [20, 1e300])
def test_a_ring_marks_only_a_sign_that_is_reported(data, odds):
    options = QUICK | {"hill-nsga2.odds": odds, "hill-nsga2.further": 0}
    result = grnopt.infer(data, method="hill-nsga2", options=options, jobs=1)
    ringed = result.findings.tables["front"].query("chosen").set_index("target")
    signs = result.network.query("sign != 0").set_index("target").sign
    assert np.sign(ringed.repressing - ringed.activating).to_dict() == signs.to_dict()
    titles = {axes.get_title() for axes in result.findings.figures["front"]().axes}
    words = result.network.sign.map({1: "activating", -1: "repressing", 0: "unclear"})
    assert titles == set(result.network.target + ": " + words)
    assert (len(signs) > 0) == (odds == 20)


def test_the_screens_lag_and_stimulus_are_not_reported_as_the_models():
    class Stimulated(grnopt.Screen):
        def run(self, data, context):
            scores = np.ones((len(data.genes),) * 2)
            notes = ("The data points to a stimulus from time 0 to 3.", "Regulators act with a lag of 2.")
            network = grnopt.network_from_matrix(data.genes, data.genes, scores, scores)
            return grnopt.Screening(
                network, drive=grnopt.Drive(2, stimulus=(0, 3)), findings=grnopt.Findings(notes)
            )

    data = grnopt.datasets.simulate_hill(genes=3, series=2, times=9).data
    result = grnopt.infer(data, method="hill-nsga2", screen=Stimulated(), options=QUICK, jobs=1)
    assert not result.model.stimulus
    (said,) = (note for note in result.findings.notes if "stimulus" in note or "lag" in note)
    assert said.startswith("This model has no stimulus") and said.endswith("--stimulus 0:3.")
