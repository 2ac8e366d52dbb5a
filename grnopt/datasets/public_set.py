"""How a public data set's files become a benchmark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from grnopt.datasets.benchmark import Benchmark
from grnopt.datasets.files import locate
from grnopt.errors import InputError
from grnopt.readers.edges import read_edges
from grnopt.readers.names import read_names
from grnopt.readers.reading import read


@dataclass(frozen=True)
class PublicSet:
    """`courses` are files. `beside` and `perturbed` map arguments of `read` to further files.

    `reading` has its other arguments. A partial gold standard names the `regulators`, if no file does.
    """

    about: str
    credit: str
    courses: Sequence[str]
    scale: str = "linear"
    time_unit: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    beside: dict[str, str] = field(default_factory=dict)
    perturbed: dict[str, str] = field(default_factory=dict)
    gold: str | Callable[[], pd.DataFrame] | None = None
    regulators: str | None = None
    motifs: str | None = None
    stimulus: tuple[float, float] | None = None
    within_gold: bool = False

    def load(
        self,
        *,
        genes: str | list[str] | None = None,
        series: str | list[str] | None = None,
        perturbations: bool = False,
        gold_genes: bool = False,
    ) -> Benchmark:
        if perturbations and not self.perturbed:
            raise InputError("Only the DREAM4 sets have knockouts and knockdowns. Leave out `perturbations`.")
        if gold_genes and self.gold is None:
            raise InputError("This data set has no gold standard. Leave out `gold_genes`.")
        files = self.beside | (self.perturbed if perturbations else {})
        options: dict[str, Any] = {"genes": genes, "series": series, "scale": self.scale, **self.reading}
        options |= {role: locate(file) for role, file in files.items()}
        data = read(*map(locate, self.courses), **options)
        gold = self._true_edges(data.genes)
        if gold is not None and gold_genes:
            data = data.select(sorted({*gold.regulator, *gold.target}, key=data.index.__getitem__))
        regulators = self._regulators(gold)
        return Benchmark(
            replace(data, time_unit=self.time_unit),
            gold,
            credit=self.credit,
            regulators=regulators and tuple(gene for gene in regulators if gene in data.index),
            prior=self._prior(data.genes),
            stimulus=self.stimulus,
            within_gold=self.within_gold,
        )

    def _true_edges(self, genes: Sequence[str]) -> pd.DataFrame | None:
        if self.gold is None:
            return None
        edges = read_edges(locate(self.gold) if isinstance(self.gold, str) else self.gold())
        kept = (edges.probability != 0) & edges.regulator.isin(genes) & edges.target.isin(genes)
        return edges.loc[kept, ["regulator", "target", "sign"]].reset_index(drop=True)

    def _regulators(self, gold: pd.DataFrame | None) -> tuple[str, ...] | None:
        if self.regulators:
            return tuple(read_names(locate(self.regulators)))
        return tuple(sorted(set(gold.regulator))) if gold is not None and self.within_gold else None

    def _prior(self, genes: Sequence[str]) -> pd.DataFrame | None:
        if self.motifs is None:
            return None
        motifs = pd.read_csv(locate(self.motifs), sep="\t")
        return motifs[motifs.target.isin(genes)].reset_index(drop=True)
