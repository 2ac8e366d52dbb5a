"""The keys of a study file, checked, and its grids spelt out."""

import itertools
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import (
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StrictBool,
    TypeAdapter,
    ValidationError,
)

from grnopt.data.dataset import Dataset
from grnopt.errors import InputError
from grnopt.interfaces.part import Part
from grnopt.run.registry import unknown

Edges = str | Path | pd.DataFrame
#: Methods share these, so a method cannot set them.
BUDGET = {
    "seeds": PositiveInt | Annotated[list[NonNegativeInt], Field(min_length=1)],
    "evaluations": PositiveInt,
    "seconds": PositiveFloat,
}
#: A method's setting comes before a data set's, and that before the study's.
SHARED = {
    "validate": bool,
    "threshold": float,
    "regulators": StrictBool | str | Path | list[str],
    "stimulus": StrictBool | str | tuple[float, float],
    "network": StrictBool | Edges,
    "prior": StrictBool | Edges,
    "fdr": Annotated[float, Field(gt=0, le=1)],
    "corrections": bool,
}
#: These go to `infer` as they are.
PASSED = ("fdr", "corrections")
PARTS = dict.fromkeys(("method", "screen", "model", "objective", "strategy"), str | Part)
METHOD = PARTS | {"hooks": str | list[str | Part], "stages": str | list[str | Part], "fit": bool} | SHARED
SOURCE = {
    "load": str,
    "files": str | Path | list[str | Path],
    "data": Dataset,
    "gold": Edges | Annotated[list[str], Field(max_length=0)],
    "hold_out": Annotated[float, Field(gt=0, lt=1)],
    "hold_out_groups": str | Path | dict[str, Any],
    "within_gold": bool,
    "subset": str | Path | list[str],
    "most_variable": Annotated[int, Field(ge=2)],
    "until": float,
    "group": str,
}
DATA = SOURCE | BUDGET | SHARED
STUDY = {"title": str, "measures": list[str], "methods": dict, "data": dict} | BUDGET | SHARED


def read_study(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read it as TOML: {error}.") from None


@contextmanager
def within(place: str) -> Iterator[None]:
    """Say where in the study an error lies."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def checked(table: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    settings = {}
    for key, value in table.items():
        if key not in keys:
            raise InputError(unknown("setting", key, keys))
        try:
            settings[key] = TypeAdapter(keys[key] | None, config=config).validate_python(value)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].replace("Input", "it", 1)
            raise InputError(f"{key} cannot be {value!r}: {reason}.") from None
    return {key: value for key, value in settings.items() if value is not None}


def variants(name: str, entry: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """A label and flat settings for each point of an entry's grid."""
    if not isinstance(entry, Mapping) or not isinstance(entry.get("grid", {}), Mapping):
        raise InputError("an entry, and its grid, must be a table of settings.")
    grid = _flat(entry.get("grid", {}))
    fixed = _flat({key: value for key, value in entry.items() if key != "grid"})
    for key, values in grid.items():
        if not isinstance(values, list | tuple | range) or not values:
            raise InputError(f"the grid's {key} is {values!r}. Give a list of values.")
    for values in itertools.product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        shown = [f"{key.removeprefix(f'{name}.')}={_shown(value)}" for key, value in point.items()]
        yield " ".join([name, *shown]), fixed | point


def _flat(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `part.option = 1` as a table, and a quoted key as it is. Both mean the same."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and key not in ("mutants", "columns", "hold_out_groups"):
            prefix = "" if key == "options" else f"{key}."
            flat |= {prefix + inner: item for inner, item in _flat(value).items()}
        else:
            flat[key] = value
    return flat


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "+".join(map(_shown, value)) or "none"
    return str(value).lower() if isinstance(value, bool) else str(getattr(value, "name", value))
