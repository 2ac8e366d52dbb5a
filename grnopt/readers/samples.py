"""The sample sheet, which describes samples whose labels do not, and the options' other hints."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from grnopt.data.names import require_known
from grnopt.data.wording import counted, quoted
from grnopt.errors import InputError
from grnopt.readers.columns import Columns
from grnopt.readers.grid import EMPTY, Grid
from grnopt.readers.headings import SURE_TIME, Role, role, says
from grnopt.readers.labels import FILE_PARTS
from grnopt.readers.numerals import GAPS, plain_number
from grnopt.readers.table import Duplicates, Fact, Table

Cells = dict[str, list[str]]
_NO_HEADER = (
    '--samples: {} needs a header with the columns "sample" and "time", and a row for each sample. If they '
    "have other names, pass --columns sample=NAME,time=NAME."
)


@dataclass(frozen=True, eq=False)
class SampleSheet:
    """The sheet's columns, and the number in the file of each row."""

    name: str
    facts: list[Fact]
    lines: np.ndarray

    @classmethod
    def of(cls, grid: Grid, columns: Columns, fault: str = _NO_HEADER) -> "SampleSheet":
        filled = (grid.kinds[:50] > EMPTY).sum(axis=1)
        rows = {row: grid.row(row) for row in range(len(filled) - 1)}
        heads = [row for row in rows if filled[row] + 1 >= filled[row + 1]][:9]
        timed = [row for row in heads if filled[row] > 1 and any(says(SURE_TIME, cell) for cell in rows[row])]
        known = [row for row in heads if any(map(role, rows[row])) or columns.among(rows[row])]
        if (head := next(iter(timed or known or ([0] if "condName" in grid.text[0] else [])), None)) is None:
            raise InputError(fault.format(grid.name))
        headings, body = rows[head], np.arange(head + 1, len(grid.lines))
        # R writes no heading above its row names.
        if not grid.kinds[head, -1] and (grid.kinds[body, -1] > EMPTY).all():
            headings = ["", *headings[:-1]]
        cells, lines = dict[str, list[str]](), grid.lines[body]
        for column, heading in enumerate(headings):
            title = f"{heading} ({column + 1})" if heading in cells else heading or f"column {column + 1}"
            cells[title] = grid.words(body, column)
        if {"prevCol", "del.t", "condName"} <= cells.keys():
            cells, lines = _unchained(cells, lines)
        stated = columns.among(cells)
        return cls(grid.name, [Fact.of(heading, cells[heading], stated) for heading in cells], lines)

    @cached_property
    def keys(self) -> list[Fact]:
        """The columns that could name the samples."""
        stated = [fact for fact in self.facts if fact.stated and fact.role is Role.SAMPLE]
        named = [fact for fact in self.facts if fact.role is not Role.TIME]
        varied = [f for f in named if 2 * len(set(f.cells)) > len(f.cells) or f.role is Role.SAMPLE]
        return stated or varied or named or self.facts

    @cached_property
    def names(self) -> set[str]:
        return {cell for fact in self.keys for cell in fact.cells} - {""}

    def lists(self, labels: Sequence[str]) -> bool:
        """Whether these are the sheet's samples. Numbers also name genes, so most of them must be listed."""
        distinct = set(labels)
        found = max(len(_matched(distinct, set(fact.cells))) for fact in self.keys)
        fewest = len(distinct) if all(map(str.isdecimal, distinct)) else min(len(distinct), len(self.lines))
        return 2 * found > max(fewest, 2)

    def describe(self, table: Table, whole: bool) -> Table:
        """Only the listed samples, with the sheet's columns as facts. A table may not be the `whole` data."""
        options = [table.labels, *(fact.cells for fact in table.having(Role.SAMPLE, None))]
        pairs = [(cells, key, _matched(set(cells), set(key.cells))) for cells in options for key in self.keys]
        labels, key, names = max(pairs, key=lambda pair: (len(pair[2]), pair[1].role is Role.SAMPLE))
        # A sheet may list more samples than the data has, but not while the data has others: that is a slip.
        if len(names) < len(set(labels)) and (whole or not names):
            known = {str(names.get(label, label)) for label in labels}
            require_known(filter(None, key.cells), known, f'{self.name}, under "{key.heading}"', "sample")
        facts = [replace(key, role=Role.SAMPLE), *(f for f in self.facts if f is not key and any(f.cells))]
        rows = self._rows(facts, set(names.values()))
        found = sorted((row, at) for at, label in enumerate(labels) for row in rows.get(names.get(label), ()))
        if not found:
            raise InputError(f"{self.name} gives a time for no sample of {table.name} ({quoted(labels)}).")
        chosen, samples = np.array(found).T
        table = table.at(samples).noted(f"samples described by {self.name}")
        if left := [label for label in labels if names.get(label) not in rows]:
            table = table.noted(f"left out {counted(len(left), 'sample')} with no time in it: {quoted(left)}")
        # What the sheet says replaces what the table says under the same role or heading.
        taken = {each for fact in facts for each in (fact.role, fact.heading)} - {None, Role.SAMPLE}
        own = [f for f in table.facts if taken.isdisjoint([f.heading, not f.stated and f.role])]
        facts = [fact.at(chosen) for fact in facts] + own
        places = np.array([f"{self.name}, row {line}" for line in self.lines[chosen]], object)
        return replace(table, labels=facts[0].cells, facts=facts, places=places, sheet=self.name)

    def _rows(self, facts: list[Fact], present: Collection[str]) -> dict[str | None, list[int]]:
        """The rows that give each sample a time. It may have several, if it starts several series."""
        times = [f.cells for f in facts if f.role is Role.TIME and (f.stated or says(SURE_TIME, f.heading))]
        series = [fact.cells for fact in facts if fact.role in (Role.SERIES, Role.INPUT)]
        rows, blank = dict[str | None, list[int]](), GAPS | {""}
        for row, name in enumerate(facts[0].cells):
            if name in present and not (times and all(cells[row].casefold() in blank for cells in times)):
                earlier = rows.setdefault(name, [])
                same = [other for other in earlier if all(cells[other] == cells[row] for cells in series)]
                # A sample that was sequenced in several lanes has a row for each.
                if same and any(cells[same[0]] != cells[row] for cells in times):
                    raise InputError(
                        f'{self.name}, row {self.lines[row]}: sample "{name}" is also in row '
                        f"{self.lines[same[0]]}, at another time. Remove one."
                    )
                rows[name] += [] if same else [row]
        return rows


@dataclass(frozen=True)
class Hints:
    """`times` is how many --times gives, and `several` is true if the table is one of several files."""

    columns: Columns = field(default_factory=Columns)
    sheet: SampleSheet | None = None
    times: int = 0
    genes: Collection[str] | None = None
    duplicates: Duplicates | None = None
    scale: str | None = None
    several: bool = False

    def stated(self, headings: Collection[str], source: str) -> dict[str, Role]:
        """The user's roles for these headings. Each name must be here or in the sample sheet."""
        listed = [fact.heading for fact in self.sheet.facts] if self.sheet else []
        self.columns.require_among(dict.fromkeys([*listed, *headings]), source)
        return self.columns.among(headings)


def _matched(labels: Collection[str], names: Collection[str]) -> dict[str, str]:
    """Each label's name in the sheet: itself, or else the name within it, as in bam/NAME.sorted.bam."""
    found = same = {label: label for label in labels if label and label in names}
    if len(same) < min(len(labels), len(names)) and len(labels) < 5000:
        # A mere number is found only in the whole label, where R has put an X before it.
        known = {_words(name.rpartition("/")[2]): name for name in names if not name.isdecimal()}
        found = {f"X{name}": name for name in names if f"X{name}" in labels} | same
        for label in set(labels) - found.keys():
            words = _words(label)[-20:]
            spans = [words[start:end] for start, end in combinations(range(len(words) + 1), 2)]
            if span := max(filter(known.__contains__, spans), key=len, default=None):
                found[label] = known[span]
    return found if len(set(found.values())) == len(found) else same


def _words(name: str) -> tuple[str, ...]:
    """What is left of a name by pipelines, and by R, which puts an X before a digit and points for signs."""
    return tuple(re.findall(r"[^\W_]+", re.sub(r"^X(?=\d)", "", FILE_PARTS.sub("", name))))


def _unchained(cells: Cells, lines: np.ndarray) -> tuple[Cells, np.ndarray]:
    """The Inferelator's metadata gives each sample the one before it. Each chain of them is a series."""
    names, before, order = cells["condName"], cells["prevCol"], []
    row_of, sheet = {name: row for row, name in enumerate(names)}, Cells(sample=[], time=[], series=[])
    for last in sorted(row_of.keys() - set(before), key=row_of.__getitem__):
        chain = [row_of[last]]
        while before[chain[0]] in row_of and len(chain) <= len(names):
            chain.insert(0, row_of[before[chain[0]]])
        times = np.cumsum([0, *(plain_number(cells["del.t"][row]) for row in chain[1:])])
        sheet["sample"] += [names[row] for row in chain]
        sheet["time"] += list(map(str, times)) if len(chain) > 1 else ["steady"]
        sheet["series"] += [last] * len(chain)
        order += chain
    return sheet, lines[order]
