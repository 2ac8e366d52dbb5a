"""Each kind of source, as tables of values."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from os.path import commonpath
from pathlib import Path

import numpy as np
import pandas as pd

from grnopt.data.wording import listed
from grnopt.errors import InputError
from grnopt.readers.annotated import anndata_table, h5ad_table
from grnopt.readers.block import LAYOUTS
from grnopt.readers.files import File, Tabular, frame_grid, grid_of
from grnopt.readers.geo import geo_table, is_geo
from grnopt.readers.grid import NUMBER, TEXT, Grid
from grnopt.readers.headings import Role
from grnopt.readers.layouts import table_of
from grnopt.readers.limits import require_memory, require_size
from grnopt.readers.samples import Hints
from grnopt.readers.table import ACROSS, Fact, Table


@dataclass
class Sources:
    """Opens what the user gave. Each file gets a name of its own, and `courses` are those of time courses."""

    hashes: dict[str, str] = field(default_factory=dict)
    courses: list[str] = field(default_factory=list)

    def tables(
        self, sources: Sequence[object], sheets: Sequence[str], layer: str | None, hints: Hints
    ) -> dict[str, Table]:
        """Each table, under a short name that no other has."""
        flat = [part for each in sources for part in (each if isinstance(each, list | tuple) else [each])]
        if not flat:
            raise InputError("There is nothing to read. Give at least one file.")
        hints, tables = replace(hints, several=len(flat) > 1), dict[str, Table]()
        files = iter(self._open_courses([source for source in flat if isinstance(source, str | PathLike)]))
        for count, source in enumerate(flat, 1):
            if isinstance(source, str | PathLike):
                found = _file_tables(next(files), sheets, layer, hints)
            else:
                name = type(source).__name__ + f" {count}" * hints.several
                found = {str(count): _object_table(source, name, layer, hints)}
            for stem, table in found.items():
                if layer and table.layout != "AnnData":
                    raise InputError(f"--layer is for AnnData, and {table.name} is not that. Leave it out.")
                tables[_unused(stem, tables)] = table
        return tables

    def _open_courses(self, given: list[str | PathLike[str]]) -> list[File]:
        """All are measured before any is parsed, so that too many are refused at once."""
        paths, files = [Path(path).expanduser().absolute() for path in given], list[File]()
        names, places = Counter(path.name for path in paths), Counter(map(Path.resolve, paths))
        for source, path in zip(given, paths, strict=True):
            if places[path.resolve()] > 1:
                raise InputError(f"{path.name} is given twice. Give each file once.")
            name = path.relative_to(commonpath(paths)).as_posix() if names[path.name] > 1 else path.name
            files.append(self._open(source, name))
            values = sum(file.values for file in files)
            require_size("The data", bytes=sum(len(file.content) for file in files), values=values)
            if values > 10**7:
                require_memory("The data", values)
        self.courses = [file.name for file in files]
        return files

    def grid(self, source: Tabular, option: str) -> Grid:
        if isinstance(source, str | PathLike):
            return self._open(source, Path(source).name).grid()
        return grid_of(source, option)

    def _open(self, path: str | PathLike[str], name: str) -> File:
        file = File.at(path, _unused(name, self.hashes))
        self.hashes[file.name] = file.sha256
        return file


def _unused(name: str, taken: Collection[str]) -> str:
    names = (name if count == 1 else f"{name} ({count})" for count in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _file_tables(file: File, sheets: Sequence[str], layer: str | None, hints: Hints) -> dict[str, Table]:
    """The file's tables, by the name of their sheet if they were chosen by it, and otherwise by its own."""
    stem = re.sub(r"(\.[a-z]\w{1,3})?(\.gz)?$", "", file.name, count=1, flags=re.I)
    if sheets and not file.is_workbook:
        raise InputError(f"--sheet is for workbooks, and {file.name} is not one. Leave it out.")
    if file.is_hdf5:
        return {stem: h5ad_table(file, hints, layer)}
    if not file.is_workbook:
        return {stem: geo_table(file, hints) if is_geo(file) else table_of(file.grid(), hints)}
    grids = file.sheets(sheets)
    if sheets:
        return {sheet: table_of(grid, hints) for sheet, grid in grids.items()}
    tables = [grid for grid in grids.values() if _holds_values(grid)] or list(grids.values())[:1]
    if len(tables) > 1:
        headed = any(TEXT in grid.kinds[:5] for grid in tables)
        remedy = "Choose with --sheet." if headed else f"Make them one table, with a header. {LAYOUTS}"
        raise InputError(f"{file.name} has several sheets: {listed(grids, 40)}. {remedy}")
    return {stem: table_of(tables[0], hints)}


def _holds_values(grid: Grid) -> bool:
    numbers = grid.kinds == NUMBER
    return bool((numbers.sum(axis=1) > 1).sum() > 1 or numbers.sum() > max(8, numbers.size / 4))


def _object_table(source: object, name: str, layer: str | None, hints: Hints) -> Table:
    if isinstance(source, pd.DataFrame):
        require_size(name, values=source.size)
        # Columns that pandas numbered are neither times nor names.
        if isinstance(source.columns, pd.RangeIndex) and list(source) == list(range(source.shape[1])):
            if isinstance(source.index, pd.RangeIndex):
                return _array_table(source.to_numpy(), name, hints)
            if source.columns.name is None:
                source = source.rename(columns=lambda column: f"column {column + 1}")
        return table_of(frame_grid(source, name), hints)
    if isinstance(source, np.ndarray):
        return _array_table(source, name, hints)
    if all(hasattr(source, part) for part in ("X", "obs", "var_names")):
        return anndata_table(source, name, hints, layer)
    raise InputError(f"Cannot read a {type(source).__name__}. Give a path, a DataFrame, an array or AnnData.")


def _array_table(array: np.ndarray, name: str, hints: Hints) -> Table:
    """From `[time, gene]`, `[gene, time]` or `[replicate, time, gene]`."""
    times, genes = hints.times, hints.genes
    hints.stated([], name)
    if not times or array.ndim not in (2, 3):
        raise InputError(f"{name} needs the axes [time, gene] or [replicate, time, gene], and times=[...].")
    require_size(name, values=array.size)
    try:
        values = np.asarray(np.ma.filled(np.ma.asarray(array).astype(float), np.nan))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers: {error}.") from None
    if np.isinf(values).any():
        place = np.argwhere(np.isinf(values))[0].tolist()
        raise InputError(f"{name} has an infinite value at {place}. Correct it, or use NaN for a gap.")
    values = values.T if values.ndim == 2 and len(values) != times else values
    if values.shape[-2] != times or (genes is not None and len(genes) != values.shape[-1]):
        wanted = f"{times} times" + ("" if genes is None else f" and {len(genes)} distinct genes")
        raise InputError(f"{name} has the shape {array.shape}, which does not fit {wanted}.")
    names = list(genes or (f"G{gene + 1}" for gene in range(values.shape[-1])))
    copy, time = np.divmod(np.arange(values.size // len(names)), times)
    facts = [Fact.of("replicate", copy.astype(str), {}), Fact.of("row", time.astype(str), {}, Role.TIME)]
    values = values.reshape(-1, len(names))
    table = Table.of(name, ACROSS, names, values, [""] * len(copy), facts=facts)
    return table.noted(*["its rows were taken as times"] * (array.shape == (times, times)))
