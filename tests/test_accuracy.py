"""The default method on public benchmarks. Each bound lies a little on the worse side of its figure."""

import numpy as np
import pytest

import grnopt


@pytest.mark.parametrize(("name", "least"), [("dream4-100-1", 0.70), ("dream3-100-ecoli1", 0.35)])
def test_time_courses_alone_rank_the_edges_of_100_genes(public_data, name, least):
    dream = grnopt.datasets.load(name)
    aupr = grnopt.infer(dream.data, fit=False, jobs=1).score(dream.network)["aupr"]
    assert aupr > least


def test_double_knockouts_are_predicted_from_single_ones(public_data):
    errors = []
    for number in range(1, 6):
        dream = grnopt.datasets.load(f"dream4-10-{number}", perturbations=True)
        stem, genes = public_data / f"dream4/insilico_size10_{number}", np.array(dream.data.genes)
        pairs = np.loadtxt(f"{stem}_dualknockouts_indexes.tsv", skiprows=1, dtype=int) - 1
        truth = np.loadtxt(f"{stem}_nonoise_dualknockouts.tsv")
        result = grnopt.infer(dream.data, stimulus=dream.stimulus, options={"ensemble.members": 1}, jobs=1)
        for pair, levels in zip(pairs, truth, strict=True):
            # Where the model oscillates, its mean over a long run stands in for a steady state.
            course = result.simulate(genes[pair], start={}, stimulus="none", times="0:4000:50")
            rest = course.query("time > 2000").groupby("gene").value.mean()[genes]
            errors.append(np.mean(np.delete(rest - levels, pair) ** 2))
    assert np.mean(errors) < 0.012
