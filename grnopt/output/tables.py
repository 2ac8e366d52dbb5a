"""Read a result's tables back. One may have been sorted or saved by a spreadsheet, but must be whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from grnopt.data.spreadsheet import read_table
from grnopt.interfaces.network import COLUMNS, ranked
from grnopt.output.ownership import checksum

NAMES = ("regulator", "target", "gene", "series", "parameter")
#: The types that a column gets back, by what pandas finds in it.
TYPES = {"floating": "float", "integer": "int", "string": "str"}
#: The columns that put a table back in order.
ORDERS = {
    "fit.tsv": ["gene"],
    "curves.tsv": ["series", "time", "gene"],
    "history.tsv": ["evaluations"],
    "draws.tsv": ["draw"],
    "intervals.tsv": ["target", "regulator"],
    "genes.tsv": ["fdr"],
    "modules.tsv": ["module"],
}


def outline(table: pd.DataFrame) -> dict[str, Any]:
    """What neither sorting nor rounding changes: the count of rows, the columns, and a hash of the names."""
    names = table.loc[:, table.columns.isin(NAMES)].astype(str)
    return {
        "rows": len(table),
        "columns": {str(name): _type(column) for name, column in table.items()},
        "names": f"{pd.util.hash_pandas_object(names, index=False).sum():x}" if names.size else "",
    }


@dataclass(frozen=True)
class StoredTables:
    """`checksums` and `outlines` go by file. The files that turn out to be `changed` are noted."""

    folder: Path
    checksums: Mapping[str, str | None]
    outlines: Mapping[str, Mapping[str, Any]]
    changed: list[str] = field(default_factory=list)

    def as_written(self, file: str) -> bool:
        """Whether that is sure. A table that ends within a line is refused."""
        if self.checksums[file] == checksum(self.folder / file):
            return True
        if not (self.folder / file).read_bytes().endswith((b"\n", b"\r")):
            raise ValueError(f"{file} is cut short")
        if self.checksums[file]:
            self.changed.append(file)
        return False

    def read(self, file: str, series: tuple[str, ...] = ()) -> pd.DataFrame:
        """The table in the order that it was written in, in which the `series` have theirs."""
        written = self.outlines.get(file, {})
        text = [name for name, kind in written.get("columns", {}).items() if kind == "str"]
        if self.as_written(file):
            return read_table(self.folder / file, text).infer_objects()
        try:
            table = _as_outlined(read_table(self.folder / file, text), written).infer_objects()
            if file == "network.tsv":
                return ranked(table[[*COLUMNS, *table.columns.difference(COLUMNS, sort=False)]])
            place = {name: place for place, name in enumerate(series)}
            return table.sort_values(
                ORDERS.get(file, []),
                key=lambda column: column.map(place) if column.name == "series" else column,
                kind="stable",
                ignore_index=True,
            )
        except (KeyError, ValueError) as error:
            raise ValueError(f"{file} is not the table that was written ({error})") from error


def _type(column: pd.Series) -> str:
    found = pd.api.types.infer_dtype(column, skipna=False)
    return "float" if found == "integer" and column.hasnans else TYPES.get(found, "other")


def _as_outlined(table: pd.DataFrame, written: Mapping[str, Any]) -> pd.DataFrame:
    if "columns" in written:
        types = {name: kind for name, kind in written["columns"].items() if kind != "other"}
        table = table[list(written["columns"])].astype(types)
    if len(table) < written.get("rows", 0):
        raise ValueError(f"it has {len(table):,} rows, and had {written['rows']:,}")
    if "names" in written and outline(table)["names"] != written["names"]:
        raise ValueError("its names differ, as when a spreadsheet turns one into a date")
    return table
