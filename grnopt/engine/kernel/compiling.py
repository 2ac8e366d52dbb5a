"""Compile a function with numba, and keep its machine code in the cache folder.

numba's own cache looks at the function's file alone, lies beside the source, and fails when it is damaged.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from grnopt.engine.cache import BEFORE_COMPILING, cache_folder
from grnopt.engine.kernel.dependencies import dependency_digest
from grnopt.engine.kernel.inner import inner_function

DEFAULTS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
CHECKSUM_BYTES = hashlib.sha256().digest_size


def compiled(function: Callable[..., Any] | None = None, /, *, inner: bool = False, **options: Any) -> Any:
    """A decorator like `numba.njit`, with the same options, that keeps the machine code between runs.

    The function is compiled again after a change to anything that it calls or reads, in any file, after an
    upgrade, and if the kept copy is damaged. It releases the GIL, and divides by zero as NumPy does.
    An `inner` function can be called only by other compiled functions, and compiles in much less time.
    """
    if function is None:
        return partial(compiled, inner=inner, **options)
    if inner:
        return inner_function(function, DEFAULTS | options)
    settings: dict[str, Any] = DEFAULTS | options | {"cache": False}
    dispatcher: Any = numba.njit(**settings)(function)
    dispatcher._cache = _Cache(dispatcher)
    return dispatcher


class _Cache(NullCache):
    """A file for each signature, named by all that the code depends on, and led by its own checksum."""

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        try:
            stored = self._path(sig).read_bytes()
        except OSError:
            stored = b""
        checksum, payload = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:
            while BEFORE_COMPILING:
                BEFORE_COMPILING.pop()()
            return None
        target_context.refresh()
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        # These hold addresses in this process.
        if cres.lifted or cres.library.has_dynamic_globals:
            return
        path, payload = self._path(sig), serialize.dumps(cres._reduce())
        draft = path.with_suffix(f".{uuid4().hex}")
        with suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            try:
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, signature: Any) -> Path:
        processor = self.dispatcher.targetctx.codegen().magic_tuple()
        digest = dependency_digest(self.dispatcher, signature, processor)
        return cache_folder() / "kernels" / f"{self.dispatcher.__name__.strip('<>')}-{digest[:32]}"
