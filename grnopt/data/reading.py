"""From files to a data set."""

import hashlib
import re
from pathlib import Path

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset, Series, SteadyState
from grnopt.data.names import read_names, require_known


def read(*sources, genes=None, series=None, scale=None, times=None, samples=None, sheet=None,
         duplicates=None, knockouts=None, knockdowns=None, steady=None, mutants=None) -> Dataset:
    parts, hashes = [], {}
    for path in [Path(p) for s in sources for p in (s if isinstance(s, list | tuple) else [s])]:
        hashes[path.name] = hashlib.sha256(path.read_bytes()).hexdigest()
        table = pd.read_csv(path, sep="," if path.suffix == ".csv" else "\t")
        if {"gene", "value"} <= set(table):
            table = table.pivot_table("value", ["series", "time"], "gene", sort=False).reset_index()
        if "series" in table:
            groups, time, table = table.pop("series"), table.pop("time"), table
        elif table.columns[0].lower().startswith("time") and table.dtypes.iloc[0].kind in "if":
            time = table.pop(table.columns[0])
            table = table.drop(columns="replicate", errors="ignore")
            groups = (time.diff() < 0).cumsum().add(1).astype(str)
        else:
            table = table.set_index(table.columns[0]).T.dropna(how="all")
            found = table.index.to_series().str.extract(r"^(|alpha|cdc15_|cdc28_|elu)(-?[\d.]+)$").dropna()
            table, groups, time = table.loc[found.index], found[0].str.rstrip("_"), found[1].astype(float)
        names = tuple(map(str, table.columns))
        for name, rows in table.groupby(groups, sort=False):
            at = time[rows.index].to_numpy(float)
            moments = np.unique(at)
            values = np.stack([rows.to_numpy(float)[at == moment] for moment in moments], axis=1)
            parts.append(Series(name or path.stem, moments, values))
    states = []
    for path, share in ((knockouts, 0.0), (knockdowns, 0.5), (steady, None)):
        if path:
            for row, levels in enumerate(pd.read_csv(path, sep="\t")[list(names)].to_numpy(float)):
                change = {} if share is None else {names[row]: share}
                states.append(SteadyState(f"{Path(path).stem} {row + 1}", levels, change))
    if series:
        wanted = re.split(",", series) if isinstance(series, str) else series
        parts = [part for part in parts if part.name in wanted]
    data = Dataset(names, tuple(parts), tuple(states), scale, sources=hashes)
    if genes is not None:
        require_known(read_names(genes), names, "--genes")
        data = data.select(read_names(genes))
    return data
