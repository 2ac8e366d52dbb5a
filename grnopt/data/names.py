"""Names that match nothing."""

from collections.abc import Iterable, Iterator

import numpy as np

from grnopt.data.wording import listed
from grnopt.errors import InputError, nearest

_SHOWN = 10


def require_known(names: Iterable[str], genes: Iterable[str], where: str, kind: str = "gene") -> None:
    """Raise an InputError that lists the `names` that are not among `genes`, with near matches."""
    known = dict.fromkeys(genes)
    unknown = [name for name in dict.fromkeys(names) if name not in known]
    if not unknown:
        return
    entries = [
        f'"{name}"' + (f' (did you mean "{match}"?)' if match else "")
        for name, match in zip(unknown, _near_matches(unknown[:_SHOWN], list(known)), strict=False)
    ]
    count = "1 name matches" if len(unknown) == 1 else f"{len(unknown):,} names match"
    raise InputError(
        f"{where}: {count} no {kind} of the data: {listed(entries + unknown[_SHOWN:], _SHOWN)}. "
        f"Spell each as the data does ({listed(known, 6)}), or remove it."
    )


def _near_matches(names: list[str], known: list[str]) -> Iterator[str | None]:
    """Comparing with every name is slow, so compare with those that share the most pairs of letters."""
    folded = np.array([name.casefold()[:40] for name in known], dtype=str)
    lengths = np.strings.str_len(folded)
    # Identifiers often differ only by a version, as in ENSG00000141510.7.
    stems = {name.casefold().partition(".")[0]: name for name in known}
    for name in names:
        word = name.casefold()[:40]
        shared = np.zeros(len(known))
        for pair in {word[at : at + 2] for at in range(max(1, len(word) - 1))}:
            shared += np.strings.find(folded, pair) >= 0
        closest = np.argsort(np.abs(lengths - len(word)) / 2 - shared, kind="stable")[:200]
        yield stems.get(word.partition(".")[0]) or nearest(name, (known[index] for index in closest))
