from dataclasses import replace

import numpy as np
import pytest

from grnopt import Dataset, Series
from grnopt.corrections import correct
from grnopt.datasets import distort


def test_weights_follow_the_variance_of_counts_that_need_not_be_whole():
    rng, depths = np.random.default_rng(0), np.tile([[0.25], [1.0], [4.0]], (2, 10))
    means = np.repeat([8.0, 5000.0], 200)
    counts = rng.gamma(means * depths[..., None] * rng.gamma(25, 1 / 25, (6, 10, 400)))
    series = Series("s", np.arange(10.0), counts / depths[..., None], depths=depths)
    (part,) = correct(Dataset(tuple(map(str, range(400))), (series,), scale="linear")).data.series
    for genes, mean in ((slice(200), 8), (slice(200, None), 5000)):
        expected = (1 / (4 * mean) + 0.04) / (1 / (0.25 * mean) + 0.04)
        assert np.median(part.weights[0, :, genes] / part.weights[2, :, genes]) == pytest.approx(
            expected, rel=0.2
        )


def test_a_sum_of_more_cells_weighs_more(experiment):
    data = experiment([np.zeros((5, 6))])
    cells = np.array([[10, 100, 100, 100, 400]])
    (part,) = correct(replace(data, series=(replace(data.series[0], cells=cells),))).data.series
    assert part.counts[:, 0] == pytest.approx([0.1, 1, 1, 1, 4])


def test_counts_of_a_panel_of_responders_keep_their_fold_changes(experiment):
    response = np.linspace(0, 1, 9)[:, None] * np.linspace(1, 2, 10)
    counts = distort(experiment([response], replicates=3), loading=0.2, counts=2000)
    before, after = (
        np.log(data.samples[-1] / data.samples[0]).mean() for data in (counts, correct(counts).data)
    )
    assert before == pytest.approx(0, abs=0.1)
    assert after == pytest.approx(1.5, abs=0.3)
