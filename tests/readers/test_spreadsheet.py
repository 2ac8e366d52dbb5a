import io

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from grnopt.data.spreadsheet import read_table, write_table


def test_text_that_could_be_a_formula_gets_an_apostrophe_and_numbers_do_not():
    text = io.StringIO()
    write_table(pd.DataFrame({"gene": ["=A1", "-x", "lexA"], "@value": [-1.5, 2, 3]}), text, ",")
    assert text.getvalue() == "gene,'@value\n'=A1,-1.5\n'-x,2.0\nlexA,3.0\n"


NAMES = st.sampled_from(["", "NA", "007", "1e5", "True"]) | st.text("=+-@'\"\t a1", max_size=4)


@given(rows=st.lists(st.tuples(NAMES, st.floats(allow_nan=False)), min_size=1))
def test_our_tables_read_back_exactly(rows, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "table.tsv"
    write_table(pd.DataFrame(rows, columns=["regulator", "value"]), path)
    assert list(read_table(path).itertuples(index=False, name=None)) == rows


def test_a_gap_among_text_is_written_as_an_empty_cell():
    text = io.StringIO()
    write_table(pd.DataFrame({"gene": ["lexA", None, "=A1"], "factor": [1, 2, 3]}), text, ",")
    assert text.getvalue() == "gene,factor\nlexA,1\n,2\n'=A1,3\n"
