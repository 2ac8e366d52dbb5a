"""Find the parts that installed packages offer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from inspect import isabstract
from typing import Any

import pluggy

from grnopt.errors import InputError, PluginError, nearest
from grnopt.interfaces.hooks import INTERFACE, PluginSpecification
from grnopt.interfaces.part import Part

KINDS = ("method", "screen", "model", "objective", "strategy", "hook", "stage")


@dataclass(frozen=True)
class Offer:
    """A part's class, and the plugin and package that it comes from."""

    part: type[Part]
    plugin: str
    package: str
    version: str


@dataclass
class Registry:
    """The `offers` by kind and name, and why each of the `failures` did not load.

    It is `whole` unless only some plugins were asked for.
    """

    offers: dict[tuple[str, str], list[Offer]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    whole: bool = True

    def names(self, *kinds: str) -> list[str]:
        return sorted({name for kind, name in self.offers if kind in kinds})

    def find(self, kind: str, name: str) -> Offer:
        if clash := self.clash(kind, name):
            raise InputError(clash)
        if (kind, name) not in self.offers:
            known = self.names(kind, "screen") if kind == "method" else self.names(kind)
            raise InputError(" ".join([unknown(kind, name, known), *map(self.failure, self.failures)]))
        return self.offers[kind, name][0]

    def called(self, name: str) -> list[Offer]:
        """The parts of the plugin or package of this name, and any part of this name."""
        if name in self.failures:
            raise PluginError(self.failure(name))
        offers = [offer for offers in self.offers.values() for offer in offers]
        if found := [offer for offer in offers if name in (offer.plugin, offer.package, offer.part.name)]:
            return found
        known = sorted({offer.plugin for offer in offers} | {offer.part.name for offer in offers})
        raise InputError(
            " ".join([unknown("plugin or part", name, known), *map(self.failure, self.failures)])
        )

    def clash(self, kind: str, name: str) -> str | None:
        """What to say if several plugins offer this part."""
        if len(offers := self.offers.get((kind, name), [])) < 2:
            return None
        plugins = " and ".join(f'"{offer.plugin}" (package {offer.package})' for offer in offers)
        return (
            f'The {kind} "{name}" is offered by the plugins {plugins}. Rename or uninstall one, or name the '
            "plugins to load with --plugins."
        )

    def failure(self, plugin: str) -> str:
        return f'Plugin "{plugin}" did not load: {self.failures[plugin].rstrip(".")}.'

    def add(self, entry: EntryPoint) -> None:
        module = entry.load()
        written_for = getattr(module, "GRNOPT_INTERFACE", None)
        if written_for != INTERFACE:
            raise PluginError(
                f"it states no interface version. Put GRNOPT_INTERFACE = {INTERFACE} in {entry.module}."
                if written_for is None
                else f"it was written for interface version {written_for!r}, and this grnopt has version "
                f"{INTERFACE}. Upgrade whichever is older, or uninstall the plugin."
            )
        manager = pluggy.PluginManager("grnopt")
        manager.add_hookspecs(PluginSpecification)
        manager.register(module, entry.name)
        manager.check_pending()
        parts = [part for offered in manager.hook.grnopt_parts() for part in offered]
        if not parts:
            raise PluginError(
                "it offers no parts. List them in `grnopt_parts`, marked with @grnopt.hookimpl."
            )
        for part in parts:
            if not (isinstance(part, type) and issubclass(part, Part) and getattr(part, "kind", "") in KINDS):
                raise PluginError(f"it offers {part!r}, which is no subclass of a {', '.join(KINDS)}.")
            if isabstract(part):
                missing = ", ".join(sorted(part.__abstractmethods__))  # type: ignore[attr-defined]
                raise PluginError(f'its {part.kind} "{part.name}" does not define {missing}.')
        package, version = (entry.dist.name, entry.dist.version) if entry.dist else (entry.module, "")
        for part in parts:
            self.offers.setdefault((part.kind, part.name), []).append(
                Offer(part, entry.name, package, version)
            )


def registry(plugins: Sequence[str] | None = None) -> Registry:
    """Load every installed plugin, or only those named."""
    return _load(None if plugins is None else frozenset(plugins))


@cache
def _load(plugins: frozenset[str] | None) -> Registry:
    installed = sorted(entry_points(group="grnopt"), key=lambda entry: entry.name)
    for name in sorted((plugins or set()) - {entry.name for entry in installed}):
        raise InputError(unknown("plugin", name, [entry.name for entry in installed]))
    found = Registry(whole=plugins is None)
    for entry in installed:
        if plugins is None or entry.name in plugins:
            try:
                found.add(entry)
            except (Exception, SystemExit) as error:  # One broken plugin must not stop the others.
                found.failures[entry.name] = f"{type(error).__name__}: {error}".removeprefix("PluginError: ")
    return found


def part(kind: str, name: str, /, **options: Any) -> Any:
    """An installed part, such as `part("strategy", "least-squares", starts=8)`."""
    return configured(registry().find(kind, name).part, options)


def configured(part: type[Part], options: dict[str, Any]) -> Any:
    for name in sorted(options.keys() - set(option_names(part))):
        raise InputError(unknown(f"option of {part.name}", name, option_names(part)))
    return part(**options)


def option_names(part: type[Part]) -> list[str]:
    return [entry.name for entry in fields(part)]


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    known = list(known)
    hint = f' Did you mean "{match}"?' if (match := nearest(name, known)) else ""
    return f'There is no {what} called "{name}".{hint} The choices are: {", ".join(known) or "none"}.'
