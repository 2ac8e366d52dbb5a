"""Whether the `bayes` screen's probabilities can be trusted. Name the parts to run, or none for all."""

import sys

import numpy as np
import pandas as pd

import grnopt
from grnopt.datasets import Benchmark, load

PAIR = ["regulator", "target"]
BINS = [0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1]


def screened(data: grnopt.Dataset, **how: object) -> pd.DataFrame:
    return grnopt.infer(data, fit=False, jobs=1, **how).network


def judged(benchmark: Benchmark, **how: object) -> pd.DataFrame:
    """Every pair of genes, with its score and sign, whether it is `true`, and its `true_sign`."""
    genes = benchmark.data.genes
    pairs = pd.DataFrame([(a, b) for a in genes for b in genes if a != b], columns=PAIR)
    gold = benchmark.network.rename(columns={"sign": "true_sign"}).assign(true=1)
    return pairs.merge(screened(benchmark.data, **how), how="left").merge(gold, how="left").fillna(0)


def calibration() -> None:
    """On 40-gene networks from the simulator that the model does not match, half with a stimulus."""
    pairs = pd.concat(
        judged(load("stochastic", genes=40, stimulus=seed % 2 == 1, seed=seed)) for seed in range(200, 224)
    )
    bins = pairs.groupby(pd.cut(pairs.score, BINS, include_lowest=True), observed=True)
    print(bins.agg(edges=("true", "size"), mean_score=("score", "mean"), true=("true", "mean")).round(3))


def dream() -> None:
    """On 100-gene DREAM4: the edges above 0.8, the Brier score, and a second seed."""
    networks = [load(f"dream4-100-{number}") for number in (1, 2, 3)]
    pairs, again = (pd.concat(judged(network, seed=seed) for network in networks) for seed in (0, 1))
    sure, also = pairs.score.to_numpy() > 0.8, again.score.to_numpy() > 0.8
    hits = pairs[sure & (pairs.true == 1)]
    brier = 1 - ((pairs.score - pairs.true) ** 2).mean() / pairs.true.var(ddof=0)
    print(f"true edges above 0.8           {len(hits) / pairs.true.sum():.1%}")
    print(f"edges above 0.8 that are true  {len(hits) / sure.sum():.1%}")
    print(f"their signs that are right     {(hits.sign == hits.true_sign).mean():.1%}")
    print(f"Brier score below base rate's  {brier:.1%}")
    both = (sure & also).sum()
    print(f"above 0.8 with another seed    {2 * both / (sure.sum() + also.sum()):.1%}")
    print(f"both seeds, of those in either {both / (sure | also).sum():.1%}")


def stimulus() -> None:
    """Mean AUPR on DREAM4, given the window of its stimulus."""
    for size, count in ((10, 5), (100, 3)):
        networks = [load(f"dream4-{size}-{number + 1}") for number in range(count)]
        scores = [
            grnopt.score(screened(n.data, stimulus=n.stimulus), n.network, n.data.genes) for n in networks
        ]
        print(f"{size:3} genes: {np.mean([score['aupr'] for score in scores]):.2f}")


def noise() -> None:
    """Edges above 0.5 among independent genes."""
    rng = np.random.default_rng(0)
    for genes, series, times in [(50, 5, 21), (50, 1, 8), (75, 3, 12), (100, 1, 21), (100, 5, 8)]:
        white = rng.standard_normal((series, 1, times, genes))
        for kind, values in {"white noise": white, "random walks": white.cumsum(axis=2)}.items():
            levels = values - values.min() + 1
            parts = (grnopt.Series(str(k), np.arange(float(times)), part) for k, part in enumerate(levels))
            data = grnopt.Dataset(tuple(f"G{k}" for k in range(genes)), tuple(parts), scale="linear")
            print(f"{kind:13}{genes:4} genes, {series} x {times:2}: {(screened(data).score > 0.5).sum()}")


def priors() -> None:
    """Mean AUPR on 10-gene DREAM4, given half of the true edges or as many false ones."""
    scores = []
    for number in range(1, 6):
        dream = load(f"dream4-10-{number}")
        pairs, half = judged(dream), len(dream.network) // 2
        given = {
            "no prior": None,
            "right": pairs[pairs.true == 1].sample(half, random_state=0)[PAIR],
            "wrong": pairs[pairs.true == 0].sample(half, random_state=0)[PAIR],
        }
        networks = {name: screened(dream.data, prior=prior) for name, prior in given.items()}
        scores.append(
            {k: grnopt.score(n, dream.network, dream.data.genes)["aupr"] for k, n in networks.items()}
        )
    print(pd.DataFrame(scores).mean().round(2).to_string())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (calibration, dream, stimulus, noise, priors)}
    for name in sys.argv[1:] or parts:
        print(f"\n{parts[name].__doc__}")
        parts[name]()
