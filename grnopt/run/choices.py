"""The parts of a run: what the user chose, or else the method's defaults, with the user's options."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from grnopt.errors import InputError
from grnopt.interfaces.part import Part
from grnopt.run.conformance import require_declared
from grnopt.run.registry import KINDS, Registry, configured, option_names, registry, unknown

#: Chosen in place of a screen, a hook or a stage, this asks for none.
NONE = "none"
DEFAULT_METHOD = "bayes"


class Choices:
    """Checks every name and option at once, so that a slip is reported before any work."""

    def __init__(
        self, registry: Registry, chosen: Mapping[str, Sequence[str | Part]], options: Mapping[str, Any]
    ) -> None:
        self.registry, self.chosen = registry, chosen
        self.used: dict[tuple[str, str], Part] = {}
        #: The stages that changed the fit. The others are idle.
        self.acted: set[str] = set()
        self.options: dict[str, dict[str, Any]] = {}
        for key, value in options.items():
            name, _, option = key.rpartition(".")
            if not name:
                raise InputError(f'Option "{key}" needs the name of its part, as in least-squares.starts=8.')
            self.options.setdefault(name, {})[option] = value

        classes = [offer.part for offers in registry.offers.values() for offer in offers]
        for kind, parts in chosen.items():
            for part in parts:
                if isinstance(part, Part) and part.kind == kind:
                    classes.append(type(part))
                elif not isinstance(part, str):
                    raise InputError(
                        f"The {kind} must be a name or an instance of a {kind}, and not {part!r}."
                    )
                elif part != NONE or kind not in ("screen", "hook", "stage"):
                    registry.find(kind, part)
        for name, given in self.options.items():
            _check(name, given, classes)

    @classmethod
    def of(
        cls,
        *,
        method: str | Part | None = None,
        hooks: str | Part | Sequence[str | Part] | None = None,
        stages: str | Part | Sequence[str | Part] | None = None,
        options: Mapping[str, Any] | None = None,
        plugins: Sequence[str] | None = None,
        **swapped: str | Part | None,
    ) -> "Choices":
        """From the arguments of `infer`. If no method is chosen, the run is a plain recipe."""
        installed = registry(plugins)
        offers = installed.offers
        if isinstance(method, str) and ("method", method) not in offers and ("screen", method) in offers:
            method, swapped["screen"] = None, swapped.get("screen") or method
        elif method is None:
            # With the default's plugin left out on purpose, the parts that were named are the whole method.
            left_out = plugins is not None and ("method", DEFAULT_METHOD) not in offers
            method = None if left_out else DEFAULT_METHOD
        chosen: dict[str, Sequence[str | Part]] = {"method": [method]} if method else {}
        chosen |= {kind: [part] for kind, part in swapped.items() if part is not None}
        for kind, parts in (("hook", hooks), ("stage", stages)):
            if parts is not None:
                chosen[kind] = [parts] if isinstance(parts, str | Part) else parts
        return cls(installed, chosen, options or {})

    def part(self, kind: str, default: str | Part | None, **defaults: Any) -> Any:
        """`defaults` are options for the default part, and the user's options come before them."""
        parts = self.parts(kind, [] if default is None else [default], **defaults)
        return parts[0] if parts else None

    def parts(self, kind: str, default: Sequence[str | Part], **defaults: Any) -> list[Any]:
        chosen = [part for part in self.chosen.get(kind, default) if part != NONE]
        return [self.named(kind, part, **(defaults if part in default else {})) for part in chosen]

    def named(self, kind: str, part: str | Part, **defaults: Any) -> Any:
        cls = self.registry.find(kind, part).part if isinstance(part, str) else type(part)
        given = _own(cls, self.options.get(cls.name, {}))
        built = configured(cls, defaults | given) if isinstance(part, str) else replace(part, **given)
        require_declared(built)
        self.used[kind, cls.name] = built
        return built

    def stages(self, default: Sequence[str | Part]) -> list[str | Part]:
        """Those that the user chose, or else the method's, less any whose plugin was left out."""
        if "stage" in self.chosen:
            return [stage for stage in self.chosen["stage"] if stage != NONE]
        whole = self.registry.whole
        stages = [s for s in default if whole or isinstance(s, Part) or ("stage", s) in self.registry.offers]
        for name in (stage for stage in stages if isinstance(stage, str)):
            self.registry.find("stage", name)
        return stages

    def unused(self) -> list[str]:
        """What the user asked for and the method had no use for."""
        kinds, names = {kind for kind, _ in self.used}, {name for _, name in self.used}
        parts = [
            f"the chosen {kind}"
            for kind, given in self.chosen.items()
            if set(given) - {NONE} and kind not in kinds
        ]
        return parts + [f"the options of {name}" for name in self.options if name not in names]

    def record(self) -> list[dict[str, Any]]:
        """The parts that were used, for `run.json`."""
        return [
            {
                "kind": kind,
                "name": name,
                "options": {key: _plain(value) for key, value in part.options.items()},
                "about": part.about(),
                "procedure": part.procedure.format_map(part.options),
                "citation": part.citation,
            }
            | ({"idle": name not in self.acted} if kind == "stage" else {})
            for (kind, name), part in sorted(self.used.items(), key=lambda item: KINDS.index(item[0][0]))
        ]

    def plugins(self) -> dict[str, tuple[str, str]]:
        """The package and version of each plugin whose parts have been used so far."""
        return {
            offer.plugin: (offer.package, offer.version)
            for key, part in self.used.items()
            for offer in self.registry.offers.get(key, [])
            if type(part) is offer.part
        }


def _own(part: type[Part], given: Mapping[str, Any]) -> dict[str, Any]:
    """A method and a screen or model may share a name, and each takes the options that it has."""
    return {name: value for name, value in given.items() if name in option_names(part)}


def _check(name: str, given: Mapping[str, Any], classes: Sequence[type[Part]]) -> None:
    namesakes = [part for part in classes if part.name == name]
    if not namesakes:
        raise InputError(unknown("part", name, sorted({part.name for part in classes})))
    known = [option for part in namesakes for option in option_names(part)]
    for option in given:
        if option not in known:
            raise InputError(unknown(f"option of {name}", option, known))
    for part in namesakes:
        configured(part, _own(part, given))


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    return getattr(value, "__qualname__", type(value).__qualname__)
