"""Which checks apply to which part."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import getmodule
from pathlib import Path
from traceback import extract_tb
from typing import Any

from grnopt.errors import GrnoptError, InputError, PluginError
from grnopt.interfaces.part import Part
from grnopt.interfaces.strategy import Strategy
from grnopt.testing import hooks, methods, models, objectives, parts, screens, stages, strategies

BY_KIND: dict[str, tuple[Callable[[Any], None], ...]] = {
    "method": methods.CHECKS,
    "screen": screens.CHECKS,
    "model": models.CHECKS,
    "objective": objectives.CHECKS,
    "strategy": strategies.CHECKS,
    "hook": hooks.CHECKS,
    "stage": stages.CHECKS,
}
#: The clauses that only some parts can be asked: to which, and why not to the others.
CONDITIONS: dict[Callable[[Any], None], tuple[Callable[[Any], bool], str]] = {
    objectives.residuals_make_up_the_loss: (lambda part: part.offers_residuals, "it offers no residuals"),
    strategies.reseeds_within_narrowed_bounds: (
        lambda part: type(part).reseed is not Strategy.reseed,
        "it has no `reseed`, so hooks that reseed will refuse it",
    ),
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
            frames, source = extract_tb(error.__traceback__), getmodule(type(self.part))
            own = [frame for frame in frames if frame.filename == getattr(source, "__file__", None)]
            place = (own or frames)[-1]
            return f"{type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"
        return None


def checks(part: Part) -> list[Check]:
    """The checks for this part, with these options. Listing them runs none."""
    return [each for each, why in listed_checks(part) if not why]


def listed_checks(part: Part) -> list[tuple[Check, str | None]]:
    """Every check of this kind of part, and why it is skipped, if it is."""
    if not (isinstance(part, Part) and getattr(part, "kind", "") in BY_KIND):
        raise InputError(f"Cannot check {part!r}. Give an instance of a {', '.join(BY_KIND)}.")
    return [(Check(part, clause), _skipped(part, clause)) for clause in parts.CHECKS + BY_KIND[part.kind]]


def _skipped(part: Part, clause: Callable[[Any], None]) -> str | None:
    applies, why = CONDITIONS.get(clause, (lambda _: True, ""))
    return None if applies(part) else why


def check(part: Part) -> None:
    """Run all of a part's checks, and raise a `PluginError` that lists those that fail."""
    if failures := [f"- {each}: {why}" for each in checks(part) if (why := each.failure())]:
        raise PluginError("\n".join([f'The {part.kind} "{part.name}" breaks its contract:', *failures]))
