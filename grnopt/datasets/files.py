"""Where a public file comes from: the folder GRNOPT_DATA, or a download that is checked and cached."""

import csv
import os
from pathlib import Path
from urllib.parse import quote

from grnopt.engine.cache import cache_folder
from grnopt.errors import GrnoptError, InputError

HOST = "https://raw.githubusercontent.com"
#: Each file's hash, and its address on the host: owner/repository/commit/path.
DOWNLOADS = Path(__file__).with_name("downloads.tsv")


def locate(file: str) -> Path:
    """The local path of a file such as "sos/Exp1.txt"."""
    if folder := os.environ.get("GRNOPT_DATA"):
        path = Path(folder).expanduser() / file
        if not path.is_file():
            raise InputError(f"{path} is missing. Put it there, or point GRNOPT_DATA to another folder.")
        return path
    with DOWNLOADS.open(encoding="utf-8") as lines:
        sources = {row["file"]: row for row in csv.DictReader(lines, delimiter="\t")}
    if file not in sources:
        raise InputError(f"{file} cannot be downloaded. Set GRNOPT_DATA to a folder that holds it.")
    return _download(f"{HOST}/{quote(sources[file]['address'])}", sources[file]["sha256"], file)


def _download(url: str, sha256: str, file: str) -> Path:
    import pooch

    path = cache_folder() / "datasets" / file
    # pooch announces downloads on stderr, and a library should not.
    logger = pooch.get_logger()
    disabled, logger.disabled = logger.disabled, True
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent))
    except (OSError, ValueError) as error:
        raise GrnoptError(
            f"Could not download {url}: {error}\nTry again, or set GRNOPT_DATA to a folder that holds {file}."
        ) from error
    finally:
        logger.disabled = disabled
