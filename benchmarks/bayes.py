"""Whether the `bayes` screen can be trusted, and what each part earns. Name what to run, or nothing."""

import sys
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd

import grnopt
from grnopt.datasets import Benchmark, load
from grnopt_baselines.forest import importances
from grnopt_baselines.transitions import standardised

PAIR = ["regulator", "target"]
BINS = [0, 0.05, 0.2, 0.5, 0.8, 0.95, 1]
PATTERNS = "waves", "switches", "rhythms", "doses", "probes"
SETS = {
    "no regulation": [("unregulated", {"pattern": name, "genes": 16, "seed": 2000}) for name in PATTERNS],
    "noisy probes": [("unregulated", {"pattern": "probes", "series": 5, "noise": 0.2, "seed": 2000})],
    "Hill": [("example", {}), *(("hill", {"genes": 10, "series": 4, "seed": seed}) for seed in (1, 2))],
    "DREAM4": [("dream4-100-1", {})],
    "DREAM4 mutants": [("dream4-100-2", {"perturbations": True})],
    "B. subtilis": [("bsubtilis", {"gold_genes": True})],
}
#: For each mechanism, the sets that show what it does, and a replacement that turns it off.
ABLATIONS = {
    "shared courses": ("no regulation", "confounders._courses", lambda _, values, __: 0 * values[:1]),
    "shared patterns": ("no regulation", "confounders._patterns", lambda _, values, __: 0 * values[:1]),
    "who leads": ("noisy probes", "edges.REVERSED", 0),
    "distant starts": ("Hill", "confounders._power", lambda *_: 1),
    "stimulus": ("DREAM4", "pilot.STIMULUS_MARGINS", 1e9),
    "protein lag": ("DREAM4", "pilot.LAGS", (0.0, 0.0)),
    "hubs": ("DREAM4", "posterior.WITNESSES", 1e-9),
    "unseen edges": ("DREAM4 mutants", "edges.UNSEEN", 0),
    "denoised regulators": ("DREAM4", "posterior._cleaned", lambda _, __, acting, ___: acting),
    "denoised mutants": ("DREAM4 mutants", "posterior.denoised", lambda samples: samples.levels),
    "genomic control": ("B. subtilis", "hyperparameters.HEATING", 0),
    "shrunken patterns": ("B. subtilis", "hyperparameters.DAMPING", 0),
}


def inferred(benchmark: Benchmark, seed: int = 0) -> grnopt.Result:
    return grnopt.infer(benchmark.data, regulators=benchmark.regulators, fit=False, jobs=1, seed=seed)


def calibration() -> None:
    """On 40-gene networks from the simulator that the model does not match, half with a stimulus."""
    tables = []
    for seed in range(200, 212):
        benchmark = load("stochastic", genes=40, stimulus=seed % 2 == 1, seed=seed)
        pairs = pd.MultiIndex.from_product([benchmark.data.genes] * 2, names=PAIR).to_frame(index=False)
        pairs = pairs.query("regulator != target").merge(
            inferred(benchmark).network[[*PAIR, "score"]], how="left"
        )
        tables.append(pairs.merge(benchmark.network[PAIR].assign(true=1), how="left").fillna(0))
    pairs = pd.concat(tables)
    bins = pairs.groupby(pd.cut(pairs.score, BINS, include_lowest=True), observed=True)
    print(bins.agg(edges=("true", "size"), mean_score=("score", "mean"), true=("true", "mean")).round(3))


def seeds() -> None:
    """AUPR from three seeds, on the DREAM4 network that is most sensitive to them."""
    for mutants in (False, True):
        dream = load("dream4-100-2", perturbations=mutants)
        scores = [inferred(dream, seed).score(dream.network)["aupr"] for seed in range(3)]
        print("with mutants" if mutants else "series alone", np.round(scores, 3))


def ablation() -> None:
    """Mean AUPR, and the true and false edges above 0.8, with each mechanism and without it."""

    def measured(group: str) -> str:
        scores, true, sure = [], 0, 0
        for name, options in SETS[group]:
            benchmark = load(name, **options)
            result, gold = inferred(benchmark), benchmark.network
            confident = result.network.query("score > 0.8")
            sure += len(confident)
            if gold is not None:
                scores.append(result.score(gold, within_gold=benchmark.within_gold)["aupr"])
                true += len(confident.merge(gold[PAIR]))
        return f"{np.mean(scores or [np.nan]):.3f}, {true} true, {sure - true} false"

    whole = cache(measured)
    for mechanism, (group, name, replacement) in ABLATIONS.items():
        before = whole(group)
        with patch(f"grnopt_bayes.{name}", replacement):
            print(f"{mechanism:24}{group:16}{before:32}{measured(group)}", flush=True)


def forests() -> None:
    """The strongest simple baseline on B. subtilis: 100 trees on all samples, without regard to time."""
    benchmark = load("bsubtilis", gold_genes=True)
    data, regulators = benchmark.data, sorted(set(benchmark.network.regulator) & set(benchmark.data.genes))
    causes, tables = standardised(data.select(regulators).samples), []
    for seed, (gene, levels) in enumerate(zip(data.genes, data.samples.T, strict=True)):
        others = [place for place, name in enumerate(regulators) if name != gene]
        shares = importances(causes[:, others], 100, (levels, None, seed))
        tables.append(
            pd.DataFrame({"regulator": np.take(regulators, others), "target": gene, "score": abs(shares)})
        )
    print(grnopt.score(pd.concat(tables).assign(sign=0), benchmark.network, data.genes, within_gold=True))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (calibration, seeds, ablation, forests)}
    for name in sys.argv[1:] or parts:
        print(f"\n{parts[name].__doc__}")
        parts[name]()
