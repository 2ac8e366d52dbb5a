"""Public files, with the shapes that their authors give."""

import numpy as np
import pytest

from grnopt import read, read_edges

SEVEN = {"times": "9,11,13,15,17,19,21"}


@pytest.mark.parametrize(
    ("pattern", "options", "series", "shape", "doubt"),
    [
        ("dream4/insilico_size10_1_timeseries.tsv", {}, 5, (1, 21, 10), ""),
        ("dream3/InSilicoSize50-Ecoli1-trajectories.tsv", {}, 23, (1, 21, 50), ""),
        ("irma/switch_*", {}, 2, (1, 21, 5), ""),
        ("sos/Exp*", {}, 4, (1, 50, 8), ""),
        ("bsubtilis/timeseries.tsv", {}, 33, (1, 7, 4218), "log expression"),
        ("yeast/spellman.txt", {}, 4, (1, 18, 6178), "negative"),
        ("rat_cns/ratcns.tsv", {"times": "11,13,15,18,21,22,29,36,112"}, 1, (1, 9, 112), ""),
        ("p53/expression.tsv", {}, 1, (3, 7, 22283), ""),
        ("streptomyces/gse44415_germination.tsv", {}, 1, (1, 13, 7115), ""),
        ("tcell/tcell_34.tsv", {}, 1, (34, 10, 58), "log expression"),
        ("as_saved/echo_DataExample.csv", {}, 1, (3, 24, 12), "negative"),
        ("as_saved/GDS5652.soft", {}, 1, (1, 6, 4100), "negative"),
        ("as_saved/grnmap*", {"sheet": "wt_log2_expression"}, 1, (5, 3, 15), "negative"),
        ("as_saved/diauxic_230.txt", SEVEN | {"duplicates": "mean"}, 1, (1, 7, 228), "negative"),
    ],
)
def test_public_files_read_to_their_known_shapes(pattern, options, series, shape, doubt, public_data):
    data = read(sorted(public_data.glob(pattern)), **options)
    assert (len(data.series), data.series[0].replicates.shape) == (series, shape)
    assert doubt in data.scale_doubt() if doubt else not data.scale_doubt()
    assert len(data.describe()) <= 8


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("grnmap_db5_missing-values.xlsx", {}, "wt_log2_expression"),
        ("diauxic_230.txt", {}, "--times"),
        ("diauxic_230.txt", SEVEN, '2 repeats, of "YDR258C", "YDR272W"'),
        ("idrem_mirna.txt", {}, "--times"),
        ("idrem_mirna.txt", {"times": range(10)}, "28 repeats"),
        ("qpcr_long.tsv", {}, "only 2 time points"),
        ("spellman.cdt", {}, "--samples"),
        ("cosinor_sheet_per_gene.xlsx", {}, "These layouts are read"),
    ],
)
def test_public_files_that_are_ambiguous_name_the_cause(name, options, cause, public_data, refusal):
    assert cause in refusal(public_data / "as_saved" / name, **options)


def test_a_dotted_replicate_is_no_fraction_of_time(public_data):
    (course,) = read(public_data / "as_saved/echo_DataExample.csv").series
    assert course.times.tolist() == list(range(2, 50, 2))
    assert np.isnan(course.replicates).sum() == 82


def test_raw_counts_take_their_times_from_a_sheet(public_data):
    folder = public_data / "streptomyces"
    data = read(folder / "rawCountData_M145.csv", samples=folder / "samples_M145.csv")
    assert data.series[0].times.tolist() == [21, *range(29, 58, 4)]
    assert data.series[0].replicates.shape == (3, 9, 7895)
    assert "--scale counts" in data.scale_doubt()


def test_dream_knockouts_have_no_level_of_their_own_gene(public_data):
    stem = public_data / "dream4/insilico_size10_1"
    data = read(f"{stem}_timeseries.tsv", knockouts=f"{stem}_knockouts.tsv")
    assert [state.levels[data.index[gene]] for state in data.steady for gene in state.perturbation] == [
        0
    ] * 10


@pytest.mark.parametrize(
    ("name", "edges", "signed"),
    [
        ("dream4/insilico_size10_1_goldstandard.tsv", 15, 0),
        ("dream4/insilico_size10_1_goldstandard_signed.tsv", 15, 15),
        ("irma/refNetwork.csv", 8, 8),
        ("sos/network.tsv", 9, 9),
        ("bsubtilis/gold.tsv", 3144, 0),
    ],
)
def test_gold_standards_have_their_known_edges(name, edges, signed, public_data):
    table = read_edges(public_data / name)
    assert (table["probability"].sum(), table["sign"].abs().sum()) == (edges, signed)
