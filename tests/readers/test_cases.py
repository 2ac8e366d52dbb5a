"""Small files in the shapes of real ones, which are easy to misread."""

import re
import shlex
from pathlib import Path

import pytest

from grnopt import read

CASES = Path(__file__).parent / "cases"
ABC = "abcA defB ghiC"
PROBES = "1007_s_at 1053_at 117_at 121_at"


def shape(data):
    """The genes, the number of series, their times, and the most replicates."""
    (times,) = {tuple(part.times) for part in data.series}
    return (
        " ".join(data.genes),
        len(data.series),
        list(times),
        max(len(part.replicates) for part in data.series),
    )


def advised(message):
    """The value of each --columns that a message offers."""
    return [shlex.split(text)[0] for text in re.findall(r"--columns ('[^']+'|\S+?(?=[.,]?(?: |$)))", message)]


@pytest.fixture(autouse=True)
def among_the_cases(monkeypatch):
    monkeypatch.chdir(CASES)


@pytest.mark.parametrize(
    ("pattern", "options", "expected"),
    [
        ("hpt_gene_beats_labels.tsv", {}, ("abcA hpt ghiC", 1, [0, 10, 20, 40], 1)),
        ("hpt_gene_no_times.tsv", {"times": "0,1,2,3,4"}, ("abcA defB hpt ghiC", 1, [0, 1, 2, 3, 4], 1)),
        ("hpt_as_time_tiny.tsv", {}, ("lexA hpt", 1, [1, 2, 3, 4], 1)),
        ("fdrA_and_T_dropped.tsv", {}, ("lexA hpt fdrA T", 1, [0, 10, 20], 1)),
        ("names_last_column.tsv", {"samples": "names_last_column.sheet.csv"}, (ABC, 1, [0, 20, 40, 60], 1)),
        ("names_last_column.tsv", {"times": "0,20,40,60"}, (ABC, 1, [0, 20, 40, 60], 1)),
        ("masigpro_counts.csv", {"samples": "masigpro_counts.sheet.csv"}, (ABC, 2, [0, 2, 6], 1)),
        ("petab_measurements.tsv", {}, (ABC, 1, [0, 5, 10, 20], 1)),
        ("cufflinks_tracking.tsv", {}, (ABC, 1, [0, 20, 60], 1)),
        ("plate_cycle_temperature.csv", {}, ("A1 A2", 1, [0, 600, 1200, 1800], 1)),
        ("plate_tidy_inducer.csv", {}, ("GFP RFP", 3, [0, 600, 1200], 1)),
        ("two_conditions_bare_numbers.tsv", {"times": "6,6,8,8,12,12"}, (ABC, 2, [6, 8, 12], 1)),
        ("per_sample_htseq*", {}, (ABC, 1, [0, 2, 6], 1)),
        ("per_sample_featurecounts*", {}, (ABC, 1, [0, 2, 6], 1)),
        ("per_sample_salmon*", {}, (ABC, 1, [0, 2, 6], 1)),
        ("bam_paths.txt", {"samples": "bam_paths.sheet.csv"}, (ABC, 1, [0, 2, 6], 1)),
        ("replicate_letters_to_d.csv", {}, (ABC, 1, [0, 2, 4], 4)),
        ("shared_zero.csv", {}, (ABC, 1, [0, 6, 12, 24], 2)),
        ("gct13_time_row.gct", {}, (ABC, 1, [0, 2, 6], 2)),
        (
            "inferelator_expression.tsv",
            {"samples": "inferelator_expression.meta.tsv"},
            (ABC, 1, [0, 30, 60], 1),
        ),
        ("isoforms.csv", {}, ("AT1G01010.1 AT1G01010.2 AT1G01020.1 AT1G01020.2", 1, [0, 1, 2], 1)),
        ("geo_age_beside_time.txt", {}, (PROBES, 1, [0, 2, 4, 8], 2)),
        ("geo_unit_row.txt", {}, (PROBES, 1, [0, 30, 120, 240], 1)),
        ("geo_time_in_channel_2.txt", {}, (PROBES, 1, [0, 2, 4, 8], 1)),
        ("geo_two_platforms.soft", {}, ("lexA recA uvrA", 1, [0, 2, 4, 8], 2)),
        ("geo_symbols.soft", {"genes": "lexA,recA"}, ("lexA recA", 1, [0, 2, 4, 8], 1)),
    ],
)
def test_one_reading_accounts_for_the_table(pattern, options, expected):
    assert shape(read(sorted(CASES.glob(pattern)), **options)) == expected


@pytest.mark.parametrize(
    ("name", "cause", "times", "expected"),
    [
        ("hpt_gene_no_times.tsv", "5 samples", "0,1,2,3,4", ("abcA defB hpt ghiC", 1, [0, 1, 2, 3, 4], 1)),
        ("half_hour_as_05.csv", "decimal point", "0,0,.5,.5,1,1,2,2", (ABC, 1, [0, 0.5, 1, 2], 2)),
        ("time_ranges.csv", "intervals", "1,3,5,7", (ABC, 1, [1, 3, 5, 7], 1)),
        ("clock_past_midnight.csv", "midnight", "0,2,4,6,8", ("a b", 1, [0, 2, 4, 6, 8], 1)),
        ("beeline_cell_ids.csv", "--samples", [0, 1, 2] * 4, (ABC, 1, [0, 1, 2], 4)),
    ],
)
def test_the_advice_to_give_times_leads_to_the_data(name, cause, times, expected, refusal):
    message = refusal(name)
    assert cause in message
    assert "--times" in message
    assert shape(read(name, times=times)) == expected


@pytest.mark.parametrize(
    ("name", "expected", "firsts"),
    [
        ("long_three_measures.tsv", (ABC, 1, [24, 36, 48], 1), [176, 57.98, 82.81]),
        ("count_and_fpkm.csv", (ABC, 1, [0, 2, 6], 1), [69, 39.38]),
        ("biodare_id_is_time.csv", ("WT abcA WT defB", 1, [1, 3, 5, 7, 9], 2), [22.55]),
    ],
)
def test_the_advice_to_give_roles_leads_to_the_data(name, expected, firsts, refusal):
    for columns, first in zip(advised(refusal(name))[: len(firsts)], firsts, strict=True):
        data = read(name, columns=columns)
        assert (shape(data), data.series[0].replicates[0, 0, 0]) == (expected, first)


def test_given_times_do_not_turn_a_table_round(refusal):
    assert "--columns time=id" in refusal("biodare_id_is_time.csv", times="0,1,2,3")


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.glob("qpcr*")))
@pytest.mark.parametrize("scale", ["ct", "log2"])
def test_cycles_are_never_upside_down(name, scale):
    assert "--scale ct" in read(name).scale_doubt()
    data = read(name, scale=scale)
    assert (shape(data), data.scale) == ((ABC, 1, [0, 2, 6], 1), "log2")
    assert (data.samples < -20).all()


def test_swapped_dyes_are_named_and_one_orientation_can_be_chosen(refusal, saved):
    message = refusal("geo_dye_swap.txt")
    assert all(words in message for words in ("GSM10", "disagree", "dye", "--samples"))
    sheet = saved("sample,time\nGSM100,5\nGSM101,15\nGSM102,30\nGSM103,60\n")
    assert shape(read("geo_dye_swap.txt", samples=sheet)) == (PROBES, 1, [5, 15, 30, 60], 1)


def test_a_table_for_each_channel_is_named_and_one_can_be_copied_out(refusal, saved):
    for options in ({}, {"duplicates": "mean"}):
        assert "one for each channel" in refusal("plate_blocks.csv", **options)
    one = "\n".join(Path("plate_blocks.csv").read_text().splitlines()[5:9])
    assert shape(read(saved(one))) == ("A1 A2", 1, [0, 600, 1200, 1800], 1)


def test_platforms_are_joined_by_symbol_and_not_by_probe_number():
    (course,) = read("geo_two_platforms.soft").series
    assert (course.replicates[..., 1] > 1000).all()


def test_the_inferelators_other_samples_are_steady_states():
    data = read("inferelator_expression.tsv", samples="inferelator_expression.meta.tsv")
    assert [state.levels.tolist() for state in data.steady] == [[71.8, 7.3, 16.54]]


def test_salmon_gives_tpm_or_its_estimated_counts():
    files = sorted(CASES.glob("per_sample_salmon*"))
    assert read(files).samples[0, 0] == 26.53
    (course,) = read(files, scale="counts").series
    assert course.replicates[0, 0, 0] * course.depths[0, 0] == pytest.approx(253.79)
