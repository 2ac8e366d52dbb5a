"""What a run found, as plain data, and what follows from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from io import StringIO
from numbers import Integral
from os import PathLike
from typing import Any
from warnings import warn

import pandas as pd

from grnopt.data.names import require_known
from grnopt.errors import InputError
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.network import Network
from grnopt.readers.files import Tabular
from grnopt.results.model import FittedModel
from grnopt.results.prediction.cautions import cautioned
from grnopt.results.prediction.interventions import ByGene, Genes, Interventions, Names, Timed
from grnopt.results.prediction.scenario import Scenario
from grnopt.results.prediction.simulation import simulate
from grnopt.results.prediction.suggestion import suggest
from grnopt.results.scoring import read_gold, score


@dataclass(frozen=True, eq=False, repr=False)
class ResultData:
    """A ranked `network` over `genes` and, if one was fitted, an ODE `model`.

    `fit` has a row of losses and errors for each gene, and `curves` the observed, fitted and free-running
    levels. `history` has the best loss, by the kernel, against the evaluations spent. `draws`
    holds plausible whole networks. `run` is what `run.json` holds. `intervals` has a 90% interval
    for each parameter, and `validation` the errors on held-out data.

    `responses` says of every gene whether it changes, and `modules` groups those that do by shape.
    `changes` has their log2 fold changes at each time.
    `activities` has the regulators' estimated activities, and `symbols` the genes' other names.
    """

    genes: tuple[str, ...]
    network: Network
    model: FittedModel | None = None
    fit: pd.DataFrame | None = None
    curves: pd.DataFrame | None = None
    history: pd.DataFrame | None = None
    draws: pd.DataFrame | None = None
    findings: Findings = field(default_factory=Findings)
    run: Mapping[str, Any] = field(default_factory=dict)
    intervals: pd.DataFrame | None = None
    validation: pd.DataFrame | None = None
    stored_figures: Mapping[str, str] = field(default_factory=dict)
    responses: pd.DataFrame | None = None
    modules: pd.DataFrame | None = None
    changes: pd.DataFrame | None = None
    activities: pd.DataFrame | None = None
    symbols: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        model = "a fitted model" if self.model else "no model"
        return f"<Result: {len(self.genes)} genes, {len(self.network)} scored edges, {model}>"

    @cached_property
    def figures(self) -> dict[str, str]:
        """The figures that the method's plugins added, as SVG by name."""
        figures = dict(self.stored_figures)
        for name, draw in self.findings.figures.items():
            from matplotlib import rc_context

            text = StringIO()
            with rc_context({"svg.hashsalt": "grnopt"}):
                draw().savefig(text, format="svg", metadata={"Date": None})
            figures[name] = text.getvalue()
        return figures

    @property
    def parameters(self) -> pd.DataFrame:
        """target, regulator, parameter, value, in the user's units. Empty if no model was fitted."""
        if self.model is None:
            return pd.DataFrame(columns=["target", "regulator", "parameter", "value"])
        return self.model.parameters

    def simulate(
        self,
        knockout: Genes = (),
        *,
        knockdown: Genes | ByGene = (),
        overexpress: Genes | ByGene = (),
        series: str | Sequence[str] = (),
        start: ByGene | None = None,
        times: str | Sequence[float] | None = None,
        stimulus: str | tuple[float, float] | None = None,
        stimulate: ByGene | None = None,
        inputs: Tabular | None = None,
        inhibit: Genes | Timed = (),
        induce: Genes | Timed = (),
        steady: bool = False,
        bands: bool = False,
        changes: bool = False,
        top: int | None = None,
    ) -> pd.DataFrame:
        """Predict linear levels: series, time, gene, value. By default, every series as it was measured.

        A `knockdown` leaves a gene half its level and `overexpress` doubles it, unless they map it to
        another factor. `inhibit` stops its synthesis and `induce` doubles that, unless they map it to a
        factor, or to (factor, start, end). `inputs` is a table of schedules, or its file. `start` gives
        levels at the first time. `stimulus` is a window or "none", and `stimulate` replaces the fitted
        stimulus by these added rates. `steady` gives the levels at rest.

        `bands` adds lower and upper, between which 90% of measurements should fall. `changes` adds the
        unperturbed level and the change, and `top` keeps the largest change of only that many genes.
        The table's `attrs` hold "notes" on how to read it, and "warnings", which are also issued.
        """
        if self.model is None:
            raise InputError(
                "This result is a network alone. Run again with a --model, and without --no-fit."
            )
        names = Names(self.model, self.genes, self.symbols, self.run.get("set_aside", ()))
        interventions = Interventions(knockout, knockdown, overexpress, inhibit, induce)
        scenario = Scenario(interventions, series, start, times, stimulus, stimulate, steady, inputs)
        staged = scenario.staged(names, self.run.get("time_unit"))
        table = simulate(scenario, staged, bands=bands, changes=changes, top=top)
        if top and self.symbols:
            table.insert(3, "symbol", [self.symbols.get(gene, "") for gene in table.gene])
        return cautioned(table, staged, names, interventions, self.findings.warnings)

    def suggest(self, count: int = 5) -> pd.DataFrame:
        """The knockouts to do next, best first: each `gene`, the `bits` of entropy that it should settle, and
        the `edges` that it would decide, as (regulator, target, probability).
        """
        if not (isinstance(count, Integral) and count >= 1):
            raise InputError(f"--count is {count!r}. Give a whole number from 1 up.")
        if not self.run.get("probabilities"):
            raise InputError(
                "Knockouts are ranked by edge probabilities, and this result has only ranks. "
                "Run again with the default method, and without --network."
            )
        table = suggest(self.network, self.responses, self.run, count)
        for warning in table.attrs["warnings"]:
            warn(warning, stacklevel=2)
        return table

    @property
    def regulators(self) -> tuple[str, ...]:
        """The candidates: the genes that were allowed to regulate, inputs, and unmeasured regulators."""
        allowed = self.run.get("settings", {}).get("regulators")
        found = self.network.regulator[self.network.regulator != self.network.target].unique()
        return tuple(
            sorted({*(self.genes if allowed is None else allowed), *found, *self.run.get("input_names", ())})
        )

    def score(self, gold: str | PathLike[str] | pd.DataFrame, *, within_gold: bool = False) -> dict[str, Any]:
        """AUPR and its value by chance, AUROC and sign accuracy, against a gold standard.

        Only pairs that the run could choose count. With `within_gold`, the gold standard may name genes
        that the data lacks.
        """
        edges = read_gold(gold, {*self.genes, *self.regulators}, self.symbols)
        if not within_gold:
            where = "The gold standard (pass --within-gold to skip names that the data lacks)"
            require_known([*edges.regulator, *edges.target], [*self.genes, *self.regulators], where)
        return score(self.network, edges, self.genes, within_gold=within_gold, regulators=self.regulators)
