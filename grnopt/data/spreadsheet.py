"""The tables that we write, in which a spreadsheet must not mistake a name for a formula."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import IO

import pandas as pd

from grnopt.data.atomic import atomic_write

FORMULA_STARTS = ("=", "+", "-", "@", "'", "\t", "\r")
TEXT_COLUMNS = ("regulator", "target", "gene", "symbol", "series", "parameter", "regulators", "regulons")


def protected(text: str) -> str:
    return "'" + text if text.startswith(FORMULA_STARTS) else text


def unprotected(text: str) -> str:
    return text[1:] if text.startswith("'") and text.startswith(FORMULA_STARTS, 1) else text


def write_table(table: pd.DataFrame, place: Path | str | IO[str], separator: str = "\t") -> None:
    """Write `table` without its index, with an apostrophe before any text that could be a formula.

    A file is written whole or not at all.
    """
    with atomic_write(Path(place)) if isinstance(place, Path | str) else nullcontext(place) as draft:
        _with_text(table, protected).to_csv(draft, sep=separator, index=False, lineterminator="\n")


def read_table(path: Path | str, text: Iterable[str] = ()) -> pd.DataFrame:
    """Read a tab-separated file that `write_table` wrote. Names stay text, and so do the `text` columns."""
    text = {*TEXT_COLUMNS, *map(protected, text)}
    table = pd.read_csv(
        path,
        sep="\t",
        converters=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
    )
    names = [column for column in table if column in text]
    table[names] = table[names].astype(object).where(table[names].notna(), "")
    return _with_text(table, unprotected)


def _with_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    def cell(value: object) -> object:
        return change(value) if isinstance(value, str) else value

    table = table.rename(columns=cell)
    for column in table.select_dtypes(exclude=["number", "bool"]):
        # Few texts change, so it is quicker to look at each distinct one first.
        if any(text != change(text) for text in table[column].dropna().astype(str).unique()):
            table[column] = table[column].map(cell)
    return table
