"""Settings from the command line, over those of a TOML file."""

import json
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from grnopt.errors import InputError


def merged(given: dict[str, Any], config: Path | None) -> dict[str, Any]:
    """A file's plain keys are the command's options, and each of its tables holds one part's options.

    Its paths start from its own folder.
    """
    from grnopt.run.registry import unknown
    from grnopt.run.settings import located

    settings: dict[str, Any] = {}
    options: dict[str, Any] = {}
    for key, value in _read(config).items():
        name = key.replace("-", "_")
        if isinstance(value, dict):
            options |= {f"{key}.{option}": setting for option, setting in value.items()}
        elif name in given and name != "options":
            settings[name] = value
        else:
            raise InputError(f"{config}: {unknown('setting', key, sorted(given.keys() - {'options'}))}")
    if config:
        settings = located(settings, config.parent)
    for text in given["options"] or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f'--set "{text}" has no value. Write PART.OPTION=VALUE.')
        options[key.strip()] = _value(value.strip())
    settings |= {name: value for name, value in given.items() if value not in (None, [], ())}
    if isinstance(settings.get("plugins"), str):
        settings["plugins"] = [name.strip() for name in settings["plugins"].split(",")]
    return settings | {"options": options}


def _value(text: str) -> Any:
    """A part converts text to its option's type. Only a list, as in [1, 2], needs reading first."""
    with suppress(ValueError):
        if text.startswith("["):
            return json.loads(text)
    return text


def _read(config: Path | None) -> dict[str, Any]:
    try:
        return tomllib.loads(config.read_text(encoding="utf-8-sig")) if config else {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {config} as TOML: {error}.") from None
