import pytest

from grnopt import read

SAMPLES = [
    (f"GSM{n}", strain, time)
    for n, (strain, time) in enumerate((s, t) for s in ("WT", "mut") for t in (0, 2, 8))
]
EXPECTED = {
    "WT": {"1007_s_at": {0: [0.5], 2: [1.5], 8: [2.5]}, "117_at": {0: [7], 2: [7], 8: [7]}},
    "mut": {"1007_s_at": {0: [3.5], 2: [4.5], 8: [5.5]}, "117_at": {0: [7], 2: [7], 8: [7]}},
}


def line(key, form):
    return (
        "\t".join(
            [
                key,
                *(
                    form.format(id=id, strain=strain, time=time, value=n + 0.5)
                    for n, (id, strain, time) in enumerate(SAMPLES)
                ),
            ]
        )
        + "\n"
    )


def matrix(*descriptions, rows=True):
    values = line('"1007_s_at"', "{value}") + line('"117_at"', "7") if rows else ""
    return (
        '!Series_title\t"A course"\n\n'
        + line("!Sample_geo_accession", '"{id}"')
        + "".join(descriptions)
        + f"!series_matrix_table_begin\n{line('ID_REF', '{id}')}{values}!series_matrix_table_end\n"
    )


TITLES = line("!Sample_title", '"{strain}, {time} h, biological rep1"')
CHARACTERISTICS = (
    line("!Sample_title", '"array {id}"')
    + line("!Sample_characteristics_ch1", '"age: 8 weeks"')
    + line("!Sample_characteristics_ch1", '"genotype: {strain}"')
    + line("!Sample_characteristics_ch1", '"time point: {time}h"')
)
FAMILY = (
    "^SERIES = GSE1\n^PLATFORM = GPL1\n!platform_table_begin\nID\tGB\n117_at\t5\n!platform_table_end\n"
    + "".join(
        f"^SAMPLE = {id}\n!Sample_title = {strain}_{time}h\n#VALUE = signal\n!sample_table_begin\n"
        f"ID_REF\tVALUE\tDETECTION P-VALUE\n1007_s_at\t{n + 0.5}\t0.1\n117_at\t7\t0.2\n!sample_table_end\n"
        for n, (id, strain, time) in enumerate(SAMPLES)
    )
)
DATASET = (
    "^DATASET = GDS1\n"
    + "".join(
        f"^SUBSET = GDS1\n!subset_description = {text}\n!subset_sample_id = {id}\n!subset_type = {kind}\n"
        for id, strain, time in SAMPLES
        for kind, text in (("time", f"{time} h"), ("genotype/variation", strain))
    )
    + "!dataset_table_begin\n"
    + line("ID_REF\tIDENTIFIER", "{id}")
    + line("1007_s_at\tDDR1", "{value}")
    + line("117_at\tDDR1", "7")
    + "!dataset_table_end\n"
)


@pytest.mark.parametrize(
    "text",
    [matrix(TITLES), matrix(CHARACTERISTICS), FAMILY, DATASET],
    ids=["titles", "characteristics", "family", "data set"],
)
def test_times_and_series_come_from_the_samples_descriptions(text, saved, contents):
    data = read(saved(text))
    assert (contents(data), data.time_unit) == (EXPECTED, "h")


def test_a_sample_sheet_may_name_accessions(saved):
    sheet = saved("sample,time\nGSM0,5\nGSM1,15\nGSM5,25\n", "samples.csv")
    assert read(saved(matrix(TITLES)), samples=sheet).series[0].levels[:, 0].tolist() == [0.5, 1.5, 5.5]


def test_a_series_with_no_values_points_to_its_supplement(saved, refusal):
    assert "supplementary files" in refusal(saved(matrix(TITLES, rows=False)))


def test_an_unfinished_download_is_refused(saved, refusal):
    assert "ends in the middle" in refusal(saved(matrix(TITLES)[:-30]))


def test_a_characteristic_with_no_heading_keeps_series_apart(saved, contents):
    forms = ('"time: {time}h"', '"{strain}"')
    text = matrix(*(line("!Sample_characteristics_ch1", form) for form in forms))
    assert contents(read(saved(text))) == EXPECTED


def test_a_few_controls_are_no_replicates_of_the_treated(saved):
    def row(key, cells):
        return "\t".join([key, *cells.split(",")]) + "\n"

    titles = row("!Sample_title", "mock a,flu b,flu c,flu d,flu e,mock f")
    times = row("!Sample_characteristics_ch1", "time: 0h,time: 1h,time: 2h,time: 4h,time: 8h,time: 8h")
    data = read(saved(matrix(titles, times)))
    assert [part.times.tolist() for part in data.series] == [[0, 8], [1, 2, 4, 8]]


def described(titles, characteristics):
    count = len(titles)
    rows = {
        "!Sample_title": titles,
        "!Sample_geo_accession": [f"GSM{n}" for n in range(count)],
        "!Sample_characteristics_ch1": characteristics,
        "!series_matrix_table_begin\nID_REF": [f"GSM{n}" for n in range(count)],
        "117_at": [f"{n}.5" for n in range(count)],
    }
    return (
        "".join("\t".join([key, *cells]) + "\n" for key, cells in rows.items()) + "!series_matrix_table_end\n"
    )


@pytest.mark.parametrize("title", ["{s} {t}h", "{s} array {n}"])
def test_titles_keep_apart_series_that_share_no_time(title, saved):
    samples = [("WT", 0), ("WT", 4), ("WT", 12), ("mut", 1), ("mut", 6), ("mut", 24)]
    titles = [title.format(s=s, t=t, n=n) for n, (s, t) in enumerate(samples)]
    data = read(saved(described(titles, [f"time: {t}h" for _, t in samples])))
    assert {part.name: part.times.tolist() for part in data.series} == {"WT": [0, 4, 12], "mut": [1, 6, 24]}


def test_an_age_is_the_time_only_if_the_titles_or_the_user_say_so(saved, refusal):
    ages = ["age: 3 days", "age: 7 days", "age: 21 days"]
    assert read(saved(described(["day 3", "day 7", "day 21"], ages))).series[0].times.tolist() == [3, 7, 21]
    path = saved(described(["liver x", "liver y", "liver z"], ["age: 34", "age: 61", "age: 47"]))
    assert "--columns time=age" in refusal(path)
    assert read(path, columns="time=age").series[0].times.tolist() == [34, 47, 61]
