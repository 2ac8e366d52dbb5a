"""What pipelines, repositories and instruments write."""

# ruff: noqa: E501 (headers are as the programs write them)

import pytest

from grnopt import read

WT = {"lexA": {0: [1.5], 2: [2.5], 6: [4.5]}}
KO = {"lexA": {0: [0.5], 2: [0.75], 6: [8.5]}}
SIX = "1.5,2.5,4.5,0.5,0.75,8.5"
ROWS = [
    (name, time, level[0]) for name, part in (("WT", WT), ("mut", KO)) for time, level in part["lexA"].items()
]


def lines(header, row):
    return (
        header + "\n" + "".join(row.format(s=s, t=t, v=v, n=n + 1) + "\n" for n, (s, t, v) in enumerate(ROWS))
    )


def across(form):
    return ",".join(form.format(s=s, t=t, v=v, n=n + 1) for n, (s, t, v) in enumerate(ROWS))


TWO_SERIES = {
    "DESeq2 results beside the counts": (
        f",baseMean,log2FoldChange,lfcSE,stat,pvalue,padj,{across('{s}_{t}h')}\nlexA,5.1,1.2,.3,4.1,.01,.02,{SIX}\n", None),
    "edgeR": (f"GeneID,logFC,logCPM,LR,PValue,FDR,{across('{s}.{t}h')}\nlexA,1.1,5.5,3.3,.1,.2,{SIX}\n", None),
    "means beside their samples": (f"gene,{across('{s}_{t}h_1,{s}_{t}h_mean')}\nlexA,{across('{v},9')}\n", None),
    "featureCounts": (f"Geneid,Chr,Start,{across('{s}_{t}h')}\nlexA,c,{';'.join('1' * 30)},{SIX}\n".replace(",", "\t"), None),
    "a sheet with a row for each lane": (
        f"gene,{across('s{n}')}\nlexA,{SIX}\n", lines("sample,fastq,group,time", "s{n},a{n},{s},{t}\ns{n},b{n},{s},{t}")),
    "Illumina": (f"ID_REF,{across('{s}_{t}h,Detection Pval')}\nlexA,{across('{v},0.01')}\n", None),
    "Affymetrix calls": (f"probe,{across('{s}_{t}h_Signal,{s}_{t}h_Call')}\nlexA,{across('{v},P')}\n", None),
    "stacked by an unknown column": ("gene,diet,0,2,6\nlexA,WT,1.5,2.5,4.5\nlexA,mut,0.5,0.75,8.5\n", None),
    "a row of strains above the genes": (",WT,mut\ntime,lexA,lexA\n0,1.5,0.5\n2,2.5,0.75\n6,4.5,8.5\n", None),
    "a column of groups": (lines("gene,group,value", "lexA,{s}_{t}h,{v}"), None),
    "a perturbation of no gene": (lines("perturbation,time,lexA", "{s},{t},{v}"), None),
    "wells": (lines("well,Time [h],lexA", "{s},{t},{v}"), None),
    "a unit column": (lines("gene,strain,time,unit,value", "lexA,{s},{t},h,{v}"), None),
    "QuantStudio": (
        "* Block Type = 96-Well\n* Chemistry = SYBR\n\n[Results]\n"
        + lines("Well,Well Position,Omit,Sample Name,Target Name,Task,Reporter,Quencher,Quantity,CT,Ct Mean,Ct SD,Tm1",
                "{n},A{n},false,{s} {t}h,lexA,UNKNOWN,SYBR,None,,{v},{v},0.1,8{n}.5")
        + "7,A7,false,,lexA,NTC,SYBR,None,,Undetermined,,,61.5\n", None),
    "CFX": (
        lines(",Well,Fluor,Target,Content,Sample,Biological Set Name,Cq,Cq Mean,Cq Std. Dev,Starting Quantity (SQ),Set Point",
              ",A0{n},SYBR,lexA,Unkn,{s}_{t}h,,{v},{v},0,NaN,60"), None),
    "a sheet with no series": (f"gene,{across('{s}_s{n}')}\nlexA,{SIX}\n", lines("sample,time", "{s}_s{n},{t}")),
    "a sheet with no times": (f"gene,{across('s{n}_{t}h')}\nlexA,{SIX}\n", lines("sample,genotype", "s{n}_{t}h,{s}")),
    "a sheet of groups": (f"gene,{across('s{n}')}\nlexA,{SIX}\n", lines("sample,group", "s{n},{s}_{t}h")),
    "colData": (f"gene,{across('X{n}.a')}\nlexA,{SIX}\n", lines("condition,hour,sizeFactor", "{n}-a,{s},{t},1.{n}")),
    "SraRunTable": (
        f"gene,{across('/x/SRR{n}Aligned.sortedByCoord.out.bam')}\nlexA,{SIX}\n",
        lines("Run,Assay Type,AvgSpotLen,Bases,BioSample,Experiment,genotype,Sample Name,source_name,time_point,ReleaseDate",
              "SRR{n},RNA-Seq,50,{n}000,SAMN{n},SRX{n},{s},GSM{n},liver,{t} hr,2020-01-01")),
    "SDRF": (
        f"gene,{across('a{n}')}\nlexA,{SIX}\n",
        lines("Source Name,Characteristics[organism],Characteristics[age],Factor Value[genotype],Factor Value[time],Unit[time unit]",
              "a{n},mouse,8,{s},{t},hour")),
    "nf-core": (
        f"gene_id,gene_name,{across('{s}_T{n}')}\nENSG1,lexA,{SIX}\n",
        lines("sample,fastq_1,strandedness,condition,timepoint", "{s}_T{n},r{n}.fq.gz,auto,{s},{t}h")),
}  # fmt: skip


@pytest.mark.parametrize("kind", TWO_SERIES)
def test_two_series_come_back(kind, saved, contents):
    text, sheet = TWO_SERIES[kind]
    data = read(saved(text), samples=sheet and saved(sheet, "sheet.csv"))
    assert list(contents(data).values()) == [WT, KO]


FILES = {
    "HTSeq from GEO": ("GSM10{n}_{s}_{t}h.counts.txt", "lexA\t{v}\n__no_feature\t9\n"),
    "Salmon": (
        "{s}_{t}h/quant.sf",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\nlexA\t900\t700.5\t{v}\t7.7\n",
    ),
    "kallisto": (
        "{s}_{t}h/abundance.tsv",
        "target_id\tlength\teff_length\test_counts\ttpm\nlexA\t900\t700.5\t7\t{v}\n",
    ),
    "RSEM": (
        "{s}_{t}h.genes.results",
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\nlexA\tt1,t2\t9\t7.5\t7\t{v}\t3\n",
    ),
    "one heading for all": ("{s}_{t}h.csv", "gene,signal\nlexA,{v}\n"),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_sample_may_have_a_file(kind, saved, contents):
    name, text = FILES[kind]
    paths = [saved(text.format(v=v), name.format(s=s, t=t, n=n)) for n, (s, t, v) in enumerate(ROWS)]
    assert contents(read(paths)) == {"WT": WT, "mut": KO}


def test_a_sheet_names_files_by_their_stems(saved, contents):
    paths = [
        saved(f"lexA\t{v}\n__ambiguous\t3\n", f"SRR{n + 1}.htseq.txt") for n, (_, _, v) in enumerate(ROWS)
    ]
    sheet = saved(lines("run,strain,time", "SRR{n},{s},{t}"), "sheet.csv")
    assert contents(read(paths, samples=sheet)) == {"WT": WT, "mut": KO}


def test_each_time_may_have_a_file(saved, contents):
    paths = [saved(f"gene,rep1,rep2\nlexA,{time}.5,{time}.25\n", f"{time}h.csv") for time in (0, 2, 6)]
    assert list(contents(read(paths)).values()) == [{"lexA": {t: [t + 0.5, t + 0.25] for t in (0, 2, 6)}}]


def test_the_strand_of_stars_counts_is_asked_for(saved, refusal):
    paths = [
        saved(f"N_unmapped\t9\t9\t9\nlexA\t5\t1\t{t + 4}\n", f"{t}hReadsPerGene.out.tab") for t in (0, 2, 6)
    ]
    assert "--columns 'value=column 4'" in refusal(paths)
    assert read(paths, columns="value=column 4").samples[:, 0].tolist() == [4, 6, 10]


@pytest.mark.parametrize(
    ("sheet", "causes", "columns"),
    [
        (
            lines("sample,time", "{s}_{t}h,{t}").replace("WT_2h,2", "WT_2h,6"),
            ['"WT_2h"', "disagree"],
            "time=time",
        ),
        (
            lines("sample,strain,time", "{s}_{t}h,{s},{t}").replace("WT_2h,WT", "WT_2h,mut"),
            ['"WT_2h"'],
            "series=strain",
        ),
    ],
)
def test_a_sheet_is_checked_against_the_labels(sheet, causes, columns, saved, refusal):
    path, sheet = saved(f"gene,{across('{s}_{t}h')}\nlexA,{SIX}\n"), saved(sheet, "sheet.csv")
    message = refusal(path, samples=sheet)
    assert all(cause in message for cause in [*causes, f"--columns {columns}"])
    assert [0, 6] in [part.times.tolist() for part in read(path, samples=sheet, columns=columns).series]


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        ("Time of day (h)", "h"),
        ("time point(s)", None),
        ("Time(s)", "s"),
        ("day(s)", "d"),
        ("Time after day 1 [min]", "min"),
    ],
)
def test_the_unit_in_brackets_beats_other_words(heading, unit, saved):
    assert read(saved(f"{heading},lexA\n0,1\n2,2\n6,4\n")).time_unit == unit


def test_any_rectangular_table_can_be_given_its_roles(saved, contents, refusal):
    path = saved(lines("a,b,c,d,e,f", "{n}.5,{s},{t},lexA,{v},x{n}"))
    for columns in (
        "gene=d,value=e,time=c,series=b",
        {"gene": "d", "value": ["e"], "time": "c", "series": "b"},
    ):
        data = read(path, columns=columns)
        assert contents(data) == {"WT": WT, "mut": KO}
        assert 'gene = "d"; time = "c"; series = "b"; value = "e"; skip = "a", "f"' in data.notes[0]
    assert 'no column "z"' in refusal(path, columns="time=z")
    assert "The roles: gene, symbol" in refusal(path, columns="when=c")
    assert "Choose one" in refusal(path, columns="time=c,series=c")


def test_a_sheets_columns_can_be_given_their_roles(saved, contents):
    path, sheet = (
        saved(f"gene,{across('s{n}')}\nlexA,{SIX}\n"),
        saved(lines("x,y,z,w", "{s},{t},s{n},b{n}"), "s.csv"),
    )
    data = read(path, samples=sheet, columns="sample=z,time=y,series=x,batch=w")
    assert contents(data) == {"WT": WT, "mut": KO}
    assert (data.series[1].labels.tolist(), data.series[1].batches.tolist()) == (
        [["s4", "s5", "s6"]],
        [["b4", "b5", "b6"]],
    )


def test_a_day_and_an_hour_add_up_on_request(saved, refusal):
    path = saved("day,hour,lexA\n0,8,1.5\n0,20,2.5\n1,8,3.5\n1,20,4.5\n")
    assert "--columns time=day,time=hour" in refusal(path)
    assert read(path, columns="time=day,time=hour").series[0].times.tolist() == [8, 20, 32, 44]


def test_a_plate_readers_table_is_found_among_its_settings(saved):
    text = (
        "Software Version,3.04\nDate,1/2/2020\nRead,Fluorescence\n,Gain: 50\n\nGFP:485\n\n,Time,T° GFP:485,A1,A2,A3\n"
        ",0:00:00,37.0,5,6,7\n,0:10:00,37.1,8,9,11\n,0:20:00,36.9,12,15,19\n\nEnd Time:,later\n"
    )
    data = read(saved(text))
    assert (data.genes, data.series[0].times.tolist()) == (("A1", "A2", "A3"), [0, 10, 20])


def test_unequal_numbers_of_replicates_are_no_gaps(saved):
    assert (
        "1 to 2 replicates at each time; no gaps"
        in read(saved("gene,0h,0h,2h,5h\nlexA,1,2,3,4\n")).describe()
    )


def test_a_word_takes_no_measured_column_from_the_genes(saved):
    names = ("mRNA", "protein", "GFP (nM)", "reporter", "mutant")
    text = "".join(f"{time}{f',{time}.5' * 5}\n" for time in (0, 2, 6))
    assert read(saved(f"time,{','.join(names)}\n{text}")).genes == names


def test_circadian_times_are_no_pcr_cycles(saved):
    assert read(saved("gene,WT CT 2,WT CT 6,WT CT 10\nlexA,20.5,22,23\n"), scale="log2").samples.min() == 20.5


def test_a_date_and_a_clock_are_one_time(saved):
    text = "Date,Time,lexA\n" + "".join(
        f"2020-01-0{day},{hour}:00,1.{hour}\n" for day in "12" for hour in (8, 12)
    )
    assert read(saved(text)).series[0].times.tolist() == [0, 4, 24, 28]
