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
from grnopt.output.folder import is_empty, locked, require_writable
from grnopt.run.fingerprint import plugin_digest

JOURNAL = "finished-runs.jsonl"
TABLES = ("runs", "summary", "tests", "curves")


@contextmanager
def opened(folder: Path) -> Iterator["Store"]:
    require_writable(folder)
    if not (is_empty(folder) or (folder / JOURNAL).exists()):
        raise InputError(f"{folder} holds files that are no study of grnopt. Choose a new or empty folder.")
    with locked(folder):
        (folder / JOURNAL).touch()
        yield Store(folder)


@dataclass(frozen=True)
class Store:
    """With no `folder`, it keeps nothing."""

    folder: Path | None

    def current(self, *, retry_failed: bool) -> dict[str, Record]:
        """The latest record of each run, unless a plugin that it used has changed since."""
        if self.folder is None:
            return {}
        records, code = {}, cache(plugin_digest)
        for line in (self.folder / JOURNAL).read_bytes().splitlines():
            # A kill or a full disk leaves half a line.
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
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

            draft = self.folder / ".draft"
            for name in TABLES:
                write_table(getattr(comparison, name), draft)
                draft.replace(self.folder / f"{name}.tsv")
            draft.write_text(page(comparison, study), encoding="utf-8")
            draft.replace(self.folder / "report.html")
