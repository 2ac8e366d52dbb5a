"""From the names that users give to the data's genes, and the names that match nothing."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from grnopt.data.wording import examples, listed
from grnopt.errors import InputError, nearest

_SHOWN = 10
_VERSIONED = re.compile(r"(ENS[A-Z]*\d+)\.\d+")


def aliases(genes: Iterable[str], symbols: Mapping[str, str]) -> dict[str, list[str]]:
    """The genes that each name stands for: an identifier for itself, and a symbol for all that carry it."""
    own = {gene: [gene] for gene in genes}
    shared: dict[str, list[str]] = {}
    for gene in own:
        if (symbol := symbols.get(gene)) and symbol not in own:
            shared.setdefault(symbol, []).append(gene)
    # Genes that go by their symbols still answer to their identifiers.
    known = {name: [symbol] for name, symbol in symbols.items() if symbol in own} | own | shared
    # Databases list Ensembl's identifiers without the version that counting programs keep.
    stems: dict[str, list[str]] = {}
    for name, meant in known.items():
        if (stem := unversioned(name)) not in known:
            stems.setdefault(stem, []).extend(meant)
    return known | stems


def unversioned(name: str) -> str:
    return versioned[1] if (versioned := _VERSIONED.fullmatch(name)) else name


def resolved(names: Iterable[str], genes: Iterable[str], symbols: Mapping[str, str], where: str) -> list[str]:
    """The distinct genes that these identifiers or symbols stand for. Any other name is an InputError."""
    names, known = list(names), aliases(genes, symbols)
    require_known(names, known, where)
    return list(dict.fromkeys(gene for name in names for gene in known[name]))


def require_known(names: Iterable[str], genes: Iterable[str], where: str, kind: str = "gene") -> None:
    """Raise an InputError that lists the `names` that are not among `genes`, with near matches."""
    known = dict.fromkeys(genes)
    unknown = [name for name in dict.fromkeys(names) if name not in known]
    if not unknown:
        return
    count = "1 name matches" if len(unknown) == 1 else f"{len(unknown):,} names match"
    raise InputError(
        f"{where}: {count} no {kind} of the data: {with_near_matches(unknown, list(known))}. "
        f"Spell each as the data does ({examples(known, 6)}), or remove it."
    )


def respellings(names: Sequence[str], known: Iterable[str]) -> list[str]:
    """For each name, the known one that differs only by case or a version (ENSG00000141510.7), or ""."""
    stems = {_stem(name): name for name in known}
    return [stems.get(_stem(name), "") for name in names]


def with_near_matches(names: Sequence[str], known: Sequence[str], *, typed: bool = True) -> str:
    """A list of the first few `names`, each with the known name that it may have meant.

    Names that were not `typed` have no misprints, so only their case or version can differ.
    """
    matches = (_near_matches if typed else respellings)(names[:_SHOWN], known)
    entries = [
        f'"{name}"' + (f' (did you mean "{match}"?)' if match else "")
        for name, match in zip(names, matches, strict=False)
    ]
    return listed([*entries, *names[_SHOWN:]], _SHOWN)


def _stem(name: str) -> str:
    return name.casefold().partition(".")[0]


def _near_matches(names: Sequence[str], known: Sequence[str]) -> Iterator[str | None]:
    """Comparing with every name is slow, so compare with those that share the most pairs of letters."""
    folded = np.array([name.casefold()[:40] for name in known], dtype=str)
    lengths = np.strings.str_len(folded)
    for name, respelled in zip(names, respellings(names, known), strict=True):
        word = name.casefold()[:40]
        shared = np.zeros(len(known))
        for pair in {word[at : at + 2] for at in range(max(1, len(word) - 1))}:
            shared += np.strings.find(folded, pair) >= 0
        closest = np.argsort(np.abs(lengths - len(word)) / 2 - shared, kind="stable")[:200]
        yield respelled or nearest(name, (known[index] for index in closest))
