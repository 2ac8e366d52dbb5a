"""Numbers that stand among the genes and are no expression: checks of a sample's quality, and totals."""

import re

import numpy as np

from grnopt.readers.block import is_design
from grnopt.readers.headings import says

_QUALITY = re.compile(
    r"(rin|rqn|rqi) (score|value|number)|rna (rin|integrity|quality)( \w+)?|dv ?200|optical density( .*)?"
    r"|(od|abs|absorbance|a) ?(260|280|590|595|600|620|660|730|750)( ?nm)?"
    r"|(ratio )?(od|a)? ?260 (od|a)? ?2[38]0( ratio)?"
    r"|((total )?rna |c?dna |library )(conc|concentration|yield|amount)( .*)?|(conc\w* )?ng [uμ]l"
    r"|(cell )?viability|cell (count|number|density)|confluenc[ey]|(body|fresh|dry) weight( .*)?"
    r"|(total|(uniquely )?mapped|aligned) reads|(mapping|alignment) rate|library size|sequencing depth"
)
_TOTAL = re.compile(r"totals?|sum", re.I)


def is_quality(name: str, values: np.ndarray) -> bool:
    """RIN is also a gene of tomato, so it needs an integrity number's values: 1 to 10, to one decimal."""
    if name in ("RIN", "RINe", "RQN", "RQI"):
        tenths = 10 * values[np.isfinite(values)]
        return bool(((tenths >= 10) & (tenths <= 100)).all() and np.allclose(tenths, tenths.round()))
    return name in ("OD", "pH") or says(_QUALITY, name)


def is_namesake(name: str, values: np.ndarray, genes: np.ndarray) -> bool:
    """Whether "total", "sample" or "length" is a gene, as its numbers are not what that word would hold.

    `genes[gene, sample]` are the other genes' values.
    """
    if _TOTAL.fullmatch(name):
        short = (genes > values).any(axis=0) & ~np.isclose(np.nansum(genes, axis=0), values, 0.02, 0.02)
        return bool(short.mean() > 0.5)
    return name.casefold() in ("sample", "length") and are_measurements(values)


def are_measurements(values: np.ndarray) -> bool:
    """Fractions that neither repeat nor run in order label nothing."""
    return bool((values % 1 > 0).any()) and not is_design(values)
