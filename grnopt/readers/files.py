"""From a path or a DataFrame to grids of cells."""

import gzip
import hashlib
import io
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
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
from grnopt.readers.limits import MAX_BYTES, require_bytes
from grnopt.readers.numerals import spelled

Tabular: TypeAlias = str | PathLike[str] | pd.DataFrame
FORMATS = "Give CSV or TSV text, .xlsx, .xls, .ods, a GEO series matrix or SOFT file, or .h5ad."
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


@dataclass(frozen=True, eq=False)
class File:
    """A file's unpacked `content`, and the SHA-256 of the file as it is stored."""

    path: Path
    name: str
    content: bytes
    sha256: str

    @classmethod
    def at(cls, path: str | PathLike[str], name: str | None = None) -> "File":
        path = Path(path).expanduser()
        name = name or path.name
        try:
            require_bytes(name, path.stat().st_size)
            content = stored = path.read_bytes()
            if stored.startswith(b"\x1f\x8b"):
                with gzip.open(io.BytesIO(stored)) as stream:
                    require_bytes(name, stream.seek(MAX_BYTES + 1))
                content = gzip.decompress(stored)
        except FileNotFoundError:
            near = nearest(path.name, (other.name for other in path.parent.glob("*")))
            raise InputError(
                f"{path}: no such file." + (f' Did you mean "{near}"?' if near else "")
            ) from None
        except IsADirectoryError:
            raise InputError(f"{path} is a folder. Name the files in it.") from None
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{name} is a damaged or unfinished gzip file. Copy it again.") from None
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
        return cls(path, name, content, hashlib.sha256(stored).hexdigest())

    @property
    def is_workbook(self) -> bool:
        return self.content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))

    @property
    def is_hdf5(self) -> bool:
        return self.content.startswith(b"\x89HDF")

    @cached_property
    def lines(self) -> list[str]:
        matches = from_bytes(
            self.content, cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False
        )
        # Tables hold too little prose for the library's ranking, so take the first encoding that fits.
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        text = str(match or "").removeprefix("\ufeff")
        start = text[:2000]
        if match is None or 20 * sum(letter < "\t" or "\r" < letter < " " for letter in start) > len(start):
            raise InputError(f"{self.name} is not a table. {FORMATS}")
        if start.lstrip().startswith(("<!", "<?", "<html", "<table", "{", "[{", "%PDF")):
            raise InputError(f"{self.name} is a web page, XML, JSON or PDF, not a table. {FORMATS}")
        return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n\x1a").split("\n")

    def sheets(self, names: Sequence[str] = ()) -> dict[str, Grid]:
        """A workbook's sheets of these names, or all that hold anything."""
        try:
            if self.content.startswith(b"PK"):
                with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                    require_bytes(self.name, sum(member.file_size for member in archive.infolist()))
            book = CalamineWorkbook.from_filelike(io.BytesIO(self.content))
            grids = {}
            chosen = [self._sheet(name, book.sheet_names) for name in among(names, book.sheet_names)]
            for name in chosen or book.sheet_names:
                rows = [
                    list(map(cell_text, row))
                    for row in book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                        skip_empty_area=False
                    )
                ]
                if names or any(cell.strip() for row in rows for cell in row):
                    where = f'{self.name}, sheet "{name}"' if len(book.sheet_names) > 1 else self.name
                    grids[name] = Grid.of(where, enumerate(rows, 1))
        except (CalamineError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{self.name} cannot be opened as a workbook ({error}). If it is a zip archive, unpack it; "
                "otherwise save it again, with no password."
            ) from None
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
