"""Take a folder for one writer, who drafts its files out of sight."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from grnopt.data.atomic import atomic_write
from grnopt.errors import InputError
from grnopt.output.ownership import InTheWay

LOCK = ".grnopt-lock"
DRAFT = ".grnopt-draft-"
UNFINISHED = "UNFINISHED"
ADVICE = "This result is not whole. Run the same command again to carry on."


def require_writable(folder: Path) -> None:
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a writable folder. Choose another.")


def is_empty(folder: Path) -> bool:
    """Hidden files do not count."""
    return not folder.exists() or all(path.name.startswith(".") for path in folder.iterdir())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out. The system frees the lock of a process that dies. A folder left empty goes too."""
    new, path = not folder.exists(), folder / LOCK
    if path.is_symlink() or (path.exists() and path.stat().st_size):
        raise InTheWay(path, "was not written by grnopt")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another run is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
            if new:
                folder.rmdir()
        lock.release()


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """An empty folder inside a locked one, which goes afterwards. So do the drafts of killed runs."""
    for stale in filter(is_unfinished, folder.glob(f"{DRAFT}*")):
        shutil.rmtree(stale, ignore_errors=True)
    with TemporaryDirectory(prefix=DRAFT, dir=folder) as name:
        mark_unfinished(Path(name))
        (draft := Path(name, "files")).mkdir()
        yield draft


def mark_unfinished(folder: Path) -> None:
    with atomic_write(folder / UNFINISHED) as draft:
        draft.write_text(ADVICE + "\n")


def is_unfinished(folder: Path) -> bool:
    """A file of that name with other words is someone else's."""
    path = folder / UNFINISHED
    return path.is_file() and not path.is_symlink() and path.read_bytes().strip() == ADVICE.encode()
