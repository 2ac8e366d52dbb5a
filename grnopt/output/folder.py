"""The result folder, which is always either whole or marked unfinished."""

import json
from os import PathLike
from os.path import lexists
from pathlib import Path
from typing import Any

from grnopt.errors import InputError
from grnopt.output.files import FILES, read_files, write_files
from grnopt.output.locking import (
    UNFINISHED,
    drafted,
    is_empty,
    is_unfinished,
    locked,
    mark_unfinished,
    require_writable,
)
from grnopt.output.ownership import InputFiles, InTheWay, Manifest, move
from grnopt.output.record import RUN, manifest, read_record
from grnopt.results.result import ResultData

#: What a run that has not finished was started with. An earlier result beside it is still whole.
PENDING = ".pending.json"


def require_room(folder: Path, *, force: bool, inputs: InputFiles | None = None) -> None:
    """Refuse a folder that cannot take a result: it must be new, empty, unfinished or, with `force`, ours."""
    require_writable(folder)
    if not is_unfinished(folder):
        if holds_result(folder):
            if not force:
                raise InputError(f"{folder} already holds a result. Choose another folder, or pass --force.")
        elif not is_empty(folder):
            raise InputError(
                f"{folder} holds files that are no result of grnopt. Choose a new or empty folder."
            )
    _replaceable(folder, FILES, inputs)


def require_apart(path: Path, folder: Path) -> None:
    """Refuse to replace a file of the result in `folder`, or an input of its run."""
    sources = (read_record(folder) or {}).get("inputs", {})
    own = [folder / name for name in manifest(folder).files]
    if path.is_file() and path in InputFiles.among(own, sources):
        raise InputError(
            f"{path} is an input of this command, or of the run in {folder}. Choose another name."
        )


def holds_result(folder: Path) -> bool:
    return read_record(folder) is not None


def pending_run(folder: Path) -> dict[str, Any] | None:
    try:
        pending = json.loads((folder / PENDING).read_bytes())
        return {"token": pending["token"], "fingerprint": dict(pending["fingerprint"])}
    except (OSError, ValueError, KeyError, TypeError):
        return None


def save(result: ResultData, folder: str | PathLike[str], *, force: bool = False) -> None:
    folder = Path(folder)
    require_room(folder, force=force)
    with locked(folder):
        require_room(folder, force=force)
        if pending_run(folder) and not force:
            raise InputError(f"{folder} holds an unfinished run. Choose another folder, or pass force=True.")
        install(result, folder)


def install(result: ResultData, folder: Path) -> None:
    """Write into a locked folder. An earlier result stays whole until every new file has been written."""
    with drafted(folder) as draft:
        write_files(result, draft)
        names = tuple(manifest(draft).files)
        earlier = _replaceable(folder, names)
        mark_unfinished(folder)
        # The old `run.json` goes last and the new one comes first, so whatever a kill leaves here is listed.
        earlier.clear()
        for name in sorted(names, key=RUN.__ne__):
            move(draft / name, folder / name)
    (folder / UNFINISHED).unlink()
    (folder / PENDING).unlink(missing_ok=True)


def read_folder(folder: Path) -> dict[str, Any]:
    """The fields of the result that it holds."""
    if is_unfinished(folder):
        raise InputError(f"{folder} holds an unfinished run. Run the same command again to finish it.")
    if (record := read_record(folder)) is None:
        raise InputError(f"{folder} holds no result. Give the folder that `grnopt infer -o` wrote.")
    try:
        return read_files(record, folder)
    except InputError:
        raise
    except (OSError, LookupError, TypeError, ValueError) as error:
        reason = error if type(error) is ValueError else repr(error)
        raise InputError(
            f"{folder} is damaged: {reason}. Restore its files, or run again into a new folder."
        ) from error


def _replaceable(folder: Path, names: tuple[str, ...], inputs: InputFiles | None = None) -> Manifest:
    for name, ours in ((UNFINISHED, is_unfinished), (PENDING, pending_run)):
        if lexists(path := folder / name) and (path.is_symlink() or not ours(folder)):
            raise InTheWay(path, "was not written by grnopt")
    earlier = manifest(folder)
    earlier.require_replaceable(names, inputs)
    return earlier
