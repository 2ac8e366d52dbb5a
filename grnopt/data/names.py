"""Lists of names, and names that match nothing."""

import os
import re
from collections.abc import Iterable, Iterator
from os import PathLike

import numpy as np

from grnopt.data.files import File, cell_text
from grnopt.data.grid import EMPTY, cleaned
from grnopt.data.headings import Role, plain, role
from grnopt.data.wording import listed
from grnopt.errors import InputError, nearest

Names = str | PathLike[str] | Iterable[str]
_SHOWN = 10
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


def require_known(names: Iterable[str], genes: Iterable[str], where: str, kind: str = "gene") -> None:
    """Raise an InputError that lists the `names` that are not among `genes`, with near matches."""
    known = dict.fromkeys(genes)
    unknown = [name for name in dict.fromkeys(names) if name not in known]
    if not unknown:
        return
    entries = [
        f'"{name}"' + (f' (did you mean "{match}"?)' if match else "")
        for name, match in zip(unknown, _near_matches(unknown[:_SHOWN], list(known)), strict=False)
    ]
    count = "1 name matches" if len(unknown) == 1 else f"{len(unknown):,} names match"
    raise InputError(
        f"{where}: {count} no {kind} of the data: {listed(entries + unknown[_SHOWN:], _SHOWN)}. "
        f"Spell each as the data does ({listed(known, 6)}), or remove it."
    )


def _near_matches(names: list[str], known: list[str]) -> Iterator[str | None]:
    """Comparing with every name is slow, so compare with those that share the most pairs of letters."""
    folded = np.array([name.casefold()[:40] for name in known], dtype=str)
    lengths = np.strings.str_len(folded)
    # Identifiers often differ only by a version, as in ENSG00000141510.7.
    stems = {name.casefold().partition(".")[0]: name for name in known}
    for name in names:
        word = name.casefold()[:40]
        shared = np.zeros(len(known))
        for pair in {word[at : at + 2] for at in range(max(1, len(word) - 1))}:
            shared += np.strings.find(folded, pair) >= 0
        closest = np.argsort(np.abs(lengths - len(word)) / 2 - shared, kind="stable")[:200]
        yield stems.get(word.partition(".")[0]) or nearest(name, (known[index] for index in closest))
