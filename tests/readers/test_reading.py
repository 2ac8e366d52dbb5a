import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grnopt import Dataset, InputError, Series, read
from grnopt.data.spreadsheet import write_table

COURSE = "gene,0,10,30\nlexA,1.5,2.25,4\nrecA,0.5,0.75,8.5\n"
UNTIMED = "gene,a,b,c,d\nlexA,1.5,2.5,3.5,4.5\n"
DOWN = "time,lexA,recA\n0,1.5,0.5\n10,2.25,0.75\n30,4,8.5\n"


@pytest.mark.parametrize(
    ("text", "times", "expected"),
    [
        (UNTIMED, "0,5,5,20", {0: [1.5], 5: [2.5, 3.5], 20: [4.5]}),
        (UNTIMED, "0, 30 min, 1h, 2h", {0: [1.5], 30: [2.5], 60: [3.5], 120: [4.5]}),
        ("lexA,1.5,2.5,3.5\nrecA,1,2,3\n", [0, 5, 20], {0: [1.5], 5: [2.5], 20: [3.5]}),
        ("lexA,recA\n1.5,1\n2.5,1\n3.5,2\n", np.array([0, 5, 20]), {0: [1.5], 5: [2.5], 20: [3.5]}),
        ("gene,T2_r1,T1_r1,T3_r1,T2_r2\nlexA,1,2,3,4\n", "0,5,20", {0: [2], 5: [1, 4], 20: [3]}),
        ("gene,ctrl_0h,a_1h,a_2h\nlexA,1,2,3\n", "0,1,2", {0: [1], 1: [2], 2: [3]}),
        ("gene,time,value\nlexA,early,1\nlexA,mid,2\nlexA,late,3\n", "0,5,20", {0: [1], 5: [2], 20: [3]}),
    ],
)
def test_times_can_be_given(text, times, expected, saved, contents):
    assert contents(read(saved(text), times=times))["course"]["lexA"] == expected


def test_a_sample_sheet_gives_times_series_and_knockouts(saved, contents):
    text = "gene,s0,a1,a2,b1,b2,spare\nlexA,1,2,3,4,5,6\nrecA,1,1,1,0,0,1\n"
    rows = "a2,2,WT,\ns0,0,WT,\na1,1,WT,\ns0,0,mut,recA\nb1,1,mut,recA\nb2,2,mut,recA\n"
    sheet = saved("Sample,Time (h),series,knockout\n" + rows, "samples.csv")
    data = read(saved(text), samples=sheet)
    assert {name: genes["lexA"] for name, genes in contents(data).items()} == {
        "WT": {0: [1], 1: [2], 2: [3]},
        "mut": {0: [1], 1: [4], 2: [5]},
    }
    assert [part.perturbation for part in data.series] == [{}, {"recA": 0}]
    assert data.time_unit == "h"
    assert '"spare"' in data.notes[0]
    assert list(data.sources) == ["samples.csv", "course.csv"]


def test_a_sample_sheet_joins_files_of_one_sample_each(saved):
    paths = [saved(f"gene,s{n}\nlexA,{n}.5\nrecA,1.5\n", f"{n}.csv") for n in range(3)]
    data = read(paths, samples=pd.DataFrame({"time": [20, 0, 5]}, index=["s2", "s0", "s1"]))
    assert [part.levels[:, 0].tolist() for part in data.series] == [[0.5, 1.5, 2.5]]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("sample,time\na,0\nb,1\nc,2\nD,3\n", '"D" (did you mean "d"?)'),
        ("sample,time\na,0\nb,1\nc,2\na,3\n", 'row 5: sample "a" is also in row 2'),
        ("sample,time\na,0\nb,soon\nc,2\n", 'samples.csv, row 3, under "time": "soon"'),
        ("a,0\nb,1\nc,2\n", 'needs a header with the columns "sample" and "time"'),
    ],
)
def test_a_slip_in_the_sample_sheet_is_named(sheet, cause, saved, refusal):
    assert cause in refusal(saved(UNTIMED), samples=saved(sheet, "samples.csv"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"times": "0,1"}, "--times gives 2 times, but course.csv has 3 samples"),
        ({"times": "0,one,2"}, '"one" is not a time'),
        ({"scale": "log"}, "Choose from linear, log2, log10, ln, counts"),
        ({"duplicates": "sum"}, "Choose from mean, first"),
        ({"genes": "lexa,recA"}, '"lexa" (did you mean "lexA"?)'),
        ({"genes": "genes.txt"}, "genes.txt: no such file"),
        ({"series": "corse"}, 'did you mean "course"'),
        ({"sheet": "1"}, "--sheet is for workbooks"),
        ({"mutants": ["course"]}, "SERIES:GENE"),
        ({"mutants": ["course:lexB"]}, '"lexB"'),
        ({"mutants": ["course:lexA:-1"]}, "no share"),
    ],
)
def test_a_bad_option_is_named(options, cause, saved, refusal):
    assert cause in refusal(saved(COURSE), **options)


def test_files_may_differ_in_genes_times_and_units(saved, contents):
    data = read(
        saved(DOWN.replace("time", "minutes"), "a.csv"), saved("gene,0h,1h\numuD,1,2\nlexA,3,4\n", "b.tsv")
    )
    assert (data.genes, data.time_unit) == (("lexA", "recA", "umuD"), "min")
    assert contents(data)["b"] == {"lexA": {0: [3], 60: [4]}, "umuD": {0: [1], 60: [2]}}


def test_series_of_the_same_name_in_two_files_stay_apart(saved):
    text = DOWN + DOWN
    assert [part.name for part in read(saved(text, "a.csv"), saved(text, "b.csv")).series] == [
        "a_1",
        "a_2",
        "b_1",
        "b_2",
    ]


def test_files_whose_genes_do_not_match_are_refused(saved, refusal):
    assert "Spell it the same" in refusal(saved(COURSE), saved(COURSE.replace("lexA", "LexA"), "b.csv"))
    assert "shares no gene" in refusal(saved(COURSE), saved(COURSE.replace("A", "B"), "b.csv"))


@pytest.mark.parametrize(
    "mutants", [["1:lexA", "2:recA:0.5"], "1:lexA,2:recA:0.5", {"1": "lexA", 2: {"recA": 0.5}}]
)
def test_mutant_series_are_marked(mutants, saved):
    data = read(saved(DOWN + DOWN), mutants=mutants)
    assert [part.perturbation for part in data.series] == [{"lexA": 0}, {"recA": 0.5}]
    assert read(saved(DOWN + DOWN), mutants=mutants, series="2").series[0].perturbation == {"recA": 0.5}


@pytest.mark.parametrize(
    "text",
    [
        "recA,lexA\n0.25,3.5\n2.5,0.125\n",
        "knockout,lexA,recA\nrecA,3.5,0.25\nlexA,0.125,2.5\n",
        ",lexA,recA\nrecA,3.5,0.25\nlexA,0.125,2.5\n",
        "strain,lexA,recA\nΔrecA,3.5,0.25\nlexA_KO_rep1,0.125,2.5\n",
        "gene,recA_kd,silexA\nlexA,3.5,0.125\nrecA,0.25,2.5\n",
        "measured,recA,lexA\nlexA,3.5,0.125\nrecA,0.25,2.5\n",
    ],
)
def test_perturbed_steady_states_are_read_in_any_layout(text, saved):
    for option, share in (("knockouts", 0), ("knockdowns", 0.5)):
        data = read(saved(DOWN), **{option: saved(text, "rest.csv")})
        assert [(state.perturbation, state.levels.tolist()) for state in data.steady] == [
            ({"recA": share}, [3.5, 0.25]),
            ({"lexA": share}, [0.125, 2.5]),
        ]


def test_wild_types_and_double_knockouts_are_told_by_their_labels(saved):
    data = read(saved(COURSE), knockouts=saved("gene,WT,lexA+recA\nlexA,1.5,0\nrecA,2,0\n", "rest.csv"))
    assert [state.perturbation for state in data.steady] == [{}, {"lexA": 0, "recA": 0}]


@pytest.mark.parametrize(
    "text",
    ["lexA,recA\n1.5,2\n", "gene,level\nrecA,2\nlexA,1.5\n", "1.5,2\n", "sample,recA,lexA\nglucose,2,1.5\n"],
)
def test_plain_steady_states_have_no_perturbation(text, saved):
    (state,) = read(saved(COURSE), steady=saved(text, "rest.csv")).steady
    assert (state.perturbation, state.levels.tolist()) == ({}, [1.5, 2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",lexA,recA\nlexA,0,1.5\nrecA,2.5,0\n", "genes on both axes"),
        ("lexA,recA\n0,1.5\n", "does not say which gene each row perturbs"),
        ("knockout,lexA,recA\nlexB,0,1.5\n", 'did you mean "lexA"'),
        ("G1,G2\n0,1.5\n1.5,0\n", "names none of the time course's genes"),
    ],
)
def test_knockouts_are_never_guessed(text, cause, saved, refusal):
    assert cause in refusal(saved(COURSE), knockouts=saved(text, "rest.csv"))


def test_the_description_gives_times_replicates_gaps_and_scale(saved):
    assert read(
        saved("gene,0h,0h,2h,2h,5h,5h\nlexA,1,2,3,4,5,\nrecA,1,2,3,4,5,6\n"), scale="log2"
    ).describe() == [
        "2 genes: lexA, recA",
        "1 series: course",
        "3 times: 0, 2, 5 h",
        "2 replicates at each time; 1 gap (8.3% of the values)",
        "Scale: log2",
    ]


@st.composite
def datasets(draw):
    names = [
        "lexA",
        "NA",
        "007",
        "1e5",
        "=SUM(A1)",
        "-x",
        "'q",
        "a,b",
        'say "hi"',
        "σ 70",
        "G1",
        "T",
        "1007_s_at",
        "t0",
    ]
    genes = draw(st.lists(st.sampled_from(names), min_size=1, max_size=4, unique=True))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    series = []
    for name in draw(
        st.lists(st.sampled_from(["WT", "mut", "heat_shock", "cdc15"]), min_size=1, max_size=3, unique=True)
    ):
        times = draw(
            st.lists(
                st.sampled_from([-30, 0, 0.5, 1, 2, 7.25, 10, 1440]), min_size=3, max_size=5, unique=True
            )
        )
        values = random.lognormal(0, 4, (draw(st.integers(1, 3)), len(times), len(genes)))
        values[1:][random.random(values[1:].shape) < 0.2] = np.nan
        values[random.random(values.shape) < 0.1] = 0
        series.append(Series(name, np.sort(times).astype(float), values))
    return Dataset(tuple(genes), tuple(series))


def laid_out(data, layout, random):
    if layout == "tidy":
        return data.tidy()
    keys = [
        (part.name, time, copy + 1)
        for part in data.series
        for copy in range(len(part.replicates))
        for time in part.times
    ]
    values = np.vstack([copy for part in data.series for copy in part.replicates])
    order = random.sample(range(len(keys)), len(keys))
    frame = pd.DataFrame(
        values, pd.MultiIndex.from_tuples(keys, names=["series", "time", "replicate"]), data.genes
    ).iloc[order]
    if layout == "columns":
        return frame.reset_index()
    frame.index = pd.Index(
        [f"{name}_{time:g}min_rep{copy}" for name, time, copy in frame.index], name="sample"
    )
    return frame.reset_index() if layout == "labelled columns" else frame.T.rename_axis("gene").reset_index()


@settings(max_examples=120)
@given(
    data=datasets(),
    layout=st.sampled_from(["tidy", "columns", "labelled columns", "rows"]),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    random=st.randoms(),
)
def test_any_data_set_in_any_layout_reads_back_equal(
    data, layout, separator, encoding, random, tmp_path_factory, contents
):
    table, text = laid_out(data, layout, random), io.StringIO()
    write_table(table, text, separator)
    path = tmp_path_factory.getbasetemp() / "written.txt"
    path.write_text(text.getvalue(), encoding)
    assert contents(read(path)) == contents(data)


CELLS = [
    "",
    "gene",
    "time",
    "value",
    "sample",
    "series",
    "rep",
    "lexA",
    "NA",
    "0",
    "1",
    "2",
    "10",
    "1.5",
    "2h",
    "#",
    '"',
    "1,5",
    "Total",
]


@settings(max_examples=300)
@given(
    rows=st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=5), min_size=1, max_size=6),
    times=st.sampled_from([None, "0,1,2"]),
)
def test_any_cells_give_a_data_set_or_our_own_error(rows, times, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "cells.tsv"
    path.write_text("\n".join("\t".join((row * 3)[: len(rows[0])]) for row in rows))
    try:
        data = read(path, times=times)
    except InputError:
        return
    assert max(len(part.times) for part in data.series) >= 3
