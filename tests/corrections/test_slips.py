from dataclasses import replace

import numpy as np
import pytest

from grnopt.corrections import correct
from grnopt.corrections.corrected import with_replicates
from grnopt.datasets import distort


def times_factor(data, factor, series, where):
    replicates = [part.replicates.copy() for part in data.series]
    for number in series:
        replicates[number][where] *= factor
    return with_replicates(data, replicates)


@pytest.mark.parametrize(("factor", "time"), [(100, 9), (100, 0), (100, 20), (0.01, 9), (8, 12), (0, 9)])
def test_one_slip_is_left_out_and_named(small, factor, time):
    corrected = correct(times_factor(small, factor, [1], np.s_[0, time, 2]))
    assert corrected.table[["series", "time", "gene"]].to_numpy().tolist() == [["2", time, "G3"]]
    assert f'G3 at time {time} of series "2"' in corrected.notes[0]
    assert np.isnan(corrected.data.samples).sum() == 1


@pytest.mark.parametrize("effect", [{"dropouts": 0.1}, {"outliers": 0.004}, {"failed": 2}])
def test_nearly_all_slips_are_found_and_hardly_anything_else(stimulated, effect):
    distorted = distort(stimulated, **effect)
    slips, gaps = distorted.samples != stimulated.samples, np.isnan(correct(distorted).data.samples)
    assert (gaps & slips).sum() >= 0.9 * slips.sum()
    assert (gaps & ~slips).sum() <= 1


@pytest.mark.parametrize("factor", [0, np.geomspace(0.05, 20, 30)])
@pytest.mark.parametrize(("replicates", "where"), [(1, np.s_[0, 5]), (3, np.s_[1, 5])])
def test_an_empty_or_scrambled_sample_is_named_by_its_label(experiment, factor, replicates, where):
    data = times_factor(experiment([np.zeros((13, 30))] * 2, replicates=replicates), factor, [0], where)
    labels = np.full((replicates, 13), "other", object)
    labels[where] = "GSM7"
    corrected = correct(replace(data, series=(replace(data.series[0], labels=labels), data.series[1])))
    assert corrected.table[["correction", "sample"]].to_numpy().tolist() == [["failed sample", "GSM7"]]
    assert '"GSM7"' in corrected.notes[0]


@pytest.mark.parametrize("factor", [30, 0])
@pytest.mark.parametrize(
    ("replicates", "series", "where"),
    [
        (2, [0], np.s_[:, 6, 3]),
        (1, range(4), np.s_[0, 6, 3]),
        (1, [0, 2], np.s_[0, 6, 3]),
        (1, [0], np.s_[0, 5:8, 3]),
        (1, range(4), np.s_[0, 0, :]),
    ],
    ids=["replicates", "all series", "two series", "next times", "every start"],
)
def test_shared_spikes_and_zeros_keep_their_weight(experiment, factor, replicates, series, where):
    data = times_factor(experiment([np.zeros((15, 12))] * 4, replicates=replicates), factor, series, where)
    assert not np.isnan(np.vstack([part.replicates for part in correct(data).data.series])).any()


def test_shared_zeros_are_kept_among_dropouts(experiment):
    data = distort(experiment([np.zeros((15, 12))] * 6), dropouts=0.1)
    corrected = correct(times_factor(data, 0, range(6), np.s_[0, 6, 3])).data
    assert [part.levels[6, 3] for part in corrected.series] == [0] * 6
    assert (corrected.samples == 0).sum() < 10


def test_a_brief_pulse_of_many_genes_is_a_response(experiment):
    data = times_factor(experiment([np.zeros((7, 200))]), 20, [0], np.s_[0, 2, :10])
    assert correct(data).data is data


def test_zeros_among_few_counts_are_no_dropouts(stimulated):
    counts = distort(replace(stimulated, steady=()), counts=3)
    assert (counts.samples == 0).mean() > 0.05
    assert not np.isnan(correct(counts).data.samples).any()
