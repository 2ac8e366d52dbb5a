"""Numbers and gaps, in the spellings that cells hold."""

import math
import re
import unicodedata

_GAP_WORDS = r"""
na n/a n.a. n.a nan -nan <na> nat null none nil nd n.d. n.d n/d missing undetermined undet - -- --- – — ? . *
\n #n/a #na #nv #n/d #num! #div/0! #value! #ref! #null! #name? #wert! #zahl! 1.#qnan -1.#ind
"""
GAPS = frozenset(_GAP_WORDS.split())


def _style(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+|\d+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


STYLES = {".": _style(".", ","), ",": _style(",", ".")}


def plain_number(cell: str) -> float:
    """The number as a program writes it, or NaN."""
    try:
        # Python would read the label 10_1 as 101.
        return math.nan if "_" in cell else float(cell)
    except ValueError:
        return math.nan


def styled_number(cell: str, decimal: str) -> float:
    """The number with this decimal mark and any thousands marks, or NaN."""
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if not STYLES[decimal].fullmatch(cell):
        return math.nan
    return float(re.sub(rf"[^\deE+\-{decimal}]", "", cell).replace(",", "."))


def is_number(cell: str) -> bool:
    return not all(math.isnan(styled_number(cell, decimal)) for decimal in STYLES)


def spelled(value: float) -> str:
    """The shortest text that gives `value` back."""
    return repr(float(value)).removesuffix(".0")
