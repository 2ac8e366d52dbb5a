"""Data after a correction, and the record of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from grnopt.data.dataset import LOG_BASES, Dataset, Series
from grnopt.interfaces.findings import Caption, Findings

COLUMNS = ["correction", "series", "time", "replicate", "sample", "gene", "value", "factor"]
CAPTION = Caption(
    "What was corrected before the analysis",
    "A row with a factor is a sample or a series whose levels were divided by it. A row with a value was "
    "judged faulty, and left out, as was every value of a failed sample. Pass --no-corrections to use the "
    "data as it is.",
)


@dataclass(frozen=True, eq=False)
class Corrected:
    """The `data`, sentences on what was done or could not be, and `rows` of the table of corrections.

    `methods` say what was done as a paper would.
    """

    data: Dataset
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    rows: tuple[pd.DataFrame, ...] = ()
    methods: tuple[str, ...] = ()

    def __add__(self, later: "Corrected") -> "Corrected":
        records = (getattr(self, part.name) + getattr(later, part.name) for part in fields(self)[1:])
        return Corrected(later.data, *records)

    @property
    def table(self) -> pd.DataFrame:
        return (pd.concat(self.rows, ignore_index=True) if self.rows else pd.DataFrame()).reindex(
            columns=COLUMNS
        )

    @property
    def findings(self) -> Findings:
        tables = {"corrections": self.table} if self.rows else {}
        return Findings(self.notes, self.warnings, tables, captions=dict.fromkeys(tables, CAPTION))


def sample_rows(
    correction: str, part: Series, where: Sequence[np.ndarray], **columns: object
) -> pd.DataFrame:
    """Rows of the table for the samples at these (replicate, time) positions."""
    replicate, time = where
    names = "" if part.labels is None else part.labels[replicate, time]
    place = {"series": part.name, "time": part.times[time], "replicate": replicate + 1, "sample": names}
    return pd.DataFrame({"correction": correction, **place, **columns}).astype({"replicate": "Int64"})


def with_replicates(data: Dataset, replicates: Sequence[np.ndarray]) -> Dataset:
    series = (replace(part, replicates=new) for part, new in zip(data.series, replicates, strict=True))
    return replace(data, series=tuple(series))


def divided(data: Dataset, values: np.ndarray, log_factors: np.ndarray | float) -> np.ndarray:
    """Values on the data's scale, with their levels divided by factors given as natural logarithms."""
    if data.scale in LOG_BASES:
        return values - log_factors / np.log(LOG_BASES[data.scale])
    return values * np.exp(-log_factors)


def rescaled(data: Dataset, log_factors: Iterable[np.ndarray | float]) -> Dataset:
    """With each series divided by one factor, or by `[replicate, time]` of them, which its depths take up."""
    series = []
    for part, logs in zip(data.series, map(np.asarray, log_factors), strict=True):
        depths = None if part.depths is None else part.depths * np.exp(logs)
        series.append(
            replace(part, replicates=divided(data, part.replicates, logs[..., None]), depths=depths)
        )
    return replace(data, series=tuple(series))
