import gzip
import hashlib
import zipfile
from datetime import datetime
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from grnopt import read
from grnopt.readers import limits

TEXT = "gene,0,10,30\nσB,1.5,2.25,1200.5\nrecA,0.5,,8\n"
LEVELS = [[1.5, 0.5], [2.25, np.nan], [1200.5, 8]]
ROWS = [["gene", 0, 10, 30], ["σB", 1.5, 2.25, 1200.5], ["recA", 0.5, None, 8]]


def assert_is_the_course(data):
    assert data.genes == ("σB", "recA")
    assert data.series[0].times.tolist() == [0, 10, 30]
    np.testing.assert_array_equal(data.series[0].levels, LEVELS)


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


SAVED = {
    "tabs": TEXT.replace(",", "\t"),
    "spaces": TEXT.replace(",,", ",NA,").replace(",", "   "),
    "decimal commas": TEXT.replace(",", ";").replace(".", ","),
    "thousands points": TEXT.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands spaces": TEXT.replace(",", "\t").replace(".", ",").replace("1200", "1\u00a0200"),
    "thousands commas": TEXT.replace("1200.5", '"1,200.5"'),
    "separator line": "sep=;\n" + TEXT.replace(",", ";"),
    "trailing separators": TEXT.replace("\n", ",\n"),
    "padding": TEXT.replace(",", " , "),
    "windows": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": TEXT.replace("\n", "\r"),
    "utf-16": TEXT.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode()),
} | {
    gap: TEXT.replace(",,", f",{gap},")
    for gap in ("NA", "n/a", "NaN", "null", "-", "#DIV/0!", "n.d.", "-999")
}


@pytest.mark.parametrize("way", SAVED)
def test_text_reads_the_same_however_it_was_saved(way, saved):
    assert_is_the_course(read(saved(SAVED[way])))


def test_windows_text_keeps_its_accents(saved):
    assert read(saved(TEXT.replace("σB", "µé–1").encode("cp1252"))).genes == ("µé–1", "recA")


def test_thousands_in_times_follow_the_decimal_mark_of_the_values(saved):
    data = read(saved("time;lexA\n0;1,5\n0,5;2,5\n1.000;3,5\n"))
    assert data.series[0].times.tolist() == [0, 0.5, 1000]


def test_rows_may_be_short_where_a_program_trims_their_gaps(saved):
    data = read(saved("gene\t0\t10\t30\nlexA\t1\t\t3\nrecA\t4\t5\n"))
    np.testing.assert_array_equal(data.series[0].levels.T, [[1, np.nan, 3], [4, 5, np.nan]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("gene\t0\t10\t30\nlexA\t1,200\t2,500\t900\n", '"1,200" has a comma or point'),
        ("gene;0;10;30\nlexA;1.200;2.500;900\n", '"1.200" has a comma or point'),
        ("gene\t0\t10\t30\nlexA\t1.25\t2,5\t0.5\n", 'row 2, column 3: "2,5"'),
        ('gene,0,10,30\n"lexA,1,2,3\nrecA,1,2,3\n', "row 2: a field does not end"),
        ("", "is empty"),
        (gzip.compress(TEXT.encode())[:-9], "unfinished gzip"),
        (b"PK\x03\x04 and no more", "cannot be opened as a workbook"),
        (b"\x89HDF\r\n and no more", "not a readable .h5ad" if find_spec("anndata") else "needs anndata"),
        (bytes(range(256)) * 3, "is not a table"),
        ("<!DOCTYPE html><p>Sign in</p>", "web page"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(content, cause, saved, refusal):
    assert cause in refusal(saved(content))


def test_a_missing_file_gets_its_nearest_neighbour(saved, refusal):
    assert 'Did you mean "course.csv"' in refusal(saved(TEXT).with_name("corse.csv"))


def test_files_of_one_name_stay_distinct_series_and_sources(saved):
    data = read(saved(TEXT, "a/course.csv"), saved(TEXT + "\n", "b/course.csv"))
    assert [part.name for part in data.series] == ["a/course", "b/course"]
    assert data.sources["a/course.csv"] == hashlib.sha256(TEXT.encode()).hexdigest()
    assert len(set(data.sources.values())) == 2


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    assert_is_the_course(read(workbook(tmp_path / "a.xlsx", notes=[["Made in", 2024]], data=[[], *ROWS])))


def test_several_sheets_of_values_need_a_choice(tmp_path, refusal):
    path = workbook(tmp_path / "a.xlsx", WT=ROWS, mut=ROWS)
    assert "several sheets: WT, mut. Choose with --sheet" in refusal(path)
    assert "Its sheets are: WT, mut" in refusal(path, sheet="other")
    assert_is_the_course(read(path, sheet="mut"))
    assert [part.name for part in read(path, sheet="WT,mut").series] == ["WT", "mut"]


def test_a_gene_that_became_a_date_is_named(tmp_path, refusal):
    path = workbook(tmp_path / "a.xlsx", data=[*ROWS, [datetime(2021, 9, 2), 1, 2, 3]])
    assert 'row 4: a spreadsheet has turned gene names into dates: "2021-09-02' in refusal(path)


def test_open_document_sheets_are_read(tmp_path):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return (
            "<table:table-cell/>"
            if value is None
            else f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        )

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:spreadsheet><table:table table:name="a">{rows}</table:table></office:spreadsheet>',
        )
    assert_is_the_course(read(tmp_path / "a.ods"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_is_on_unpacked_bytes(pack, saved, refusal, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "bytes", 1000)
    assert "bytes, and the limit is 1,000" in refusal(saved(pack(TEXT.encode() + b"\n" * 2000)))


def test_too_many_samples_are_refused(saved, refusal):
    text = "time,lexA\n" + "".join(f"{time},1\n" for time in range(10_001))
    assert "10,001 samples, and the limit is 10,000" in refusal(saved(text))


def test_data_frames_are_read_either_way_round():
    frame = pd.DataFrame(LEVELS, index=[0, 10, 30], columns=["σB", "recA"])
    for shape in (frame, frame.T, frame.rename_axis("time").reset_index(), frame.astype("Float64")):
        assert_is_the_course(read(shape))
    long = frame.rename_axis("time").reset_index().melt("time", var_name="gene")
    assert_is_the_course(read(long.dropna()))


def test_levels_of_columns_describe_samples():
    columns = pd.MultiIndex.from_product([["WT", "mut"], [0, 10, 30]], names=["series", "time"])
    data = read(pd.DataFrame([np.arange(6) + 0.5], index=["lexA"], columns=columns))
    assert {part.name: part.levels[:, 0].tolist() for part in data.series} == {
        "WT": [0.5, 1.5, 2.5],
        "mut": [3.5, 4.5, 5.5],
    }


def test_arrays_are_named_by_genes_and_times(refusal):
    levels, names = np.array(LEVELS), {"genes": ["σB", "recA"], "times": [0, 10, 30]}
    for array in (levels, levels.T, np.stack([levels, levels]), pd.DataFrame(levels)):
        assert_is_the_course(read(array, **names))
    assert read(np.stack([levels, levels]), **names).series[0].replicates.shape == (2, 3, 2)
    assert len(read([levels, levels], **names).series) == 2
    assert "times=" in refusal(levels)
    assert "does not fit 4 times" in refusal(levels, times=[0, 1, 2, 3])


def test_anndata_is_read_from_memory_and_from_a_file(tmp_path):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"time": [30, 0, 10], "n_counts": [1.5, 2, 3]}, index=list("abc"))
    data = anndata.AnnData(np.array(LEVELS)[[2, 0, 1]], obs, pd.DataFrame(index=["σB", "recA"]))
    assert_is_the_course(read(data))
    data.write_h5ad(tmp_path / "a.h5ad")
    assert_is_the_course(read(tmp_path / "a.h5ad"))


def test_too_many_values_are_refused_before_any_is_parsed(saved, refusal, monkeypatch, tmp_path):
    monkeypatch.setitem(limits.LIMITS, "values", 20)
    monkeypatch.setattr("grnopt.readers.grid.Grid.of", None)
    assert "values, and the limit is 20" in refusal(saved(gzip.compress(TEXT.encode() * 2)))
    assert "values, and the limit is 20" in refusal(saved(TEXT, "a.csv"), saved(TEXT, "b.csv"))
    assert "values, and the limit is 20" in refusal(
        workbook(tmp_path / "a.xlsx", data=[*ROWS, [None] * 9 + [1]])
    )


def test_a_table_too_large_for_the_memory_is_refused_before_it_is_parsed(saved, refusal, monkeypatch):
    monkeypatch.setattr(limits, "_CELL_BYTES", 10**9)
    assert "this machine's memory" in refusal(saved(gzip.compress((b"1," * 9999 + b"\n") * 1100)))
