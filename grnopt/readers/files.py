"""From a path or a DataFrame to grids of cells."""

import gzip
import hashlib
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from grnopt.errors import InputError, nearest
from grnopt.readers.delimited import delimited_grid
from grnopt.readers.grid import Grid
from grnopt.readers.limits import text_extent, workbook_extent
from grnopt.readers.numerals import spelled

Tabular: TypeAlias = str | PathLike[str] | pd.DataFrame
FORMATS = "Give CSV or TSV text, .xlsx, .xls, .ods, a GEO series matrix or SOFT file, or .h5ad."
_MARKUP = re.compile(r"<[!?]|<html|<table|\[?\{|%PDF|%%MatrixMarket")
_HDF5 = b"\x89HDF"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@dataclass(frozen=True, eq=False)
class File:
    """A file, with the SHA-256 of what is stored, and the first bytes, `size` and `values` of what it holds.

    All these are found without keeping the content, so that a file past the limits is refused at once.
    """

    path: Path
    name: str
    sha256: str
    start: bytes
    size: int
    values: int

    @classmethod
    def at(cls, path: str | PathLike[str], name: str | None = None) -> "File":
        path = Path(path).expanduser()
        name = name or path.name
        try:
            if path.is_fifo() or path.is_char_device():
                raise InputError(f"{path} is a pipe, which can be read only once. Save it as a file.")
            with _unpacked(path) as stream:
                start = stream.read(1 << 16)
                if start.startswith(_HDF5):
                    size = values = 0  # It is read a part at a time.
                elif start.startswith(b"PK\x03\x04"):
                    size, values = workbook_extent(path, name)
                else:
                    size, values = text_extent(chain([start], iter(partial(stream.read, 1 << 20), b"")), name)
            with path.open("rb") as stream:
                return cls(path, name, hashlib.file_digest(stream, "sha256").hexdigest(), start, size, values)
        except FileNotFoundError:
            near = nearest(path.name, (other.name for other in path.parent.glob("*")))
            raise InputError(
                f"{path}: no such file." + (f' Did you mean "{near}"?' if near else "")
            ) from None
        except IsADirectoryError:
            raise InputError(f"{path} is a folder. Name the files in it.") from None
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{name} is a damaged or unfinished gzip file. Copy it again.") from None
        except zipfile.BadZipFile as error:
            raise _no_workbook(name, error) from None
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None

    @property
    def content(self) -> bytes:
        with _unpacked(self.path) as stream:
            return stream.read()

    @property
    def is_workbook(self) -> bool:
        return self.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))

    @property
    def is_hdf5(self) -> bool:
        return self.start.startswith(_HDF5)

    @cached_property
    def lines(self) -> list[str]:
        # Tables hold no prose to rank encodings by, so the library is given none to sample.
        best = from_bytes(self.content, 1, 1, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
        text = str(best or "").removeprefix("\ufeff")
        start = text[:2000].lstrip()
        if best is None or len(re.findall(r"[\0-\b]", start)) > len(start) / 50 + 1 or _MARKUP.match(start):
            raise InputError(f"{self.name} is not a table, but a web page or another kind of file. {FORMATS}")
        return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n\x1a").split("\n")

    def sheets(self, names: Sequence[str] = ()) -> dict[str, Grid]:
        """A workbook's sheets of these names, or all that hold anything."""
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(self.content))
            grids = {}
            chosen = [self._sheet(name, book.sheet_names) for name in among(names, book.sheet_names)]
            for name in chosen or book.sheet_names:
                # The argument that silences this warning is an error before python-calamine 0.12.
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    cells = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                rows = [list(map(cell_text, row)) for row in cells]
                if names or any(cell.strip() for row in rows for cell in row):
                    where = f'{self.name}, sheet "{name}"' if len(book.sheet_names) > 1 else self.name
                    grids[name] = Grid.of(where, enumerate(rows, 1))
        except CalamineError as error:
            raise _no_workbook(self.name, error) from None
        if not grids:
            raise InputError(f"{self.name} is empty. Export it again.")
        return grids

    def _sheet(self, name: str, known: list[str]) -> str:
        matches = [name] if name in known else [s for s in known if s.strip().casefold() == name.casefold()]
        if not matches:
            raise InputError(
                f'--sheet: {self.name} has no sheet "{name}". Its sheets are: {", ".join(known)}.'
            )
        return matches[0]

    def grid(self) -> Grid:
        """The one table of a text file, or a workbook's fullest sheet."""
        if self.is_workbook:
            return max(self.sheets().values(), key=lambda grid: grid.text.size)
        return delimited_grid(self.name, self.lines)


def _unpacked(path: Path) -> io.BufferedIOBase:
    with path.open("rb") as stream:
        return gzip.open(path) if stream.read(2) == b"\x1f\x8b" else path.open("rb")


def _no_workbook(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name} cannot be opened as a workbook ({error}). If it is a zip archive, unpack it; otherwise save "
        "it again, with no password."
    )


def among(names: Sequence[str], known: Collection[str]) -> list[str]:
    """Names as typed, in which "A,B" is two unless it is known as one."""
    parts = (
        part for name in names for part in ([name] if name in known else map(str.strip, name.split(",")))
    )
    return list(dict.fromkeys(parts))


def grid_of(source: Tabular, name: str = "DataFrame") -> Grid:
    if isinstance(source, pd.DataFrame):
        return frame_grid(source, name)
    if not isinstance(source, str | PathLike):
        raise InputError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
    return File.at(source).grid()


def frame_grid(frame: pd.DataFrame, name: str) -> Grid:
    """The cells that the DataFrame would have in a file, without an index that only counts rows."""
    index = frame.index
    levels = [] if isinstance(index, pd.RangeIndex) and not index.name and index.step == 1 else index.names
    header = [
        [cell_text(title) for title in levels]
        + [cell_text(cell) for cell in frame.columns.get_level_values(depth)]
        for depth in range(frame.columns.nlevels)
    ]
    if levels and len(header) > 1:
        for row, title in zip(header, frame.columns.names, strict=True):
            row[0] = cell_text(title)
    labels = [index.get_level_values(depth).tolist() for depth in range(len(levels))]
    body = (
        [cell_text(level[at]) for level in labels] + list(map(cell_text, row))
        for at, row in enumerate(frame.to_numpy(object))
    )
    return Grid.of(name, enumerate((row for rows in (header, body) for row in rows), 1))


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float | np.floating):
        return spelled(float(cell)) if cell == cell else ""
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)
