import numpy as np
import pytest
from scipy.stats import spearmanr

import grnopt
from grnopt.datasets import simulate_rnaseq


@pytest.fixture(scope="module")
def experiment():
    return simulate_rnaseq(genes=1500, seed=2)


def test_the_responders_are_the_genes_whose_counts_change(experiment):
    control, treated = (np.log2(part.levels + 1) for part in experiment.data.series)
    change = treated - control.mean(axis=0)
    largest = change[np.abs(change).argmax(axis=0), np.arange(change.shape[1])]
    truth = experiment.responders.set_index("gene").change.reindex(experiment.data.genes, fill_value=0)
    well_measured = control.mean(axis=0) > 7
    assert np.abs(largest - truth)[well_measured].max() < 1
    assert spearmanr(largest[truth != 0], truth[truth != 0]).statistic > 0.9
    assert 0.08 < np.mean(truth != 0) < 0.16


def test_the_switched_regulator_has_a_flat_transcript(experiment):
    switched = next(gene for gene, symbol in experiment.data.symbols.items() if symbol == "TF1")
    activity = experiment.activities.query("regulator == @switched").groupby("series").value.max()
    assert activity["treated"] > 4 * activity["control"]
    assert switched not in set(experiment.responders.gene)


def test_the_prior_is_partial_and_partly_false(experiment):
    shared = experiment.prior.merge(experiment.network, on=["regulator", "target"])
    assert len(shared) / len(experiment.network) == pytest.approx(0.6, abs=0.05)
    assert len(shared) / len(experiment.prior) == pytest.approx(0.75, abs=0.05)
    assert 0.9 < np.mean(shared.sign_x == shared.sign_y) < 1


def test_the_files_read_back_as_the_data(experiment, tmp_path):
    counts, samples, *_ = experiment.write(tmp_path)
    data = grnopt.read(counts, samples=samples, scale="counts").select(experiment.data.genes)
    assert np.allclose(data.samples, experiment.data.samples, rtol=0.02)
    with pytest.raises(grnopt.InputError, match="already holds"):
        experiment.write(tmp_path)
