"""AnnData, in memory or in an .h5ad file. Its matrix is left where it is, however large."""

import io
import warnings
from typing import Any

import numpy as np
import pandas as pd

from grnopt.data.dataset import LOG_BASES
from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.files import File, cell_text
from grnopt.readers.grid import cleaned
from grnopt.readers.headings import SYMBOL, Role, role, says
from grnopt.readers.limits import LIMITS
from grnopt.readers.samples import Hints
from grnopt.readers.table import Fact, Table

# X, each layer and raw, each with the table of its genes.
Matrices = dict[str, tuple[Any, pd.DataFrame]]


def anndata_table(data: Any, name: str, hints: Hints, layer: str | None) -> Table:
    matrices = {key: (data.layers[key], data.var) for key in data.layers if key}
    matrices |= {} if data.X is None else {"X": (data.X, data.var)}
    matrices |= {} if data.raw is None else {"raw": (data.raw.X, data.raw.var)}
    return _table(name, matrices, data.obs, data.uns.get("log1p"), hints, layer)


def h5ad_table(file: File, hints: Hints, layer: str | None) -> Table:
    try:
        import h5py
        from anndata.io import read_elem, sparse_dataset
    except ImportError:
        raise InputError(f'Reading {file.name} needs anndata: pip install "grnopt[anndata]".') from None
    try:
        with warnings.catch_warnings(action="ignore"):
            store, matrices = (
                h5py.File(file.path if h5py.is_hdf5(file.path) else io.BytesIO(file.content)),
                {},
            )
            paths = {key: f"layers/{key}" for key in store.get("layers", ())} | {"raw": "raw/X", "X": "X"}
            for key, path in paths.items():
                if (stored := store.get(path)) is not None and stored.attrs.get("encoding-type") != "null":
                    values = sparse_dataset(stored) if isinstance(stored, h5py.Group) else stored
                    matrices[key] = values, read_elem(store["raw/var" if path == "raw/X" else "var"])
            obs = read_elem(store["obs"])
            log1p = read_elem(store["uns/log1p"]) if "uns/log1p" in store else None
    # h5py and anndata raise many kinds of error for a file that is not theirs.
    except Exception as error:
        raise InputError(f"{file.name} is not a readable .h5ad file ({error}). Write it again.") from None
    return _table(file.name, matrices, obs, log1p, hints, layer)


def _table(
    name: str, matrices: Matrices, obs: pd.DataFrame, log1p: Any, hints: Hints, layer: str | None
) -> Table:
    layer = _layer(name, matrices, log1p is not None, hints.scale, layer)
    values, var = matrices[layer]
    if 0 in values.shape:
        raise InputError(f"{name} is empty. Write it again.")
    stated = hints.stated([*map(str, obs), *map(str, var)], name)
    columns = {
        str(h): cells for h, cells in obs.items() if h in stated or cells.nunique() <= LIMITS["samples"]
    }
    facts = [Fact.of(heading, _words(cells), stated) for heading, cells in columns.items()]
    labels = obs.index.astype(str).tolist()
    if labels == list(map(str, range(len(obs)))) and not hints.sheet:
        labels = [""] * len(obs)
    else:
        facts.insert(0, Fact.of("obs_names", labels, {}, Role.SAMPLE))
    genes, symbols = _names(var, stated)
    # scanpy marks the whole object, though a layer of counts was never logged.
    logged = log1p is not None and hints.scale not in LOG_BASES and (_peek(values) % 1 > 0).any()
    base = float(log1p.get("base") or np.e) if logged else None
    table = Table.of(name, "AnnData", genes, values, labels, facts=facts, symbols=symbols, log1p=base)
    return table.noted(f'values from "{layer}"' + ', with uns["log1p"] undone' * bool(logged))


def _layer(name: str, matrices: Matrices, logged: bool, scale: str | None, layer: str | None) -> str:
    """The matrix to read. Counts are better than X where they are asked for, or X has been scaled."""
    scaled = "X" in matrices and logged and bool((_peek(matrices["X"][0]) < 0).any())
    counts = "counts" in matrices and (scaled or scale == "counts" or "X" not in matrices)
    layer = layer or ("counts" if counts else "X")
    if layer in matrices and not (layer == "X" and scaled):
        return layer
    fault = "X is scaled, so it holds no levels" if layer in matrices else f'it has no values in "{layer}"'
    others = quoted([key for key in matrices if key != layer], 20)
    remedy = f"Choose with --layer from {others}" if others else "Save it with its counts"
    raise InputError(f"{name}: {fault}. {remedy}.")


def _names(var: pd.DataFrame, stated: dict[str, Role]) -> tuple[list[str], dict[str, str]]:
    """The genes, and the symbol of each identifier, whichever of the two the index holds."""
    own = _words(next((var[column] for column in var if stated.get(column) is Role.GENE), var.index))
    symbols = [column for column in var if stated.get(column) is Role.SYMBOL]
    symbols += [column for column in var if says(SYMBOL, str(column)) or column == "feature_name"]
    identifiers = [column for column in var if role(str(column)) is Role.GENE]
    if not symbols and not identifiers:
        return list(own), {}
    pairs = (own, _words(var[symbols[0]])) if symbols else (_words(var[identifiers[0]]), own)
    return list(own), {gene: symbol for gene, symbol in zip(*pairs, strict=True) if symbol}


def _peek(values: Any) -> np.ndarray:
    part = values[:, :50] if getattr(values, "format", "") == "csc" else values[:50]
    return np.asarray(part.data if hasattr(part, "toarray") else part)


def _words(cells: pd.Series | pd.Index) -> np.ndarray:
    codes, distinct = pd.factorize(cells)
    # Through text, so that a 32-bit 0.1 stays 0.1.
    distinct = np.array(distinct).astype(str).astype(float) if distinct.dtype == np.float32 else distinct
    return np.array([*(cleaned(cell_text(cell)) for cell in distinct), ""], object)[codes]
