"""Leaving out failed samples, dropouts and outliers, and naming them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from grnopt.corrections.corrected import Corrected, sample_rows, with_replicates
from grnopt.corrections.failures import find_failures
from grnopt.corrections.outliers import find_outliers
from grnopt.corrections.zeros import find_dropouts
from grnopt.data.dataset import Dataset
from grnopt.data.wording import counted, listed


def drop_failures(data: Dataset) -> Corrected:
    return _left_out(data, find_failures(data), "failed sample")


def drop_dropouts(data: Dataset) -> Corrected:
    return _left_out(data, find_dropouts(data), "dropout")


def drop_outliers(data: Dataset) -> Corrected:
    return _left_out(data, find_outliers(data), "outlier")


def _left_out(data: Dataset, flags: Sequence[np.ndarray], kind: str) -> Corrected:
    """`flags` mark each series' values, or whole samples."""
    if not any(part.any() for part in flags):
        return Corrected(data)
    genes, tables, replicates = np.array(data.genes, dtype=object), [], []
    for part, flagged in zip(data.series, flags, strict=True):
        where = np.nonzero(flagged)
        columns = {"gene": genes[where[2]], "value": part.replicates[where]} if flagged.ndim == 3 else {}
        if flagged.any():
            tables.append(sample_rows(kind, part, where[:2], **columns))
        replicates.append(np.where(np.atleast_3d(flagged), np.nan, part.replicates))
    return Corrected(with_replicates(data, replicates), rows=(pd.concat(tables, ignore_index=True),))


def slip_notes(table: pd.DataFrame, data: Dataset) -> tuple[str, ...]:
    """A sentence for each kind of slip in the table of corrections, which names the first few."""
    notes = []
    for kind, rows in table[table.factor.isna()].groupby("correction", sort=False):
        named = [_named(row, data) for row in rows.head(3).to_dict("records")] + [""] * (len(rows) - 3)
        notes.append(f"Left out {counted(len(rows), str(kind))}: {listed(named, 3)}.")
    return tuple(notes)


def _named(row: dict, data: Dataset) -> str:
    part = next(part for part in data.series if part.name == row["series"])
    place = f"time {row['time']:g}" + (f' of series "{part.name}"' if len(data.series) > 1 else "")
    place += f" (replicate {row['replicate']})" if len(part.replicates) > 1 and not row["sample"] else ""
    place = f'"{row["sample"]}" ({place})' if row["sample"] else place
    return f"{data.symbols.get(row['gene'], row['gene'])} at {place}" if pd.notna(row["gene"]) else place
