"""From a block of cells and its columns' roles to values by sample and gene. One way serves every layout."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.errors import InputError
from grnopt.readers.block import Block, several_tables
from grnopt.readers.grid import EMPTY, NUMBER, TEXT, folded
from grnopt.readers.headings import CYCLES, SUMMARY, SURE_TIME, SYMBOL, Role, measure_of, plain, role, says
from grnopt.readers.labels import REPLICATE
from grnopt.readers.limits import require_size
from grnopt.readers.samples import Hints
from grnopt.readers.symbols import NO_SYMBOL
from grnopt.readers.table import HEADER, Fact, Table
from grnopt.readers.times import moment_of

_NUMBERED = re.compile(rf"(.+?)(?:[ _.-]+({REPLICATE.pattern})|[ _]+([1-9]))", re.I)
_NOT_FACTS = (Role.VALUE, Role.GENE, Role.SYMBOL, Role.SKIP)


def melted(block: Block, roles: Mapping[int, Role | None], hints: Hints) -> Table:
    grid, values = block.grid, [column for column in roles if roles[column] is Role.VALUE]
    gene, symbol = (next((c for c in roles if roles[c] is kind), None) for kind in (Role.GENE, Role.SYMBOL))
    block = _without_asides(block, gene)
    dates = [c for c in roles if gene is None and plain(block.headings[c]) == "date"]
    described = [column for column in roles if roles[column] not in _NOT_FACTS or column in dates]
    down = [Fact.of(block.title(c), block.words(c), block.stated, roles[c]) for c in described]
    numbers = grid.numbers(block.body, values)
    # A column with no values, such as a spacer between series, is no sample.
    held = (grid.kinds[block.body][:, values] == NUMBER).any(axis=0) | (gene is None)
    if not held.any():
        raise InputError(f"{grid.name} holds no values, only gaps. Export it again.")
    headings = [block.headings[column] for column in values]
    across = [fact.at(held) for fact in _header_rows(block, values)]
    rows, columns = [f"row {line}" for line in grid.lines[block.body]], [f"column {c + 1}" for c in values]
    measure = measure_of(headings) or "counts" * (
        "Geneid" in block.headings.values() and bool(block.whole.all())
    )
    if measure == "cycles" and len(values) > 1 and gene is not None and not 12 < np.nanmedian(numbers) < 45:
        measure = ""  # CT may also stand for a control.
    if headings == ["value"] and 5 < np.nanmedian(numbers) < 45:
        measure = "cycles" * any(CYCLES.search(plain(heading)) for heading in block.headings.values())
    if gene is None:
        genes, across = _genes_across(block, values, across, hints)
        table = _spread(grid.name, "genes in columns", genes, numbers.T, (across, columns), (down, rows))
    else:
        genes = block.words(gene)
        long = any(fact.role in (Role.TIME, Role.SAMPLE) for fact in down) or (
            bool(down) and len(values) == 1
        )
        if long and "" in genes:
            raise InputError(f"{grid.place(block.body[genes.index('')], gene)} has no gene name. Name it.")
        if len(values) > 1 or not (long or role(headings[0]) is Role.VALUE or not headings[0]):
            across = _header(block, np.array(values)[held].tolist(), across, long) + across
        columns = np.array(columns)[held].tolist()
        table = _spread(
            grid.name,
            "tidy" if long else "genes in rows",
            genes,
            numbers[:, held],
            (down, rows),
            (across, columns),
        )
        if symbol is not None:
            symbols = dict(zip(genes, block.words(symbol), strict=True))
            table = named(table, symbols, hints, fixed=says(SYMBOL, block.headings[gene]))
    others = {block.title(column): kind for column, kind in roles.items() if kind and kind in _NOT_FACTS}
    return replace(table, roles=others, notes=block.notes + table.notes, measure=measure)


def named(table: Table, symbols: Mapping[str, str], hints: Hints, fixed: bool = False) -> Table:
    """With these symbols. They name the genes if they tell them apart, or if repeats are to be merged."""
    symbols = {gene: symbol for gene, symbol in symbols.items() if symbol not in NO_SYMBOL}
    names, wanted = [symbols.get(gene, "") for gene in table.genes], set(hints.genes or ())
    uses = Counter(names)
    sound = all(uses[name] == 1 for name in wanted or uses) and (bool(wanted) or "" not in uses)
    fixed |= any(kind in (Role.GENE, Role.SYMBOL) for kind, *_ in hints.columns.pairs)
    if not symbols or fixed or not (sound or hints.duplicates) or not wanted <= uses.keys():
        return replace(table, symbols=symbols)
    usable = {name for name in uses if name and (hints.duplicates or uses[name] == 1)}
    names = [name if name in usable else gene for name, gene in zip(names, table.genes, strict=True)]
    return replace(table, genes=names, symbols=symbols).noted("the genes go by their symbols")


def _without_asides(block: Block, gene: int | None) -> Block:
    """Leave out titles between series, the totals of a counting program, and wells with no template."""
    grid, kinds = block.grid, block.grid.kinds[block.body]
    if gene is None:
        lone = ((kinds > EMPTY).sum(axis=1) == 1) & (kinds[:, min(block.headings)] == TEXT)
        return block.without(lone, "remarks")
    names = block.words(gene)
    heads = {grid.words(row, [gene])[0] for row in (*block.above, block.head) if row is not None}
    if again := [at for at, name in enumerate(names) if name in heads and says(SURE_TIME, name)]:
        raise several_tables(grid, block.body[again[0]])
    blank = (grid.text[:, [c for c in block.textual if c != gene]][block.body] == "NTC").any(axis=1)
    totals = np.array(["_" in name and bool(SUMMARY.fullmatch(name)) for name in names])
    task = any(plain(heading) in ("task", "content") for heading in block.headings.values())
    return block.without(totals | (blank & task), "totals or blanks")


def _header_rows(block: Block, values: list[int]) -> list[Fact]:
    """The header's other rows, with each cell repeated over the blanks to its right, as if merged."""
    facts = []
    for row in block.above:
        title = next(
            filter(None, block.grid.words(row, list(range(values[0])))), f"row {block.grid.lines[row]}"
        )
        cells = block.grid.words(row, values)
        kind = role(title)
        if kind in (None, Role.GENE) and all(map(moment_of, filter(None, cells))) and len(set(cells)) > 2:
            kind = Role.SAMPLE
        facts.append(Fact.of(title, cells if kind is Role.KNOCKOUT else _filled(cells), block.stated, kind))
    return facts


def _header(block: Block, values: list[int], rows: list[Fact], long: bool) -> list[Fact]:
    """The headings, as the labels of samples, and as what the corner beside them says that they are."""
    headings, corner = [block.headings[column] for column in values], block.headings[min(block.headings)]
    if rows:
        headings = _filled(headings)
    elif block.head is not None:
        _require_headings(block, values)
    facts = [Fact.of(HEADER, headings, {}, Role.SERIES if long else Role.SAMPLE)]
    if not long and (
        role(corner) is Role.SERIES or (says(SURE_TIME, corner) and any(map(moment_of, headings)))
    ):
        facts.append(Fact.of(corner, headings, {}))
    return facts


def _genes_across(
    block: Block, values: list[int], rows: list[Fact], hints: Hints
) -> tuple[list[str], list[Fact]]:
    """Each column's gene, and what tells apart the columns of one: rows above, or marks of replicates."""
    genes = [block.headings[column] for column in values]
    if measure_of(genes) == "cycles":
        genes = [re.sub(r"^c[tqp][ _.-]+|[ _.(-]+c[tqp]\)?$", "", gene, flags=re.I) for gene in genes]
    if rows and len(set(genes)) < len(genes) and all(genes):
        return genes, rows
    parts = [part for gene in genes if (part := _NUMBERED.fullmatch(gene))]
    marks = [part[2] or part[3] for part in parts] if len(parts) == len(genes) else []
    names = [part[1] for part in parts] if marks else _filled(genes)
    counts = set(Counter(names).values())
    # Bare numbers also tell genes apart, so they must be the same for all.
    regular = len(counts) == 1 < len(set(names)) and (not marks or counts == {len(set(marks))})
    marked = (marks and not any(map(str.isdecimal, marks))) or ("" in genes and len(counts) == 1)
    if max(counts) > 1 and all(names) and (marked or (regular and (marks or not hints.duplicates))):
        copies = pd.Series(names).groupby(names).cumcount() + 1
        return names, [Fact.of("a gene's columns", copies.astype(str), {}, Role.REPLICATE)]
    _require_headings(block, values)
    return genes, []


def _spread(
    name: str, layout: str, genes: list[str], values: np.ndarray,
    along: tuple[list[Fact], list[str]], other: tuple[list[Fact], list[str]],
) -> Table:  # fmt: skip
    """Samples from `values[line, other]`, given each axis's facts and places. Each line has a gene.

    A sample is a position on the other axis, with the lines that share their facts.
    """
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
        places = [
            lines[line] if layout == "tidy" else places[at] for line, at in zip(first, tiled, strict=True)
        ]
        lines = [lines[line] for line in np.unique(gene, return_index=True)[1]]
        genes, values = list(names), cube.reshape(-1, len(names)).T
    labels = next((fact.cells for fact in beside if fact.role is Role.SAMPLE), [""] * len(places))
    places = [f"{name}, {place}" for place in places]
    table = Table.of(name, layout, genes, values.T, labels, facts=beside, places=places, gene_places=lines)
    if layout == "tidy":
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


def _filled(cells: Sequence[str]) -> list[str]:
    last = ""
    return [last := cell or last for cell in cells]


def _require_headings(block: Block, columns: list[int]) -> None:
    for column in columns:
        if not block.headings[column]:
            raise InputError(
                f"{block.grid.place(block.head or 0, column)} is empty, but there are values under it. "
                "Give the column a heading; above each replicate, repeat the time."
            )
