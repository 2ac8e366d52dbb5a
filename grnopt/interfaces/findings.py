"""What a part adds to the result beside the network and the model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from grnopt.errors import PluginError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Caption:
    """What the report says of a figure or table: a `title`, and a `text` that defines its terms.

    Lower `order`s come first. One below 0 marks the main finding, which is shown before the network.
    """

    title: str
    text: str = ""
    order: float = 0


@dataclass(frozen=True, eq=False)
class Findings:
    """Sentences for the summary, tables, and functions that draw figures. Names become file names.

    `warnings` are the sentences that say why the result may not be trusted. `captions` go by name, so a
    figure and a table of one name share theirs, and are shown together.
    """

    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    figures: Mapping[str, Callable[[], "Figure"]] = field(default_factory=dict)
    captions: Mapping[str, Caption] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("notes", "warnings"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        if not all(isinstance(table, pd.DataFrame) for table in self.tables.values()):
            raise PluginError("The tables of Findings must be DataFrames.")
        if not all(map(callable, self.figures.values())):
            raise PluginError("The figures of Findings must be functions that return a Matplotlib Figure.")

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            self.notes + other.notes,
            self.warnings + other.warnings,
            {**self.tables, **other.tables},
            {**self.figures, **other.figures},
            {**self.captions, **other.captions},
        )
