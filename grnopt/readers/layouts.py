"""Which way a table lies: genes in rows, genes in columns, or tidy."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from grnopt.errors import InputError
from grnopt.readers.block import LAYOUTS, Block, locate
from grnopt.readers.grid import NUMBER, TEXT, Grid
from grnopt.readers.headings import SURE_GENE, SURE_TIME, Role, says
from grnopt.readers.labels import parse_labels
from grnopt.readers.table import Table
from grnopt.readers.tidy import tidy_table
from grnopt.readers.times import is_count, marked_moments, moment_of
from grnopt.readers.wide import genes_in_columns, genes_in_rows

# How clearly a row or column of labels gives times.
NOTHING, NUMBERS, HINTS, TIMES = range(4)


@dataclass(frozen=True)
class Hints:
    """What the user's options tell of the table."""

    times: int = 0
    samples: Collection[str] = ()
    genes: Collection[str] = ()
    merges: bool = False


def table_of(grid: Grid, hints: Hints) -> Table:
    block = _with_header(locate(grid), hints)
    header = [block.headings[column] for column in block.numeric if block.roles[column] is None]
    across = _evidence(header)
    time = _time_column(block, header, across)
    if tidy := tidy_table(_without_units(block, time), time, across > NOTHING):
        return tidy
    if time is not None or _samples_run_down(block, header, across, hints):
        return genes_in_columns(_without_units(block, time), time)
    return genes_in_rows(block, hints.genes, hints.merges)


def _with_header(block: Block, hints: Hints) -> Block:
    """Make sure that headings which are numbers are not the first row of values."""
    grid, head = block.grid, block.head
    assert head is not None
    numbers = grid.values[head, block.numeric]
    numbers = numbers[np.isfinite(numbers)]
    corner = next(iter(block.headings))
    if 2 * len(numbers) <= len(block.numeric) or any(block.roles.values()) or not block.headings[corner]:
        return block
    whole = (numbers % 1 == 0).all()
    falls = numbers[1:][np.diff(numbers) < 0]
    ordered = (falls == numbers[0]).all() and len(set(numbers)) > 2
    stands_out = whole and len(set(numbers)) > 1 and not block.whole[block.numeric].all()
    from_zero = ordered and 0 in numbers and (numbers * 4 % 1 == 0).all()
    if corner in block.textual and (stands_out or from_zero):
        return block
    if corner in block.textual and hints.times:
        return replace(
            block, head=None, headings=dict.fromkeys(block.headings, ""), body=np.append(head, block.body)
        )
    raise InputError(
        f"{grid.place(head)} holds values where the header should be. Add a header, and start it with "
        f'"gene" or "time". {LAYOUTS}'
    )


def _evidence(labels: Sequence[str]) -> int:
    labels = [label for label in labels[:300] if label]
    if 2 * sum(bool(moment_of(label)) and not marked_moments(label) for label in labels) > len(labels):
        return NUMBERS
    try:
        return NOTHING if not labels else HINTS if parse_labels(labels).counted else TIMES
    except InputError:
        return HINTS if 2 * sum(bool(marked_moments(label)) for label in labels) > len(labels) else NOTHING


def _time_column(block: Block, header: list[str], across: int) -> int | None:
    """The column that gives each row's time, unless its heading names a gene or the row of headings."""
    first = next((column for column, heading in block.headings.items() if heading), None)
    columns = [
        column
        for column in block.having(Role.TIME)
        if says(SURE_TIME, block.headings[column])
        or column == first
        or block.headings[column] in ("t", "ZT")
        or not block.is_measured(column)
        or (block.having(Role.VALUE) and block.having(Role.GENE))
    ]
    if not columns:
        return None
    # Of "timepoint" (T1, T2) and "time" (0, 30), the second is the time.
    column = max(
        columns,
        key=lambda c: (
            says(SURE_TIME, block.headings[c]),
            c in block.numeric,
            not is_count(block.grid.values[block.body, c]),
        ),
    )
    if across == NOTHING:
        return column
    # The headings look like times too. They are, if this column could be a list of genes.
    cells = block.words(column)
    if any(gene in block.textual for gene in block.having(Role.GENE)) or not _evidence(cells):
        return None
    return column if across == HINTS or _are_identifiers(header) or not _are_identifiers(cells) else None


def _are_identifiers(labels: Sequence[str]) -> bool:
    return all(label.isdecimal() and label.strip("0") for label in labels)


def _without_units(block: Block, time: int | None) -> Block:
    """Move a row of units under the header into the heading of the time column."""
    kinds = block.grid.kinds[block.body[0], block.numeric]
    if time is None or time not in block.numeric or (kinds == NUMBER).any() or not (kinds == TEXT).any():
        return block
    heading = f"{block.headings[time]} ({block.words(time)[0].strip('()[]')})"
    block = block.without(np.arange(len(block.body)) == 0, "units")
    return replace(block, headings=block.headings | {time: heading})


def _samples_run_down(block: Block, header: list[str], across: int, hints: Hints) -> bool:
    corner = next(iter(block.headings))
    names = [*block.having(Role.SAMPLE), *block.textual, corner][0]
    labels = block.words(names)
    if hints.samples:
        listed = [sum(label in hints.samples for label in axis) for axis in (header, labels)]
        if any(listed):
            return listed[1] > listed[0]
    if names in block.numeric and block.roles[names] is None:
        values = block.grid.values[block.body, names]
        identifiers = block.whole[names] and not block.whole[block.numeric].all() and 0 not in values
        if block.headings[names] and not identifiers:
            return not across
        if not across and not block.headings[names] and (0 in values or not block.whole[names]):
            return not block.counts_rows(names) or hints.times != len(header)
    down = _evidence(labels)
    if block.roles[names] is Role.GENE and (across or down < TIMES or says(SURE_GENE, block.headings[names])):
        return False
    if down != across and max(down, across) > NUMBERS:
        return down > across
    if block.roles[names] in (Role.SAMPLE, Role.SERIES, Role.REPLICATE):
        return not any(says(SURE_TIME, label) for label in labels[:5]) and (
            down >= across or "0" not in header
        )
    if not across and hints.times == len(labels) == len(header):
        raise InputError(
            f"{block.grid.name} is square, so --times could be for its rows or its columns. "
            'Write "gene" or "sample" above the first column.'
        )
    return not across and hints.times == len(labels)
