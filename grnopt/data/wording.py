"""Lists and counts as messages give them."""

from collections.abc import Iterable
from itertools import islice


def listed(items: Iterable[object], most: int = 5) -> str:
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def examples(items: Iterable[object], most: int) -> str:
    """The first few, where a count of the rest would mislead."""
    words = [str(item) for item in islice(items, most + 1)]
    return ", ".join(words[:most]) + ", ..." * (len(words) > most)


def quoted(names: Iterable[str], most: int = 5) -> str:
    return listed((f'"{name}"' if len(name) <= 60 else f'"{name[:57]}..."' for name in names), most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun == 'series' else 's'}"
