from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from grnopt import infer, load, read
from grnopt.cli import main
from grnopt.readers.inputs import read_inputs

TIMES = np.array([0, 2, 6])
TWO = "series,time,lexA\n" + "".join(f"{s},{t},{t + at}.5\n" for at, s in enumerate("ab") for t in TIMES)


def dosed(heading, doses):
    return f"time,{heading},lexA\n" + "".join(
        f"{t},{d},{t + at}.{at}1\n" for at, d in enumerate(doses) for t in TIMES
    )


def amounts(data, name):
    return [part.inputs[name](TIMES).tolist() if name in part.inputs else None for part in data.series]


def test_a_schedule_holds_until_the_next_row_in_the_datas_unit(saved):
    schedule = pd.DataFrame({"series": "b", "time": ["5h", "60 min"], "drug": [0, 3]})
    data = read(saved(TWO.replace("time", "hours")), inputs=schedule)
    assert amounts(data, "drug") == [None, [0, 3, 0]]
    assert read_inputs(saved("time,light\n0,on\n12,off\n"))[""]["light"].values.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ("series,time,drug\nc,0,1\n", '"c"'),
        ("series,time,drug\na,0,1\nb,0,1\n", "at all times in all series"),
        ("series,time,drug\na,6,1\n", "at all times in all series"),
        ("series,time,lexA\na,0,1\n", "also a gene"),
        ("series,time,drug\na,0,lots\n", '"lots" is no amount'),
        ("series,time,drug\na,0,1\na,0,2\n", "row 3 repeats"),
        ("series,drug\na,1\n", 'needs the columns "series" and "time"'),
    ],
)
def test_a_fault_in_a_schedule_is_named(schedule, cause, saved, refusal):
    assert cause in refusal(saved(TWO), inputs=saved(schedule, "inputs.csv"))


@pytest.mark.parametrize(
    ("heading", "doses"),
    [("dose", [0, 10, 1000]), ("IPTG (µM)", [0, 10, 1000]), ("dose", ["vehicle", "10 nM", "1 µM"])],
)
def test_a_dose_is_recognised(heading, doses, saved):
    data = read(saved(dosed(heading, doses)))
    assert (data.genes, amounts(data, heading)) == (("lexA",), [[0] * 3, [10] * 3, [1000] * 3])
    assert not read(saved(dosed(heading, doses)), series=str(doses[1])).inputs


def test_a_column_that_could_be_a_dose_is_asked_about(saved, refusal):
    path = saved(dosed("aTc", [0, 5]))
    assert all(
        option in refusal(path) for option in ("--inputs aTc", "--columns series=aTc", "--columns gene=aTc")
    )
    assert amounts(read(path, inputs="aTc"), "aTc") == [[0] * 3, [5] * 3]
    assert [part.name for part in read(path, columns="series=aTc").series] == ["0", "5"]
    assert read(path, columns="gene=aTc").genes == ("aTc", "lexA")
    assert 'did you mean "aTc"' in refusal(path, inputs="atc")


def test_a_dose_that_changes_in_time_is_asked_about(saved, refusal):
    path = saved("time,dose,lexA\n0,0,1.5\n2,5,2.5\n6,0,3.5\n")
    assert "--inputs dose" in refusal(path)
    assert amounts(read(path, inputs="dose"), "dose") == [[0, 5, 0]]
    assert not read(path, columns="skip=dose").inputs


def test_doses_in_a_sheet_begin_at_the_start_that_they_share(saved):
    sheet = pd.DataFrame({"sample": list("vwxyz"), "time": [0, 2, 6, 2, 6], "dose": [0, 1, 1, 4, 4]})
    data = read(saved("gene,v,w,x,y,z\nlexA,1,2,3,4,5\n"), samples=sheet)
    assert amounts(data, "dose") == [[1] * 3, [4] * 3]
    assert data.samples[:, 0].tolist() == [1, 2, 3, 1, 4, 5]


def test_the_doses_of_two_drugs_are_not_one_input(saved):
    rows = [f"{drug},{dose},{t},{t}.{dose}\n" for drug in "AB" for dose in (1, 5) for t in TIMES]
    data = read(saved("treatment,dose,time,lexA\n" + "".join(rows)))
    assert (len(data.series), data.inputs) == (4, ())


def test_amounts_keep_their_unit(saved):
    assert read(saved(dosed("dose", ["0", "10 nM", "1 uM"]))).series[2].inputs["dose"].unit == "nM"
    assert read_inputs(saved("time,drug\n0,2 uM\n5,0\n"))[""]["drug"].unit == "µM"


def test_the_recorded_command_reads_the_same_data(saved, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    levels = np.random.default_rng(0).lognormal(size=(12, 3))
    rows = "".join(f"{'ab'[at // 6]},{at % 6},{','.join(map(str, row))}\n" for at, row in enumerate(levels))
    course, symbols = saved("arm,when,g1,g2,g3\n" + rows), saved("g1,lexA\n", "symbols.csv")
    schedule = saved("series,time,drug\nb,0,1\n", "drug.csv")
    data = read(course, columns={"series": "arm", "time": "when"}, inputs=schedule, symbols=symbols)
    result = infer(data, screen="correlation", fit=False, jobs=1)
    with suppress(SystemExit):
        main([*result.run["command"][1:], "--jobs", "1"])
    assert load("out").run["command"] == result.run["command"]
    assert (load("out").symbols, load("out").run["inputs"]) == ({"g1": "lexA"}, result.run["inputs"])
