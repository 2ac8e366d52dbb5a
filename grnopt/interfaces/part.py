"""What all parts share: a name, and options that are checked once, where they are declared."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from inspect import getdoc
from types import GenericAlias
from typing import Annotated, Any, ClassVar, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from grnopt.errors import InputError
from grnopt.interfaces.findings import Findings


def option(default: Any, about: str, **limits: float) -> Any:
    """Declare an option of a part. `limits` are any of `gt`, `ge`, `lt` and `le`."""
    return field(default=default, kw_only=True, metadata={"about": about, "limits": limits})


@dataclass(frozen=True)
class Part:
    """A frozen dataclass whose fields are its options. Text is converted to each field's type."""

    kind: ClassVar[str]
    name: ClassVar[str]
    #: What it did, as a sentence for a paper's methods section, in which `{option}` stands for that option.
    procedure: ClassVar[str] = ""
    #: The publication that this sentence should cite.
    citation: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" not in vars(cls):
            cls.name = cls.__name__.lower()

    def __post_init__(self) -> None:
        part: type = type(self)
        for name, adapter in _adapters(part).items():
            value = getattr(self, name)
            try:
                object.__setattr__(self, name, adapter.validate_python([value])[0])
            except ValidationError as error:
                reason = error.errors()[0]["msg"].replace("Input", "it", 1)
                raise InputError(f"Option {self.name}.{name} cannot be {value!r}: {reason}.") from None

    def findings(self, fit: Any) -> Findings:
        """What this part adds to a recipe's result, from the finished `grnopt.Fit`."""
        return Findings()

    @classmethod
    def about(cls) -> str:
        """The first line of the class's docstring."""
        return (getdoc(cls) or "").partition("\n")[0]

    @property
    def options(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}


@cache
def _adapters(part: Any) -> Mapping[str, TypeAdapter[Any]]:
    hints = get_type_hints(part)
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    # Each is checked as a list of one, since pydantic takes no config for a bare dataclass, such as a part.
    limited: dict[str, Any] = {
        entry.name: GenericAlias(
            list, Annotated[hints[entry.name], Field(**entry.metadata.get("limits", {}))]
        )
        for entry in fields(part)
    }
    return {name: TypeAdapter(hint, config=config) for name, hint in limited.items()}
