"""Write a file whole, or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` once the block has ended well."""
    # A pipe or a device, such as /dev/stdout, has no earlier content to lose, and must stay what it is.
    if path.exists() and not path.is_file():
        yield path
        return
    path = path.resolve()
    with TemporaryDirectory(prefix=".grnopt-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
