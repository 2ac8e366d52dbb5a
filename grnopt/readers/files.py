"""From a path or a DataFrame to grids of cells."""

import csv
import gzip
import hashlib
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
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
from grnopt.readers.limits import LIMITS, measured
from grnopt.readers.numerals import spelled

Tabular: TypeAlias = str | PathLike[str] | pd.DataFrame
FORMATS = "Give CSV or TSV text, .xlsx, .xls, .ods, a GEO series matrix or SOFT file, or .h5ad."
_MARKUP = re.compile(r"<[!?]|<html|<table|\[?\{|%PDF|%%MatrixMarket")
_HDF5 = b"\x89HDF"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@dataclass(frozen=True, eq=False)
class File:
    """A file's unpacked `content`, how many `values` that may hold, and the SHA-256 of what is stored.

    An HDF5 file is read a part at a time, so only its signature is kept.
    """

    path: Path
    name: str
    sha256: str
    content: bytes
    values: int

    @classmethod
    def at(cls, path: str | PathLike[str], name: str | None = None) -> "File":
        path = Path(path).expanduser()
        name = name or path.name
        try:
            with path.open("rb") as opened:
                start = opened.peek(4)[:4]
                # A pipe can be read only once.
                stored = opened if opened.seekable() else io.BytesIO(opened.read(LIMITS["bytes"] + 1))
                stream = gzip.GzipFile(fileobj=stored) if start.startswith(b"\x1f\x8b") else stored
                on_disk = start == _HDF5 and stream is opened
                content, values = (start, 0) if on_disk else measured(stream, name)
                stored.seek(0)
                return cls(path, name, hashlib.file_digest(stored, "sha256").hexdigest(), content, values)
        except FileNotFoundError:
            near = nearest(path.name, (other.name for other in path.parent.glob("*")))
            hint = f' Did you mean "{near}"?' if near else ""
            raise InputError(f"{path}: no such file.{hint}") from None
        except IsADirectoryError:
            raise InputError(f"{path} is a folder. Name the files in it.") from None
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{name} is a damaged or unfinished gzip file. Copy it again.") from None
        except zipfile.BadZipFile as error:
            raise _no_workbook(name, error) from None
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None

    @property
    def is_workbook(self) -> bool:
        return self.content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))

    @property
    def is_hdf5(self) -> bool:
        return self.content.startswith(_HDF5)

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
            grids, spellings = {}, {name.strip().casefold(): name for name in book.sheet_names}
            for asked in among(names, book.sheet_names) or book.sheet_names:
                if not (name := asked if asked in book.sheet_names else spellings.get(asked.casefold())):
                    known = ", ".join(book.sheet_names)
                    raise InputError(f'--sheet: {self.name} has no sheet "{asked}". Its sheets are: {known}.')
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

    def grid(self) -> Grid:
        """The one table of a text file, or a workbook's fullest sheet."""
        if self.is_workbook:
            return max(self.sheets().values(), key=lambda grid: grid.text.size)
        return delimited_grid(self.name, self.lines)


def _no_workbook(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name} cannot be opened as a workbook ({error}). If it is a zip archive, unpack it; otherwise save "
        "it again, with no password."
    )


def among(names: Sequence[str], known: Collection[str]) -> list[str]:
    """Names as typed, in which "A,B" is two unless it is known as one."""
    split = ([name] if name in known else map(str.strip, name.split(",")) for name in names)
    return list(dict.fromkeys(chain.from_iterable(split)))


def grid_of(source: Tabular, name: str = "DataFrame") -> Grid:
    if isinstance(source, pd.DataFrame):
        return frame_grid(source, name)
    if not isinstance(source, str | PathLike):
        raise InputError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
    return File.at(source).grid()


def frame_grid(frame: pd.DataFrame, name: str) -> Grid:
    """The cells that the DataFrame would have in a file, without an index that only counts rows."""
    counts = isinstance(frame.index, pd.RangeIndex) and not frame.index.name and frame.index.step == 1
    text = frame.to_csv(index=not counts, float_format=spelled, lineterminator="\r\n")
    return Grid.of(name, enumerate(csv.reader(io.StringIO(text, newline="")), 1))


def cell_text(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        return spelled(float(cell)) if cell == cell else ""
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)
