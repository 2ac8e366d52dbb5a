import numpy as np
import pytest

from grnopt import InputError, read

RANDOM = np.random.default_rng(0)
TIMES = [0, 1, 2, 4, 8, 16]
BASES = RANDOM.lognormal(5, 2, 300)
LINEAR = BASES * RANDOM.lognormal(0, 0.3, (6, 300))


@pytest.mark.parametrize(
    ("values", "option"),
    [
        (np.log2(LINEAR / BASES), "--scale log2"),
        (np.log2(LINEAR + 1), "--scale log2"),
        (np.log2(LINEAR[:, :12] + 100), "--scale log2"),
        (np.rint(LINEAR * np.arange(1, 7)[:, None]), "--scale counts"),
    ],
)
def test_values_that_are_not_linear_levels_name_the_option(values, option):
    data = read(values, times=TIMES)
    assert option in data.describe()[-1]
    with pytest.raises(InputError, match=option):
        data.linear()
    assert read(values, times=TIMES, scale="linear").linear().scale == "linear"


@pytest.mark.parametrize(
    "values",
    [
        LINEAR,
        LINEAR[:, :5],
        LINEAR / LINEAR.max(axis=0),
        RANDOM.uniform(0, 10, (6, 8)),
        RANDOM.uniform(0, 1, (6, 20)) ** 3 + RANDOM.normal(0, 0.03, (6, 20)),
        np.rint(LINEAR[:, :8]),
    ],
)
def test_linear_levels_raise_no_doubt(values):
    np.testing.assert_array_equal(read(values, times=TIMES).linear().samples, values)


def test_the_verdict_is_on_the_whole_file(saved):
    rows = "".join(f"g{n},{','.join(map(str, row))}\n" for n, row in enumerate(np.log2(LINEAR + 1).T))
    with pytest.raises(InputError, match="log expression"):
        read(saved("gene,0,1,2,4,8,16\n" + rows), genes="g1,g2").linear()


def test_logarithms_stay_as_given_until_levels_are_needed():
    data = read(np.log10(LINEAR), times=TIMES, scale="log10")
    np.testing.assert_array_equal(data.samples, np.log10(LINEAR))
    np.testing.assert_allclose(data.linear().samples, LINEAR)


def test_levels_are_not_taken_for_logarithms(refusal):
    assert "too large for logarithms" in refusal(LINEAR, times=TIMES, scale="log2")


def test_counts_are_normalised_on_all_genes_before_some_are_chosen(saved):
    text = "gene,0,1,2\na,10,20,40\nb,100,200,400\nc,7,14,28\nrising,10,200,4000\nrare,0,3,0\n"
    data = read(saved(text), scale="counts", genes="rising")
    np.testing.assert_allclose(data.samples[:, 0], [20, 200, 2000])
    assert data.scale == "linear"


def test_counts_with_a_zero_in_every_gene_are_still_normalised(saved):
    data = read(saved("gene,0,1,2\na,0,8,8\nb,8,0,8\nc,8,8,0\n"), scale="counts")
    np.testing.assert_allclose(data.samples.max(axis=1), 8)


def test_pcr_cycles_fall_as_expression_rises(saved):
    path = saved("gene,time,Ct\nlexA,0,25\nlexA,1,24\nlexA,2,22\n")
    with pytest.raises(InputError, match="PCR cycles"):
        read(path).linear()
    levels = read(path, scale="log2").linear().samples[:, 0]
    assert (levels / levels[0]).tolist() == [1, 2, 8]


def test_the_doubt_names_the_data_and_not_its_sample_sheet(saved):
    course = saved("gene,A,B,C\nlexA,-1.5,-2,3\nrecA,-2,-1,2\n")
    data = read(course, samples=saved("sample,time\nA,0\nB,5\nC,9\n", "sheet.csv"))
    with pytest.raises(InputError, match=r"^course\.csv does not look like linear"):
        data.linear()


def test_logarithms_of_tpm_are_asked_about():
    rng = np.random.default_rng(1)
    tpm = rng.poisson(rng.lognormal(1, 3, 2000) * rng.lognormal(0, 0.25, (6, 2000))) / 20
    assert "--scale log2" in read(np.log2(tpm + 1), times=TIMES).scale_doubt()
    assert "--scale log2" in read(np.log10(tpm + 1), times=TIMES).scale_doubt()
    assert not read(tpm * 1.0137, times=TIMES).scale_doubt()


def test_estimated_counts_and_the_counts_of_few_genes_are_asked_about():
    depths = np.array([1, 2, 0.7, 1.6, 0.5, 1.1])[:, None]
    counts = np.rint(LINEAR * depths)
    assert "--scale counts" in read(counts + (np.arange(300) % 2) * 0.37, times=TIMES).scale_doubt()
    assert "--scale counts" in read(np.rint(BASES[:8] * depths), times=TIMES).scale_doubt()


def test_cycles_with_no_heading_are_asked_about():
    cycles = 30 - np.log2(LINEAR[:, :3])
    assert "--scale ct" in read(cycles, times=TIMES).scale_doubt()
    np.testing.assert_allclose(read(cycles, times=TIMES, scale="ct").linear().samples * 2**30, LINEAR[:, :3])


def test_a_sample_with_no_counts_is_a_named_gap(saved):
    data = read(saved("gene,0h,1h,2h,4h\na,10,0,20,40\nb,100,0,200,400.5\n"), scale="counts")
    assert 'are gaps: "1h"' in data.notes[-1]
    np.testing.assert_allclose(data.series[0].depths, [[0.5, np.nan, 1, 2]], rtol=1e-3)
