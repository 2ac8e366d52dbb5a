"""Lists of names."""

import os
import re
from collections.abc import Collection, Iterable
from os import PathLike

import numpy as np

from grnopt.errors import InputError
from grnopt.readers.files import File, cell_text
from grnopt.readers.grid import EMPTY, cleaned
from grnopt.readers.headings import Role, plain, role

Names = str | PathLike[str] | Iterable[str]
_HEADING = r"(regulator|tf|transcription factor)s?( (id|name|symbol))?|(gene )?symbol"


def read_names(source: Names, known: Collection[str] = ()) -> tuple[str, ...]:
    """The distinct names in a sequence, in text such as "A,B", or in a file's only row or column of names.

    That is the column with the most `known` names, or else the first that is headed as genes, or the first.
    """
    if isinstance(source, str | PathLike) and is_file(source):
        cells = _in_file(File.at(source), known)
    elif isinstance(source, str):
        cells = re.split(r"[,\n]", source)
    else:
        cells = list(map(cell_text, source if isinstance(source, Iterable) else [source]))
    names = tuple(dict.fromkeys(filter(None, map(cleaned, cells))))
    if not names:
        raise InputError("The list of names is empty. Give them as A,B or in a file, one to a line.")
    return names


def is_file(text: Names) -> bool:
    """Whether a list of names is given as a file, and not typed."""
    if not isinstance(text, str):
        return isinstance(text, PathLike)
    exists = os.path.exists(text) and not os.path.isdir(text)  # noqa: PTH110, PTH112 (Path raises on long text)
    return exists or ("," not in text and text.casefold().endswith((".txt", ".csv", ".tsv", ".xlsx", ".gz")))


def _in_file(file: File, known: Collection[str]) -> list[str]:
    if file.is_workbook or any(re.search("[\t,;]", line) for line in file.lines):
        grid = file.grid()
        used = np.flatnonzero((grid.kinds > EMPTY).any(axis=0))
        if len(grid.lines) == 1:
            return grid.words(0, used)
        # R and pandas number the rows, under an empty heading.
        numbered = len(used) > 1 and grid.kinds[0, used[0]] == EMPTY
        columns = [grid.words(np.arange(len(grid.lines)), column) for column in used[int(numbered) :][:50]]
        cells = max(
            columns, key=lambda cells: (sum(name in known for name in set(cells)), _is_heading(cells[0]))
        )
    else:
        cells = [line.strip(' "') for line in file.lines if line.strip() and not line.startswith("#")]
        cells = cells[0].split() if len(cells) == 1 else cells
    return cells[len(cells) > 1 and cells[0] not in known and _is_heading(cells[0]) :]


def _is_heading(cell: str) -> bool:
    return role(cell) is Role.GENE or cell == "x" or re.fullmatch(_HEADING, plain(cell)) is not None
