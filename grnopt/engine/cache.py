"""Where grnopt keeps what it can make again."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from platformdirs import user_cache_path

#: Each is called once, when a kernel is next found missing.
BEFORE_COMPILING: list[Callable[[], None]] = []


def cache_folder() -> Path:
    """`GRNOPT_CACHE` or the user's cache folder or, if that cannot be written, one for this process."""
    # For a user with no home, `expanduser` raises a RuntimeError.
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("GRNOPT_CACHE") or user_cache_path("grnopt")).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return Path(_temporary_folder().name)


@lru_cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="grnopt-")
