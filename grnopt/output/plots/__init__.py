"""The report's figures as Matplotlib objects. None of them touches pyplot's global state."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import pandas as pd
from matplotlib.figure import Figure

from grnopt.data.names import require_known
from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.output.appearance import gene_errors, score_name, usual_threshold
from grnopt.output.plots import charts
from grnopt.output.plots.canvas import showable
from grnopt.output.plots.network import draw_network
from grnopt.results.result import ResultData

#: Unless they are named, curves are drawn for this many genes and series.
GENES, SERIES = 8, 6
MOST_PANELS = 400


@dataclass(frozen=True)
class Plots:
    """Each method returns a new `Figure`, which a notebook shows and `savefig` saves."""

    result: ResultData

    def network(self, threshold: float | None = None, *, gene: str | None = None) -> Figure:
        """The edges that score at least `threshold`, or only those of them that touch one `gene`."""
        threshold = usual_threshold(self.result) if threshold is None else threshold
        if not isinstance(threshold, Real):
            raise InputError(f'The threshold is {threshold!r}. Give a number, and name a gene as gene="...".')
        edges = self.result.network[self.result.network.score >= threshold]
        if gene is not None:
            require_known([gene], self.result.genes, "plot.network")
            edges = edges[(edges.regulator == gene) | (edges.target == gene)]
        genes = self.result.genes if gene is None else (gene,)
        return draw_network(edges, genes, f"{score_name(self.result)} ≥ {threshold:.3g}")

    def scores(self) -> Figure:
        """The edges' scores by rank."""
        return charts.scores(self.result.network, score_name(self.result), usual_threshold(self.result))

    def curves(self, genes: str | Sequence[str] = (), series: str | Sequence[str] = ()) -> Figure:
        """Observed, fitted and free-running levels: a row for each gene, and a column for each series."""
        curves = _fitted(self.result.curves, "curves")
        fitted_first = [*_fitted(self.result.fit, "curves").gene, *curves.gene.unique()]
        genes = _chosen(genes, fitted_first, GENES, "gene")
        series = _chosen(series, curves.series.unique(), SERIES, "series")
        if len(genes) * len(series) > MOST_PANELS:
            raise InputError(f"That is more than {MOST_PANELS} panels. Name fewer genes or series.")
        stimulus = self.result.model.stimulus if self.result.model else None
        return charts.curves(curves, genes, series, stimulus, self.result.run.get("time_unit"))

    def errors(self) -> Figure:
        """Each gene's error against a flat line's: as fitted, running free and, if validated, held out."""
        return charts.errors(gene_errors(_fitted(self.result.fit, "errors"), self.result.validation))

    def history(self) -> Figure:
        """The best loss against the evaluations spent."""
        return charts.history(_fitted(self.result.history, "search history"))

    def added(self, name: str) -> Figure:
        """A figure that one of the method's plugins added. `result.figures` has their names."""
        figures = self.result.findings.figures
        if name in figures:
            return showable(figures[name]())
        if name in self.result.stored_figures:
            raise InputError(f'A loaded result has this figure only as SVG, in result.figures["{name}"].')
        offered = quoted([*figures, *self.result.stored_figures], 20) or "none"
        raise InputError(f'This result has no figure "{name}". Its method added {offered}.')


def _fitted(table: pd.DataFrame | None, what: str) -> pd.DataFrame:
    if table is None:
        raise InputError(f"This result has no {what}. Run again with a --model, and without --no-fit.")
    return table


def _chosen(given: str | Sequence[str], known: Sequence[str], most: int, kind: str) -> list[str]:
    names = list(dict.fromkeys(map(str, [given] if isinstance(given, str | int) else given)))
    require_known(names, known, "plot.curves", kind)
    return names or list(dict.fromkeys(known))[:most]
