"""Genes' symbols: from a table of their own, or from beside the identifiers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from grnopt.data.names import unversioned
from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.grid import TEXT, Grid
from grnopt.readers.headings import SYMBOL, Role, says
from grnopt.readers.samples import Hints
from grnopt.readers.table import Table

_NONE = ("", "NA", "N/A", "#N/A", "NaN", "null", "NULL", "None", "-", "--", "---", ".", "?")


def read_symbols(grid: Grid, genes: Sequence[str]) -> dict[str, str]:
    """The identifiers are the column that holds most `genes`, with or without a version, as in ENSG01.7."""
    rows = np.arange(len(grid.lines))
    columns = [list(map(unversioned, grid.words(rows, column))) for column in range(grid.text.shape[1])]
    stems = {gene: re.sub(r"\.\d+$", "", gene) for gene in genes}
    known = {*stems, *stems.values()}
    key = max(columns, key=lambda cells: len(known.intersection(cells)))
    others = [c for c, cells in enumerate(columns) if cells is not key and TEXT in grid.kinds[-99:, c]]
    if known.isdisjoint(key) or not others:
        raise InputError(
            f"--symbols: {grid.name} needs a column of the data's identifiers ({quoted(genes, 3)}), and a "
            'column "symbol".'
        )
    other = next((columns[c] for c in others if says(SYMBOL, columns[c][0])), columns[others[0]])
    found = {name: text for name, text in zip(key[::-1], other[::-1], strict=True) if text not in _NONE}
    return {gene: text for gene in genes if (text := found.get(gene) or found.get(stems[gene]))}


def named(table: Table, symbols: Mapping[str, str], hints: Hints, fixed: bool = False) -> Table:
    """With these symbols. They name the genes if they tell them apart, or if repeats are to be merged."""
    symbols = {gene: symbol for gene, symbol in symbols.items() if symbol not in _NONE}
    names, wanted = [symbols.get(gene, "") for gene in table.genes], set(hints.genes or ())
    uses = Counter(names)
    sound = all(uses[name] == 1 for name in wanted or uses) and (bool(wanted) or "" not in uses)
    fixed |= any(kind in (Role.GENE, Role.SYMBOL) for kind, *_ in hints.columns.pairs)
    if not symbols or fixed or not (sound or hints.duplicates) or not wanted <= uses.keys():
        return replace(table, symbols=symbols)
    usable = {name for name in uses if name and (hints.duplicates or uses[name] == 1)}
    names = [name if name in usable else gene for name, gene in zip(names, table.genes, strict=True)]
    return replace(table, genes=names, symbols=symbols).noted("the genes go by their symbols")
