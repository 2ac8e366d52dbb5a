"""`run.json`, which says what a folder holds, and proves that grnopt wrote it."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from grnopt.errors import InputError
from grnopt.output.ownership import Manifest, checksum, checksums

FORMAT = 2
RUN = "run.json"
#: Every format has these. Another program's file of the same name does not.
KEYS = {"format": int, "files": list | dict, "genes": list, "notes": list, "warnings": list}
#: A listed name cannot lead out of the folder, or to a hidden file.
NAME = r"\w+\.\w+|(model|tables|figures)/[^/\\]+\.(tsv|svg)"


def write_record(record: dict[str, Any], folder: Path) -> None:
    """Add the checksums of the folder's files, and of the record itself."""
    record = {"format": FORMAT, **record, "files": checksums(folder)}
    text = json.dumps(record | {"checksum": _own_checksum(record)}, indent=1, ensure_ascii=False)
    (folder / RUN).write_text(text + "\n", encoding="utf-8")


def read_record(folder: Path) -> dict[str, Any] | None:
    """None if the folder has no record of ours. Format 1 kept no checksums, so its files have None."""
    try:
        record = json.loads((folder / RUN).read_bytes())
        if not all(isinstance(record[key], kind) for key, kind in KEYS.items()):
            return None
        files = record["files"] if isinstance(record["files"], dict) else dict.fromkeys(record["files"])
        if record["format"] <= FORMAT:
            files = {name: proof for name, proof in files.items() if re.fullmatch(NAME, name)}
            return record | {"files": files} if "network.tsv" in files else None
    except (OSError, KeyError, TypeError, ValueError):
        return None
    raise InputError(f"{folder} was written by a newer grnopt. Upgrade to use it.")


def manifest(folder: Path) -> Manifest:
    """The files of the folder's result, with `run.json` last."""
    if (record := read_record(folder)) is None:
        return Manifest(folder, {})
    if "checksum" not in record:
        return Manifest(folder, dict.fromkeys([*record["files"], RUN]))
    proof = record.pop("checksum")
    return Manifest(
        folder, record["files"] | {RUN: checksum(folder / RUN) if proof == _own_checksum(record) else proof}
    )


def _own_checksum(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record).encode()).hexdigest()
