"""Tables and arrays in the compact forms that the page's script reads."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from grnopt.output.shaping import in_time

#: These columns hold positions among the page's names.
NAME_COLUMNS = ("gene", "regulator", "target", "input")
#: Courses go as 16-bit steps between each gene's ends. The last step marks a gap.
GAP = 2**16 - 1


def columns(
    table: pd.DataFrame | None, names: pd.Index, named: Sequence[str] = NAME_COLUMNS
) -> dict[str, Any]:
    """Each column's `values`. Those of text are codes into its `levels`, and scores keep all their digits."""

    def packed(name: str, column: pd.Series) -> dict[str, list[Any]]:
        if name in named:
            return {"values": names.get_indexer(column).tolist()}
        if column.dtype.kind == "f":
            return {"values": rounded(column, 17 if name == "score" else 5)}
        if column.dtype in (int, bool):
            return {"values": column.tolist()}
        codes, levels = pd.factorize(column.astype(str).where(column.notna(), ""))
        return {"values": codes.tolist(), "levels": levels.tolist()}

    return {} if table is None else {str(name): packed(name, column) for name, column in table.items()}


def rounded(values: Any, digits: int = 6) -> list[float | None]:
    values = np.asarray(values, dtype=float)
    finite = zip(values.tolist(), np.isfinite(values).tolist(), strict=True)
    return [float(f"{value:.{digits}g}") if ok else None for value, ok in finite]


def courses(table: pd.DataFrame, kinds: Sequence[str], genes: pd.Index, names: pd.Index) -> dict[str, Any]:
    """`steps[gene, kind, sample]`, over the samples of one series after another."""
    samples = pd.MultiIndex.from_frame(in_time(table[["series", "time"]].drop_duplicates()))
    sample = samples.get_indexer(pd.MultiIndex.from_frame(table[["series", "time"]]))
    values = np.full((len(genes), len(kinds), len(samples)), np.nan)
    values[genes.get_indexer(table.gene), :, sample] = table[list(kinds)].to_numpy(float)

    # A curve that runs away is cut off out of sight, and leaves the first kind, the data, its resolution.
    lowest, highest = np.fmin.reduce(values[:, 0], axis=1), np.fmax.reduce(values[:, 0], axis=1)
    span = np.where(highest > lowest, highest - lowest, 1.0)
    first, step = lowest - 4 * span, 9 * span / (GAP - 1)
    steps = np.clip(np.rint((values - first[:, None, None]) / step[:, None, None]), 0, GAP - 1)
    times = samples.to_frame(index=False).groupby("series", sort=False).time
    return {
        "genes": names.get_indexer(genes).tolist(),
        "kinds": list(kinds),
        "series": [{"name": str(name), "times": own.tolist()} for name, own in times],
        "first": rounded(np.nan_to_num(first), 12),
        "step": rounded(step, 8),
        "steps": b64encode(np.nan_to_num(steps, nan=GAP).astype("<u2").tobytes()).decode(),
    }
