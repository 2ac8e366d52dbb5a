"""Claim a result folder for a run, and find what an interrupted run of the same command left."""

import json
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from grnopt.data.atomic import atomic_write
from grnopt.engine.cache import cache_folder
from grnopt.errors import InputError
from grnopt.output.folder import PENDING, holds_result, pending_run, require_room
from grnopt.output.locking import UNFINISHED, is_unfinished, locked, mark_unfinished
from grnopt.output.ownership import InputFiles, InTheWay
from grnopt.run.fingerprint import digest

#: The checkpoints of a run that nobody takes up again are deleted after this long.
KEPT_SECONDS = 60 * 24 * 3600


@contextmanager
def claimed(
    folder: Path,
    fingerprint: Mapping[str, str],
    versions: Mapping[str, str],
    inputs: InputFiles,
    *,
    force: bool,
) -> Iterator[Path]:
    """Yields the folder of the run's checkpoints, which are deleted once the block has ended well."""
    require_room(folder, force=force)
    with locked(folder):
        require_room(folder, force=force, inputs=inputs)
        pending = pending_run(folder)
        changed = [
            name for name in fingerprint if pending and pending["fingerprint"].get(name) != fingerprint[name]
        ]
        if changed and not force:
            raise InputError(
                f"{folder} holds an unfinished run, which differs from this one in: {', '.join(changed)}. "
                "Repeat that command to carry on, choose another folder, or pass --force to start again."
            )
        if pending and changed:
            shutil.rmtree(_checkpoints(pending, versions), ignore_errors=True)
        fresh = not pending or bool(changed)
        if pending is None or changed:
            pending = {"token": secrets.token_hex(16), "fingerprint": fingerprint}
            with atomic_write(folder / PENDING) as draft:
                draft.write_text(json.dumps(pending))
        if not holds_result(folder):
            mark_unfinished(folder)
        checkpoints = _checkpoints(pending, versions)
        with suppress(OSError):
            _prepare(checkpoints)
        try:
            yield checkpoints
        except InTheWay:
            # The work is kept, for the same command to finish once that file has been moved.
            raise
        except Exception as error:
            # A run that was refused, or that failed at once, must not stand in the way of the corrected one.
            if fresh and (isinstance(error, InputError) or not any(checkpoints.glob("*"))):
                shutil.rmtree(checkpoints, ignore_errors=True)
                (folder / PENDING).unlink(missing_ok=True)
                if is_unfinished(folder) and not holds_result(folder):
                    (folder / UNFINISHED).unlink()
            raise
        shutil.rmtree(checkpoints, ignore_errors=True)


def _checkpoints(pending: Mapping[str, Any], versions: Mapping[str, str]) -> Path:
    """Named by a digest, so that nothing in the result folder can point elsewhere."""
    return cache_folder().absolute() / "checkpoints" / digest(pending, versions)[:32]


def _prepare(checkpoints: Path) -> None:
    checkpoints.parent.mkdir(mode=0o700, exist_ok=True)
    checkpoints.mkdir(exist_ok=True)
    for other in checkpoints.parent.glob("[0-9a-f]" * len(checkpoints.name)):
        if other != checkpoints and other.stat().st_mtime < time.time() - KEPT_SECONDS:
            shutil.rmtree(other, ignore_errors=True)
