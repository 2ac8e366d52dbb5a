"""The result folder, which is always either whole or marked unfinished."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from grnopt.errors import InputError
from grnopt.output.files import RUN, read_files, write_files
from grnopt.results.result import ResultData

UNFINISHED = "UNFINISHED"
#: What a run that has not finished was started with. An earlier result beside it is still whole.
PENDING = ".pending.json"
LOCK = ".lock"
DRAFT = ".draft"


def require_writable(folder: Path) -> None:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a writable folder. Choose another.")


def require_room(folder: Path, *, force: bool) -> None:
    """Refuse a folder that cannot take a result: it must be new, empty, unfinished or, with `force`, ours."""
    require_writable(folder)
    if (folder / UNFINISHED).exists():
        return
    if holds_result(folder):
        if not force:
            raise InputError(f"{folder} already holds a result. Choose another folder, or pass --force.")
    elif not is_empty(folder):
        raise InputError(f"{folder} holds files that are no result of grnopt. Choose a new or empty folder.")


def holds_result(folder: Path) -> bool:
    return _stored_files(folder) is not None


def is_empty(folder: Path) -> bool:
    """Hidden files do not count."""
    return not folder.exists() or all(path.name.startswith(".") for path in folder.iterdir())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out. The system frees the lock of a process that dies. A folder left empty goes too."""
    new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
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
            (folder / LOCK).unlink()
            if new:
                folder.rmdir()
        lock.release()


def mark_unfinished(folder: Path) -> None:
    (folder / UNFINISHED).write_text("This result is not whole. Run the same command again to carry on.\n")


def save(result: ResultData, folder: str | PathLike[str], *, force: bool = False) -> None:
    folder = Path(folder)
    require_room(folder, force=force)
    with locked(folder):
        require_room(folder, force=force)
        if (folder / PENDING).exists() and not force:
            raise InputError(f"{folder} holds an unfinished run. Choose another folder, or pass force=True.")
        install(result, folder)


def install(result: ResultData, folder: Path) -> None:
    """Write into a locked folder. An earlier result stays whole until every new file has been written."""
    draft = folder / DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        write_files(result, draft)
        new = _stored_files(draft) or []
        mark_unfinished(folder)
        for path in _stored_files(folder) or ():
            path.unlink(missing_ok=True)
        # `run.json` goes first, so that whatever a kill leaves here is listed in it.
        for path in [draft / RUN, *new]:
            place = folder / path.relative_to(draft)
            place.parent.mkdir(exist_ok=True)
            path.replace(place)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    (folder / UNFINISHED).unlink()
    (folder / PENDING).unlink(missing_ok=True)


def read_folder(folder: Path) -> dict[str, Any]:
    """The fields of the result that it holds."""
    if (folder / UNFINISHED).exists():
        raise InputError(f"{folder} holds an unfinished run. Run the same command again to finish it.")
    if _stored_files(folder) is None:
        raise InputError(f"{folder} holds no result. Give the folder that `grnopt infer -o` wrote.")
    try:
        return read_files(folder)
    except InputError:
        raise
    except (OSError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{folder} is damaged ({error!r}). Restore its files, or run again.") from error


def _stored_files(folder: Path) -> list[Path] | None:
    """The files in the folder that its `run.json` lists, or None if it has no such file of ours."""
    try:
        paths = [folder / name for name in json.loads((folder / RUN).read_text(encoding="utf-8"))["files"]]
    except (OSError, KeyError, TypeError, ValueError):
        return None
    return [path for path in paths if path.resolve().is_relative_to(folder.resolve())]
