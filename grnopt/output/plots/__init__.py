"""The report's figures as Matplotlib objects. None of them touches pyplot's global state."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import pandas as pd
from matplotlib.figure import Figure

from grnopt.data.names import require_known, resolved
from grnopt.data.wording import counted, quoted
from grnopt.errors import InputError
from grnopt.output import shaping
from grnopt.output.appearance import gene_errors, labels, links, score_name, usual_threshold
from grnopt.output.plots import charts, responses
from grnopt.output.plots.canvas import showable
from grnopt.output.plots.network import draw_network
from grnopt.results.result import ResultData

#: Unless they are named, this many of each are drawn.
GENES, SERIES, REGULATORS = 8, 6, 12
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
        edges = links(self.result.network[self.result.network.score >= threshold])
        genes: Sequence[str] = self.result.genes
        names = [*genes, *self.result.network.regulator.unique()]
        if gene is not None:
            genes = resolved([gene], names, self.result.symbols, "plot.network")
            edges = edges[edges.regulator.isin(genes) | edges.target.isin(genes)]
        return draw_network(edges, genes, self._labels(names), f"{score_name(self.result)} ≥ {threshold:.3g}")

    def heatmap(self) -> Figure:
        """The responding genes' log2 fold changes: a row for each, module by module."""
        modules, limit = shaping.heat_rows(self._responding()), shaping.colour_limit(self.result)
        names = labels(self.result, modules.index)
        return responses.heat_map(self.result.changes, modules, names, limit, self._unit)

    def modules(self) -> Figure:
        """Each module's mean log2 fold change, with a line for each series."""
        sizes = shaping.heat_rows(self._responding()).value_counts()
        means = shaping.module_means(self.result).groupby("module")
        panels = {f"Module {number}: {counted(sizes[number], 'gene')}": table for number, table in means}
        return responses.profiles(panels, responses.CHANGE, self._unit)

    def activities(self, regulators: str | Sequence[str] = ()) -> Figure:
        """The estimated activities of these regulators, or of those that switch most clearly, with bands."""
        if (table := self.result.activities) is None or table.empty:
            raise InputError(
                "This result has no activities. Run again with a --prior that lists regulators' targets."
            )
        chosen = self._genes(regulators, table.regulator.unique(), REGULATORS, "plot.activities")
        panels = {label: table[table.regulator == name] for name, label in chosen.items()}
        return responses.profiles(panels, "activity", self._unit)

    def inputs(self) -> Figure:
        """Each input's profile, with a line for each series."""
        if not (model := self.result.model) or (table := shaping.input_profiles(model)).empty:
            raise InputError("This result's model has no inputs. Run again with --inputs.")
        return responses.profiles(dict(iter(table.groupby("input"))), "value", self._unit)

    def scores(self) -> Figure:
        """The edges' scores by rank."""
        return charts.scores(
            links(self.result.network), score_name(self.result), usual_threshold(self.result)
        )

    def curves(self, genes: str | Sequence[str] = (), series: str | Sequence[str] = ()) -> Figure:
        """Observed, fitted and free-running levels: a row for each gene, and a column for each series."""
        curves = _fitted(self.result.curves, "curves")
        fitted_first = [*_fitted(self.result.fit, "curves").gene, *curves.gene.unique()]
        chosen = self._genes(genes, fitted_first, GENES, "plot.curves")
        require_known(_listed(series), curves.series.unique(), "plot.curves", "series")
        series = _listed(series) or list(curves.series.unique()[:SERIES])
        if len(chosen) * len(series) > MOST_PANELS:
            raise InputError(f"That is more than {MOST_PANELS} panels. Name fewer genes or series.")
        model = self.result.model
        stimulus = model.stimulus if model and model.conditions.stimulus.any() else None
        return charts.curves(curves, chosen, series, stimulus, self._unit)

    def errors(self) -> Figure:
        """Each gene's error against a rival's with no network: as fitted, running free and held out."""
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

    @property
    def _unit(self) -> str | None:
        return self.result.run.get("time_unit")

    def _labels(self, genes: Sequence[str]) -> dict[str, str]:
        return dict(zip(genes, labels(self.result, genes), strict=True))

    def _genes(
        self, given: str | Sequence[str], known: Sequence[str], most: int, where: str
    ) -> dict[str, str]:
        """The labels of the genes with these names or symbols, or else of the first few."""
        genes = resolved(_listed(given), known, self.result.symbols, where)
        return self._labels(genes or list(dict.fromkeys(known))[:most])

    def _responding(self) -> ResultData:
        if shaping.responding(self.result).empty:
            raise InputError("This result has no responding gene. A higher --fdr accepts weaker responses.")
        return self.result


def _fitted(table: pd.DataFrame | None, what: str) -> pd.DataFrame:
    if table is None:
        raise InputError(f"This result has no {what}. Run again with a --model, and without --no-fit.")
    return table


def _listed(given: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(str, [given] if isinstance(given, str | int) else given)))
