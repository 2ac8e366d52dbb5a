"""Which way a table lies. Its genes are named down a column or across the header.

Each reading is judged by how well it accounts for the samples' times. The better one is taken, and where
they tie, the user is asked.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

import numpy as np

from grnopt.errors import InputError
from grnopt.readers.asides import are_measurements
from grnopt.readers.block import Block
from grnopt.readers.columns import advice
from grnopt.readers.grid import Grid
from grnopt.readers.headers import locate, with_header, with_sample_rows, without_units
from grnopt.readers.headings import SURE_TIME, SYMBOL, Role, role, says
from grnopt.readers.labels import parse_labels
from grnopt.readers.melting import melted
from grnopt.readers.roles import roles_across, roles_long, roles_wide
from grnopt.readers.samples import Hints
from grnopt.readers.table import Table
from grnopt.readers.times import is_count, marked_moments, moment_of


class Evidence(IntEnum):
    """What shows that an axis is that of the samples."""

    NONE = 0
    NUMBERING = 1  # T1, T2, T3, or as many as --times gives
    NUMBERS = 2  # 0, 10, 30
    WORD = 3  # a column headed t or hpt, which may be a gene
    LABELS = 4  # WT_2h
    HEADING = 5  # a column or a row headed "time"
    USER = 6  # --columns, or the sample sheet


def table_of(grid: Grid, hints: Hints) -> Table:
    block = locate(grid)
    if not hints.columns.among(list(block.headings.values())):
        block = with_header(block, optional=bool(hints.times or hints.several))
    # Any row may be skipped, but only by its full name, since a pattern for columns could match genes too.
    skipped = {name for kind, name, _ in hints.columns.pairs if kind is Role.SKIP}
    if hints.columns.pairs:
        rows = [*filter(None, grid.words([*block.above, *block.body[:30]], block.corner))]
        rows += skipped.intersection(grid.words(block.body, block.corner))
        block = replace(block, stated=hints.stated([*map(block.title, block.headings), *rows], grid.name))
    wide = with_sample_rows(block)
    header, (side, labels) = _in_header(wide, hints), _in_labels(block, hints)
    timing, time = _in_time_column(block, known=side >= Evidence.LABELS or bool(hints.times))
    block, side = without_units(block, time), max(side, timing)
    # One of several files that says nothing of times is one sample's, whatever else its rows describe.
    alone = hints.several and not side and not hints.times
    if (
        header < max(side, Evidence.NUMBERS)
        and not alone
        and (roles := roles_long(block, time, labels, hints))
    ):
        return melted(block, roles, hints)
    if _genes_run_across(block, header, side):
        return melted(block, roles_across(block, time, labels), hints)
    if skipped:
        wide = wide.without(np.isin(grid.words(wide.body, wide.corner), list(skipped)), "numbers to skip")
    return melted(wide, roles_wide(wide, hints), hints)


def _genes_run_across(block: Block, header: Evidence, side: Evidence) -> bool:
    names = [c for c in block.having(Role.GENE) if c in block.textual or block.is_sure(c)]
    sure = [c for c in names if block.is_stated(c) or says(SYMBOL, block.headings[c])]
    if any(column in block.textual or header >= side for column in sure):
        return False
    if header != side and max(header, side) > Evidence.NUMBERING:
        return side > header
    # Neither axis states times, or both do, so it is for the first column to tell.
    first, title, kind = block.corner, block.title(block.corner), block.roles[block.corner]
    if names or kind in (Role.SAMPLE, Role.SERIES, Role.REPLICATE):
        return not names and side >= header
    unclear, numbers = header == side > Evidence.NONE, block.grid.values[block.body, first]
    if not block.textual:
        gene = block.whole.all() and kind is None if block.headings[first] else False
        counter = not block.headings[first] and block.counts_rows(first) and not header
        if gene or counter or not block.whole[first]:
            return True
        unclear |= 0 in numbers or ((np.diff(numbers) > 0).all() and numbers[0] <= len(numbers) < 1000)
    if unclear:
        other = Role.TIME if first in block.numeric else Role.SAMPLE
        raise InputError(
            f'{block.grid.name}: "{title}" could give each row\'s {other} or its gene. Pass '
            f"{advice(other, title)} or {advice(Role.GENE, title)}."
        )
    return side > header


def _evidence(labels: Sequence[str], hints: Hints) -> Evidence:
    if hints.sheet and hints.sheet.lists(labels):
        return Evidence.USER
    fits = Evidence(hints.times == len(labels) > 0)
    labels = [label for label in dict.fromkeys(labels) if label][:300]
    moments = [found[0] for label in labels if (found := marked_moments(label))]
    # The yeast gene YAL002W is no second week.
    marked = 2 * sum(moment.unit != "weeks" for moment in moments) > len(labels)
    bare = 2 * sum(bool(moment_of(label)) for label in labels) > len(labels) > 2 * len(moments)
    try:
        parsed = parse_labels(labels)
    except InputError:
        return Evidence.NUMBERS if bare else max(fits, Evidence(marked))
    if parsed.counted or not (marked or bare or 0 in parsed.times or len(set(parsed.series)) == 1):
        return max(fits, Evidence(marked))
    return Evidence.NUMBERS if bare else Evidence.LABELS


def _in_header(block: Block, hints: Hints) -> Evidence:
    columns = [c for c in block.numeric if block.roles[c] in (None, Role.VALUE) or not block.is_sure(c)]
    columns = [column for column in columns if column != block.corner or block.headings[column]]
    grades = [_evidence([block.headings[column] for column in columns], hints)]
    for row, name in zip(block.above, block.grid.words(block.above, block.corner), strict=True):
        grade = _evidence(block.grid.words(row, columns), hints)
        if grade and (block.stated.get(name) is Role.TIME or says(SURE_TIME, name)):
            grades.append(Evidence.HEADING)
        elif grade != Evidence.NUMBERS or role(name) in (None, Role.GENE, Role.TIME):
            grades.append(grade)
    return max(grades)


def _in_labels(block: Block, hints: Hints) -> tuple[Evidence, int | None]:
    """The column that best labels the rows as samples."""
    fits, grades = Evidence(hints.times == len(block.body)), {}
    for column, kind in block.roles.items():
        if kind is Role.SAMPLE and block.is_stated(column):
            return Evidence.USER, column
        if column in block.textual or kind is Role.SAMPLE or block.title(column) == "column 1":
            grade, numbers = _evidence(block.words(column), hints), block.grid.values[block.body, column]
            # Down a column, numbers are times only if they start at 0 and do not merely count.
            if column in block.numeric and grade < Evidence.USER:
                grade = Evidence.NUMBERS if 0 in numbers and not is_count(numbers) else Evidence.NONE
            if not grade and kind is Role.SAMPLE and are_measurements(numbers):
                continue
            could = kind in (None, Role.SAMPLE, Role.SERIES, Role.GENE) and not block.is_stated(column)
            if grade == Evidence.USER or (could and not says(SYMBOL, block.headings[column])):
                grades[column] = (max(grade, fits), kind is Role.SAMPLE)
    best = max(grades, key=grades.__getitem__, default=None)
    return fits if best is None else grades[best][0], best


def _in_time_column(block: Block, known: bool) -> tuple[Evidence, int | None]:
    """The column that most surely gives each row's time. If that is `known`, a mere word takes no gene."""
    grades = {}
    for column in block.having(Role.TIME):
        cells, numbers = block.words(column), block.grid.values[block.body, column]
        first, whole = column == block.corner, block.whole[column] and block.whole.mean() < 0.5
        rises = (np.diff(numbers) > 0).all() and (numbers[0] == 0 or (whole and (first or not known)))
        laid_out = rises or block.has_levels(column) or block.is_sure(column) or (first and not known)
        times = column in block.numeric or any(map(moment_of, cells)) or _evidence(cells, Hints())
        if block.is_stated(column) or says(SURE_TIME, block.headings[column]):
            grade = Evidence.USER if block.is_stated(column) else Evidence.HEADING
            grades[column] = grade if times or block.has_levels(column) or ":" in cells[-1] else Evidence.NONE
        elif times and (laid_out or column in block.textual):
            grades[column] = Evidence.WORD
    best = max(grades, key=lambda column: (grades[column], column in block.numeric), default=None)
    return Evidence.NONE if best is None else grades[best], best
