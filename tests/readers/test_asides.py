"""What stands among the genes and is none, what only sounds so, and individuals in labels."""

import numpy as np
import pandas as pd
import pytest

from grnopt import read

TIMES = [0, 1, 2, 4, 8]
GENES = {"lexA": [1.25, 2.5, 6.75, 3.5, 2.25], "recA": [8.5, 4.25, 3.5, 5.75, 7.5]}
LOW = [2.25, 1.75, 3.15, 1.05, 2.65]


def table(name, values, place, across):
    frame = pd.DataFrame(GENES, pd.Index(TIMES, name="time"))
    frame.insert(place, name, values)
    return frame.reset_index() if across else frame.T.rename_axis(index="gene", columns=None).reset_index()


@pytest.mark.parametrize(("place", "across"), [(0, True), (1, True), (2, True), (0, False)])
@pytest.mark.parametrize("name", ["RIN", "OD600", "260/280", "A260/A230", "Conc. (ng/µl)", "Viability (%)"])
def test_checks_of_quality_are_no_genes(name, place, across):
    data = read(table(name, [8.1, 9.4, 7.7, 9.0, 8.6], place, across))
    assert (data.genes, len(data.series)) == (("lexA", "recA"), 1)
    assert "skip = " in data.notes[0]


def test_a_gene_called_rin_is_kept_and_so_is_a_check_that_is_asked_for():
    assert "RIN" in read(table("RIN", [3.1, 40.4, 700.7, 950.0, 810.6], 0, True)).genes
    for across in (True, False):
        assert "OD600" in read(table("OD600", LOW, 0, across), columns="gene=OD600").genes


@pytest.mark.parametrize("place", [0, 1, 40])
def test_a_row_is_skipped_wherever_it_stands(place):
    genes = [f"g{number}" for number in range(40)]
    names = pd.Index([*genes[:place], "Length", *genes[place:]], name="gene")
    levels = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (41, len(TIMES))), names, TIMES)
    assert read(levels, columns="skip=Length").genes == tuple(genes)


@pytest.mark.parametrize("across", [True, False])
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("name", ["total", "Length", "sample"])
def test_a_gene_may_have_a_heading_s_name(name, place, across):
    data = read(table(name, LOW, place, across))
    assert data.series[0].levels[:, data.index[name]].tolist() == LOW


@pytest.mark.parametrize("across", [True, False])
@pytest.mark.parametrize("times", [1, 1000], ids=["of these genes", "of the library"])
def test_a_true_total_is_left_out(times, across):
    total = times * np.sum(list(GENES.values()), axis=0)
    assert read(table("Total", total, 2, across)).genes == ("lexA", "recA")


@pytest.mark.parametrize("form", ["{s}_{t}h_{m}", "{s}_{m}_{t}h"])
@pytest.mark.parametrize(
    ("marks", "series"),
    [
        ("m1 m2", 2),
        ("B1 B2", 2),
        ("M1 M2 M3", 2),
        ("P1 P2 P3", 2),
        ("M1 M2", 4),
        ("M0 M1 M2", 6),
        ("P1 P2", 4),
    ],
)
def test_numbered_individuals_are_replicates(form, marks, series):
    labels = [form.format(s=s, t=t, m=m) for s in ("WT", "KO") for t in TIMES for m in marks.split()]
    data = read(pd.DataFrame([np.arange(len(labels)) + 0.5], pd.Index(["lexA"], name="gene"), labels))
    assert (len(data.series), len(data.series[0].replicates)) == (series, 2 * len(marks.split()) // series)


@pytest.mark.parametrize(
    ("treatments", "sexes", "columns", "series", "batches"),
    [
        (["DMSO", "LPS"], ["F", "M", "F"], None, 2, {"F", "M"}),
        (["DMSO", "LPS"], ["female", "male"], None, 2, {"female", "male"}),
        (["DMSO", "LPS"], ["F", "M", "F"], "series=treatment,series=sex", 4, set()),
        (["DMSO", "LPS"], ["F", "M", "F", "M"], None, 4, set()),
        (["LPS"], ["F", "M", "F"], None, 2, set()),
    ],
)
def test_sex_is_a_covariate_unless_the_design_compares_the_sexes(treatments, sexes, columns, series, batches):
    rows = [(treatment, time, sex) for treatment in treatments for time in TIMES for sex in sexes]
    sheet = pd.DataFrame(rows, columns=["treatment", "time", "sex"]).rename(index="S{:02}".format)
    levels = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (2, len(sheet))), list(GENES), sheet.index)
    data = read(levels, samples=sheet.rename_axis("sample").reset_index(), columns=columns)
    assert len(data.series) == series
    assert {name for part in data.series if part.batches is not None for name in part.batches.flat} == batches
