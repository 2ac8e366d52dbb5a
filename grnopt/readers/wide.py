"""Tables with one gene to a column, or one gene to a row."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.block import LAYOUTS, Block
from grnopt.readers.companions import replicated_genes, statistics, with_replicates
from grnopt.readers.grid import EMPTY, NUMBER, TEXT
from grnopt.readers.headings import SUMMARY, SURE_GENE, SURE_TIME, Role, role, says
from grnopt.readers.numerals import GAPS
from grnopt.readers.table import Table
from grnopt.readers.tidy import stacked
from grnopt.readers.times import marked_moments, moment_of


def genes_in_columns(block: Block, time: int | None = None) -> Table:
    grid, corner = block.grid, next(iter(block.headings))
    if time is not None:
        # A title between two series.
        lone = ((grid.kinds[block.body] > EMPTY).sum(axis=1) == 1) & (grid.kinds[block.body, corner] == TEXT)
        block = block.without(lone, "remarks")

    def describes_samples(column: int) -> bool:
        heading, kind = block.headings[column], block.roles[column]
        if column == time or not heading:
            return column in (time, corner)
        if kind is None or kind is Role.VALUE:
            return False
        if kind in (Role.SAMPLE, Role.INDEX) or says(SURE_TIME, heading) or SUMMARY.fullmatch(heading):
            return (
                len(heading) > 4
                or heading.casefold() in ("day", "sum", "mean")
                or not block.is_measured(column)
            )
        return len(heading) > 4 or not block.is_measured(column) or (column == corner and block.whole[column])

    described = sorted({*block.textual, *filter(describes_samples, block.numeric)})
    genes = sorted(block.headings.keys() - set(described))
    extras = statistics({column: block.headings[column] for column in genes})
    genes = [column for column in genes if column not in extras]
    if not genes:
        raise InputError(f"{grid.name} has no column of expression values. {LAYOUTS}")
    replicated = replicated_genes([block.headings[column] for column in genes])
    if not replicated:
        _require_headings(block, genes)
    unknown = [column for column in described if block.roles[column] in (None, Role.GENE) and column != time]
    names = next(
        iter([*block.having(Role.SAMPLE), *(c for c in unknown if c in block.textual), *unknown]), None
    )
    counts = (
        names is not None and not block.headings[names] and (time is not None or block.counts_rows(names))
    )
    labels = (
        [""] * len(block.body) if names is None or (counts and names in block.numeric) else block.words(names)
    )
    facts = [column for column in described if block.roles[column] is not Role.TIME or column == time]
    table = Table(
        grid.name,
        "genes in columns",
        [block.headings[column] for column in genes],
        grid.numbers(block.body, genes),
        labels,
        [(block.headings[c], block.words(c)) for c in facts if block.headings[c] or c in block.textual],
        np.array(genes) + 1,
        grid.lines[block.body],
        block.notes + _set_aside(block, [c for c in sorted({*described, *extras}) if c != time], "genes"),
    )
    return with_replicates(table, replicated) if replicated else table


def genes_in_rows(block: Block, wanted: Collection[str] = (), merges: bool = False) -> Table:
    grid = block.grid
    block, header = _with_sample_rows(block)
    extras = statistics({column: block.headings[column] for column in block.numeric})
    samples = [c for c in block.numeric if c not in extras and not _describes_genes(block, c, header)]
    described = sorted(block.headings.keys() - set(samples))
    if not samples:
        raise InputError(f"{grid.name} has no column of expression values. {LAYOUTS}")
    column = _gene_column(block, described, wanted, merges)
    block = block.without(
        np.array([bool(SUMMARY.fullmatch(name)) and "_" in name for name in block.words(column)]), "totals"
    )
    # A column with no values, such as a spacer between series, is no sample.
    held = (grid.kinds[block.body][:, samples] == NUMBER).any(axis=0)
    values = grid.numbers(block.body, samples)
    if not held.any():
        raise InputError(f"{grid.name} has no column of expression values. {LAYOUTS}")
    labels = [block.headings[sample] for sample in samples]
    facts = []
    for row in header:
        cells = labels if row == block.head else grid.words(row, samples)
        heading = next(filter(None, grid.words(row, [c for c in reversed(described) if c < samples[0]])), "")
        facts.append((heading, _filled(cells, heading) if len(header) > 1 else cells))
    if len(header) == 1:
        _require_headings(block, [sample for sample, full in zip(samples, held, strict=True) if full])
    genes = block.words(column)
    groups = [c for c in described if block.roles[c] in (Role.SERIES, Role.REPLICATE, Role.KNOCKOUT)]
    if len(set(genes)) == len(genes):
        groups = []
    notes = (f'gene names from "{block.title(column)}"',) * (len(described) > 1)
    table = Table(
        grid.name,
        "genes in rows",
        genes,
        values.T,
        labels,
        facts,
        grid.lines[block.body],
        np.array(samples) + 1,
        block.notes
        + notes
        + _set_aside(block, [c for c in described if c not in (column, *groups)], "samples"),
    ).with_samples(np.flatnonzero(held))
    return stacked(table, [(block.headings[c], block.words(c)) for c in groups]) if groups else table


def _with_sample_rows(block: Block) -> tuple[Block, list[int]]:
    """Move the rows that describe samples, such as a row of times, from the body to the header."""
    if block.head is None:
        return block, []
    grid, corner = block.grid, next(iter(block.headings))
    below = []
    for row in block.body[:-1].tolist():
        kinds, values = grid.kinds[row, block.numeric], grid.values[row, block.numeric]
        name = grid.words(row, [corner])[0]
        texts = (kinds == TEXT).sum() > 1 and not (kinds == NUMBER).any()
        numbering = np.isfinite(values).all() and set(values) <= set(range(len(values) + 1))
        unnamed = (
            not any(grid.words(row, block.textual)) and corner in block.textual and not _has_times(block)
        )
        known = role(name) is not None and (
            numbering or len(name) > 4 or says(SURE_TIME, name) or says(SURE_GENE, name)
        )
        if not (texts or unnamed or known):
            break
        below.append(row)
    return replace(block, body=block.body[len(below) :]), [*block.above, block.head, *below]


def _has_times(block: Block) -> bool:
    return all(_is_time(block.headings[column]) for column in block.numeric)


def _is_time(heading: str) -> bool:
    return bool(moment_of(heading) or marked_moments(heading))


def _filled(cells: list[str], heading: str) -> list[str]:
    """Repeat each cell over the blanks to its right, as a merged cell means."""
    if role(heading) is Role.KNOCKOUT:
        return cells
    last = ""
    return [last := cell or last for cell in cells]


def _describes_genes(block: Block, column: int, header: list[int]) -> bool:
    """Whether a column of numbers is an identifier, a length or a statistic rather than a sample."""
    heading, kind = block.headings[column], block.roles[column]
    if kind not in (None, Role.VALUE, Role.SAMPLE):
        return True
    if not block.whole[column] or _is_time(heading):
        return False
    if column == next(iter(block.headings)):
        return True
    stands_out = block.is_measured(column) and block.whole[block.numeric].mean() < 0.5
    unlabelled = not heading and len(header) == 1 and column < max(block.textual, default=0)
    return (
        (block.counts_rows(column) and len(block.body) > 5)
        or unlabelled
        or (stands_out and not any(map(str.isdigit, heading)) and bool(heading))
    )


def _gene_column(block: Block, columns: list[int], wanted: Collection[str], merges: bool) -> int:
    """The column that best names the genes."""

    def merit(column: int) -> tuple[int, ...]:
        heading, kind, names = block.headings[column], block.roles[column], block.words(column)
        distinct = set(names)
        sound = len(distinct) == len(names) and len(distinct & {"", "---"}) == 0
        return (
            len(distinct.intersection(wanted)),
            kind is not Role.INDEX and not block.counts_rows(column),
            says(SURE_GENE, heading) and (sound or merges),
            kind is Role.GENE or (column in block.textual and not heading),
            kind in (None, Role.TIME),
            sound or column == columns[0],
            column in block.textual,
        )

    usable = [
        column
        for column in columns
        if (column in block.textual or block.whole[column])
        and (block.roles[column] is not Role.ANNOTATION or column == columns[0])
        and not {name.casefold() for name in block.words(column)[:1000]} <= (GAPS - {"na", "nan"}) | {""}
    ]
    if not usable:
        raise InputError(f"{block.grid.name} has no column of gene names, and no time column. {LAYOUTS}")
    return usable[0] if len(usable) == 1 else max(usable, key=merit)


def _require_headings(block: Block, columns: list[int]) -> None:
    for column in columns:
        if not block.headings[column] and block.head is not None:
            raise InputError(
                f"{block.grid.place(block.head, column)} is empty, but there are values under it. Give the "
                "column a heading; above each replicate, repeat the time."
            )


def _set_aside(block: Block, columns: list[int], what: str) -> tuple[str, ...]:
    return (f"columns that are not {what}: {quoted(map(block.title, columns))}",) if columns else ()
