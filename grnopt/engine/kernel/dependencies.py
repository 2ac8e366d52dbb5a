"""A digest of all that goes into a compiled function: what it calls, and the constants that it reads."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import llvmlite
import numba
import numpy as np
from numba import types

#: Their versions stand for their code.
LIBRARIES = {module.__name__: module.__version__ for module in (llvmlite, numba, np)}


def dependency_digest(*values: Any) -> str:
    config: Any = numba.config
    settings = sys.version, LIBRARIES, config.BOUNDSCHECK, int(config.OPT)
    digest = hashlib.sha256()
    for part in _parts((settings, values), (), {}):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()


def _parts(value: Any, names: tuple[str, ...], seen: dict[Any, Any]) -> Iterator[Any]:
    """What identifies `value` in any process. `names` are the attributes that its reader may take from it."""

    def within(*items: Any, names: tuple[str, ...] = names) -> Iterator[Any]:
        yield len(items)
        for item in items:
            yield from _parts(item, names, seen)

    key = id(value), names if isinstance(value, ModuleType) else ()
    if value is None or isinstance(value, Number | str | bytes | Enum | np.generic | np.dtype):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield from (value.dtype, value.shape, value.tobytes())
    elif isinstance(value, tuple | list):
        yield from within(getattr(value, "_fields", None), *value)
    elif isinstance(value, set | frozenset):
        yield from within(*sorted(value, key=repr))
    elif isinstance(value, dict):
        yield from within(*value.items())
    elif isinstance(value, types.BaseTuple):
        yield from within(str(value), getattr(value, "instance_class", None), *cast(Any, value))
    elif isinstance(value, types.Type):
        yield from within(str(value), type(value))
    elif isinstance(value, CodeType):
        yield from within(value.co_code, value.co_names, value.co_varnames, value.co_consts)
    elif key in seen:
        yield list(seen).index(key)
    else:
        seen[key] = value
        read = _names(value.__code__) if isinstance(value, FunctionType) else names
        yield from within(*_contents(value, names), names=read)


def _contents(value: Any, names: tuple[str, ...]) -> Iterator[Any]:
    if not isinstance(value, ModuleType | FunctionType | type):
        # A dispatcher, an intrinsic or a ufunc.
        yield type(value)
        yield from (getattr(value, name, None) for name in ("__name__", "__wrapped__", "targetoptions"))
        return
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
    yield module, value.__name__
    if module.partition(".")[0] in LIBRARIES.keys() | sys.stdlib_module_names:
        return
    if isinstance(value, ModuleType):
        yield from (getattr(value, name, None) for name in names)
        return
    # The file covers what it registers with numba. The code covers an edit since the file was imported.
    yield _source(module)
    if isinstance(value, type):
        yield getattr(value, "_fields", None), list(value) if issubclass(value, Enum) else None
    else:
        yield value.__code__, value.__defaults__, [cell.cell_contents for cell in value.__closure__ or ()]
        yield from (value.__globals__.get(name) for name in _names(value.__code__))


def _names(code: Any) -> tuple[str, ...]:
    """The globals and attributes that a function reads, in its inner functions too."""
    if not isinstance(code, CodeType):
        return ()
    return (*code.co_names, *(name for inner in code.co_consts for name in _names(inner)))


def _source(module: str) -> bytes:
    with suppress(KeyError, AttributeError, OSError):
        return hashlib.sha256(Path(str(sys.modules[module].__file__)).read_bytes()).digest()
    return b""
