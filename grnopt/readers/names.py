"""Lists of names."""

import os
import re
from collections.abc import Iterable
from os import PathLike

import numpy as np

from grnopt.errors import InputError
from grnopt.readers.files import File, cell_text
from grnopt.readers.grid import EMPTY, cleaned
from grnopt.readers.headings import Role, plain, role

Names = str | PathLike[str] | Iterable[str]
_HEADINGS = ("regulator", "regulators", "tf", "tfs", "transcription factor", "transcription factors")


def read_names(source: Names) -> tuple[str, ...]:
    """The distinct names in a sequence, in text such as "A,B", or in a file's only row or first column."""
    if isinstance(source, PathLike) or (isinstance(source, str) and _is_path(source)):
        cells = _in_file(File.at(source))
    elif isinstance(source, str):
        cells = re.split(r"[,\n]", source)
    else:
        cells = list(map(cell_text, source if isinstance(source, Iterable) else [source]))
    names = tuple(dict.fromkeys(filter(None, map(cleaned, cells))))
    if not names:
        raise InputError("The list of names is empty. Give them as A,B or in a file, one to a line.")
    return names


def _is_path(text: str) -> bool:
    exists = os.path.exists(text) and not os.path.isdir(text)  # noqa: PTH110, PTH112 (Path raises on long text)
    return exists or ("," not in text and text.casefold().endswith((".txt", ".csv", ".tsv", ".xlsx", ".gz")))


def _in_file(file: File) -> list[str]:
    if file.is_workbook or any(re.search("[\t,;]", line) for line in file.lines):
        grid = file.grid()
        used = np.flatnonzero((grid.kinds > EMPTY).any(axis=0))
        if len(grid.lines) == 1:
            return grid.words(0, used)
        # R and pandas number the rows, under an empty heading.
        numbered = len(used) > 1 and grid.kinds[0, used[0]] == EMPTY
        cells = grid.words(np.arange(len(grid.lines)), used[int(numbered)])
    else:
        cells = [line.strip(' "') for line in file.lines if line.strip() and not line.startswith("#")]
        cells = cells[0].split() if len(cells) == 1 else cells
    headed = len(cells) > 1 and (
        role(cells[0]) is Role.GENE or plain(cells[0]) in _HEADINGS or cells[0] == "x"
    )
    return cells[headed:]
