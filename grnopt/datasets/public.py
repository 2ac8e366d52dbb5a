"""The public data sets: their files, how to read them, and whom to credit."""

from dataclasses import replace

import pandas as pd

from grnopt.datasets.public_set import PublicSet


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


def _boolode(model: str) -> PublicSet:
    return PublicSet(
        f"2,000 simulated cells of the {model} model, binned along its branches of pseudotime",
        "Pratapa et al. 2020",
        [f"cells/boolode/{model}_expression.tsv.gz"],
        reading={"pseudotime": "PseudoTime"},
        beside={"samples": f"cells/boolode/{model}_cells.tsv"},
        gold=f"cells/boolode/{model}_gold.tsv",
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


_YEAST = PublicSet(
    "6,178 yeast genes through the cell cycle: series alpha, cdc15, cdc28 and elu",
    "Spellman et al. 1998; cdc28: Cho et al. 1998",
    ["yeast/spellman.txt"],
    scale="log2",
    time_unit="min",
)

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
    **{f"boolode-{model.lower()}": _boolode(model) for model in ("GSD", "HSC", "mCAD", "VSC")},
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
        "Nicolas et al. 2012; gold standard: Arrieta-Ortiz et al. 2015; signs: Rychel et al. 2020",
        ["bsubtilis/timeseries.tsv"],
        scale="log2",
        time_unit="min",
        beside={"steady": "bsubtilis/steady.tsv"},
        gold="bsubtilis/gold_signed.tsv",
        regulators="bsubtilis/regulators.txt",
        within_gold=True,
    ),
    "yeast": _YEAST,
    "yeast-gold": replace(
        _YEAST,
        about="The yeast courses, with known regulators and their motifs",
        credit=f"{_YEAST.credit}; gold standard: Tchourine et al. 2018; motifs: Siahpirani and Roy 2017",
        gold="yeast/gold.tsv",
        motifs="yeast/motifs.tsv.gz",
        within_gold=True,
    ),
    "orlando": PublicSet(
        "5,467 yeast genes through the cell cycle, in the wild type and a cyclin mutant",
        "Orlando et al. 2008; gold standard: YEASTRACT, and motifs, as in Siahpirani and Roy 2017",
        ["orlando/timeseries.tsv.gz"],
        time_unit="min",
        gold="orlando/gold.tsv",
        motifs="orlando/motifs.tsv.gz",
        within_gold=True,
    ),
    "rapamycin": PublicSet(
        "100 genes of 97 yeast strains after rapamycin",
        "Yeung et al. 2011; gold standard: YEASTRACT; motifs: Siahpirani and Roy 2017",
        ["rapamycin/timeseries.tsv"],
        scale="log2",
        time_unit="min",
        gold="rapamycin/gold.tsv",
        motifs="rapamycin/motifs.tsv",
        within_gold=True,
    ),
    "nitrate": PublicSet(
        "1,426 Arabidopsis genes, with nitrate and in a control",
        "Varala et al. 2018, as prepared by Cassan et al.; gold standard: TARGET assays, from ConnecTF",
        ["nitrate/timeseries.tsv"],
        time_unit="min",
        gold="nitrate/gold.tsv",
        regulators="nitrate/regulators.txt",
        motifs="nitrate/motifs.tsv.gz",
        within_gold=True,
    ),
    "cold-shock": PublicSet(
        "16 yeast regulators after a cold shock, in the wild type and 5 deletions",
        "The Dahlquist lab (GRNmap), whose hypothesis is the gold standard",
        ["cold_shock/timeseries.tsv"],
        scale="log2",
        time_unit="min",
        reading={"mutants": [f"d{gene.lower()}:{gene}" for gene in ("CIN5", "GLN3", "HAP4", "HMO1", "ZAP1")]},
        gold="cold_shock/gold.tsv",
        within_gold=True,
    ),
    "liver-clock": PublicSet(
        "14 clock genes of the mouse liver, in 3 studies",
        "Hughes et al. 2009 and 2012; Zhang et al. 2014; the network is model-labelled",
        ["liver_clock/timeseries.tsv"],
        scale="log2",
        time_unit="h",
        gold="liver_clock/gold.tsv",
        within_gold=True,
    ),
    "gap-genes": PublicSet(
        "7 proteins in 58 nuclei of the Drosophila embryo",
        "FlyEx (Surkova et al. 2008), through FIGR; the network is model-labelled",
        ["gap_genes/timeseries.tsv"],
        time_unit="min",
        gold="gap_genes/gold.tsv",
        within_gold=True,
    ),
    "rat-cns": PublicSet(
        "112 genes of the developing rat nervous system, in days since conception",
        "Wen et al. 1998",
        ["rat_cns/ratcns.tsv"],
        time_unit="d",
        reading={"times": (11, 13, 15, 18, 21, 22, 29, 36, 112)},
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
