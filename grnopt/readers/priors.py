"""Edges that are published as matrices, or as gene sets (GMT)."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from grnopt.errors import InputError
from grnopt.readers.files import File
from grnopt.readers.grid import ABSENT, EMPTY, NUMBER, TEXT, Grid, cleaned
from grnopt.readers.headings import SUMMARY, plain

REGULATOR = r"regulators?|regulatory|tfs?|transcription factors?|sources?|from|parent"
TARGET = r"targets?|regulated|tg|to|child"
_DESCRIPTION = re.compile(r"|na|https?://.*", re.I)
# As MSigDB, Enrichr and SCENIC name a regulator's set.
_SET = re.compile(r"(.+?)(_target(s|_genes)|_regulon| ?\(([+-])\)| .*)", re.I)


def matrix_edges(grid: Grid, head: int, regulators: Collection[str]) -> pd.DataFrame:
    """The cells that are not 0, under the heading row `head`: regulator, target and signed weight."""
    rows, columns = np.arange(head + 1, len(grid.lines)), weight_columns(grid, head)
    # R leaves the corner out, so that its header is one field short.
    short = int(grid.kinds[head, -1] == ABSENT)
    corner, across = "" if short else grid.words(head, [0])[0], grid.words(head, columns - short)
    if "" in across:
        raise InputError(
            f"{grid.place(head, columns[across.index('')])} has no name. Name it, or remove the column."
        )
    down = grid.words(rows, 0)
    if "" in down:
        raise InputError(f"{grid.place(rows[down.index('')])} has no name. Name it, or remove the row.")
    weights = np.nan_to_num(grid.numbers(rows, columns))
    # A spreadsheet's totals are no genes.
    weights[[bool(SUMMARY.fullmatch(name)) for name in down]] = 0
    weights[:, [bool(SUMMARY.fullmatch(name)) for name in across]] = 0
    row, column = np.nonzero(weights)
    ends = [np.array(names, dtype=object)[at] for names, at in ((down, row), (across, column))]
    sides = [{name for name in side if not SUMMARY.fullmatch(name)} for side in (down, across)]
    rows_regulate = _rows_regulate(corner, sides, [set(end) for end in ends], set(regulators))
    if rows_regulate is None:
        raise InputError(
            f"{grid.name} is a matrix, and does not say whether rows or columns regulate. In its top left "
            'cell, write what the rows are: "regulator" or "target".'
        )
    regulator, target = ends if rows_regulate else ends[::-1]
    return pd.DataFrame({"regulator": regulator, "target": target, "weight": weights[row, column]})


def weight_columns(grid: Grid, head: int) -> np.ndarray:
    """The columns after the first that hold mostly numbers. Others are empty, or remarks."""
    numbers, words = ((grid.kinds[head + 1 :, 1:] == kind).sum(axis=0) for kind in (NUMBER, TEXT))
    named = grid.kinds[head, 1:] > EMPTY
    return np.flatnonzero((numbers >= words) & (named | (numbers > 0))) + 1


def _rows_regulate(corner: str, sides: list[set[str]], used: list[set[str]], named: set[str]) -> bool | None:
    """By the corner cell, or else by the user's regulators, or else since regulators are the fewer."""
    for pattern, answer in ((REGULATOR, True), (TARGET, False)):
        if re.match(rf"({pattern})\b", plain(corner)):
            return answer
    rows, columns = (len(side & named) / max(len(side), 1) for side in used)
    if max(rows, columns) == 1 > min(rows, columns):
        return rows > columns
    if len(sides[0]) != len(sides[1]):
        return len(sides[0]) < len(sides[1])
    rows, columns = map(len, used)
    return rows < columns if 2 * min(rows, columns) < max(rows, columns) else None


def is_gene_sets(file: File) -> bool:
    """By its name or, since Enrichr calls them .txt, by ragged rows whose second field describes the set."""
    if file.is_workbook or ".gmt" in file.path.name.casefold():
        return not file.is_workbook
    rows = [line.rstrip().split("\t") for line in file.lines[:200] if line.strip()]
    described = all(len(row) > 2 and _DESCRIPTION.fullmatch(row[1]) for row in rows)
    return described and len(set(map(len, rows))) > 1


def gene_set_edges(file: File, known: Collection[str]) -> pd.DataFrame:
    """From each set's name to its genes: regulator, target and sign."""
    regulators, signs, targets = [], [], []
    for number, line in enumerate(file.lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        name, *cells = line.split("\t")
        if not cleaned(name) or not cells:
            raise InputError(
                f"{file.name}, row {number} is not a gene set. Give its name, a description and its genes, "
                "with tabs between."
            )
        name, sign = cleaned(name), 0
        if name not in known and (parts := _SET.fullmatch(name)) and (parts[1] in known or parts[4]):
            name, sign = parts[1], {"+": 1, "-": -1}.get(parts[4], 0)
        # Enrichr may put a weight after each gene.
        genes = [gene for cell in cells[1:] if (gene := cleaned(cell.partition(",")[0]))]
        regulators += [name] * len(genes)
        signs += [sign] * len(genes)
        targets += genes
    return pd.DataFrame({"regulator": regulators, "target": targets}, dtype=object).assign(
        sign=np.array(signs, int)
    )
