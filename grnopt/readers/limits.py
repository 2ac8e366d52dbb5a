"""The largest input that is read, and how much a file holds before it is read."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from grnopt.errors import InputError

LIMITS = {"bytes": 2 * 10**9, "genes": 500_000, "samples": 10_000, "values": 200_000_000}
_CELL_BYTES = 50
SMALLER = "Keep only the genes and samples that you need."


def require_size(name: str, **counts: int) -> None:
    counts.setdefault("values", counts.get("genes", 0) * counts.get("samples", 0))
    for what, count in counts.items():
        if count > LIMITS[what]:
            raise InputError(
                f"{name} has at least {count:,} {what}, and the limit is {LIMITS[what]:,}. {SMALLER}"
            )


@contextmanager
def refusing_exhaustion() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(f"The data does not fit in this machine's memory. {SMALLER}") from None


def require_memory(name: str, values: int) -> None:
    """Refuse at once the cells of text that could not all be held, at the least that each takes."""
    import psutil

    cap = psutil.Process().rlimit(psutil.RLIMIT_AS)[0] if psutil.LINUX else -1
    if _CELL_BYTES * values > min(psutil.virtual_memory().total, cap if cap > 0 else float("inf")):
        raise InputError(f"{name} has {values:,} values, too many for this machine's memory. {SMALLER}")


def text_extent(chunks: Iterable[bytes], name: str) -> tuple[int, int]:
    """The bytes of a text, and its cells: one for each line and each use of its commonest separator."""
    size, marks = 0, Counter[bytes]()
    for chunk in chunks:
        size += len(chunk)
        marks.update(
            {mark: chunk.count(mark) for mark in (b"\n", b"\t", b",", b";", b"|", b" ") if mark in chunk}
        )
        # Spaces that align columns separate nothing.
        marks[b" "] -= 2 * chunk.count(b"  ") if b" " in chunk else 0
        values = marks[b"\n"] + max(count for mark, count in marks.items() if mark != b"\n")
        require_size(name, bytes=size, values=values)
    return size, values


def workbook_extent(path: Path, name: str) -> tuple[int, int]:
    """The unpacked bytes of a workbook, and the cells that its sheets say they span."""
    with zipfile.ZipFile(path) as archive:
        size, values = sum(member.file_size for member in archive.infolist()), 0
        for sheet in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            if end := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)', archive.open(sheet).read(4000)):
                values += int(end[2]) * sum((code - 64) * 26**at for at, code in enumerate(end[1][::-1]))
    require_size(name, bytes=size, values=values)
    return size, values
