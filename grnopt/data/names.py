"""Lists of gene names."""

import re
from collections.abc import Iterable
from pathlib import Path

from grnopt.errors import InputError, nearest


def read_names(source: str | Path | Iterable[str]) -> tuple[str, ...]:
    if isinstance(source, str | Path):
        text = Path(source).read_text() if Path(str(source)[:250]).is_file() else str(source)
        source = re.split(r"[,\n]", text)
    return tuple(dict.fromkeys(name.strip() for name in source if name.strip()))


def require_known(names: Iterable[str], genes: Iterable[str], where: str) -> None:
    known = set(genes)
    if unknown := [name for name in dict.fromkeys(names) if name not in known]:
        listed = ", ".join(f'"{name}" (nearest: {nearest(name, known)})' for name in unknown[:5])
        raise InputError(f"{where}: not in the data: {listed}.")
