"""The result folder, which is always either whole or marked unfinished."""

import json
import os
import tempfile
from os import PathLike
from pathlib import Path

from grnopt.errors import InputError
from grnopt.results.files import RUN, read_files, write_files
from grnopt.results.result import Result

UNFINISHED = "UNFINISHED"


def require_room(folder: Path, *, force: bool) -> None:
    """Refuse a folder that cannot take a result: it must be new, empty, unfinished or, with `force`, ours."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a writable folder. Choose another.")
    if (folder / UNFINISHED).exists():
        return
    if _stored_files(folder) is not None:
        if not force:
            raise InputError(f"{folder} already holds a result. Choose another folder, or pass --force.")
    elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} holds files that are no result of grnopt. Choose a new or empty folder.")


def save(result: Result, folder: str | PathLike[str], *, force: bool = False) -> None:
    """An earlier result stays whole until every new file has been written."""
    folder = Path(folder)
    require_room(folder, force=force)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as temporary:
        draft = Path(temporary)
        write_files(result, draft)
        (folder / UNFINISHED).write_text("This result is not whole. Run the same command again.\n")
        for path in _stored_files(folder) or ():
            path.unlink(missing_ok=True)
        for path in [*(_stored_files(draft) or ()), draft / RUN]:
            place = folder / path.relative_to(draft)
            place.parent.mkdir(exist_ok=True)
            path.replace(place)
    (folder / UNFINISHED).unlink()


def load(folder: str | PathLike[str]) -> Result:
    """Open a result folder."""
    folder = Path(folder)
    if (folder / UNFINISHED).exists():
        raise InputError(f"{folder} holds an unfinished run. Run the same command again to finish it.")
    if _stored_files(folder) is None:
        raise InputError(f"{folder} holds no result. Give the folder that `grnopt infer -o` wrote.")
    try:
        return read_files(folder)
    except InputError:
        raise
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{folder} is damaged ({error!r}). Restore its files, or run again.") from error


def _stored_files(folder: Path) -> list[Path] | None:
    """The files in the folder that its `run.json` lists, or None if it has no such file of ours."""
    try:
        paths = [folder / name for name in json.loads((folder / RUN).read_text(encoding="utf-8"))["files"]]
    except (OSError, KeyError, TypeError, ValueError):
        return None
    return [path for path in paths if path.resolve().is_relative_to(folder.resolve())]
