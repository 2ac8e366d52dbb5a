"""Habits of people and spreadsheets, which are read rightly or refused with advice that works."""

import gzip
import os

import pandas as pd
import pytest

from grnopt import read

LEVELS = "1.5,2.5,4.5"
LEXA = {"lexA": {0: [1.5], 2: [2.5], 6: [4.5]}}
WITH_SD = "1.5,.1,2.5,.2,4.5,.3"
DOWN = "0,1.5,.1\n2,2.5,.2\n6,4.5,.3\n"


def paired(form):
    return f"gene,{','.join(form.format(time, time) for time in (0, 2, 6))}\nlexA,{WITH_SD}\n"


@pytest.mark.parametrize(
    "text",
    [
        f",0h,,2h,,6h,\ngene,mean,SD,mean,SD,mean,SD\nlexA,{WITH_SD}\n",
        f"gene,0h,,2h,,6h,\n,log2FC,padj,log2FC,padj,log2FC,padj\nlexA,{WITH_SD}\n",
        f",Mean,,,SD,,\ngene,0h,2h,6h,0h,2h,6h\nlexA,{LEVELS},.1,.2,.3\n",
        "time,lexA,\n,mean,SD\n" + DOWN,
        f"Gene,0 h,,2 h,,6 h,\nSymbol,Fold change,p,Fold change,p,Fold change,p\nlexA,{WITH_SD}\n",
        paired("{}h_mean,{}h_var"),
        paired("{}h_1,{}h_median"),
        paired("{}h_log2FoldChange,{}h_stat"),
        paired("Coef.{}h,t.{}h"),
        paired("{}h.AVG_Signal,{}h.BEAD_STDERR"),
        f"gene,0h,2h,6h,logFC,AveExpr,t,P.Value,adj.P.Val,B\nlexA,{LEVELS},.1,.2,.3,.4,.5,.6\n",
        f"gene,logFC.2h,logFC.6h,logCPM,F,PValue,0h,2h,6h\nlexA,.1,.2,.3,.4,.5,{LEVELS}\n",
        f"CycID,BH.Q,ADJ.P,PER,LAG,AMP,CT0,CT2,CT6\nlexA,.1,.2,24,2,.5,{LEVELS}\n",
        "gene,contrast,logFC,t,P.Value\nlexA,0h,1.5,9.1,.1\nlexA,2h,2.5,3.3,.2\nlexA,6h,4.5,5.2,.3\n",
    ],
)
def test_statistics_are_no_samples_series_or_times(text, saved, contents):
    assert list(contents(read(saved(text))).values()) == [LEXA]


def test_a_series_that_is_given_only_as_means_is_kept(saved):
    data = read(saved(f"gene,WT_0h,WT_2h,WT_6h,KO_0h_avg,KO_2h_avg,KO_6h_avg\nlexA,{LEVELS},{LEVELS}\n"))
    assert [part.name for part in data.series] == ["WT", "KO_avg"]


def test_a_row_of_measures_asks_for_one(saved, refusal, contents):
    path = saved(f",counts,,,FPKM,,\ngene,0h,2h,6h,0h,2h,6h\nlexA,7,8,9,{LEVELS}\n")
    assert "--columns 'value=*h FPKM'" in refusal(path)
    assert list(contents(read(path, columns="value=*h FPKM")).values()) == [LEXA]


@pytest.mark.parametrize(
    ("parts", "series", "copies"), [("rep1,rep2", 1, 2), ("WT,mut", 2, 1)], ids=["replicates", "strains"]
)
def test_a_row_under_the_genes_tells_their_columns_apart(parts, series, copies, saved):
    data = read(saved(f"time,lexA,\n,{parts}\n{DOWN}"))
    assert (data.genes, len(data.series), len(data.series[0].replicates)) == (("lexA",), series, copies)


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ("Donor{r}_{s}_{t}h", ("ctrl", "LPS")),
        ("Subject {r} {s} day {t}", ("ctrl", "LPS")),
        ("{s}_{t}h_n{r}", ("ctrl", "LPS")),
        ("{n}_{s}_{t}h_{r}", ("ctrl", "LPS")),
        ("star/{s}_{t}h_{r}/Aligned.out.bam", ("ctrl", "LPS")),
        ("{s}_{t}h_{r} (1{n}.0 total)", ("ctrl", "LPS")),
        ("{s}_{t}h_{r}", ("T47D", "MCF7")),
        ("{t}h_{s}_rep{r}", ("1", "2")),
        ("{t}h_{s}_rep{r}", ("B", "T")),
    ],
)
def test_labels_give_two_series_of_two_replicates(form, names, saved):
    keys = [(s, t, r) for s in names for t in (0, 2, 6) for r in (1, 2)]
    header = ",".join(form.format(s=s, t=t, r=r, n=n + 1) for n, (s, t, r) in enumerate(keys))
    data = read(saved(f"gene,{header}\nlexA{',1.5' * 12}\n"))
    found = [(part.name, part.times.tolist(), len(part.replicates)) for part in data.series]
    assert found == [(name, [0, 2, 6], 2) for name in names]


@pytest.mark.parametrize(
    "header",
    ["D0,D2,D6,W0,W2,W6", "0mM,1mM,5mM,10mM,20mM,50mM", "101,102,103,201,202,203", "1A,1B,2A,2B,3A,3B"],
)
def test_treatments_doses_and_serial_numbers_are_no_times(header, saved, refusal):
    assert "--times" in refusal(saved(f"gene,{header}\nlexA,{LEVELS},{LEVELS}\n"))


@pytest.mark.parametrize("name", ["time", "day", "dose", "batch", "count"])
def test_a_word_takes_no_gene_from_under_a_header_of_times(name, saved):
    assert read(saved(f"gene,0h,2h,6h\n{name},71,18,43\nlexA,{LEVELS}\n")).genes == (name, "lexA")


def test_a_second_time_column_can_be_called_a_gene(saved, refusal):
    path = saved("Time (h),lexA,day\n0,1.5,7.5\n2,2.5,1.2\n6,4.5,3.3\n")
    assert "--columns gene=day" in refusal(path)
    assert read(path, columns="gene=day").genes == ("lexA", "day")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,lexA,time,recA\n0,1.5,0,2\n2,2.5,3,3\n6,4.5,9,4\n", "side by side"),
        (f"gene,0,2,6\nlexA,{LEVELS}\n\ngene,0,5,15\nrecA,{LEVELS}\n", "row 4: another table"),
        (f"WT\ngene,0,2,6\nlexA,{LEVELS}\nmut\ngene,0,2,6\nlexA,{LEVELS}\n", "row 5: another table"),
        ("gene,0h,2h,6h,9h\nlexA,1,2,4,3*\nrecA,1,5,7,3*\n", 'column 5: "3*" is not a number'),
    ],
)
def test_no_part_of_a_sheet_is_passed_over(text, cause, saved, refusal):
    assert cause in refusal(saved(text))


def test_a_series_may_be_named_in_a_merged_cell(saved, contents):
    rows = "{},0,1.5\n,2,2.5\n,6,4.5\n"
    data = read(saved("strain,time,lexA\n" + rows.format("WT") + rows.format("mut")))
    assert contents(data) == {"WT": LEXA, "mut": LEXA}


def test_a_clock_adds_hours_to_a_day(saved):
    path = saved("Day,Time,lexA\n1,08:00,1.5\n1,20:30,2.5\n2,08:00,4.5\n")
    assert read(path, columns="time=Day,time=Time").series[0].times.tolist() == [32, 44.5, 56]


def test_labels_can_overrule_a_sheet(saved, refusal, contents):
    path, sheet = saved(f"gene,0h,2h,6h\nlexA,{LEVELS}\n"), saved("sample,time\n0h,0\n2h,6\n6h,2\n", "s.csv")
    assert "--columns skip=time" in refusal(path, samples=sheet)
    assert list(contents(read(path, samples=sheet, columns="skip=time")).values()) == [LEXA]


def test_a_sheet_names_the_numbers_that_r_put_an_x_before(saved, contents):
    sheet = pd.DataFrame({"sample": [11, 12, 13], "time": [0, 2, 6]})
    assert list(contents(read(saved(f"gene,X11,X12,X13\nlexA,{LEVELS}\n"), samples=sheet)).values()) == [LEXA]


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pipe_is_read(pack, contents):
    source, sink = os.pipe()
    os.write(sink, pack(f"gene,0,2,6\nlexA,{LEVELS}\n".encode()))
    os.close(sink)
    assert list(contents(read(f"/dev/fd/{source}")).values()) == [LEXA]
    os.close(source)


def test_genes_may_come_from_an_iterator(saved):
    assert read(saved(f"gene,0,2,6\nlexA,{LEVELS}\nrecA,1,2,3\n"), genes=iter(["lexA"])).genes == ("lexA",)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("{}.count", "lexA\t{}\nno_feature\t9\nambiguous\t3\nalignment_not_unique\t4\n"),
        ("{}.gene_abund.tab", "Gene ID\tReference\tStrand\tCoverage\tFPKM\tTPM\nlexA\tc1\t+\t.1\t.2\t{}\n"),
        ("{}.genes.fpkm_tracking", "tracking_id\tclass_code\tref\ttss_id\tFPKM\nlexA\t-\t-\t-\t{}\n"),
        ("{}/salmon/quant.sf", "Name\tLength\tTPM\tNumReads\nlexA\t900\t{}\t7.7\n"),
    ],
)
def test_the_names_of_files_give_their_replicates(name, text, saved, contents):
    keys = [(time, copy) for time in (0, 2, 6) for copy in (1, 2)]
    paths = [saved(text.format(t + r), name.format(f"WT_{t}h_{r}")) for t, r in keys]
    assert list(contents(read(paths)).values()) == [{"lexA": {t: [t + 1, t + 2] for t in (0, 2, 6)}}]


def test_numbers_may_be_the_genes_of_a_tidy_table(saved, refusal):
    rows = [
        f"{arm},{t},{gene},{t}.5\n" for arm in ("cold", "LPS") for t in (0, 2, 6) for gene in (7157, 1017)
    ]
    path = saved("arm,time,code,value\n" + "".join(rows))
    assert "--columns gene=code" in refusal(path)
    assert read(path, columns="gene=code").genes == ("7157", "1017")


@pytest.mark.parametrize("names", [("strain_1", "strain_2"), ("Col-0", "phyB")])
def test_a_point_that_may_end_a_name_is_asked_about(names, saved, refusal):
    text = (
        "gene,"
        + ",".join(f"{name}.{time}h" for name in names for time in (2, 4, 24))
        + "\nlexA,1,2,3,4,5,6\n"
    )
    assert "write _" in refusal(saved(text))
    for data in (read(saved(text), times="2,4,24,2,4,24"), read(saved(text.replace(".", "_")))):
        assert [part.times.tolist() for part in data.series] == [[2, 4, 24]] * 2


@pytest.mark.parametrize("form", ["{}h", "WT_{}h", "WT.{}h"])
@pytest.mark.parametrize("times", [[0.5, 1, 1.5], [0.1, 0.2, 0.5], [6.5, 7.5, 8.5], [1.2, 3.4, 24.1]])
def test_decimal_times_need_no_question(form, times, saved):
    data = read(saved(f"gene,{','.join(map(form.format, times))}\nlexA,1,2,3\n"))
    assert data.series[0].times.tolist() == times


def test_a_series_called_t_has_no_negative_times(saved):
    data = read(saved("gene,C-1h,C-3h,C-7h,T-1h,T-3h,T-7h\nlexA,1,2,3,4,5,6\n"))
    assert {part.name: part.times.tolist() for part in data.series} == {"C": [1, 3, 7], "T": [1, 3, 7]}


def test_a_first_gene_may_be_called_mean(saved):
    assert read(saved("gene,0h,2h,6h\nMean,1.5,2.5,3.5\nlexA,4.5,1.5,2.5\n")).genes == ("Mean", "lexA")
