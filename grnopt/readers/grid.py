"""The cells of a file or a sheet, before anything is known of their layout."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.dtypes import StringDType

from grnopt.data.spreadsheet import unprotected
from grnopt.errors import InputError
from grnopt.readers.limits import require_size
from grnopt.readers.numerals import GAPS, STYLES, is_number, plain_number, spelled, styled_number

# The kinds of cell. ABSENT lies past the end of a short row.
ABSENT, EMPTY, GAP, TEXT, NUMBER = range(5)
Indices = Sequence[int] | np.ndarray
_CHUNK = 20_000
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


@dataclass(frozen=True, eq=False)
class Grid:
    """`text[row, column]`, with each cell's kind and value. `lines[row]` is the row's number in the file.

    Blank rows are left out. A NUMBER whose value is NaN does not fit the file's decimal mark.
    """

    name: str
    text: np.ndarray
    kinds: np.ndarray
    values: np.ndarray
    lines: np.ndarray
    separator: str = ""
    restyled: bool = False

    @classmethod
    def of(cls, name: str, rows: Iterable[tuple[int, list[str]]], separator: str = "") -> "Grid":
        """From numbered rows, a few at a time, so that a large file is never held as Python strings."""
        lines, lengths, chunks, cells = [], [], [], []
        for line, row in rows:
            if any(map(str.strip, row)):
                lines.append(line)
                lengths.append(len(row))
                cells += row
            if len(cells) > _CHUNK:
                chunks.append(_parsed(cells))
                cells = []
        if not lines:
            raise InputError(f"{name} is empty. Export it again.")
        chunks.append(_parsed(cells))
        require_size(name, values=len(lines) * max(lengths))
        present = np.arange(max(lengths)) < np.array(lengths)[:, None]
        text, kinds, values = (_spread(np.concatenate(part), present) for part in zip(*chunks, strict=True))
        values[~present] = np.nan
        return cls(name, text, kinds, values, np.array(lines), separator)._with_decimal_mark()

    def place(self, row: int, column: int | None = None) -> str:
        return f"{self.name}, row {self.lines[row]}" + ("" if column is None else f", column {column + 1}")

    def row(self, row: int) -> list[str]:
        return self.words(row, np.arange(self.text.shape[1]))

    def words(self, rows: Indices | int, columns: Indices | int) -> list[str]:
        """The text of part of one row or one column, as names."""
        rows, columns = np.asarray(rows, int), np.asarray(columns, int)
        cells = self.text[rows, columns].tolist()
        words = list(map({cell: cleaned(cell) for cell in set(cells)}.__getitem__, cells))
        if not self.restyled:
            return words
        pairs = zip(words, self.values[rows, columns].tolist(), strict=True)
        return [spelled(value) if value == value and not word.isdecimal() else word for word, value in pairs]

    def numbers(self, rows: Indices, columns: Indices) -> np.ndarray:
        """These cells as numbers, with NaN for gaps. Anything else in them is an error."""
        rows, columns = np.asarray(rows, int), np.asarray(columns, int)
        block = np.ix_(rows, columns)
        kinds, values = self.kinds[block], self.values[block]
        faults = {
            "is not a number. Correct it, or leave the cell empty for a gap": kinds == TEXT,
            "is infinite. Correct it, or leave the cell empty for a gap": np.isinf(values),
            "has a comma or point that may mark decimals or thousands. Save the file with one decimal mark "
            "throughout, and no thousands marks": (kinds == NUMBER)
            & (np.isnan(values) | self._grouped(block)),
        }
        for fault, cells in faults.items():
            if cells.any():
                cell = rows[cells.argmax() // len(columns)], columns[cells.argmax() % len(columns)]
                others = f" {cells.sum() - 1:,} more cells are like it." if cells.sum() > 2 else ""
                raise InputError(f'{self.place(*cell)}: "{self.text[cell]:.60}" {fault}.{others}')
        short = (kinds == ABSENT).any(axis=1)
        # Some programs trim the empty fields that end a row. Elsewhere, any field may be the missing one.
        if short.any() and not ((kinds == EMPTY).any() and (kinds[:, -1] != EMPTY).all()):
            raise InputError(
                f"{self.place(rows[short.argmax()])} has fewer fields than the other rows. "
                "Check that the file is whole, and write NA for each gap."
            )
        for code in (-999, -9999):
            if (values == code).any() and not ((values < -100) & (values != code)).any():
                values[values == code] = np.nan
        return values

    def _grouped(self, block: tuple[np.ndarray, ...]) -> np.ndarray | bool:
        """Cells such as 1.234 among whole numbers, where semicolons suggest that points mark thousands."""
        if self.separator != ";" or self.restyled:
            return False
        text = self.text[block]
        dotted = np.strings.find(text, ".") >= 0
        whole = ~dotted & (self.values[block] > 0)
        return whole.any() and all(STYLES[","].fullmatch(cell.strip()) for cell in text[dotted]) and dotted

    def _with_decimal_mark(self) -> "Grid":
        """Read numbers such as 1,5 and 1.234,5, by the decimal mark that the columns of numbers show."""
        numbers = self.kinds == NUMBER
        voters = numbers & (numbers.sum(axis=0) >= (self.kinds == TEXT).sum(axis=0) - 1)
        if not (voters & np.isnan(self.values)).any():
            return self
        cells = self.text[numbers].tolist()
        point, comma = (np.array([styled_number(cell, mark) for cell in cells]) for mark in ".,")
        votes = voters[numbers]
        for_point, for_comma = np.isnan(comma[votes]).sum(), np.isnan(point[votes]).sum()
        either = np.isfinite(point + comma) & (point != comma)
        # One stray 1,5 must not turn every 12.345 into thousands.
        if for_comma > for_point and 10 * for_comma >= (either & np.isfinite(self.values[numbers])).sum():
            self.values[numbers] = comma
        elif for_point or for_comma:
            self.values[numbers] = point
        else:
            self.values[numbers] = np.where(either, np.nan, point)
        return replace(self, restyled=True)


def cleaned(cell: str) -> str:
    """A name without the differences that cannot be seen."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    return unprotected(" ".join(cell.split()))


def folded(name: str) -> str:
    """A name without the differences that typing makes: case, width and a closing full stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _parsed(cells: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values = np.fromiter(map(plain_number, cells), float, len(cells))
    kinds = np.full(len(cells), NUMBER, np.uint8)
    others = np.flatnonzero(np.isnan(values))
    words = [cells[index] for index in others.tolist()]
    known = {word: _kind(word) for word in set(words)}
    kinds[others] = [known[word] for word in words]
    return np.array(cells, StringDType()), kinds, values


@lru_cache(maxsize=2**17)  # a long list names each gene many times
def _kind(cell: str) -> int:
    word = cell.strip().casefold()
    if word in GAPS:
        return GAP
    if not word:
        return EMPTY
    return NUMBER if word[-1].isdigit() and is_number(word) else TEXT


def _spread(cells: np.ndarray, present: np.ndarray) -> np.ndarray:
    if present.all():
        return cells.reshape(present.shape)
    table = np.zeros(present.shape, cells.dtype)
    table[present] = cells
    return table
