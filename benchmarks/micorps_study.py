"""Tang et al.'s two studies, directions of simulated pairs, and accuracy on DREAM4.

Give a folder as the argument to save the studies' results there.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import grnopt
from grnopt.datasets import load

# The paper names the first seven of the yeast genes, and MDM2, CDK2 and CTNNB1. The others are our
# choice, and the probes' symbols are model-labelled.
CELL_CYCLE = (
    "YDR146C,YER111C,YLR182W,YDL056W,YLR079W,YAL040C,YDR507C,YMR199W,YPL256C,YGR108W,YPR119W,YPR120C,"
    "YGR109C,YLR131C,YBR160W,YGL116W,YGL003C,YJL187C,YMR036C,YJL157C,YMR043W,YNL068C,YOR372C,YJL194W"
)
P53 = {
    "205386_s_at": "MDM2",
    "204252_at": "CDK2",
    "201533_at": "CTNNB1",
    "201746_at": "TP53",
    "202284_s_at": "CDKN1A",
    "203409_at": "DDB2",
    "218346_s_at": "SESN1",
    "205780_at": "BIK",
    "209295_at": "TNFRSF10B",
    "204053_x_at": "PTEN",
    "207163_s_at": "AKT1",
    "208442_s_at": "ATM",
    "208796_s_at": "CCNG1",
    "204566_at": "PPM1D",
    "203132_at": "RB1",
    "204947_at": "E2F1",
}


def study(name, data, p):
    result = grnopt.infer(data, method="micorps", options={"micorps.p": p})
    if len(sys.argv) > 1:
        result.save(Path(sys.argv[1]) / name)
    pairs, front = (result.findings.tables[f"micorps-{table}"] for table in ("pairs", "front"))
    return {
        "study": name,
        "P <= 0.05": sum(pairs.p <= 0.05),
        "mean MI": pairs.mi.mean(),
        "mean |r|": pairs.r.abs().mean(),
        **front[front.chosen].iloc[0].drop(["point", "chosen"]),
        "kept": pairs.kept.sum(),
        "directed": sum(result.network.direction == "leads"),
        "FDR <= 0.05": sum(pairs.fdr[pairs.kept] <= 0.05),
    }


def directions(samples, cycles, trials=200):
    """Two sinusoids, one 5 to 20% of a period later and of either sign, with 10% noise."""
    rng, times, right, errors = np.random.default_rng(0), np.arange(samples) * cycles / samples, 0, []
    for _ in range(trials):
        start, delay, sign = rng.random(), rng.uniform(0.05, 0.2), rng.choice([-1, 1])
        levels = np.sin(2 * np.pi * (times[:, None] + start - [0, delay])) * [1, sign]
        levels += 0.1 * rng.standard_normal(levels.shape)
        genes = tuple(map(str, rng.permutation(["A", "B"])))
        data = grnopt.Dataset(genes, (grnopt.Series("1", times, levels[None]),))
        network = grnopt.infer(data, method="micorps").network
        if network[["regulator", "sign"]].to_numpy().tolist() == [[genes[0], sign]]:
            right += 1
            errors.append(abs(network.delay[0] / delay - 1))
    return {"samples": samples, "cycles": cycles, "right": right / trials, "delay error": np.median(errors)}


def accuracy(genes, networks):
    rows = []
    for number in range(1, networks + 1):
        dream = load(f"dream4-{genes}-{number}")
        network = grnopt.infer(dream.data, method="micorps").network
        baseline = grnopt.infer(dream.data, method="correlation").network
        # Among true edges that run one way only, and whose pair was given a direction.
        true = set(zip(dream.network.regulator, dream.network.target, strict=True))
        led = network[network.direction == "leads"]
        ways = [(ends in true, ends[::-1] in true) for ends in zip(led.regulator, led.target, strict=True)]
        rows.append(
            grnopt.score(network, dream.network, dream.data.genes)
            | {
                "directions": np.mean([forward for forward, back in ways if forward != back]),
                "correlation's aupr": grnopt.score(baseline, dream.network, dream.data.genes)["aupr"],
                "chance": len(true) / genes / (genes - 1),
            }
        )
    return {"DREAM4 genes": genes, **pd.DataFrame(rows).mean()}


def show(*rows):
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format), end="\n\n")


def main():
    yeast = load("yeast", genes=CELL_CYCLE, series="elu").data
    p53 = load("p53", genes=list(P53)).data
    p53 = replace(p53, genes=tuple(P53[probe] for probe in p53.genes))
    show(study("elutriation", yeast, 0.05), study("p53", p53, 0.05), study("p53-relaxed", p53, 0.8))
    show(*(directions(*design) for design in [(14, 1), (24, 2), (48, 4)]))
    show(accuracy(10, 5), accuracy(100, 3))


if __name__ == "__main__":
    main()
