"""Which files grnopt may remove or replace: those whose checksums prove that it wrote them, and no input."""

import hashlib
import logging
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from os import PathLike
from os.path import isfile, lexists
from pathlib import Path

from grnopt.errors import InputError

#: Files that are listed with no checksum may have been edited, so they move to a new folder of this name.
EARLIER = "earlier"


class InTheWay(InputError):
    """A file must be moved before its folder can be written."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} {reason}, so it is left as it is. Move it away, or choose another folder.")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): checksum(path) for path in files}


@dataclass(frozen=True)
class InputFiles:
    """What a command reads: files at `paths`, and others that are known only by their `checksums`."""

    paths: Collection[Path] = ()
    checksums: Collection[str] = ()

    @classmethod
    def among(cls, options: Iterable[object], sources: Mapping[str, str]) -> "InputFiles":
        """The `options` that name files, and the rest of the `sources`, which map names to checksums."""
        values = [v for option in options for v in (option if isinstance(option, list | tuple) else [option])]
        # Unlike pathlib, this takes a long list of genes for no file, and does not raise.
        paths = [Path(v) for v in values if isinstance(v, str | PathLike) and isfile(v)]  # noqa: PTH113
        names = {path.name for path in paths}
        return cls(paths, [value for name, value in sources.items() if name not in names])

    def __contains__(self, path: Path) -> bool:
        if any(given.exists() and path.samefile(given) for given in self.paths):
            return True
        return bool(self.checksums) and checksum(path) in self.checksums


@dataclass(frozen=True)
class Manifest:
    """The `files` that grnopt wrote in a `folder`, each with its checksum, or None if none was kept."""

    folder: Path
    files: Mapping[str, str | None]

    def require_replaceable(self, names: Iterable[str], inputs: InputFiles | None = None) -> None:
        """Refuse unless all the listed files can go, and files of these `names` can then be written."""
        for name in sorted({*self.files, *names}):
            path = self.folder / name
            if path.parent != self.folder and lexists(path.parent) and not _is_own_folder(path.parent):
                raise InTheWay(path.parent, "is not a folder that grnopt made")
            if not lexists(path):
                continue
            if name not in self.files or path.is_symlink() or not path.is_file():
                raise InTheWay(path, "was not written by grnopt")
            if inputs and path in inputs:
                raise InTheWay(path, "is an input of this run")
            if self.files[name] not in (None, checksum(path)):
                raise InTheWay(path, "has changed since grnopt wrote it")

    def clear(self) -> None:
        """Empty the places of files that were found replaceable, in the order of the list."""
        numbered = (self.folder / (f"{EARLIER}-{n}" if n > 1 else EARLIER) for n in count(1))
        earlier = next(folder for folder in numbered if not lexists(folder))
        for name, proof in self.files.items():
            path = self.folder / name
            if proof:
                path.unlink(missing_ok=True)
            elif path.exists():
                move(path, earlier / name)
            if path.parent != self.folder:
                with suppress(OSError):
                    path.parent.rmdir()
        if earlier.exists():
            logging.getLogger(__name__).warning(
                "The earlier files have no checksums, so they are in %s.", earlier
            )


def move(path: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    path.replace(place)


def _is_own_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
