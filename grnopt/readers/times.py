"""Times as people write them: 30, 30 min, 1h30, t30, day 2, ZT4, 0:30."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from grnopt.errors import InputError

SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "weeks": 604_800, "months": 2_629_800}
_SPELLINGS = {
    "s": "s sec secs second seconds",
    "min": "m mn min mins minute minutes mpi",
    "h": "h hr hrs hour hours hpi hpf hpa hpt hai hat zt",
    "d": "d day days dpi dpf dpa dpt dpc dai dap das dag div",
    "weeks": "w wk wks week weeks wpi",
    "months": "mo month months",
}
UNIT_WORDS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_PREFIXES: dict[str, str | None] = {
    **dict.fromkeys(("t", "tp", "time", "timepoint", "time point", "time_point")),
    **{word: UNIT_WORDS[word] for word in "d day h hr hour min w wk week month zt dpi hpi div".split()},  # noqa: SIM905
    "ct": "h",
}

# 1,000 is one thousand to some and one to others, so it is no number here.
_DIGITS = r"(?<![\d,])(?![1-9]\d{0,2},\d{3}(?!\d))\d{1,12}(?:[.,]\d+|p\d+(?=[hdm]))?"
NUMBER = rf"(?:(?<![^\s_(=])\.\d+|{_DIGITS})(?!\d)"
SIGN = r"(?:(?<![^\s_=(:])-)?"
_UNIT = "|".join(sorted(UNIT_WORDS.keys() - {"zt"}, key=len, reverse=True))
_PREFIX = "|".join(sorted(_PREFIXES, key=len, reverse=True))
# A word ends at anything but a letter, or where a replicate mark or a capital follows at once.
_END = r"(?:(?![a-zµμ])|(?=r(?:ep)?\d)|(?-i:(?<=[a-ln-z])(?=[A-Z])))"
_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
_WITH_UNIT = re.compile(
    rf"(?:{_START}(?:time|t)[ _=]?(?P<dash>-)?)?(?P<number>{SIGN}{NUMBER})"
    # A lone letter after a separator, or before a digit, starts a name: 1007_s_at, 1_S12, 2_D, 1_day4.
    rf"(?:[_.-](?![smdw](?![a-z])|day\d)| (?!day\d))?(?![smdw]\d)(?P<unit>(?:{_UNIT}){_END}|['′])"
    r"(?:(?<=[hr]) ?(?P<minutes>[0-5]?\d(?= ?m)|(?<! )[0-5]\d(?!\d))(?: ?m(?:ins?)?(?![a-z]))?)?",
    re.I,
)
_WITH_PREFIX = re.compile(
    rf"{_START}(?P<prefix>{_PREFIX})(?:(?P<dash>-)|[ _.=:]{{0,2}})(?P<number>{SIGN}{NUMBER})", re.I
)
# In "MCF7 day 2", either number may be the day.
_EITHER = re.compile(r"\D\d+[ _.-](day|week)[ _]?\d|\d[_.-]day \d|\d day 0", re.I)
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.I)
_CLOCK = re.compile(r"(?:(\d{1,4}) days?,? )?(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


@dataclass(frozen=True)
class Moment:
    """A time, and where it stands in its label.

    `sure` is false if the number could be a count, as in T3, and `dashed` is true if a hyphen before it
    could be a minus sign, as in t-30.
    """

    value: float
    unit: str | None = None
    span: tuple[int, int] = field(default=(0, 0), compare=False)
    sure: bool = field(default=True, compare=False)
    dashed: bool = field(default=False, compare=False)


def number(text: str) -> float:
    return float(re.sub("[,pP]", ".", text))


def marked_moments(label: str) -> list[Moment]:
    """Every number in `label` that has a unit after it, or else every one with a prefix such as t or day."""
    moments = []
    unit: str | None
    for found in _WITH_UNIT.finditer(label):
        value, unit = number(found["number"]), UNIT_WORDS.get(found["unit"].casefold(), "min")
        if found["minutes"]:
            value, unit = 60 * value + np.copysign(float(found["minutes"]), value), "min"
        moments.append(Moment(value, unit, found.span(), dashed=bool(found["dash"])))
    if moments and not _EITHER.search(label):
        return moments
    for found in _WITH_PREFIX.finditer(label):
        prefix = found["prefix"].casefold()
        unit = _PREFIXES.get(prefix)
        sure = prefix == "time" or (unit is not None and len(prefix) > 1)
        moments.append(Moment(number(found["number"]), unit, found.span(), sure, bool(found["dash"])))
    return moments


def moment_of(text: str) -> Moment | None:
    """The time in a cell that holds nothing else."""
    text = text.strip().replace("−", "-")
    if _PLAIN.fullmatch(text) or re.fullmatch(SIGN + NUMBER, text):
        return Moment(number(text), span=(0, len(text)))
    moments = marked_moments(text)
    return moments[0] if moments and moments[0].span == (0, len(text)) else None


def clock_moments(texts: Sequence[str]) -> list[Moment] | None:
    """Times from ISO dates, or from a stopwatch. A clock that may have passed midnight is refused."""
    clocks = [found for text in texts if (found := _CLOCK.fullmatch(text))]
    if len(clocks) == len(texts):
        fields = np.array([[float(part or 0) for part in found.groups()] for found in clocks])
        minutes = fields @ [1440, 60, 1, 1 / 60]
        # 1:30 may be hours or minutes, so it has no unit.
        unit, values = ("min", minutes) if clocks[0][4] else (None, minutes / 60)
        if minutes[0] > minutes.min() and minutes.max() < 1440:
            raise InputError(f'the clock goes back from "{texts[0]}", so it may have passed midnight')
        return [Moment(value, unit) for value in values]
    if not all(re.match(r"\d{4}-\d\d-\d\d", text) for text in texts):
        return None
    try:
        dates = [datetime.fromisoformat(text) for text in texts]
        start = min(dates)
    except (ValueError, TypeError):
        return None
    return [Moment((date - start).total_seconds() / 3600, "h") for date in dates]


def unit_in(heading: str) -> str | None:
    """The unit of time that a heading such as "Time (min)" names. One in brackets beats the other words."""
    # In "time point(s)" the s is a plural, and in "time of day" the day is no unit.
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold()
    text = re.sub(r"(?<=\w\w)(?<!time)\(s\)|(?<=time).of.day", "", text)
    words = re.findall(r"[a-z]+", " ".join([*re.findall(r"[(\[](.*?)[)\]]", text), text]))
    return next((UNIT_WORDS[word] for word in words if word in UNIT_WORDS), None)


def smallest(units: Sequence[str | None]) -> str | None:
    return min(filter(None, units), key=SECONDS.__getitem__, default=None)


def converted(times: np.ndarray | float, unit: str | None, wanted: str | None) -> np.ndarray | float:
    if not unit or not wanted or unit == wanted or wanted not in SECONDS:
        return times
    # Rounded, so that 0.1 h and 6 min are the same time.
    return np.round(times * (SECONDS[unit] / SECONDS[wanted]), 9)


def lacking_units(moments: Sequence[Moment]) -> list[bool]:
    """Which have no unit though others do. Zero needs none."""
    marked = any(moment.unit for moment in moments if moment.value)
    return [marked and bool(moment.value) and not moment.unit for moment in moments]


def on_one_axis(moments: Sequence[Moment], default: str | None = None) -> tuple[np.ndarray, str | None]:
    """The times, in the smallest of their units."""
    unit = smallest([m.unit or default for m in moments if m.value] or [moments[0].unit or default])
    times = np.array([converted(moment.value, moment.unit or default, unit) for moment in moments])
    dashed = np.array([moment.dashed for moment in moments])
    # The hyphen of t-30 is a minus sign beside t30, and a separator beside t-0.
    if not dashed[times != 0].all() and not dashed[times == 0].any():
        times[dashed] *= -1
    return times + 0.0, unit


def times_in(cells: Sequence[str], unit: str | None = None) -> tuple[np.ndarray, str | None]:
    """The times in cells that hold nothing else, and their unit. A steady state is at infinity.

    A cell is NaN if it is no time, or if it lacks the unit that others have and no `unit` is given.
    """
    found = {at: m for at, m in enumerate(clock_moments(cells) or map(moment_of, cells)) if m}
    times = np.array([np.inf if cell.casefold() in ("inf", "steady") else np.nan for cell in cells])
    if found:
        moments = list(found.values())
        values, least = on_one_axis(moments, unit)
        times[list(found)], unit = values if unit else np.where(lacking_units(moments), np.nan, values), least
    return times, unit


def is_count(numbers: Sequence[float] | np.ndarray) -> bool:
    """Whether these look like 1, 2, 3, ..., a numbering, of which a few may be missing."""
    distinct = np.unique(numbers)
    steps = np.diff(distinct)
    return bool((distinct % 1 == 0).all() and (steps <= 2).all() and (steps == 1).sum() >= 0.75 * len(steps))
