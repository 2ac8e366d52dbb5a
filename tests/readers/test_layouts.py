import pytest

from grnopt import read

CLEAN = {"lexA": {0: [1.5], 10: [2.25], 30: [4]}, "recA": {0: [0.5], 10: [0.75], 30: [8.5]}}
LEXA, RECA = "1.5,2.25,4", "0.5,0.75,8.5"
ROWS = f"lexA,{LEXA}\nrecA,{RECA}\n"
COLUMNS = "0,1.5,0.5\n10,2.25,0.75\n30,4,8.5\n"
TIDY = [(gene, time, values[0]) for gene, course in CLEAN.items() for time, values in course.items()]


def tidy(header, row):
    return header + "\n" + "".join(row.format(*cells, n=n) + "\n" for n, cells in enumerate(TIDY))


SAME = {
    "genes in rows": "gene,0,10,30\n" + ROWS,
    "empty corner": ",0,10,30\n" + ROWS,
    "any corner": "Promoter,0,10,30\n" + ROWS,
    "time in the corner": "time (min),0,10,30\n" + ROWS,
    "sample in the corner": "sample,0min,10min,30min\n" + ROWS,
    "short header": "0,10,30\n" + ROWS,
    "commented header": "# made by a script\n#gene,0,10,30\n" + ROWS,
    "comments": "# a, b, c, d\ngene,0,10,30\n# old,1,1,1\n" + ROWS,
    "titles": "SOS genes, E. coli, 2024\nExported:,2024-01-02\nSamples,3\n\ngene,0,10,30\n" + ROWS,
    "title above an empty corner": "SOS genes\n\n,0,10,30\n" + ROWS,
    "spanning title": ",Time (min),,\ngene,0,10,30\n" + ROWS,
    "footnote and totals": "gene,0,10,30\n" + ROWS + "Total,2,3,12.5\n* measured by qPCR,,,\n",
    "empty rows and columns": ",,,,,\n,gene,0,,10,30\n,lexA,1.5,,2.25,4\n,,,,,\n,recA,0.5,,0.75,8.5\n",
    "samples out of order": "gene,30,0,10\nlexA,4,1.5,2.25\nrecA,8.5,0.5,0.75\n",
    "index": f",gene,0,10,30\n0,lexA,{LEXA}\n1,recA,{RECA}\n",
    "spots": f"SPOT,Gene Symbol,0,10,30\n17,lexA,{LEXA}\n4,recA,{RECA}\n",
    "annotation": "id,description,gene,Length,0h,10h,30h,padj\n"
    f"b1,a b,lexA,609,{LEXA},0.1\nb2,c,recA,1062,{RECA},0.2\n",
    "unknown whole numbers": f"gene,taxon,0h,10h,30h\nlexA,562,{LEXA}\nrecA,511,{RECA}\n",
    "error bars": "gene,0h_mean,0h_sd,10h_mean,10h_sd,30h_mean,30h_sd\nlexA,1.5,.1,2.25,.1,4,.2\n"
    "recA,0.5,.1,0.75,.3,8.5,.2\n",
    "P values": "gene,0h,10h,10h P-value,30h,padj_30h\nlexA,1.5,2.25,.1,4,.2\nrecA,0.5,0.75,.3,8.5,.2\n",
    "error bars of genes": "time,lexA,lexA_sd,recA,recA SEM\n"
    "0,1.5,.1,0.5,.2\n10,2.25,.1,0.75,.1\n30,4,.3,8.5,.2\n",
    "row of times": "sample,S1,S2,S3\ntime,0,10,30\n" + ROWS,
    "times under names": ",S1,S2,S3\ngene,0,10,30\n" + ROWS,
    "times above names": "Time,0,10,30\ngene,S1,S2,S3\n" + ROWS,
    "cluster weights": f"YORF,GWEIGHT,0,10,30\nEWEIGHT,,1,1,1\nlexA,1,{LEXA}\nrecA,1,{RECA}\n",
    "genes in columns": "time,lexA,recA\n" + COLUMNS,
    "hours": "Hours,lexA,recA\n" + COLUMNS,
    "t": "t,lexA,recA\n" + COLUMNS,
    "numpy's header": "# time lexA recA\n" + COLUMNS.replace(",", " "),
    "unnamed times": ",lexA,recA\n" + COLUMNS,
    "row of units": "time,lexA,recA\nmin,AU,AU\n" + COLUMNS,
    "dashes for units": "time,lexA,recA\n-,-,-\n" + COLUMNS,
    "dashes for units above genes": "gene,0,10,30\n,-,-,-\n" + ROWS,
    "tidy with dashes for units": tidy("gene,time,value\n,-,-", "{},{},{}"),
    "rows out of order": "time,lexA,recA\n10,2.25,0.75\n0,1.5,0.5\n30,4,8.5\n",
    "blank row in a series": "time,lexA,recA\n0,1.5,0.5\n\n10,2.25,0.75\n30,4,8.5\n",
    "time last, with an index": ",lexA,recA,Time\n1,1.5,0.5,0\n2,2.25,0.75,10\n3,4,8.5,30\n",
    "row names from R": "time,lexA,recA\n1,0,1.5,0.5\n2,10,2.25,0.75\n3,30,4,8.5\n",
    "labels down the side": "sample,lexA,recA\n0h,1.5,0.5\n10h,2.25,0.75\n30h,4,8.5\n",
    "samples and remarks": "sample,time,lexA,recA,notes\na,0,1.5,0.5,\nb,10,2.25,0.75,late\nc,30,4,8.5,\n",
    "two time columns": "timepoint,time,lexA,recA\n1,0,1.5,0.5\n2,10,2.25,0.75\n3,30,4,8.5\n",
    "markdown": "| time | lexA | recA |\n|---|---|---|\n"
    + "".join(f"| {row} |\n" for row in COLUMNS.replace(",", " | ").splitlines()),
    "tidy": tidy("gene,time,value", "{},{},{}"),
    "tidy in other words": tidy("Time (h),Expression,Target", "{1},{2},{0}"),
    "tidy with any value heading": tidy("gene,time,luminescence", "{},{},{}"),
    "tidy with labels": tidy("gene,sample,TPM", "{},{}h,{}"),
    "tidy with more columns": tidy(",well,gene,about,time,mean,sd", "{n},A{n},{0},the {0},{1},{2},0.1"),
}


@pytest.mark.parametrize("layout", SAME)
def test_every_layout_gives_the_same_values(layout, saved, contents):
    assert list(contents(read(saved(SAME[layout]))).values()) == [CLEAN]


TWO = {"WT": {"lexA": {0: [1.5], 10: [2.25], 30: [4]}}, "mut": {"lexA": {0: [0.5], 10: [0.75], 30: [8.5]}}}
PAIRS = [(name, time, values[0]) for name, genes in TWO.items() for time, values in genes["lexA"].items()]


def pairs(header, row):
    return header + "\n" + "".join(row.format(*cells) + "\n" for cells in PAIRS)


@pytest.mark.parametrize(
    "text",
    [
        f"gene,WT_0h,WT_10h,WT_30h,mut_0h,mut_10h,mut_30h\nlexA,{LEXA},{RECA}\n",
        "gene," + ",".join(f"/run/{name}_{time}h.bam" for name, time, _ in PAIRS) + f"\nlexA,{LEXA},{RECA}\n",
        f",WT,WT,WT,mut,mut,mut\ngene,0,10,30,0,10,30\nlexA,{LEXA},{RECA}\n",
        f",WT,,,mut,,\ngene,0,10,30,0,10,30\nlexA,{LEXA},{RECA}\n",
        f"gene,WT,,,mut,,\n,0,10,30,0,10,30\nlexA,{LEXA},{RECA}\n",
        f"strain,WT,WT,WT,mut,mut,mut\ntime,0,10,30,0,10,30\ngene,,,,,,\nlexA,{LEXA},{RECA}\n",
        f"gene,condition,0,10,30\nlexA,WT,{LEXA}\nlexA,mut,{RECA}\n",
        pairs("series,time,lexA", "{},{},{}"),
        pairs("series,time,lexA", "{},{},{}").replace("WT", "wt.", 1),
        pairs("diet,time,lexA", "{},{},{}"),
        pairs("sample,time,lexA", "{0}_{1}h,{1},{2}"),
        pairs("treatment,time,gene,value", "{},{},lexA,{}"),
        pairs("diet,time,gene,value", "{},{},lexA,{}"),
    ],
)
def test_series_are_kept_apart(text, saved, contents):
    assert contents(read(saved(text))) == TWO


@pytest.mark.parametrize("between", ["", "\n", "time,lexA\n", "Second run\n"])
def test_a_series_begins_where_time_starts_again(between, saved, contents):
    data = read(saved(f"time,lexA\n0,1.5\n10,2.25\n30,4\n{between}0,0.5\n10,0.75\n30,8.5\n"))
    assert contents(data) == {"1": TWO["WT"], "2": TWO["mut"]}


@pytest.mark.parametrize(
    "text",
    [
        "gene,0,0,10,10,30\nlexA,1,2,3.5,4,5\n",
        "gene,0h_1,10h_1,30h_1,0h_2,10h_2\nlexA,1,3.5,5,2,4\n",
        "gene,0h,,10h,,30h\n,r1,r2,r1,r2,r1\nlexA,1,2,3.5,4,5\n",
        "gene,replicate,0,10,30\nlexA,1,1,3.5,5\nlexA,2,2,4,NA\n",
        "time,lexA\n0,1\n0,2\n10,3.5\n10,4\n30,5\n",
        "time,rep,lexA\n0,1,1\n10,1,3.5\n30,1,5\n10,2,4\n0,2,2\n",
        "gene,time,value\nlexA,0,1\nlexA,10,3.5\nlexA,30,5\nlexA,0,2\nlexA,10,4\n",
        "gene,time,rep1,rep2\nlexA,0,1,2\nlexA,10,3.5,4\nlexA,30,5,\n",
    ],
)
def test_ragged_replicates_are_kept(text, saved, contents):
    assert contents(read(saved(text))) == {"course": {"lexA": {0: [1, 2], 10: [3.5, 4], 30: [5]}}}


@pytest.mark.parametrize(
    "names",
    [
        ("NA", "nan"),
        ("007", "1e5"),
        ("7157", "1017"),
        ("T", "rep"),
        ("run", "SET"),
        ("Oct-4", "MARCH1"),
        ("T1", "T2"),
        ("H3", "D1"),
    ],
)
def test_awkward_gene_names_stay_genes_in_every_layout(names, saved):
    first, second = names
    for text in (
        f"gene,0,10,30\n{first},{LEXA}\n{second},{RECA}\n",
        f"time,{first},{second}\n{COLUMNS}",
        f"sample,{first},{second}\n0h,1.5,0.5\n10h,2.25,0.75\n30h,4,8.5\n",
        SAME["tidy"].replace("lexA", first).replace("recA", second),
    ):
        data = read(saved(text))
        assert data.genes == names
        assert data.series[0].levels.T.tolist() == [[1.5, 2.25, 4], [0.5, 0.75, 8.5]]


def test_the_column_that_holds_the_genes_asked_for_names_them(saved):
    path = saved(f"probe,symbol,0,10,30\np1,lexA,{LEXA}\np2,recA,{RECA}\np3,recA,1,2,3\n")
    assert read(path).genes == ("p1", "p2", "p3")
    assert read(path, genes="lexA").series[0].levels.tolist() == [[1.5], [2.25], [4]]


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("gene,0,10,30\nlexA,1.5,high,4\nrecA,1,2,3\n", ['row 2, column 3: "high" is not a number']),
        ("time,lexA,recA\n0,1.5,<0.1\n10,2.5,<0.1\n30,3.5,0.4\n", ['row 2, column 3: "<0.1"']),
        ("gene,0,10,30\nlexA,1,2,-Inf\nrecA,1,2,3\n", ["row 2, column 4", "infinite"]),
        ("gene,0,10,30\nlexA,1,2,3\nrecA,1,2\n", ["row 3 has fewer fields"]),
        ("gene,0,10,30\nlexA,1,5,2,3\nrecA,1,2,3\n", ["row 2 has more fields"]),
        ("gene,0,,10,,30,\nlexA,1,2,3,4,5,6\n", ["row 1, column 3", "repeat the time"]),
        (ROWS, ["row 1 holds values where the header should be", "genes in rows"]),
        (COLUMNS, ["header"]),
        ("gene,0,10,30\n", ["no rows of values"]),
        ("gene,0,10\nlexA,1,2\nrecA,3,4\n", ["only 2 time points (0, 10)", "three"]),
        ("gene,S1,S2,S3\n" + ROWS, ['"S1"', "--times", "--samples"]),
        ("gene,T1,T2,T3\n" + ROWS, ["number the times", "--times"]),
        (",S1,S2,S3\n7157,1.5,2,3\n1017,1,2.5,3\n22,4,5,6.5\n", ["--times"]),
        (",lexA,recA\n0,1.5,2\n1,2.5,3\n2,3.5,4\n", ['no column headed "time"']),
        ("lexA,recA\n1.5,2\n2.5,3\n3.5,4\n", ['no column headed "time"']),
        ("time,lexA\n0,1\nlate,2\n30,3\n40,4\n", ['row 3, under "time": "late" is not a time']),
        ("time,lexA\n0,1\n,2\n30,3\n40,4\n", ["row 3", "the time is missing"]),
        ("time,lexA\n10,1\n0,2\n30,3\n0,4\n30,5\n10,6\n", ["row 3: time goes back", '"replicate"']),
        ("gene,ctrl_2h,a_1h,a_2h,a_3h\nlexA,1,2,3,4\n", ['series "ctrl" has only the time 2', "--samples"]),
        ("gene,0,10,30\n" + ROWS + "lexA,1,2,3\n", ['row 4: gene "lexA" is also in row 2', "--duplicates"]),
        ("time,lexA,lexA\n" + COLUMNS, ['column 3: gene "lexA" is also in column 2']),
        ("gene,0,10,30\n" + ROWS + "2-Sep,1,2,3\nMar-01,1,2,3\n", ["row 4", 'dates: "2-Sep", "Mar-01"']),
        ("gene,0,10,30\n" + ROWS + "44441,1,2,3\n", ['dates: "44441"']),
        ("gene,0,10,30\n" + ROWS + ",1,2,3\n", ["row 4 has values but no gene name"]),
        ("gene,time,WT,mut\nlexA,0,1.5,2.5\nlexA,5,1.5,2.5\n", ['could be in "WT", "mut"']),
        ("Dear colleague,\nhere is the file.\n", ["no column of numbers"]),
    ],
)
def test_a_fault_is_named_with_its_place(text, causes, saved, refusal):
    message = refusal(saved(text))
    assert message.startswith("course.csv")
    for cause in causes:
        assert cause in message


@pytest.mark.parametrize(("how", "levels"), [("mean", [2, 2.25, 5]), ("first", [1.5, 2.25, 4])])
def test_repeated_genes_are_merged_on_request(how, levels, saved):
    data = read(saved("gene,0,10,30\n" + ROWS + "lexA,2.5,,6\n"), duplicates=how)
    assert data.genes == ("lexA", "recA")
    assert data.series[0].levels[:, 0].tolist() == levels


def test_a_mistyped_gene_is_not_a_second_gene(saved, refusal):
    text = tidy("gene,time,value", "{},{},{}")
    assert 'gene "lexA" is spelt "LEXA" in row 2' in refusal(saved(text.replace("lexA", "LEXA", 1)))
    assert read(saved(text.replace("lexA", "Dl").replace("recA", "dl"))).genes == ("Dl", "dl")


@pytest.mark.parametrize(
    "header", ["lexA_rep1,lexA_rep2,recA_rep1,recA_rep2", "lexA 1,lexA 2,recA 1,recA 2", "lexA,,recA,"]
)
def test_replicates_may_stand_side_by_side(header, saved, contents):
    data = read(saved(f"time,{header}\n0,1,2,3,4.5\n1,5,6,7,8\n3,9,10,11,12\n"))
    assert contents(data)["course"] == {
        "lexA": {0: [1, 2], 1: [5, 6], 3: [9, 10]},
        "recA": {0: [3, 4.5], 1: [7, 8], 3: [11, 12]},
    }


@pytest.mark.parametrize(
    "header", ["G_1,G_2,G_3,G_4", "IL1R1,IL1R2,IL2R1,IL2R2", "a.1,a.2,b.1,c.1", "sd,se,fdr,a"]
)
def test_genes_that_only_look_like_replicates_or_statistics_are_kept(header, saved):
    data = read(saved(f"time,{header}\n0,1.5,2.5,3.5,4.5\n1,5,6,7,8\n3,9,10,11,12\n"))
    assert data.genes == tuple(header.split(","))


@pytest.mark.parametrize("label", ["/data/run1/WT_{}h_{}.sorted.bam", "WT-{}h-{}_L001", "WT_{}h_{}.CEL.gz"])
def test_a_pipelines_file_names_are_labels(label, saved, contents):
    header = ",".join(label.format(time, copy) for time in (0, 2, 6) for copy in (1, 2))
    data = read(saved(f"gene,{header}\nlexA,1,2,3,4,5,6.5\n"))
    assert contents(data) == {"WT": {"lexA": {0: [1, 2], 2: [3, 4], 6: [5, 6.5]}}}
