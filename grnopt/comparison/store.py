"""A study's folder: a line of JSON for each finished run, and the tables and page that are made from them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grnopt.comparison.measuring import Record
from grnopt.comparison.standings import Comparison
from grnopt.comparison.study import Study
from grnopt.data.spreadsheet import write_table
from grnopt.errors import InputError
from grnopt.output.locking import drafted, is_empty, locked, require_writable
from grnopt.output.ownership import InTheWay, Manifest, checksums, move
from grnopt.run.fingerprint import plugin_digest

JOURNAL = "finished-runs.jsonl"
TABLES = ("runs", "summary", "tests", "curves")
FILES = (*(f"{name}.tsv" for name in TABLES), "report.html")


@contextmanager
def opened(folder: Path) -> Iterator["Store"]:
    require_writable(folder)
    if not (is_empty(folder) or (folder / JOURNAL).exists()):
        raise InputError(f"{folder} holds files that are no study of grnopt. Choose a new or empty folder.")
    with locked(folder):
        _replaceable(folder)
        (folder / JOURNAL).touch()
        yield Store(folder)


def _replaceable(folder: Path) -> Manifest:
    """The journal lists the checksums of the tables and page. Those of an older one are moved aside."""
    path = folder / JOURNAL
    journal = path.read_bytes() if path.exists() else b""
    if path.is_symlink() or not b'\n{"key"'.startswith(journal[:7]):
        raise InTheWay(path, "was not written by grnopt")
    lists = [line["files"] for line in _lines(journal) if "files" in line]
    manifest = Manifest(folder, {name: lists[-1].get(name) if lists else None for name in FILES if journal})
    manifest.require_replaceable(FILES)
    return manifest


def _lines(journal: bytes) -> Iterator[dict]:
    for line in journal.splitlines():
        # A kill or a full disk leaves half a line.
        with suppress(ValueError, TypeError):
            yield dict(json.loads(line))


@dataclass(frozen=True)
class Store:
    """With no `folder`, it keeps nothing."""

    folder: Path | None

    def current(self, *, retry_failed: bool) -> dict[str, Record]:
        """The latest record of each run, unless a plugin that it used has changed since."""
        if self.folder is None:
            return {}
        records, code = {}, cache(plugin_digest)
        for record in _lines((self.folder / JOURNAL).read_bytes()):
            with suppress(KeyError, TypeError):
                if all(code(plugin) == then for plugin, then in record["code"].items()):
                    records[record["key"]] = record
        return {key: r for key, r in records.items() if not (retry_failed and "failure" in r["measures"])}

    def add(self, key: str, record: Record) -> None:
        if self.folder:
            with (self.folder / JOURNAL).open("a", encoding="utf-8") as journal:
                journal.write("\n" + json.dumps({"key": key} | record))

    def write(self, comparison: Comparison, study: Study) -> None:
        if self.folder:
            from grnopt.comparison.page import page  # Matplotlib is slow to import

            with drafted(self.folder) as draft:
                for name in TABLES:
                    write_table(getattr(comparison, name), draft / f"{name}.tsv")
                (draft / "report.html").write_text(page(comparison, study), encoding="utf-8")
                _replaceable(self.folder).clear()
                self.add("written", {"files": checksums(draft)})
                for name in FILES:
                    move(draft / name, self.folder / name)
