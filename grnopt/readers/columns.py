"""The roles that the user gives to columns with --columns, and the advice that asks for them."""

import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from grnopt.data.names import with_near_matches
from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.grid import cleaned
from grnopt.readers.headings import Role

GivenColumns = str | Iterable[str] | Mapping[str, str | Iterable[str]]


@dataclass(frozen=True)
class Columns:
    """Each role, its heading, in which * stands for any text, and the option that gave them."""

    pairs: tuple[tuple[Role, str, str], ...] = ()

    @classmethod
    def of(cls, given: GivenColumns | None, inputs: Sequence[str], pseudotime: Sequence[str]) -> "Columns":
        pairs = [(Role.INPUT, name, "--inputs") for name in inputs]
        pairs += [(Role.TIME, name, "--pseudotime") for name in pseudotime]
        for entry in re.split(r",\s*(?=\w+=)", spelled_columns(given)) if given else ():
            word, _, name = map(str.strip, entry.partition("="))
            if word.casefold() not in list(Role) or not name:
                raise InputError(f'--columns: write "{entry}" as ROLE=NAME. The roles: {", ".join(Role)}.')
            pairs.append((Role(word.casefold()), cleaned(name), "--columns"))
        return cls(tuple(pairs))

    def among(self, headings: Collection[str]) -> dict[str, Role]:
        """The role of each of these headings that has been given one. Its own name beats a pattern."""
        roles: dict[str, Role] = {}
        for kind, name, option in sorted(self.pairs, key=lambda pair: "*" in pair[1]):
            for heading in _matching(name, headings, option):
                if roles.setdefault(heading, kind) is not kind and "*" not in name:
                    raise InputError(f'"{heading}" is given as {roles[heading]} and as {kind}. Choose one.')
        return roles

    def require_among(self, headings: Collection[str], source: str) -> None:
        for _, name, option in self.pairs:
            if not _matching(name, headings, option):
                raise InputError(
                    f"{option}: {source} has no column "
                    f"{with_near_matches([name], list(headings))}. Choose from {quoted(headings, 12)}."
                )


def spelled_columns(given: GivenColumns) -> str:
    """As the command line takes them."""
    if isinstance(given, Mapping):
        several = {kind: [names] if isinstance(names, str) else names for kind, names in given.items()}
        given = [f"{kind}={name}" for kind, names in several.items() for name in names]
    return given if isinstance(given, str) else ",".join(given)


def advice(kind: Role, *choices: str) -> str:
    """The options that give each of these headings the role, ready to paste."""
    return " or ".join(f"--columns {shlex.quote(f'{kind}={choice}')}" for choice in choices[:4])


def _matching(name: str, headings: Collection[str], option: str) -> list[str]:
    if name in headings:
        return [name]
    name += "*" * (option == "--pseudotime")  # PseudoTime1, PseudoTime2, ... are branches.
    patterns = [part.strip().replace("[", "[[]") for part in name.split(",")]
    found = [[heading for heading in headings if fnmatchcase(heading, pattern)] for pattern in patterns]
    return [heading for matches in found for heading in matches] if all(found) else []
