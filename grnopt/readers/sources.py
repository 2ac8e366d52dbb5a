"""Each kind of source, as tables of values."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grnopt.data.wording import listed, quoted
from grnopt.errors import InputError
from grnopt.readers.block import LAYOUTS
from grnopt.readers.files import File, Tabular, cell_text, frame_grid, grid_of
from grnopt.readers.geo import geo_table, is_geo
from grnopt.readers.grid import NUMBER, TEXT, Grid, cleaned
from grnopt.readers.layouts import Hints, table_of
from grnopt.readers.limits import require_size
from grnopt.readers.table import Table


@dataclass
class Sources:
    """Opens what the user gave, and keeps each file's SHA-256 under a name of its own."""

    hashes: dict[str, str] = field(default_factory=dict)

    def tables(
        self, sources: Sequence[object], sheets: Sequence[str], hints: Hints, genes: Sequence[str] | None
    ) -> dict[str, Table]:
        """Each table, under a short name that no other has."""
        flat = [
            part for source in sources for part in (source if isinstance(source, list | tuple) else [source])
        ]
        if not flat:
            raise InputError("There is nothing to read. Give at least one file.")
        paths = [Path(source).expanduser().resolve() for source in flat if isinstance(source, str | PathLike)]
        if repeated := [path.name for path, count in Counter(paths).items() if count > 1]:
            raise InputError(f"{repeated[0]} is given twice. Give each file once.")
        alike = Counter(path.name for path in paths)
        tables: dict[str, Table] = {}
        for count, source in enumerate(flat, 1):
            if isinstance(source, str | PathLike):
                path = Path(source).absolute()
                file = self._open(
                    source, f"{path.parent.name}/{path.name}" if alike[path.name] > 1 else path.name
                )
                stem = re.sub(r"(\.[a-z]\w{1,3})?(\.gz)?$", "", file.name, count=1, flags=re.I)
                for sheet, table in _file_tables(file, sheets, hints).items():
                    tables[_unused(sheet or stem, tables)] = table
            else:
                name = type(source).__name__ + (f" {count}" if len(flat) > 1 else "")
                tables[_unused(str(count), tables)] = _object_table(source, name, hints, genes)
        return tables

    def grid(self, source: Tabular, option: str) -> Grid:
        return (
            self._open(source, Path(source).name).grid()
            if isinstance(source, str | PathLike)
            else grid_of(source, option)
        )

    def _open(self, path: str | PathLike[str], name: str) -> File:
        file = File.at(path, _unused(name, self.hashes))
        self.hashes[file.name] = file.sha256
        return file


def _unused(name: str, taken: Collection[str]) -> str:
    names = (name if count == 1 else f"{name} ({count})" for count in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _file_tables(file: File, sheets: Sequence[str], hints: Hints) -> dict[str, Table]:
    """The file's tables, by the name of their sheet if they were chosen by it, and otherwise by ""."""
    if sheets and not file.is_workbook:
        raise InputError(f"--sheet is for workbooks, and {file.name} is not one. Leave it out.")
    if file.is_hdf5:
        return {"": _anndata_table(_read_h5ad(file), file.name)}
    if not file.is_workbook:
        return {
            "": geo_table(file.name, file.lines, hints)
            if is_geo(file.lines)
            else table_of(file.grid(), hints)
        }
    grids = file.sheets(sheets)
    if sheets:
        return {sheet: table_of(grid, hints) for sheet, grid in grids.items()}
    tables = [grid for grid in grids.values() if _holds_values(grid)] or list(grids.values())[:1]
    if len(tables) > 1:
        if not any((grid.kinds[:5] == TEXT).any() for grid in tables):
            raise InputError(
                f"{file.name} has {len(tables)} sheets of numbers with no header ({quoted(grids, 3)}). "
                f"Put all the genes in one table, with a header. {LAYOUTS}"
            )
        raise InputError(f"{file.name} has several sheets: {listed(grids, 40)}. Choose with --sheet.")
    return {"": table_of(tables[0], hints)}


def _holds_values(grid: Grid) -> bool:
    numbers = grid.kinds == NUMBER
    return bool(
        (numbers.sum(axis=1) > 1).sum() > 1 or (numbers.sum() > 8 and 4 * numbers.sum() > numbers.size)
    )


def _object_table(source: object, name: str, hints: Hints, genes: Sequence[str] | None) -> Table:
    if isinstance(source, pd.DataFrame):
        # Columns that pandas numbered are neither times nor names.
        if isinstance(source.columns, pd.RangeIndex) and source.columns.equals(
            pd.RangeIndex(source.shape[1])
        ):
            if isinstance(source.index, pd.RangeIndex):
                return _array_table(source.to_numpy(), name, genes, hints.times)
            if source.columns.name is None:
                source = source.rename(columns=lambda column: f"column {column + 1}")
        return table_of(frame_grid(source, name), hints)
    if isinstance(source, np.ndarray):
        return _array_table(source, name, genes, hints.times)
    if all(hasattr(source, part) for part in ("X", "obs", "var_names")):
        return _anndata_table(source, name)
    raise InputError(f"Cannot read a {type(source).__name__}. Give a path, a DataFrame, an array or AnnData.")


def _array_table(array: np.ndarray, name: str, genes: Sequence[str] | None, times: int) -> Table:
    """From `[time, gene]`, `[gene, time]` or `[replicate, time, gene]`."""
    if not times or array.ndim not in (2, 3):
        raise InputError(
            f"{name} needs the axes [time, gene] or [replicate, time, gene], and times=[...] to give its "
            "times."
        )
    values = _numbers(array, name)
    if values.ndim == 2 and len(values) != times:
        values = values.T
    if values.shape[-2] != times or (genes is not None and len(genes) != values.shape[-1]):
        wanted = f"{times} times" + ("" if genes is None else f" and {len(genes)} distinct genes")
        raise InputError(f"{name} has the shape {array.shape}, which does not fit {wanted}.")
    names = list(genes or (f"G{gene + 1}" for gene in range(values.shape[-1])))
    copies = len(values) if values.ndim == 3 else 1
    labels = [f"row {time + 1}" for time in range(times)] * copies
    facts = [("replicate", [str(copy) for copy in range(copies) for _ in range(times)])]
    note = ("its rows were taken as times",) if array.shape == (times, times) else ()
    return Table(name, "array", names, values.reshape(len(labels), len(names)), labels, facts, notes=note)


def _anndata_table(data: Any, name: str) -> Table:
    """Samples are observations, which `obs` describes, and genes are variables."""
    if data.X is None:
        raise InputError(f"{name} has no values in X. Copy the layer that you want into X.")
    require_size(name, samples=data.shape[0], genes=data.shape[1])
    values = _numbers(data.X.toarray() if hasattr(data.X, "toarray") else data.X, name)
    facts = [
        (str(heading), [cleaned(cell_text(cell)) for cell in cells]) for heading, cells in data.obs.items()
    ]
    labels = [cleaned(str(label)) for label in data.obs_names]
    if labels == [str(count) for count in range(len(labels))]:
        labels = [""] * len(labels)
    return Table(name, "AnnData", [cleaned(str(gene)) for gene in data.var_names], values, labels, facts)


def _numbers(array: Any, name: str) -> np.ndarray:
    try:
        values = np.asarray(np.ma.filled(np.ma.asarray(array).astype(float), np.nan))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers: {error}.") from None
    if np.isinf(values).any():
        place = np.argwhere(np.isinf(values))[0].tolist()
        raise InputError(f"{name} has an infinite value at {place}. Correct it, or use NaN for a gap.")
    return values


def _read_h5ad(file: File) -> Any:
    try:
        import anndata
    except ImportError:
        raise InputError(f'Reading {file.name} needs anndata: pip install "grnopt[anndata]".') from None
    try:
        with warnings.catch_warnings(action="ignore"):
            return anndata.read_h5ad(io.BytesIO(file.content))
    # h5py and anndata raise many kinds of error for a file that is not theirs.
    except Exception as error:
        raise InputError(f"{file.name} is not a readable .h5ad file ({error}). Write it again.") from None
