"""The sample sheet, which gives the time, series and replicate of samples whose labels do not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from grnopt.data.names import require_known
from grnopt.data.wording import counted, quoted
from grnopt.errors import InputError
from grnopt.readers.grid import Grid
from grnopt.readers.headings import Role, role
from grnopt.readers.numerals import GAPS
from grnopt.readers.table import Table


@dataclass(frozen=True, eq=False)
class SampleSheet:
    """The sheet's headed `columns`, and the number in the file of each row."""

    name: str
    columns: list[tuple[str, list[str]]]
    lines: np.ndarray

    @classmethod
    def of(cls, grid: Grid) -> "SampleSheet":
        every = np.arange(grid.text.shape[1])
        for head in range(min(len(grid.lines) - 1, 50)):
            headings = grid.words(head, every)
            if Role.TIME in map(role, headings) and np.sum(grid.kinds[head] > 1) + 1 >= np.sum(
                grid.kinds[head + 1] > 1
            ):
                break
        else:
            raise InputError(
                f'--samples: {grid.name} needs a header with the columns "sample" and "time", and a row for '
                'each sample. The columns "series", "replicate" and "knockout" are optional.'
            )
        # R writes no heading above its row names.
        if not grid.kinds[head, -1] and (grid.kinds[head + 1 :, -1] > 1).all():
            headings = ["", *headings[:-1]]
        body = np.arange(head + 1, len(grid.lines))
        return cls(
            grid.name,
            [(heading, grid.words(body, c)) for c, heading in enumerate(headings)],
            grid.lines[body],
        )

    @property
    def names(self) -> set[str]:
        """Everything in the sheet that could name a sample."""
        return {
            cell for heading, cells in self.columns if role(heading) is not Role.TIME for cell in cells
        } - {""}

    def describe(self, tables: Sequence[Table]) -> list[Table]:
        """The tables with only the listed samples, and the sheet's columns as their facts."""
        named = [self._with_labels(table) for table in tables]
        labels = {label for table in named for label in table.labels}
        candidates = [column for column in self.columns if role(column[0]) is not Role.TIME] or self.columns
        key = max(
            candidates, key=lambda column: (len(labels & set(column[1])), role(column[0]) is Role.SAMPLE)
        )
        # A sheet may list more samples than the data has, but not while the data has others: that is a slip.
        if labels - set(key[1]):
            require_known(filter(None, key[1]), labels, self.name, "sample")
        return [self._joined(table, key) for table in named]

    def _with_labels(self, table: Table) -> Table:
        """Label the samples by what the sheet calls them, which may be their titles."""
        names = self.names
        options = [table.labels, *(cells for _, cells in table.facts)]
        return replace(table, labels=max(options, key=lambda cells: len(names & set(cells))))

    def _joined(self, table: Table, key: tuple[str, list[str]]) -> Table:
        facts = [column for column in self.columns if column is not key and any(column[1])]
        times = next(
            (cells for heading, cells in facts if role(heading) is Role.TIME), [""] * len(self.lines)
        )
        series = [cells for heading, cells in facts if role(heading) is Role.SERIES]
        present = Counter(table.labels)
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(key[1]):
            if name in present and times[row].casefold() not in GAPS | {""}:
                # One sample may start several series.
                for other in rows.setdefault(name, []):
                    if all(cells[other] == cells[row] for cells in series):
                        raise InputError(
                            f'{self.name}, row {self.lines[row]}: sample "{name}" is also in row '
                            f"{self.lines[other]}. Remove one."
                        )
                rows[name].append(row)
        pairs = [(sample, row) for sample, label in enumerate(table.labels) for row in rows.get(label, [])]
        if not pairs:
            raise InputError(
                f"{self.name} gives a time for no sample of {table.name} ({quoted(table.labels)})."
            )
        samples, chosen = map(np.array, zip(*sorted(pairs, key=lambda pair: pair[1]), strict=True))
        notes = [f"samples described by {self.name}"]
        if left := [label for label in table.labels if label not in rows]:
            notes.append(f"left out {counted(len(left), 'sample')} with no time in it: {quoted(left)}")
        return replace(
            table.with_samples(samples),
            facts=[(heading, [cells[row] for row in chosen]) for heading, cells in facts],
            sample_lines=self.lines[chosen],
            sheet=self.name,
        ).noted(*notes)
