"""From a block of cells and its columns' roles to values by sample and gene. One way serves every layout."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from grnopt.errors import InputError
from grnopt.readers.asides import is_quality
from grnopt.readers.block import Block, filled, several_tables
from grnopt.readers.grid import EMPTY, TEXT, folded
from grnopt.readers.headings import (
    CYCLES,
    MEAN,
    SUMMARY,
    SURE_TIME,
    SYMBOL,
    Role,
    could_be_gene,
    plain,
    role,
    says,
)
from grnopt.readers.labels import REPLICATE
from grnopt.readers.limits import require_size
from grnopt.readers.measures import measure_of
from grnopt.readers.samples import Hints
from grnopt.readers.symbols import named
from grnopt.readers.table import ACROSS, HEADER, TIDY, WIDE, Fact, Table
from grnopt.readers.times import moment_of

_NUMBERED = re.compile(rf"(.+?)(?:[ _.-]+({REPLICATE.pattern})|[ _]+([1-9]))", re.I)
_NOT_FACTS = (Role.VALUE, Role.GENE, Role.SYMBOL, Role.SKIP)


class Axis(NamedTuple):
    """What describes the rows, or the columns, and each one's place in the file."""

    facts: list[Fact]
    places: list[str]


def melted(block: Block, roles: Mapping[int, Role | None], hints: Hints) -> Table:
    grid, values = block.grid, [column for column in roles if roles[column] is Role.VALUE]
    gene, symbol = (next((c for c in roles if roles[c] is kind), None) for kind in (Role.GENE, Role.SYMBOL))
    block = _without_asides(block, gene)
    numbers, lines = grid.numbers(block.body, values), [f"row {line}" for line in grid.lines[block.body]]
    dates = [c for c in roles if gene is None and plain(block.headings[c]) == "date"]
    described = [column for column in roles if roles[column] not in _NOT_FACTS or column in dates]
    facts = [Fact.of(block.title(c), _unmerged(block, c), block.stated, roles[c]) for c in described]
    rows = Axis(facts, lines)
    columns = Axis(_header_rows(block, values), [f"column {column + 1}" for column in values])
    if gene is None:
        genes, facts = _genes_across(block, values, columns.facts, hints)
        table = _spread(grid.name, ACROSS, genes, numbers.T, Axis(facts, columns.places), rows)
    else:
        table = _genes_down(block, block.words(gene), values, numbers, rows, columns)
    if gene is not None and symbol is not None:
        symbols = dict(zip(block.words(gene), block.words(symbol), strict=True))
        table = named(table, symbols, hints, fixed=says(SYMBOL, block.headings[gene]))
    others = {block.title(column): kind for column, kind in roles.items() if kind and kind in _NOT_FACTS}
    measure = measure_of(block, values, numbers, samples=table.layout == WIDE)
    return replace(table, roles=others, notes=block.notes + table.notes, measure=measure)


def _unmerged(block: Block, column: int) -> list[str]:
    """A series that is named only once, at the top of its rows, is in a merged cell."""
    names = list(filter(None, cells := block.words(column)))
    once = cells[0] and 1 < len(set(names)) == len(names) <= len(cells) / 2
    return filled(cells) if once and block.roles[column] is Role.SERIES else cells


def _genes_down(
    block: Block, genes: list[str], values: list[int], numbers: np.ndarray, rows: Axis, columns: Axis
) -> Table:
    kinds, heading = {fact.role for fact in rows.facts}, block.headings[values[0]]
    long = bool(kinds & {Role.TIME, Role.SAMPLE} or (kinds and len(values) == 1))
    if kinds and "" in genes:
        raise InputError(f"{block.grid.name}, {rows.places[genes.index('')]} has no gene name. Name it.")
    # A column with no values, such as a spacer between series, is no sample.
    if not len(held := np.flatnonzero(np.isfinite(numbers).any(axis=0))):
        raise InputError(f"{block.grid.name} holds no values, only gaps. Export it again.")
    facts = [fact.at(held) for fact in columns.facts]
    if len(values) > 1 or (heading and not long and role(heading) is not Role.VALUE):
        facts = _header(block, [values[at] for at in held], facts, long) + facts
    columns, layout = Axis(facts, [columns.places[at] for at in held]), TIDY if long else WIDE
    return _spread(block.grid.name, layout, genes, numbers[:, held], rows, columns)


def _without_asides(block: Block, gene: int | None) -> Block:
    """Leave out titles between series, the totals of a counting program, and wells with no template."""
    grid, kinds = block.grid, block.grid.kinds[block.body]
    if gene is None:
        lone = ((kinds > EMPTY).sum(axis=1) == 1) & (kinds[:, block.corner] == TEXT)
        return block.without(lone, "remarks")
    names = block.words(gene)
    heads = {grid.words(row, [gene])[0] for row in (*block.above, block.head) if row is not None}
    if again := [at for at, name in enumerate(names) if name in heads and not could_be_gene(name)]:
        raise several_tables(grid, block.body[again[0]])
    blank = (grid.text[:, [c for c in block.textual if c != gene]][block.body] == "NTC").any(axis=1)
    totals = np.array(["_" in name and bool(SUMMARY.fullmatch(name)) for name in names])
    task = any(plain(heading) in ("task", "content") for heading in block.headings.values())
    return block.without(totals | (blank & task), "totals or blanks")


def _header_rows(block: Block, values: list[int]) -> list[Fact]:
    """The header's other rows, with each cell repeated over the blanks to its right, as if merged."""
    facts = []
    for row in block.above:
        names, cells = (block.grid.words(row, columns) for columns in (range(values[0]), values))
        title = next(filter(None, names), f"row {block.grid.lines[row]}")
        kind = Role.SKIP if is_quality(title, block.grid.values[row, values]) else role(title)
        if kind in (None, Role.GENE) and all(map(moment_of, filter(None, cells))) and len(set(cells)) > 2:
            kind = Role.SAMPLE
        facts.append(Fact.of(title, cells if kind is Role.KNOCKOUT else filled(cells), block.stated, kind))
    return facts


def _header(block: Block, values: list[int], rows: list[Fact], long: bool) -> list[Fact]:
    """The headings, as the labels of samples, and as what the corner beside them says that they are."""
    headings, left = [block.headings[c] for c in values], [block.headings[c] for c in block.textual]
    corner = next((text for text in left if says(SURE_TIME, text)), block.headings[block.corner])
    if rows:
        headings = filled(headings)
    elif block.head is not None:
        _require_headings(block, values)
    facts = [Fact.of(HEADER, headings, {}, Role.SERIES if long else Role.SAMPLE)]
    timed = says(SURE_TIME, corner) and any(map(moment_of, headings))
    if not long and (timed or role(corner) is Role.SERIES):
        facts.append(Fact.of(corner, headings, {}))
    return facts


def _genes_across(
    block: Block, values: list[int], rows: list[Fact], hints: Hints
) -> tuple[list[str], list[Fact]]:
    """Each column's gene, and what tells apart the columns of one: rows above, or marks of replicates."""
    genes = [block.headings[column] for column in values]
    if all(CYCLES.search(plain(gene)) or MEAN.search(plain(gene)) for gene in genes):
        genes = [re.sub(r"^c[tqp][ _.-]+|[ _.(-]+(c[tqp]|mean)\)?$", "", gene, flags=re.I) for gene in genes]
    if rows and genes[0] and len(set(filled(genes))) < len(genes):
        return filled(genes), rows
    parts = [part for gene in genes if (part := _NUMBERED.fullmatch(gene))]
    marks = [part[2] or part[3] for part in parts] if len(parts) == len(genes) else []
    names = [part[1] for part in parts] if marks else filled(genes)
    counts = set(Counter(names).values())
    # Bare numbers also tell genes apart, so they must be the same for all.
    regular = len(counts) == 1 < len(set(names)) and (not marks or counts == {len(set(marks))})
    marked = (marks and not any(map(str.isdecimal, marks))) or ("" in genes and len(counts) == 1)
    if max(counts) > 1 and all(names) and (marked or (regular and (marks or not hints.duplicates))):
        copies = pd.Series(names).groupby(names).cumcount() + 1
        return names, [Fact.of("a gene's columns", copies.astype(str), {}, Role.REPLICATE)]
    _require_headings(block, values)
    return genes, []


def _spread(name: str, layout: str, genes: list[str], values: np.ndarray, along: Axis, other: Axis) -> Table:
    """From `values[along, other]`. A sample is a position on the other axis, with genes that share facts."""
    (facts, lines), (beside, places), width = along, other, values.shape[1]
    if facts:
        gene, names = pd.factorize(np.array(genes, dtype=object))
        keys = pd.DataFrame({at: pd.factorize(fact.cells)[0] for at, fact in enumerate(facts)})
        keys["repeat"] = keys.groupby([*keys, gene]).cumcount()
        group = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
        first = np.repeat(np.unique(group, return_index=True)[1], width)
        require_size(name, values=len(names) * len(first))
        cube = np.full((len(first) // width, width, len(names)), np.nan)
        cube[group, :, gene] = values
        tiled = np.arange(len(first)) % width
        beside = [fact.at(tiled) for fact in beside] + [fact.at(first) for fact in facts]
        places = [lines[line] for line in first] if layout == TIDY else [places[at] for at in tiled]
        lines = [lines[line] for line in np.unique(gene, return_index=True)[1]]
        genes, values = list(names), cube.reshape(-1, len(names)).T
    labels = next((fact.cells for fact in beside if fact.role is Role.SAMPLE), [""] * len(places))
    places = [f"{name}, {place}" for place in places]
    table = Table.of(name, layout, genes, values.T, labels, facts=beside, places=places, gene_places=lines)
    if layout == TIDY:
        _require_one_spelling(table)
    return table


def _require_one_spelling(table: Table) -> None:
    """Dl and dl may be two genes. They are one, mistyped, if no sample has both."""
    measured = np.isfinite(table.values)
    first: dict[str, int] = {}
    for gene, name in enumerate(table.genes):
        other = first.setdefault(folded(name), gene)
        if other != gene and not (measured[:, gene] & measured[:, other]).any():
            raise InputError(
                f'{table.name}, {table.gene_place(gene)}: gene "{name}" is spelt "{table.genes[other]}" in '
                f"{table.gene_place(other)}. Use one spelling."
            )


def _require_headings(block: Block, columns: list[int]) -> None:
    for column in columns:
        if not block.headings[column]:
            raise InputError(
                f"{block.grid.place(block.head or 0, column)} is empty, but there are values under it. "
                "Give the column a heading; above each replicate, repeat the time."
            )
