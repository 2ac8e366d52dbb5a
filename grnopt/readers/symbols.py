"""A table that gives gene identifiers their symbols."""

import re
from collections.abc import Sequence

import numpy as np

from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.grid import TEXT, Grid
from grnopt.readers.headings import SYMBOL, says

NO_SYMBOL = ("", "NA", "N/A", "#N/A", "NaN", "null", "NULL", "None", "-", "--", "---", ".", "?")


def read_symbols(grid: Grid, genes: Sequence[str]) -> dict[str, str]:
    """The identifiers are the column that holds most `genes`, with or without a version, as in ENSG01.7."""
    rows = np.arange(len(grid.lines))
    columns = [grid.words(rows, column) for column in range(grid.text.shape[1])]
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
    found = {name: text for name, text in zip(key[::-1], other[::-1], strict=True) if text not in NO_SYMBOL}
    return {gene: text for gene in genes if (text := found.get(gene) or found.get(stems[gene]))}
