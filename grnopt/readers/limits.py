"""The largest input that is read, and how much a file holds before it is read."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from grnopt.errors import InputError

LIMITS = {"bytes": 2 * 10**9, "genes": 500_000, "samples": 10_000, "values": 200_000_000}
_CELL_BYTES = 50
_MARKS = (b"\n", b"\t", b",", b";", b"|", b" ", b"  ")
SMALLER = "Keep only the genes and samples that you need."


def require_size(name: str, **counts: int) -> None:
    counts.setdefault("values", counts.get("genes", 0) * counts.get("samples", 0))
    for what, count in counts.items():
        if count > (limit := LIMITS[what]):
            raise InputError(f"{name} has at least {count:,} {what}, and the limit is {limit:,}. {SMALLER}")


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


def measured(stream: io.BufferedIOBase, name: str) -> tuple[bytes, int]:
    """The content and its number of cells. It is measured first, so that too much is never held.

    Text has a cell for each line and each use of its commonest separator. A workbook says what it spans.
    """
    marks, values = np.zeros(len(_MARKS), int), 0
    if stream.read(4) == b"PK\x03\x04":
        archive = zipfile.ZipFile(stream)
        for sheet in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            if end := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)', archive.open(sheet).read(4000)):
                values += int(end[2]) * sum((code - 64) * 26**at for at, code in enumerate(end[1][::-1]))
        require_size(name, bytes=sum(member.file_size for member in archive.infolist()), values=values)
    else:
        while chunk := stream.read(1 << 20):
            marks += [chunk.count(mark) if mark[:1] in chunk else 0 for mark in _MARKS]
            # Spaces that align columns separate nothing.
            values = int(marks[0] + max(*marks[1:-2], marks[-2] - 2 * marks[-1]))
            require_size(name, bytes=stream.tell(), values=values)
    stream.seek(0)
    return stream.read(), values
