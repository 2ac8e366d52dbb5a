"""What a run stores as it goes. These files are pickles, so they lie in the user's own cache folder, and
never in a result folder, which someone else may have sent.

A checkpoint only saves time: one that cannot be written or read is done without.
"""

import os
import pickle
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from grnopt.engine.search import Snapshot

#: A search is stored this often, or less if that leaves its steps under so many times the cost of storing.
SNAPSHOT_SECONDS = 2.0
STEPS_TO_STORING = 100
#: An answer is stored only if that is far quicker than working it out again.
BYTES_PER_SECOND = 2e7
LEAST_SECONDS = 4e-3


@dataclass(frozen=True)
class Journal:
    """The finished tasks of one stage. With no `path`, it keeps nothing."""

    path: Path | None

    def read(self) -> dict[int, Any]:
        answers: dict[int, Any] = {}
        if self.path:
            with suppress(OSError):
                whole = 0
                for (position, answer), end in _records(self.path):
                    answers[position], whole = answer, end
                os.truncate(self.path, whole)
        return answers

    def add(self, position: int, answer: Any, seconds: float) -> None:
        if self.path and seconds > LEAST_SECONDS:
            with suppress(Exception):
                if len(record := _record((position, answer))) < BYTES_PER_SECOND * seconds:
                    with self.path.open("ab") as file:
                        file.write(record)

    def beside(self, position: int) -> Path | None:
        """Where one task keeps its searches."""
        return self.path and self.path.with_name(f"{self.path.name}-{position}")


@dataclass
class SearchKeeper:
    """Implements `Keeper` for one task. A worker that cannot see the folder of its `place` stores nothing."""

    deadline: float
    place: Path | None = None
    cut: bool = False
    recalled: bool = False
    files: list[Path] = field(default_factory=list)
    due: float = 0.0

    def recall(self, paused: Snapshot | None) -> Snapshot | None:
        # What follows a search that was cut short depends on the clock, and would not be the same again.
        if self.cut:
            self.place = None
        if self.place is None:
            return paused
        self.files.append(self.place.with_name(f"{self.place.name}-{len(self.files)}"))
        self.due = time.monotonic() + SNAPSHOT_SECONDS
        if paused:
            return paused
        with suppress(OSError):
            for snapshot, _ in _records(self.files[-1]):
                self.recalled = True
                return snapshot
        return None

    def offer(self, snapshot: Callable[[], Snapshot]) -> None:
        if self.place and (began := time.monotonic()) >= self.due:
            with suppress(Exception):
                draft = self.files[-1].with_suffix(".draft")
                draft.write_bytes(_record(snapshot()))
                draft.replace(self.files[-1])
            self.due = began + max(SNAPSHOT_SECONDS, STEPS_TO_STORING * (time.monotonic() - began))


def _record(value: Any) -> bytes:
    packed = cloudpickle.dumps(value)
    return len(packed).to_bytes(8) + zlib.crc32(packed).to_bytes(4) + packed


def _records(path: Path) -> Iterator[tuple[Any, int]]:
    """Each value and where it ends, up to the first that a kill or a full disk has torn."""
    content, end = memoryview(path.read_bytes()), 0
    while end < len(content):
        size, check = int.from_bytes(content[end : end + 8]), int.from_bytes(content[end + 8 : end + 12])
        packed = content[end + 12 : (end := end + 12 + size)]
        if not 0 < size == len(packed) or zlib.crc32(packed) != check:
            return
        yield pickle.loads(packed), end
