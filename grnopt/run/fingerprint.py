"""Digests that tell whether stored work belongs to the same input, settings and code."""

import hashlib
import inspect
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset


def digest(*values: Any) -> str:
    """A SHA-256 that is the same in every process. A data set counts by its values, and not its files."""
    total = hashlib.sha256()
    for piece in _pieces(values):
        total.update(len(piece).to_bytes(8))
        total.update(piece)
    return total.hexdigest()


def plugin_digest(plugin: str) -> str:
    """Of a plugin's version and source, so that an author's edit is noticed. Empty if it is not installed."""
    for entry in entry_points(group="grnopt", name=plugin):
        if (spec := find_spec(entry.module)) and spec.origin:
            origin = Path(spec.origin)
            files = sorted(origin.parent.rglob("*.py")) if spec.submodule_search_locations else [origin]
            return digest(entry.dist and entry.dist.version, [file.read_bytes() for file in files])
    return ""


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, Dataset):
        yield from _pieces((value.genes, value.series, value.steady, value.scale, value.time_unit))
    elif isinstance(value, pd.DataFrame):
        yield value.to_csv(index=False).encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif inspect.isclass(value) or inspect.isfunction(value):
        yield _source(value).encode()
    elif is_dataclass(value):
        yield from _pieces((type(value), {entry.name: getattr(value, entry.name) for entry in fields(value)}))
    elif isinstance(value, Mapping):
        yield from _pieces(sorted(value.items(), key=lambda item: str(item[0])))
    elif isinstance(value, list | tuple | np.ndarray):
        yield b"%d items" % len(value)
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, bytes):
        yield value
    else:
        text = repr(value.item() if isinstance(value, np.generic) else value)
        yield (text if isinstance(value, str) else re.sub(r" at 0x\w+", "", text)).encode()


def _source(definition: Any) -> str:
    """The text of what a user defined, where there is one to read."""
    if definition.__module__.partition(".")[0] != "grnopt":
        try:
            return inspect.getsource(definition)
        except (OSError, TypeError):
            pass
    return str(definition.__qualname__)
