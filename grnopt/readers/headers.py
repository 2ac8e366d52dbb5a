"""Where a table's header lies, and which rows round it are titles, remarks or more of the header."""

import re
from dataclasses import replace

import numpy as np

from grnopt.data.wording import counted
from grnopt.errors import InputError
from grnopt.readers.asides import is_namesake, is_quality
from grnopt.readers.block import LAYOUTS, Block, filled, is_design, several_tables
from grnopt.readers.grid import ABSENT, EMPTY, GAP, NUMBER, TEXT, Grid
from grnopt.readers.headings import (
    MEAN,
    MEASURE,
    SPREAD,
    SUMMARY,
    TEST,
    Role,
    could_be_gene,
    role,
    says,
)
from grnopt.readers.labels import REPLICATE
from grnopt.readers.times import marked_moments, moment_of

_TOP = 200
_PART = re.compile("|".join(each.pattern for each in (MEAN, MEASURE, SPREAD, TEST, REPLICATE)) + "|p")


def locate(grid: Grid) -> Block:
    numbers, texts = (grid.kinds == NUMBER).sum(axis=0), (grid.kinds == TEXT).sum(axis=0)
    numeric = np.flatnonzero((numbers > 0) & (numbers >= np.minimum(texts, len(grid.kinds) / 2) - 1))
    if not len(numeric):
        raise InputError(f"{grid.name} holds no column of numbers. {LAYOUTS}")
    head, above = _header(grid, numeric)
    body = np.arange(head + 1, len(grid.kinds))
    if not len(body):
        raise InputError(f"{grid.name} has a header but no rows of values. {LAYOUTS}")
    headings = _headings(grid, head, body)
    used = grid.kinds[body].max(axis=0) > EMPTY
    columns = {column: heading for column, heading in enumerate(headings) if heading or used[column]}
    titles = min([head, *above])
    notes = (f"skipped {counted(titles, 'row')} above the header",) if titles else ()
    return _with_parts(_without_asides(Block(grid, head, columns, above, body, notes)))


def _header(grid: Grid, numeric: np.ndarray) -> tuple[int, list[int]]:
    """The row of headings, and the header rows just above it."""
    top = grid.kinds[:_TOP]
    filled, numbers = (top[:, numeric] > EMPTY).sum(axis=1), (top[:, numeric] == NUMBER).sum(axis=1)
    corner = int(np.argmax((grid.kinds[len(grid.kinds) // 2 :] > EMPTY).any(axis=0)))
    enough = min(2, len(numeric))

    def could_head(row: int) -> bool:
        spans = top[row, numeric[-1]] > EMPTY or top[row, numeric[-1] - 1] > EMPTY
        wide = spans and 2 * filled[row] >= len(numeric)
        return filled[row] >= enough and (
            wide or top[row, corner] <= EMPTY or role(str(grid.text[row, corner])) is not None
        )

    def names_an_axis(row: int) -> bool:
        cells = [cell for cell in grid.text[row, :30].tolist() if not (numbers[row] and could_be_gene(cell))]
        return any(role(cell) in (Role.GENE, Role.TIME) for cell in cells)

    first = next((row for row in range(len(top)) if numbers[row] >= enough and could_head(row)), len(top) - 1)
    rows = [row for row in range(first + 1) if could_head(row)] or [0]
    head = next(filter(names_an_axis, rows), None)
    if head is None:
        head = rows[-1] if len(rows) == 1 or top[first, corner] <= EMPTY else rows[-2]
    above: list[int] = []
    while (row := head - len(above) - 1) in rows and grid.lines[row] == grid.lines[row + 1] - 1:
        above.insert(0, row)
    return head, above


def _headings(grid: Grid, head: int, body: np.ndarray) -> list[str]:
    headings = ["" if heading.startswith("Unnamed: ") else heading for heading in grid.row(head)]
    length = (grid.kinds[head] != ABSENT).sum()
    if not (grid.kinds[body, length:] > EMPTY).any():
        return headings
    # R writes no heading above its row names.
    lengths = (grid.kinds[body] != ABSENT).sum(axis=1)
    names = grid.text[body, 0].tolist()
    if np.mean(lengths == length + 1) > 0.9 and lengths.max() == length + 1 and len(set(names)) == len(names):
        # Where the first column has its heading, a fraction shows that a decimal comma added the field.
        values = np.nan_to_num(grid.values[body, int(role(headings[0]) is Role.GENE)], nan=1)
        if (values % 1 == 0).all() and (role(headings[0]) is not Role.TIME or 0 not in values):
            return ["", *headings[:-1]]
    row = body[(grid.kinds[body, length:] > EMPTY).any(axis=1).argmax()]
    raise InputError(
        f"{grid.place(row)} has more fields than the header in row {grid.lines[head]}. Give every column a "
        "heading, and put quotation marks round any name or number that holds the separator."
    )


def _without_asides(block: Block) -> Block:
    """Leave out repeated headers, footnotes and totals."""
    grid, body, columns = block.grid, block.body, list(block.headings)
    kinds = grid.kinds[body]
    firsts = grid.text[body, columns[0]]
    again = firsts == grid.text[block.head, columns[0]]
    again[again] = (grid.text[body[again]] == grid.text[block.head]).all(axis=1)
    if again.any():
        plate = 2 * sum(bool(re.fullmatch(r"[A-P]\d\d?", heading)) for heading in block.headings.values())
        wide = set(block.roles.values()) - {None, Role.SKIP} == {Role.GENE}
        if plate > len(columns) > 6 or (wide and len(set(firsts[~again].tolist())) < (~again).sum()):
            raise several_tables(grid, body[again][0])
    lone = ((kinds >= GAP).sum(axis=1) == 1) & (kinds[:, columns[0]] == TEXT)
    for at in np.flatnonzero(lone):
        lone[at] = ABSENT in kinds[at, columns[1:2]] or bool(re.search(r"^[#*]|:| .* ", firsts[at]))
    # Where values have no unit, a row of units holds dashes.
    lone[0] |= (kinds[0] <= GAP).all() and "-" in grid.text[body[0]]
    # An instrument signs off below its table.
    signed = np.strings.endswith(firsts, ":") & ((kinds == NUMBER).sum(axis=1) == 0)
    block = block.without(again | lone | signed, "headings or remarks")
    ends = np.zeros(len(block.body), bool)
    for last in range(len(ends) - 1, 0, -1):
        name = next(filter(None, grid.words(block.body[last], columns[:3])), "")
        if not SUMMARY.fullmatch(name) or _is_gene(block, block.body[last], name):
            break
        ends[last] = True
    return block.without(ends, "totals")


def _is_gene(block: Block, row: int, name: str) -> bool:
    """Whether a row is a gene's, although its `name` is that of a total or a label."""
    columns = [column for column in block.numeric if block.roles[column] is None]
    if not columns or block.roles[block.corner] is Role.TIME or role(name) not in (Role.SKIP, Role.SAMPLE):
        return False
    values = block.grid.values[:, columns]
    return is_namesake(name, values[row], values[block.body[block.body != row]])


def _with_parts(block: Block) -> Block:
    """A header row of mean and SD, or of rep1 and rep2, is part of the names in the row beside it."""
    grid, columns = block.grid, block.having(None, Role.VALUE, Role.SKIP, Role.REPLICATE)
    columns = sorted(set(columns).intersection(block.numeric))
    for row in (*block.above[-1:], *block.body[:-1][:1]) if len(columns) > 1 else ():
        if role(str(grid.text[row, block.corner])) is not Role.GENE and grid.kinds[row, block.corner] > EMPTY:
            continue
        pair = [block.headings[column] for column in columns], grid.words(row, columns)
        for names, parts in (pair, pair[::-1]):
            if any(names) and len(words := set(parts) - {""}) > 1 and all(says(_PART, w) for w in words):
                joined = [f"{name} {part}" for name, part in zip(filled(names), filled(parts), strict=True)]
                headings = block.headings | dict(zip(columns, joined, strict=True))
                above = [other for other in block.above if other != row]
                return replace(block, headings=headings, above=above, body=block.body[block.body != row])
    return block


def with_header(block: Block, optional: bool) -> Block:
    """Make sure that headings which are numbers are not the first row of values."""
    grid, head, text = block.grid, block.head or 0, block.corner in block.textual
    numbers = grid.values[head, block.numeric]
    numbers = numbers[np.isfinite(numbers)]
    named = any(block.roles.values()) and (len(numbers) > 1 or any(map(block.is_sure, block.headings)))
    if 2 * len(numbers) <= len(block.numeric) or named or not block.headings[block.corner]:
        return block
    ordered = (numbers[1:][np.diff(numbers) < 0] == numbers[0]).all() and len(set(numbers)) > 2
    stands_out = (numbers % 1 == 0).all() and len(set(numbers)) > 1 and not block.whole[block.numeric].all()
    if text and (stands_out or (ordered and 0 in numbers and (numbers * 4 % 1 == 0).all())):
        return block
    if optional and (text or (len(block.headings) == 2 and block.whole[block.corner])):
        headings = dict.fromkeys(block.headings, "")
        return replace(block, head=None, headings=headings, above=[], body=np.append(head, block.body))
    raise InputError(
        f"{grid.place(head)} holds values where the header should be. Add a header, and start it with "
        f'"gene" or "time". If each sample has a file of its own, give them all. {LAYOUTS}'
    )


def without_units(block: Block, time: int | None) -> Block:
    """Move a row of text under the header into it. Under the time column, it gives the unit."""
    kinds = block.grid.kinds[block.body[0], block.numeric]
    if time is None or time not in block.numeric or NUMBER in kinds or TEXT not in kinds:
        return block
    if not block.words(time)[0]:
        return replace(block, above=[*block.above, block.body[0]], body=block.body[1:])
    heading = f"{block.headings[time]} ({block.words(time)[0].strip('()[]')})"
    stated = {**block.stated, heading: Role.TIME} if block.is_stated(time) else block.stated
    block = block.without(np.arange(len(block.body)) == 0, "units")
    return replace(block, headings=block.headings | {time: heading}, stated=stated)


def with_sample_rows(block: Block) -> Block:
    """With genes down a column: move the rows that describe samples, such as their times, to the header."""
    grid, names, below = block.grid, block.grid.words(block.body[:50], block.corner), []
    timed = all(moment_of(block.headings[c]) or marked_moments(block.headings[c]) for c in block.numeric)
    for row, name in zip(block.body[:-1].tolist(), names, strict=False) if block.head is not None else ():
        kinds, values, kind = grid.kinds[row, block.numeric], grid.values[row, block.numeric], role(name)
        texts = (kinds == TEXT).sum() > 1 and NUMBER not in kinds
        unnamed = not any(grid.words(row, block.textual)) and block.corner in block.textual and not timed
        # pandas names its index in a row of its own.
        index = (kinds <= EMPTY).all() and bool(kind or (block.above and not block.headings[block.corner]))
        if could_be_gene(name):
            # A name such as rep or t needs the numbers of a design, among measurements.
            starts = kind is Role.TIME and 0 in values and not timed
            known = (starts or set(values) <= set(range(len(kinds)))) and not block.whole[block.numeric].all()
        else:
            word = timed and name.isalpha() and kind not in (Role.SAMPLE, Role.SKIP)
            known = (not word or is_design(values) or 0 in values) and not MEAN.fullmatch(name.casefold())
        check = is_quality(name, values)
        if check and block.stated.get(name) is Role.GENE:
            break
        known = (kind and known and not _is_gene(block, row, name)) or check
        named = name in block.stated or (known and names.count(name) < 3)
        if not (texts or unnamed or index or named):
            break
        below.append(row)
    return replace(block, above=[*block.above, *below], body=block.body[len(below) :]) if below else block
