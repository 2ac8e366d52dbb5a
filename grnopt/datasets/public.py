"""The public data sets: their files, how to read them, and whom to credit."""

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
    """`courses` are files. `beside` and `perturbed` map arguments of `read` to further files."""

    about: str
    credit: str
    courses: Sequence[str]
    scale: str = "linear"
    time_unit: str | None = None
    times: Sequence[float] | None = None
    beside: dict[str, str] = field(default_factory=dict)
    perturbed: dict[str, str] = field(default_factory=dict)
    gold: str | Callable[[], pd.DataFrame] | None = None
    regulators: str | None = None
    stimulus: tuple[float, float] | None = None
    within_gold: bool = False

    def load(
        self,
        *,
        genes: str | list[str] | None = None,
        series: str | list[str] | None = None,
        perturbations: bool = False,
    ) -> Benchmark:
        if perturbations and not self.perturbed:
            raise InputError("Only the DREAM4 sets have knockouts and knockdowns. Leave out `perturbations`.")
        files = self.beside | (self.perturbed if perturbations else {})
        options: dict[str, Any] = {"genes": genes, "series": series, "scale": self.scale, "times": self.times}
        options |= {role: locate(file) for role, file in files.items()}
        data = read(*map(locate, self.courses), **options)
        regulators = read_names(locate(self.regulators)) if self.regulators else None
        return Benchmark(
            replace(data, time_unit=self.time_unit),
            self._true_edges(data.genes),
            credit=self.credit,
            regulators=regulators and tuple(gene for gene in regulators if gene in data.index),
            stimulus=self.stimulus,
            within_gold=self.within_gold,
        )

    def _true_edges(self, genes: Sequence[str]) -> pd.DataFrame | None:
        if self.gold is None:
            return None
        edges = read_edges(locate(self.gold) if isinstance(self.gold, str) else self.gold())
        kept = (edges.probability != 0) & edges.regulator.isin(genes) & edges.target.isin(genes)
        return edges.loc[kept, ["regulator", "target", "sign"]].reset_index(drop=True)


def _dream3(size: int, network: str) -> PublicSet:
    return PublicSet(
        f"{size} simulated genes, from random starts",
        "Prill et al. 2010",
        [f"dream3/InSilicoSize{size}-{network}-trajectories.tsv"],
        gold=f"dream3/DREAM3GoldStandard_InSilicoSize{size}_{network}.txt",
    )


def _dream4(size: int, number: int) -> PublicSet:
    file = f"dream4/insilico_size{size}_{number}_{{}}.tsv".format
    return PublicSet(
        f"{size} simulated genes, under a stimulus with unknown targets",
        "Marbach et al. 2010; Schaffter et al. 2011",
        [file("timeseries")],
        perturbed={
            "knockouts": file("knockouts"),
            "knockdowns": file("knockdowns"),
            "steady": file("wildtype"),
        },
        gold=file("goldstandard_signed"),
        stimulus=(0.0, 500.0),
    )


def _irma(switch: str) -> PublicSet:
    return PublicSet(
        f"5 yeast genes wired to a known design, switched {switch}",
        "Cantone et al. 2009",
        [f"irma/switch_{switch}.tsv"],
        time_unit="min",
        gold="irma/refNetwork.csv",
    )


def _sos_network() -> pd.DataFrame:
    """Model-labelled from the literature: LexA represses the other genes, and RecA cleaves LexA."""
    pairs = [("lexA", gene) for gene in ("uvrD", "umuDC", "recA", "uvrA", "uvrY", "ruvA", "polB")]
    return pd.DataFrame([*pairs, ("recA", "lexA")], columns=["regulator", "target"]).assign(sign=-1)


PUBLIC = {
    **{
        f"dream3-10-{name.lower()}": _dream3(10, name)
        for name in ("Ecoli1", "Ecoli2", "Yeast1", "Yeast2", "Yeast3")
    },
    **{
        f"dream3-{size}-{name.lower()}": _dream3(size, name)
        for size in (50, 100)
        for name in ("Ecoli1", "Yeast1")
    },
    **{f"dream4-10-{number}": _dream4(10, number) for number in range(1, 6)},
    **{f"dream4-100-{number}": _dream4(100, number) for number in range(1, 4)},
    "irma-on": _irma("on"),
    "irma-off": _irma("off"),
    "sos": PublicSet(
        "Promoter activities of 8 E. coli DNA repair genes",
        "Ronen et al. 2002; the network is model-labelled from the literature",
        [f"sos/Exp{number}.txt" for number in range(1, 5)],
        time_unit="min",
        gold=_sos_network,
    ),
    "bsubtilis": PublicSet(
        "4,218 B. subtilis genes, in short series and steady states",
        "Nicolas et al. 2012; gold standard: Arrieta-Ortiz et al. 2015",
        ["bsubtilis/timeseries.tsv"],
        scale="log2",
        time_unit="min",
        beside={"steady": "bsubtilis/steady.tsv"},
        gold="bsubtilis/gold.tsv",
        regulators="bsubtilis/regulators.txt",
        within_gold=True,
    ),
    "yeast": PublicSet(
        "6,178 yeast genes through the cell cycle: series alpha, cdc15, cdc28 and elu",
        "Spellman et al. 1998; cdc28: Cho et al. 1998",
        ["yeast/spellman.txt"],
        scale="log2",
        time_unit="min",
    ),
    "rat-cns": PublicSet(
        "112 genes of the developing rat nervous system, in days since conception",
        "Wen et al. 1998",
        ["rat_cns/ratcns.tsv"],
        time_unit="d",
        times=(11, 13, 15, 18, 21, 22, 29, 36, 112),
    ),
    "p53": PublicSet(
        "22,283 probes of irradiated human cells",
        "Barenco et al. 2006",
        ["p53/expression.tsv"],
        time_unit="h",
    ),
    "streptomyces-germination": PublicSet(
        "7,115 genes of germinating S. coelicolor",
        "Strakova et al. 2013",
        ["streptomyces/gse44415_germination.tsv"],
        time_unit="min",
    ),
    "streptomyces-counts": PublicSet(
        "RNA-seq counts of 7,895 S. coelicolor genes in a fermenter",
        "Sulheim et al. 2020 (inferred from the sample names)",
        ["streptomyces/rawCountData_M145.csv"],
        scale="counts",
        time_unit="h",
        beside={"samples": "streptomyces/samples_M145.csv"},
    ),
    "tcell": PublicSet(
        "58 genes of activated human T cells, with 34 replicates",
        "Rangel et al. 2004",
        ["tcell/tcell_34.tsv"],
        scale="log2",
        time_unit="h",
    ),
}
