"""Which checks apply to which part."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from traceback import extract_tb
from typing import Any

from grnopt.errors import GrnoptError, InputError, PluginError
from grnopt.interfaces.part import Part
from grnopt.testing import hooks, methods, models, objectives, parts, screens, strategies

BY_KIND: dict[str, tuple[Callable[[Any], None], ...]] = {
    "method": methods.CHECKS,
    "screen": screens.CHECKS,
    "model": models.CHECKS,
    "objective": objectives.CHECKS,
    "strategy": strategies.CHECKS,
    "hook": hooks.CHECKS,
}


@dataclass(frozen=True)
class Check:
    """One clause of the contract, for one part. Calling it raises an error if the part breaks the clause."""

    part: Part
    clause: Callable[[Any], None]

    def __str__(self) -> str:
        return self.clause.__name__.replace("_", " ")

    def __call__(self) -> None:
        self.clause(self.part)

    def failure(self) -> str | None:
        """Run the check, and say why it failed, or give None if it passed."""
        try:
            self()
        except GrnoptError as error:
            return str(error)
        except Exception as error:  # A part may fail in any way, and the other checks should still run.
            place = extract_tb(error.__traceback__)[-1]
            return f"{type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"
        return None


def checks(part: Part) -> list[Check]:
    """The checks for this part, with these options. Listing them runs none."""
    if not (isinstance(part, Part) and getattr(part, "kind", "") in BY_KIND):
        raise InputError(f"Cannot check {part!r}. Give an instance of a {', '.join(BY_KIND)}.")
    return [Check(part, clause) for clause in parts.CHECKS + BY_KIND[part.kind]]


def check(part: Part) -> None:
    """Run all of a part's checks, and raise a `PluginError` that lists those that fail."""
    if failures := [f"- {each}: {why}" for each in checks(part) if (why := each.failure())]:
        raise PluginError("\n".join([f'The {part.kind} "{part.name}" breaks its contract:', *failures]))
