"""What every part owes, whatever its kind."""

import re
from dataclasses import fields, replace

from grnopt.interfaces.part import Part
from grnopt.run.conformance import require_options
from grnopt.testing.demands import require, stored

NAME = r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*"


def describes_itself(part: Part) -> None:
    require(
        re.fullmatch(NAME, part.name),
        f'Users must type its name, "{part.name}". Use ASCII letters, digits and hyphens.',
    )
    # A dataclass with no docstring is given its signature as one.
    about = type(part).__doc__ or ""
    require(
        about and not about.startswith(f"{type(part).__name__}("),
        "It needs a docstring, whose first line `grnopt plugins` shows.",
    )


def declares_its_options(part: Part) -> None:
    require_options(part)
    for entry in fields(part):
        require(
            entry.metadata.get("about"),
            f'Declare "{entry.name}" with grnopt.option(default, about) or, if it is no option, leave out '
            "its type.",
        )
    require(replace(part) == part, "It changes when it is built again from its own options.")


def reaches_workers(part: Part) -> None:
    require(stored(part, "The part") == part, "A pickled copy differs. Give its options plain values.")


CHECKS = (describes_itself, declares_its_options, reaches_workers)
