"""Text with separators, as a grid."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from grnopt.errors import InputError
from grnopt.readers.grid import Grid
from grnopt.readers.headings import Role, role
from grnopt.readers.numerals import GAPS, is_number

SEPARATORS = "\t;,|"
COMMENT = re.compile(r' *(#|//|```|"?sep=.\W*$)')


def delimited_grid(name: str, lines: list[str]) -> Grid:
    if re.match(r"#1\.[23]\s*$", lines[0]):
        lines = ["", "", *lines[2:]]  # GCT gives its version and its size first.
    filled = (line for line in lines if line.strip() and not COMMENT.match(line))
    separator = _separator([line[:2000] for line in islice(filled, 200)])
    return Grid.of(name, _rows(name, _without_comments(lines, separator), separator), separator)


def _fields(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _separator(sample: list[str]) -> str:
    """The separator that frees the most numbers. Names hold spaces, so those come last."""
    # featureCounts joins the many positions of a gene's exons with semicolons.
    if sum("\t" in line.strip() for line in sample) > 0.9 * len(sample):
        return "\t"
    scores = {}
    for separator in SEPARATORS:
        rows = [row for line in sample if len(row := _fields(line, separator)) > 1]
        numbers = sum(is_number(cell) for row in rows for cell in row[:20])
        if rows and (2 * len(rows) >= len(sample) or numbers > len(sample)):
            scores[separator] = (numbers, max(Counter(map(len, rows)).values()))
    return max(scores, key=scores.__getitem__, default=" ")


def _without_comments(lines: list[str], separator: str) -> Iterator[str]:
    """The lines, with comments blanked. The last comment above a table with no header is its header."""
    start = next((at for at, line in enumerate(lines) if line.strip() and not COMMENT.match(line)), 0)
    header = lines[start - 1].lstrip("# ") if start and lines[start - 1].startswith("#") else ""
    first = _fields(lines[start], separator)
    is_header = (
        len(_fields(header, separator)) == len(first) > 1
        and first[0] != ""
        and role(first[0]) not in (Role.GENE, Role.TIME)
        and any(map(is_number, first))
    )
    for at, line in enumerate(lines):
        if COMMENT.match(line) and line.split(separator)[0].casefold() not in GAPS:
            line = header if is_header and at == start - 1 else ""
        if separator == " ":
            line = line.replace("\t", " ").strip()
        elif separator == "|":
            line = "" if re.fullmatch(r"[-|: ]+", line) else line
        yield line + "\n"


def _rows(name: str, lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and any(cell.partition("\n")[2].count(separator) > 1 for cell in row):
                raise csv.Error
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'{name}, row {line}: a field does not end. Close or remove its quotation mark (").'
        ) from None
