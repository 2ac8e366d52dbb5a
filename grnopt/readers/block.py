"""A table within a grid: its header, its body, and what its columns hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from grnopt.data.wording import counted, quoted
from grnopt.errors import InputError
from grnopt.readers.grid import NUMBER, TEXT, Grid
from grnopt.readers.headings import (
    Role,
    could_be_gene,
    plain,
    role,
)

LAYOUTS = """These layouts are read:
  genes in rows      genes in columns    tidy
  gene  0h   2h      time  lexA  recA    gene  time  value
  lexA  1.0  2.5     0     1.0   0.4     lexA  0     1.0
  recA  0.4  0.9     2     2.5   0.9     lexA  2     2.5"""


@dataclass(frozen=True, eq=False)
class Block:
    """A table's `headings` by grid column, the header rows `above` them, and the rows of its `body`.

    `head` is the row of the headings, or None if the table has none. `stated` are the user's roles, by title.
    """

    grid: Grid
    head: int | None
    headings: dict[int, str]
    above: list[int]
    body: np.ndarray
    notes: tuple[str, ...] = ()
    stated: Mapping[str, Role] = field(default_factory=dict)

    @cached_property
    def roles(self) -> dict[int, Role | None]:
        """What the user, or else each heading alone, says."""
        roles = {c: self.stated.get(self.title(c)) or role(heading) for c, heading in self.headings.items()}
        # "lexA (nM)" and "concentration" are no doses if they were measured.
        for column in (c for c in roles if roles[c] is Role.INPUT and not self.is_stated(c)):
            if not self.has_levels(column, 0.67 if plain(self.headings[column]) == "dose" else 0.4):
                roles[column] = Role.SKIP if plain(self.headings[column]).startswith("temp") else None
        for column in (c for c in roles if roles[c] is Role.BATCH and not self.is_stated(c)):
            roles[column] = Role.BATCH if is_design(self.grid.values[self.body, column]) else None
        return roles

    @property
    def corner(self) -> int:
        return next(iter(self.headings))

    @cached_property
    def numeric(self) -> list[int]:
        """The columns of numbers, counting those with stray text and those with nothing but gaps."""
        kinds = self.grid.kinds[self.body]
        numbers, texts = (kinds == NUMBER).sum(axis=0), (kinds == TEXT).sum(axis=0)
        mostly = numbers >= texts
        # Among columns of numbers, a single fraction shows that the text is the fault.
        among = np.maximum.accumulate(mostly & (numbers > 0) & ~self.whole)
        return [
            column for column in self.headings if mostly[column] or (among[column] and not self.whole[column])
        ]

    @cached_property
    def whole(self) -> np.ndarray:
        """Whether each column of the grid is free of fractions."""
        values = self.grid.values[self.body]
        return ~(np.floor(values) < values).any(axis=0)

    @cached_property
    def textual(self) -> list[int]:
        return sorted(self.headings.keys() - set(self.numeric))

    def words(self, column: int) -> list[str]:
        return self.grid.words(self.body, column)

    def having(self, *roles: Role | None) -> list[int]:
        return [column for column, kind in self.roles.items() if kind in roles]

    def title(self, column: int) -> str:
        return self.headings[column] or f"column {column + 1}"

    def counts_rows(self, column: int) -> bool:
        values = self.grid.values[self.body, column]
        return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())

    def is_stated(self, column: int) -> bool:
        return self.title(column) in self.stated

    def is_sure(self, column: int) -> bool:
        """Whether the column's role does not rest on a word that may be a gene's name."""
        return self.is_stated(column) or bool(self.roles[column] and not could_be_gene(self.headings[column]))

    def has_levels(self, column: int, share: float = 0.67) -> bool:
        """Whether the column repeats a few values, as part of a design does and a measurement does not."""
        return len(set(self.grid.text[self.body, column].tolist())) <= share * len(self.body)

    def without(self, rows: np.ndarray, why: str) -> "Block":
        """Leave out the rows of the body that the mask marks, and say which."""
        if not rows.any():
            return self
        if rows.all():
            raise InputError(f"{self.grid.name} has a header but no rows of values. {LAYOUTS}")
        starts = [
            next(filter(None, self.grid.words(row, list(self.headings))), "") for row in self.body[rows]
        ]
        note = f"left out {counted(len(starts), 'row')} of {why}: {quoted(starts, 3)}"
        return replace(self, body=self.body[~rows], notes=(*self.notes, note))


def several_tables(grid: Grid, row: int) -> InputError:
    return InputError(
        f"{grid.place(row)}: another table begins here, as in a plate reader's export, which has one for "
        "each channel. Copy each that you need, from the header down, into a file of its own."
    )


def filled(cells: Sequence[str]) -> list[str]:
    """With each cell repeated over the blanks that follow it, as if they were merged."""
    last = ""
    return [last := cell or last for cell in cells]


def is_design(values: np.ndarray) -> bool:
    """Whether numbers repeat, count or run in order, as measurements do not."""
    distinct = set(values[np.isfinite(values)].tolist())
    few = len(distinct) <= 0.67 * len(values) or distinct <= set(range(len(values) + 1))
    return few or bool((np.diff(values) >= 0).all())
