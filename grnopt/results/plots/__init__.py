"""A result's figures as Matplotlib objects."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from grnopt.results.result import Result


@dataclass(frozen=True)
class Plots:
    result: "Result"

    def scores(self) -> "Figure":
        """The edges' scores by rank."""
        from matplotlib.figure import Figure

        figure = Figure()
        figure.subplots().plot(self.result.network.score)
        return figure
