"""Putting the values on the scale that the user stated, or doubting the one that they seem to be on."""

from typing import NamedTuple, get_args

import numpy as np

from grnopt.data.dataset import LOG_BASES, Scale
from grnopt.data.scales import DOUBTS, doubt_about, size_factors
from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.table import Table

SCALES = (*get_args(Scale), "counts", "ct")
_GENOME = 200


class Scaled(NamedTuple):
    """`depths` are the size factors that counts were divided by, and otherwise 0."""

    values: np.ndarray
    scale: Scale | None
    doubt: str = ""
    notes: tuple[str, ...] = ()
    depths: np.ndarray | float = 0.0


def on_scale(values: np.ndarray, scale: str | None, tables: list[Table]) -> Scaled:
    measure, cells = tables[0].measure, np.concatenate([table.cells for table in tables])
    if scale == "counts" or (scale is None and measure == "counts" and cells.all()):
        values = values * np.maximum(cells, 1)[:, None]
        # The ratios of a few chosen genes would take their common response for depth.
        few = scale is None and values.shape[1] < _GENOME
        depths = cells / np.exp(np.log(cells).mean()) if few else size_factors(values)
        how = "the numbers of cells" if few else "the median of ratios"
        low, high = np.nanmin(depths), np.nanmax(depths)
        notes = [f"Counts were normalised by {how}, with factors from {low:.3g} to {high:.3g}."]
        names = np.concatenate([np.where(table.labels, table.labels, table.places) for table in tables])
        if len(empty := names[np.isnan(depths) & np.isfinite(values).any(axis=1)]):
            notes.append(f"These samples have only zeros, and are gaps: {quoted(empty)}.")
        return Scaled(values / depths[:, None], "linear", "", tuple(notes), depths)
    if scale == "linear" or (scale is None and measure == "levels"):
        return Scaled(values, "linear")
    if scale is None:
        return Scaled(values, None, DOUBTS.get(measure) or doubt_about(values))
    if np.nanmax(values) * np.log10(LOG_BASES.get(scale, 2)) > 30:
        raise InputError(
            f"--scale {scale}: {tables[0].name} has values up to {np.nanmax(values):g}, too large for "
            "logarithms of expression. Pass --scale linear or --scale counts."
        )
    if scale == "ct" or (scale == "log2" and measure == "cycles"):
        return Scaled(-values, "log2", "", ("PCR cycles were negated, so that they are log2 levels.",))
    return Scaled(values, next(name for name in get_args(Scale) if name == scale))
