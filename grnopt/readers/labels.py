"""Sample labels, such as WT_2h_rep1: the time, series and replicate of each.

Labels are read together, because one alone is often ambiguous: CT2.1 is a replicate beside CT2.2 and
CT4.1, and S3 is no time at all beside S1 and S2.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix

import numpy as np

from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.times import (
    NUMBER,
    SIGN,
    Moment,
    clock_moments,
    is_count,
    lacking_units,
    marked_moments,
    moment_of,
    number,
    on_one_axis,
)

REPLICATE = re.compile(
    r"(?:(?<![a-z])|(?-i:(?=R[a-z])))"
    r"(?:(?:bio(?:logical|l)?|tech(?:nical)?)[ _.-]?|[bt])?"
    r"(?:(?:replicate|replica|repeat|repl|rep)[ _.#-]{0,2}(?:\d+|[a-h](?![a-z])|i{1,3}(?![a-z]))"
    r"|r\d{1,2}(?!\d)|(?:(?:donor|subject|patient)[ #]?|batch|mouse|animal)\d+(?![^\W_]|\.\d))",
    re.I,
)
SERIES_WORD = re.compile(r"series|exp|experiment|cond|condition|strain|group|line|clone|dose|treatment", re.I)
_NUMBERING = re.compile(
    r"(sample|array|chip|lib|library|gene|probe|col|column|var|well|lane|gsm|[sed]rr)", re.I
)
# What a pipeline adds to a sample's name: its lane, its measure, and its file's endings.
FILE_PARTS = re.compile(
    r"_L00\d(_R[12]_001)?| \([\d.]+ total\)|[./_]?(Aligned|accepted_hits|sorted|dedup|trimmed)[\w.]*\.[bs]am$"
    r"|([./_ ](quant|salmon|kallisto|abundance|(genes|isoforms)(\.results)?|htseq|[fr]pkm(_tracking)?|tpm"
    r"|(raw_?|read_?|feature)?counts?)|\.([bs]am|cel|fastq|fq|txt|tsv|sf|gz)|[._]?ReadsPerGene\.out)+$",
    re.I,
)
_AMOUNT = re.compile(r"(C|[ _]?([pnuµμm]M|[nuµμm]g|Gy|%|°C|pct|percent|ppm|MOI))(?![a-zA-Z])")
_LONGEST = 300


@dataclass(frozen=True, eq=False)
class Clock:
    """Each sample's time: NaN if it is in no course, and infinite for a steady state.

    Labels such as WT_2h_rep1 also give `series` and `replicates`. Times that are `counted` are only a
    numbering, as in T1, T2, T3, and `sure` ones can be nothing but times. `origins` are their headings.
    """

    times: np.ndarray
    unit: str | None
    series: Sequence[str] = ()
    replicates: Sequence[str] = ()
    counted: bool = False
    sure: bool = False
    origins: tuple[str, ...] = ()

    @property
    def only_counts(self) -> bool:
        return self.unit is None and is_count(self.times[np.isfinite(self.times)])


def parse_labels(labels: Sequence[str]) -> Clock:
    """Raises an InputError that gives the cause if the labels do not state their times."""
    if not len(labels) or not all(labels):
        raise InputError("some samples have no label")
    if clock := clock_moments(labels):
        return _assembled(labels, [""] * len(labels), clock, [""] * len(labels))
    shared = commonprefix(list(labels))  # noqa: RUF071
    paths = shared.startswith(("/", ".", "~")) or all(map(FILE_PARTS.search, labels))
    folder = shared[: shared.rfind("/") + 1] if paths else ""
    texts = [FILE_PARTS.sub("", label.removeprefix(folder)[:_LONGEST]).replace("−", "-") for label in labels]
    _require_points(texts)
    # In t0a, t0b, t0c and t0d, the d is no day.
    lettered = all(re.search(r"\d[a-hA-H]$", text) for text in texts)
    if lettered and {"a", "b"} <= {text[-1].casefold() for text in texts}:
        texts = [f"{text[:-1]}_rep{text[-1]}" for text in texts]
    # R puts an X before a heading that starts with a digit, such as a sample's number.
    numbered = lettered or all(re.fullmatch(r"X\d+", text) for text in texts)
    texts = [re.sub(r"^X(?=\d)", "", text) for text in texts]
    texts, dotted = _without_dotted_replicates(texts)
    replicates = [" ".join([*REPLICATE.findall(text), dot]) for text, dot in zip(texts, dotted, strict=True)]
    # What follows a replicate's number is no minus sign or decimal point.
    texts = [re.sub(rf"-?(?i:{REPLICATE.pattern})[.-]?", " ", text).strip(" _") for text in texts]
    texts = _without_false_points(texts)
    # Beside C-3h, the hyphen of T-3h is no minus sign.
    if any(re.search(r"(?<![^\W_])[A-SU-Z]-\d", text) for text in texts):
        texts = [re.sub(r"(?<![^\W_])([A-Z])-(?=\d)", r"\1__", text) for text in texts]

    found = list(map(marked_moments, texts))
    # What every label says, such as the age in "7d seedlings, 2h", is not its time.
    constant = set.intersection(*map(set, found))
    usual = next((at for each in found for at, moment in enumerate(each) if moment not in constant), 0)
    found = [[m for m in each if m not in constant] or each[: usual + 1][-1:] for each in found]
    # D2, D6, W2 and W6 may be drought and water as well as days and weeks.
    letters = {(m.value, m.unit) for moments in found for m in moments if m.unit and m.value and not m.sure}
    if len(letters) > len(dict(letters)) + 1:
        raise InputError(f"the letters of the sample labels ({quoted(labels)}) may be no units of time")
    if 2 * sum(map(bool, found)) > len(texts):
        moments = [_marked(*entry) for entry in zip(labels, texts, found, strict=True)]
        if untimed := [label for label, moment in zip(labels, moments, strict=True) if moment is None]:
            raise InputError(f"some sample labels state no time: {quoted(untimed)}")
        return _assembled(labels, texts, list(filter(None, moments)), replicates)
    plain = list(filter(None, map(moment_of, texts)))
    if len(plain) == len(texts):
        values = [moment.value for moment in plain]
        serial = min(values) > 99 and (1 in np.diff(values) or values != sorted(values))
        counted = serial or (numbered and is_count(values) and not any(moment.unit for moment in plain))
        return replace(_assembled(labels, texts, plain, replicates), counted=counted)
    for position in (-1, -2, 0):
        if parsed := _unmarked(labels, texts, replicates, position):
            return parsed
    odd = [label for label, text in zip(labels, texts, strict=True) if not moment_of(text)]
    if 2 * len(odd) < len(labels):
        raise InputError(f"some sample labels state no time: {quoted(odd)}")
    raise InputError(f"the sample labels ({quoted(labels)}) do not state times on one axis")


def _require_points(texts: list[str]) -> None:
    """Refuse times that run backwards, windows such as 0-2h, and 05h beside 1h, which has lost its point."""
    if early := [text for text in texts if re.search(r"[1-9]\d* ?[a-z]+[ _](before|prior)", text, re.I)]:
        raise InputError(f'"{early[0]}" may be a negative time')
    windows = [found for text in texts if (found := re.search(r"([\d.]+) ?(?:-|–|to) ?([\d.]+)", text))]
    starts, ends = {found[1] for found in windows}, {found[2] for found in windows}
    regular = len({found.groups() for found in windows}) == len(ends) < 2 * len(starts & ends)
    if regular and 2 * len(windows) > len(texts):
        raise InputError(f"the sample labels ({quoted(texts)}) are intervals, not times")
    written = {text[slice(*moment.span)] for text in texts for moment in marked_moments(text) if moment.value}
    padded = [text for text in written if re.match(r"\D*0\d", text)]
    if padded and any(re.fullmatch(re.sub(r"\d+", r"\\d", re.escape(padded[0])), text) for text in written):
        raise InputError(f'"{padded[0]}" may have lost a decimal point, since other times have no leading 0')


def _without_false_points(texts: list[str]) -> list[str]:
    """R turns MCF7-2h into MCF7.2h, which is not 7.2 h if MCF7 goes on in several such ways."""
    point = re.compile(r"(?<![^\W_])([^\W\d_]+\d*[1-9]\d*)\.(?=(\d+)[ _]?[a-z])", re.I)
    ways = Counter(name for name, _ in {pair for text in texts for pair in point.findall(text)})
    if any(re.search(r"[^\W\d_]0\.[1-9]", text) for text in texts):
        return texts
    return [point.sub(lambda found: found[1] + "._"[ways[found[1]] > 2], text) for text in texts]


def _require_decimals(texts: list[str], moments: list[Moment]) -> None:
    """Refuse a series whose every time has a point that may end a name (Col-0.2h) or a time (T2.1_x)."""
    groups = defaultdict(list)
    for text, moment in zip(texts, moments, strict=True):
        groups[re.sub(r"\d", "", text[: moment.span[0]])].append(text[slice(*moment.span)])
    for name, times in groups.items():
        points = re.findall(r"(\d+)\.(\d+)", " ".join(times))
        if len(points) < len(times) or not (name or re.search(r"[^\d.-]", times[0])):
            continue
        wholes, parts = {int(whole) for whole, _ in points}, {part for _, part in points}
        ends_name = name[-1:].isalpha() or is_count(list(wholes))
        ends_name = name.endswith("-") and len(wholes) == 1 if 0 in wholes else ends_name
        copies = len(wholes) > 1 and parts - {"5"} in ({"1", "2"}, {"1", "2", "3"})
        if copies or (ends_name and len(parts) > 1 and not parts <= {"0", "00", "25", "5", "50", "75"}):
            raise InputError(
                f'the point in "{times[-1]}" may be no decimal point. If it is not, write _ for it'
            )


def _without_dotted_replicates(texts: list[str]) -> tuple[list[str], list[str]]:
    """Split 2.1, 2.2, 4.1, 4.2 into times and replicates, and leave 0, 0.1, 0.5, 1 alone."""
    parts = [re.fullmatch(r"(.*\d)\.(\d{1,2})", text) for text in texts]
    stems = [part[1] if part else text for part, text in zip(parts, texts, strict=True)]
    suffixes = {part[2] for part in parts if part}
    numbered = suffixes == {str(count + 1) for count in range(len(suffixes))}
    shared = sum(count > 1 for count in Counter(dict(zip(texts, stems, strict=True)).values()).values())
    # A course with one replicate, as in T0.1, T2.1, T6.1, is not a tenth late throughout.
    if suffixes == {"1"} and all(part and re.search(r"[^\W\d]", part[1]) for part in parts):
        return stems, ["1"] * len(texts)
    # All nine suffixes are a course in steps of 0.1.
    if not suffixes or not numbered or len(suffixes) == 9 or shared < 2:
        return texts, [""] * len(texts)
    if 2 * shared <= len(set(stems)):
        example = next(part[0] for part in parts if part)
        raise InputError(f'"{example}" could be a time, or a time and a replicate')
    return stems, [part[2] if part else "" for part in parts]


def _marked(label: str, text: str, moments: list[Moment]) -> Moment | None:
    if len(set(moments)) > 1:
        # In D1_T30, D1 is a donor, and in T47D_2h, T47D is a cell line.
        moments = [m for m in moments if (m.sure or m.unit is None) and text[m.span[1] - 1] not in "DM"]
        if len(moments) != 1:
            raise InputError(f'the sample label "{label}" holds more than one time')
    if moments:
        return moments[0]
    zero = re.search(r"(?<![\d.])0+(\.0+)?(?![\d.])", text)
    return Moment(0.0, span=zero.span()) if zero else None


def _unmarked(labels: Sequence[str], texts: list[str], replicates: list[str], position: int) -> Clock | None:
    """Take each label's number at `position` as its time, if the result starts at 0 as only a course does."""
    try:
        found = [list(re.finditer(SIGN + NUMBER, text))[position] for text in texts]
    except IndexError:
        return None
    # A number on a single letter is a stage, a plate or a sample: E11, P0, S4.
    if any(re.search(r"(?<![^\W\d_])[^\W\d_]$", match.string[: match.start()]) for match in found):
        return None
    if any(_AMOUNT.match(match.string, match.end()) for match in found):
        return None
    parsed = _assembled(labels, texts, [Moment(number(m[0]), span=m.span()) for m in found], replicates)
    courses = defaultdict(set)
    for series, time in zip(parsed.series, parsed.times, strict=True):
        courses[series].add(time)
    kept = [list(times) for times in courses.values() if len(times) >= 3]
    stray = np.array([len(courses[series]) < 3 for series in parsed.series])
    named = all(len(times) >= 3 or series[:1].isalpha() for series, times in courses.items())
    counts = any(map(is_count, kept)) or any(map(_NUMBERING.fullmatch, courses))
    if stray.mean() > 0.1 or not named or counts or 2 * sum(0 in times for times in kept) < len(kept):
        return None
    return replace(parsed, times=np.where(stray, np.nan, parsed.times))


def _assembled(labels: Sequence[str], texts: list[str], moments: list[Moment], copies: list[str]) -> Clock:
    """What is left of the texts, without their times and what numbers their `copies`, names their series."""
    if bare := [label for label, lacks in zip(labels, lacking_units(moments), strict=True) if lacks]:
        raise InputError(f"some sample labels have a unit of time, but not {quoted(bare)}")
    _require_decimals(texts, moments)
    times, unit = on_one_axis(moments)
    spans = [(text, *moment.span) for text, moment in zip(texts, moments, strict=True)]
    before = _without_own([_words(text[:start]) for text, start, _ in spans])
    after = _without_own([_words(text[end:].removeprefix("-")) for text, _, end in spans])
    copies = [mark.strip().casefold() for mark in copies]
    # Beside rep1 and rep2, a bare number is more likely a dose or a line.
    if len(set(copies) - {""}) < 2:
        copies = _pop_bare_replicates(after, 1) or _pop_bare_replicates(before, 2) or copies
    names = ["_".join(left + right) for left, right in zip(before, after, strict=True)]
    spellings = {name.casefold(): name for name in names[::-1]}
    series, sure = [spellings[name.casefold()] for name in names], any(moment.sure for moment in moments)
    return Clock(times, unit, series, copies, not sure and is_count(times), sure and bool(unit))


def _words(text: str) -> list[str]:
    # The signs of "+Dox" and "p53-/-" tell series apart, but a hyphen between words does not.
    text = re.sub(r"(?<=[^\W_])-(?=\w|$)|^-(?=\w)(?!\D{2})", " ", text)
    return [word for word in re.findall(r"(?:\d\.\d|[^\s_.,;:()\[\]|])+", text) if word != "-"]


def _pop_bare_replicates(words: list[list[str]], fewest: int) -> list[str] | None:
    """Remove and return the last of each label's `fewest` words or more, if they count: 1, 2 or A, B."""
    # They may be followed by what all labels end in, such as a program's suffix.
    at = -1 - len(commonprefix([each[::-1] for each in words]))  # noqa: RUF071
    lasts = [each[at].casefold() if len(each) + at >= fewest - 1 else "" for each in words]
    if any(SERIES_WORD.fullmatch(word) for each in words for word in each[at - 1 : at]):
        return None
    if _are_individuals([each[at] if last else "" for each, last in zip(words, lasts, strict=True)]):
        lasts = [last[1:] for last in lasts]
    marks = [last if re.fullmatch(r"[#n]?[0-9]{1,2}|[a-h]", last) else "" for last in lasts]
    counts = [ord(m) - ord("a") + 1 if m.isalpha() else int(m.lstrip("#n")) for m in marks if m]
    # A lone A, or B and C with no A, name treatments.
    named = set(marks) == {"", "a"} or ("b" in marks and {"", "a"}.isdisjoint(marks))
    if not counts or min(counts) > 2 or not is_count(counts) or named or (fewest > 1 and not all(marks)):
        return None
    return [each.pop(at).casefold() if mark else "" for each, mark in zip(words, marks, strict=True)]


def _are_individuals(words: list[str]) -> bool:
    """Whether one letter numbers them, as for mice (m1, m2) or biological replicates (B1, B2).

    Other letters more often name a pair of conditions, as do the macrophages M1 and M2, so they need three.
    """
    found = [re.fullmatch(r"([abmps])([1-9]\d?)", word, re.I) for word in set(words)]
    letters = {mark[1] for mark in found if mark}
    return all(found) and len(letters) == 1 and len(found) > (1 if letters <= set("mbB") else 2)


def _without_own(words: list[list[str]]) -> list[list[str]]:
    """Drop the words that are each sample's own, such as an accession or the S12 of a sequencing run."""
    uses = Counter(word for label in words for word in set(label))
    own = {word for word in uses if uses[word] == 1 and re.search(r"\d", word)}
    # Bare numbers must count the samples, or they may be the start of a window, as in 2-4h.
    bare = [float(word) for word in own if word.isdecimal()]
    if any(map(own.isdisjoint, words)) or (bare and not is_count(bare)):
        return words
    return [[word for word in label if word not in own] for label in words]
