"""The result that users hold: its data, with the ways to save, plot and show it."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from grnopt.output.exports import to_networkx
from grnopt.output.folder import read_folder, save
from grnopt.results.result import ResultData

if TYPE_CHECKING:
    from networkx import DiGraph

    from grnopt.output.plots import Plots


class Result(ResultData):
    """What `infer` and `load` give: a ranked `network` over `genes` and, if one was fitted, an ODE `model`.

    Its tables are DataFrames, with the columns of the result folder's files.
    """

    def _repr_html_(self) -> str:
        from grnopt.output.report import notebook_html

        return notebook_html(self)

    @property
    def plot(self) -> "Plots":
        """The report's figures, as Matplotlib objects."""
        from grnopt.output.plots import Plots

        return Plots(self)

    def to_networkx(self) -> "DiGraph":
        """Every gene and scored edge, as a networkx graph."""
        return to_networkx(self)

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the result folder. An earlier result there is replaced only with `force`."""
        save(self, folder, force=force)


def load(folder: str | PathLike[str]) -> Result:
    """Open a result folder."""
    return Result(**read_folder(Path(folder)))
