"""The settings that decide a run's result: checked, recorded, and written as the command that repeats it."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grnopt.data.dataset import LOG_BASES, Dataset
from grnopt.errors import InputError
from grnopt.interfaces.part import Part
from grnopt.interfaces.screen import Knowledge
from grnopt.readers.perturbations import mutant_entries
from grnopt.run.choices import Choices
from grnopt.run.fingerprint import digest
from grnopt.run.knowledge import Edges, Names, Window

PARTS = ("method", "screen", "model", "objective", "strategy", "hooks", "stages")
PATHS = (
    "files",
    "gold",
    "hold_out_groups",
    "network",
    "prior",
    "samples",
    "knockouts",
    "knockdowns",
    "steady",
    "symbols",
)
PATHS_OR_NAMES = ("genes", "subset", "regulators", "inputs")
#: On the command line these are given once for each item, and other lists are joined by commas.
REPEATED = {"hooks": "--hook", "stages": "--stage", "series": "--series", "mutants": "--mutant"}


@dataclass(frozen=True, eq=False)
class Settings:
    """As `infer` takes them."""

    method: str | Part | None
    screen: str | Part | None
    model: str | Part | None
    objective: str | Part | None
    strategy: str | Part | None
    hooks: Sequence[str | Part] | None
    stages: Sequence[str | Part] | None
    options: Mapping[str, Any]
    fit: bool
    validate: bool
    regulators: Names | None
    network: Edges | None
    prior: Edges | None
    stimulus: Window | None
    fdr: float | None
    corrections: bool
    seed: int
    evaluations: int | None
    time_limit: float | None
    plugins: Sequence[str] | None

    def __post_init__(self) -> None:
        if self.seed is None:
            raise InputError("seed is None, and every run is seeded. Give a whole number from 0 up.")
        require_counts(seed=(self.seed, 0), evaluations=(self.evaluations, 1))
        if self.fdr is not None and not (isinstance(self.fdr, Real) and 0 < self.fdr <= 1):
            raise InputError(f"--fdr is {self.fdr!r}. Give a rate above 0 and up to 1, such as 0.05.")
        if self.time_limit is not None and not (isinstance(self.time_limit, Real) and self.time_limit > 0):
            raise InputError(f"--time-limit is {self.time_limit!r}. Give a number of seconds above 0.")
        for name in ("fit", "validate", "corrections"):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise InputError(f"{name} is {getattr(self, name)!r}. Give true or false.")

    def choices(self) -> Choices:
        return Choices.of(**{name: getattr(self, name) for name in (*PARTS, "options", "plugins")})

    def fingerprint(self, data: Dataset, knowledge: Knowledge) -> dict[str, str]:
        """A digest of each thing that a resumed run must share with the first. The time limit may change."""
        shared = {
            name: getattr(self, name)
            for name in (*PARTS, "fit", "validate", "fdr", "corrections", "seed", "evaluations")
        }
        named = {"data": data, "options": {key: _text(value) for key, value in self.options.items()}}
        known = {name: getattr(knowledge, name) for name in ("regulators", "network", "stimulus")}
        known["prior"] = knowledge.regulons
        return {name: digest(value) for name, value in (named | shared | known).items()}

    def record(self, knowledge: Knowledge) -> dict[str, Any]:
        """For `run.json`."""
        allowed = {
            *knowledge.regulators,
            *(() if knowledge.regulons is None else knowledge.regulons.regulator.unique()),
        }
        return {
            "fit": bool(self.fit),
            "validate": bool(self.validate),
            "regulators": sorted(allowed) if knowledge.listed else None,
            "network": None if self.network is None else _file_name("network", self.network),
            "prior": None if self.prior is None else _file_name("prior", self.prior),
            "stimulus": knowledge.stimulus,
            "fdr": self.fdr and float(self.fdr),
            "corrections": bool(self.corrections),
            "evaluations": self.evaluations and int(self.evaluations),
            "time_limit": float(self.time_limit)
            if self.time_limit and np.isfinite(self.time_limit)
            else None,
        }

    def inputs(self) -> dict[str, str]:
        """The SHA-256 of each file, or table, that was given beside the data."""
        hashes = {}
        for role in ("regulators", "network", "prior"):
            source = getattr(self, role)
            if isinstance(source, pd.DataFrame):
                hashes[_file_name(role, source)] = digest(source)
            elif _is_file(source):
                hashes[Path(source).name] = hashlib.sha256(Path(source).read_bytes()).hexdigest()
        return hashes

    def command(self, data: Dataset, folder: Path | None) -> list[str]:
        """The command that repeats the run among its files. A table that came from no file gets a name."""
        read_with: dict[str, Any] = {
            "scale": data.scale if data.scale in LOG_BASES else None,
            **data.read_with,
        }
        if data.left_out and not _is_file(read_with.get("genes")):
            read_with["genes"] = data.genes
        files = [f"./{name}" if name.startswith("-") else name for name in data.files]
        words = [
            "grnopt",
            "infer",
            *(files or ["data.csv"]),
            "-o",
            folder.resolve().name if folder else "out",
        ]
        skipped = ("options", "fit", "validate", "corrections")
        given = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.name not in skipped}
        for name, value in (read_with | given).items():
            if value is not None:
                words += _arguments(name, value)
        for key, value in (dict(self._own_options()) | dict(self.options)).items():
            words += [] if value is None else ["--set", f"{key}={_text(value)}"]
        words += ["--no-corrections"] * (not self.corrections)
        return words + ["--no-fit"] * (not self.fit) + ["--validate"] * bool(self.validate)

    def _own_options(self) -> Iterator[tuple[str, Any]]:
        """What differs from the defaults in the parts that were given as objects."""
        for name in PARTS:
            for part in _listed(getattr(self, name)):
                for entry in fields(part) if isinstance(part, Part) else ():
                    if digest(value := getattr(part, entry.name)) != digest(entry.default):
                        yield f"{part.name}.{entry.name}", value


def require_counts(**counts: tuple[int | None, int]) -> None:
    for name, (value, least) in counts.items():
        if value is not None and not (isinstance(value, Integral) and value >= least):
            raise InputError(f"--{name} is {value!r}. Give a whole number from {least} up.")


def located(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings of a TOML file, with its paths starting from its `folder`."""

    def place(key: str, value: Any) -> Any:
        if key in PATHS and isinstance(value, list):
            return [place(key, item) for item in value]
        if isinstance(value, str | Path) and (
            key in PATHS or (key in PATHS_OR_NAMES and _is_file(folder / value))
        ):
            return folder / value
        return value

    return {key: place(key, value) for key, value in settings.items()}


def _arguments(name: str, value: Any) -> list[str]:
    if name == "mutants" and isinstance(value, Mapping):
        value = [":".join(map(str, entry)) for entry in mutant_entries(value)]
    if name in REPEATED:
        return [word for item in _listed(value) or ["none"] for word in (REPEATED[name], _text(item))]
    if name in PATHS or (name in PATHS_OR_NAMES and (_is_file(value) or isinstance(value, pd.DataFrame))):
        text = _file_name(name, value)
    else:
        text = (":" if name == "stimulus" else ",").join(map(_text, _listed(value)))
    return ["--" + name.replace("_", "-"), text]


def _listed(value: Any) -> list[Any]:
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return json.dumps(value, default=str)
    return value.name if isinstance(value, Part) else str(getattr(value, "__qualname__", value))


def _is_file(value: Any) -> bool:
    # Unlike pathlib, this takes a long list of genes for no file, and does not raise.
    return isinstance(value, str | PathLike) and isfile(value)  # noqa: PTH113


def _file_name(role: str, source: Any) -> str:
    return Path(source).name if isinstance(source, str | PathLike) else f"{role}.tsv"
