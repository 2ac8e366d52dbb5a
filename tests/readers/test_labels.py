import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grnopt import InputError
from grnopt.readers.labels import parse_labels


@pytest.mark.parametrize(
    ("labels", "times", "unit"),
    [
        ("0|5|10", [0, 5, 10], None),
        ("-30|0|1e2", [-30, 0, 100], None),
        ("0|0,5|1,5", [0, 0.5, 1.5], None),
        ("0|0.1|0.5|1", [0, 0.1, 0.5, 1], None),
        ("0|0.1|1|10", [0, 0.1, 1, 10], None),
        ("|".join(f"{tenth / 10}" for tenth in range(31)), [tenth / 10 for tenth in range(31)], None),
        ("0h|0.5 H|2hrs", [0, 0.5, 2], "h"),
        ("0|30min|1h|1h30|2 h 15 min|1d", [0, 30, 60, 90, 135, 1440], "min"),
        ("0p5h|1h|2h", [0.5, 1, 2], "h"),
        ("MCF7.0h|MCF7.2h|MCF7.24h", [0, 2, 24], "h"),
        ("WT0.5h|WT1.25h|WT1.5h|WT1.75h", [0.5, 1.25, 1.5, 1.75], "h"),
        (".5 h|1 h|2 h", [0.5, 1, 2], "h"),
        ("WT_.5h|WT_1h|WT.5h", [0.5, 1, 5], "h"),
        ("MCF7 day 0|MCF7 day 3|MCF7 day 7", [0, 3, 7], "d"),
        ("0'|5'|20'", [0, 5, 20], "min"),
        ("t0|T15|t=60", [0, 15, 60], None),
        ("t-30|t0|t30", [-30, 0, 30], None),
        ("t-0|t-15|t-30", [0, 15, 30], None),
        ("-2h|0h|2h", [-2, 0, 2], "h"),
        ("Day 1|day2|DAY_3", [1, 2, 3], "d"),
        ("D0|D3|D7", [0, 3, 7], "d"),
        ("ZT0|ZT4|ZT8", [0, 4, 8], "h"),
        ("X0|X10|X20", [0, 10, 20], None),
        ("X0h|X0.5h|X2h", [0, 0.5, 2], "h"),
        ("6hpi|12hpi|1dpi", [6, 12, 24], "h"),
        ("0:00:00|0:30:00|1:15:00", [0, 30, 75], "min"),
        ("2024-01-31 22:00|2024-02-01 02:00|2024-02-01 22:00", [0, 4, 24], "h"),
        ("GSM11_0h|GSM12_2h|GSM15_4h", [0, 2, 4], "h"),
        ("7d seedlings 0h|7d seedlings 1h|7d seedlings 3h", [0, 1, 3], "h"),
        ("10mM_0h|10mM_1h|10mM_3h", [0, 1, 3], "h"),
    ],
)
def test_times_are_read_in_their_usual_spellings(labels, times, unit):
    parsed = parse_labels(labels.split("|"))
    assert (parsed.times.tolist(), parsed.unit, parsed.counted) == (times, unit, False)
    assert len(set(parsed.series)) == 1


@pytest.mark.parametrize(
    "form",
    [
        "{s}_{t}h_rep{r}",
        "rep{r}_{s}_{t}h",
        "{t}h-{s}-R{r}",
        "{s}-rep{r}-{t}h",
        "{s}.rep{r}.{t}h",
        "{s}_{r}_day{t}",
        "{s}-{t}min-{r}",
        "{s} {t} min replicate {r}",
        "{s}.T{t}.{r}",
        "{s}.{t}h.{r}",
        "{s}_{r}_{t}h",
        "{s}_t{t}_{letter}",
        "{s}_{t}_{r}",
        "{s}_{t}_rep{r}",
        "{s}{t}hRep{r}",
        "{s}_{t}hr_r{r}",
        "{s}_day{t}_BR{r}",
        "{s}, {t} hours, biological rep {r}",
        "{s}_{t}h_{r}_S{n}",
        "{s}_{t}h (rep {r})",
    ],
)
def test_series_time_and_replicate_may_come_in_any_order(form):
    design = [(s, t, r) for s in ("WT", "mut") for t in (0, 5, 20) for r in (1, 2)]
    parsed = parse_labels(
        [form.format(s=s, t=t, r=r, letter=" AB"[r], n=n + 1) for n, (s, t, r) in enumerate(design)]
    )
    assert list(zip(parsed.series, parsed.times, strict=True)) == [(s, t) for s, t, _ in design]


@pytest.mark.parametrize("form", ["CT{}.{}", "{}.{}", "X{}.{}", "{}_{}", "t{}r{}"])
def test_a_count_after_the_time_is_a_replicate(form):
    parsed = parse_labels([form.format(time, copy) for time in (0, 2, 12) for copy in (1, 2, 3)])
    assert parsed.times.tolist() == [0, 0, 0, 2, 2, 2, 12, 12, 12]
    assert len(set(parsed.series)) == 1


def test_headings_that_r_made_distinct_are_replicates():
    assert parse_labels(["X0", "X0.1", "X5", "X5.1", "X20", "X20.1"]).times.tolist() == [0, 0, 5, 5, 20, 20]


@pytest.mark.parametrize(
    "names",
    [
        ("A", "B"),
        ("1", "2"),
        ("strain_A", "strain_B"),
        ("dose_1", "dose_2"),
        ("+Dox", "-Dox"),
        ("p53+/+", "p53-/-"),
        ("IL_6", "IL_10"),
        ("0.1uM", "1uM"),
    ],
)
def test_series_that_differ_little_stay_apart(names):
    parsed = parse_labels([f"{name}_{time}h" for name in names for time in (0, 1, 4)])
    assert parsed.series == [name for name in names for _ in range(3)]


def test_the_hyphen_after_t_for_treated_is_no_minus_sign():
    assert parse_labels([f"{s}-{t}h" for s in "CT" for t in (0, 2, 6)]).times.tolist() == [0, 2, 6] * 2


def test_letter_case_does_not_split_a_series():
    assert parse_labels(["WT_0h", "wt_1H", "Wt_2h"]).series == ["WT"] * 3


def test_columns_that_belong_to_no_course_have_no_time():
    parsed = parse_labels(["cln3-1", *(f"alpha{7 * step}" for step in range(12))])
    assert math.isnan(parsed.times[0])
    assert parsed.times[1:].tolist() == list(range(0, 84, 7))


@pytest.mark.parametrize(
    "labels",
    [
        "S1|S2|S4",
        "Sample 0|Sample 5|Sample 9",
        "R1|R2|R3",
        "GSM100|GSM103|GSM110",
        "E11|E13|E15|P0|P7|P14",
        "P6_F516|P14_F516|P18_F516",
        "control|1h|2h|4h",
        "0|10|2O|30",
        "0|10|20 min",
        "0|1,000|2,000",
        "22:00|02:00|06:00",
        "WT_10|WT_20|WT_40",
        "1d_2h|2d_4h|3d_8h",
        "line 1 day 0|line 2 day 3|line 3 day 7",
        "30 min before|0 min|30 min after",
    ],
)
def test_a_time_is_never_guessed(labels):
    with pytest.raises(InputError):
        parse_labels(labels.split("|"))


@pytest.mark.parametrize("labels", ["T1|T2|T3", "tp0|tp1|tp2", "X1|X2|X3", "D1|D2|D3", "1001|1002|1003"])
def test_a_numbering_is_not_taken_for_times(labels):
    assert parse_labels(labels.split("|")).counted


WORDS = "0 1 2 10 0.5 . , _ - : h min d t T X rep r WT CT day e p ' # ² ٣ ſ İ K 1e999 2024-01-01"
PIECES = [*WORDS.split(), " ", "9" * 400]


@settings(max_examples=400)
@given(
    st.lists(
        st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.text(max_size=6),
        min_size=1,
        max_size=6,
    )
)
def test_any_labels_give_times_or_our_own_error(labels):
    try:
        parsed = parse_labels(labels)
    except InputError:
        return
    assert len(parsed.times) == len(parsed.series) == len(labels)
    assert not any(map(math.isinf, parsed.times))
