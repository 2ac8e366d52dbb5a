"""What a prior earns. Name the parts to run, or none for all but `inferelator`.

The Inferelator needs an environment of its own:

    uv venv peer && uv pip install --python peer inferelator
    python benchmarks/regulons.py inferelator --python peer/bin/python
"""

import argparse
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import command, public_data

import grnopt
from grnopt.comparison.holding_out import held_out
from grnopt.datasets import Benchmark, load

PAIR = ["regulator", "target"]
#: A task's name, its data, the prior, and the edges to find.
Task = tuple[str, Benchmark, pd.DataFrame, pd.DataFrame]


def operons(targets: pd.Series) -> dict[str, int]:
    """B. subtilis's loci are numbered along the genome, and those at most two apart stay together."""
    names = pd.Series(sorted(set(targets)))
    if not names.str.startswith("BSU").all():
        return {}
    locus = names.str.extract(r"BSU(\d{4})")[0].astype(float).fillna(0)
    return dict(zip(names, np.cumsum(locus.diff().abs() > 2), strict=True))


def new_genes(names: list[str], splits: int) -> Iterator[Task]:
    for name in names:
        found = load(name)
        gold = found.network.query("regulator != target")
        for seed in range(splits):
            unseen = gold.target.isin(held_out(gold, 0.2, operons(gold.target), seed))
            yield f"{name}, new genes", found, gold[~unseen], gold[unseen]


def with_motifs(names: list[str]) -> Iterator[Task]:
    for found, name in zip(map(load, names), names, strict=True):
        yield f"{name}, motifs", found, found.prior, found.network


def scores(network: pd.DataFrame, found: Benchmark, gold: pd.DataFrame) -> dict[str, float | None]:
    pairs = {"regulators": sorted(set(found.network.regulator)), "targets": sorted(set(gold.target))}
    return grnopt.score(grnopt.ranked(network), gold, found.data.genes, **pairs)


def baseline(prior: pd.DataFrame, gold: pd.DataFrame) -> pd.DataFrame:
    """The prior alone or, for genes that it does not name, the sizes of its regulons."""
    if prior.target.isin(gold.target).any():
        return prior
    sizes = prior.regulator.value_counts().rename("score").reset_index()
    return sizes.merge(gold[["target"]].drop_duplicates(), how="cross")


def accuracy() -> None:
    """AUPR beside the prior alone, the edges above 0.8, and the share of right signs."""
    rows, motifs = [], ["yeast-gold", "orlando", "rapamycin", "nitrate"]
    for name, found, prior, gold in (*with_motifs(motifs), *new_genes([*motifs[:2], "bsubtilis"], 3)):
        network = grnopt.infer(found.data, prior=prior, fit=False).network
        sure = network[(network.score > 0.8) & network.target.isin(gold.target)]
        signed = network.merge(gold[gold.get("sign", 0 * gold.index) != 0], on=PAIR, suffixes=("", "_true"))
        right, true = signed.sign == signed.get("sign_true"), signed.get("sign_true", signed.sign)
        rows.append(
            {
                "task": name,
                "alone": scores(baseline(prior, gold), found, gold)["aupr"],
                "grnopt": scores(network, found, gold)["aupr"],
                "above 0.8": len(sure),
                "of them true": len(sure[PAIR].merge(gold[PAIR])),
                "signs": right.mean(),
                "of repressions": right[true < 0].mean(),
            }
        )
        print(name, f"{rows[-1]['grnopt']:.3f}", flush=True)
    print(pd.DataFrame(rows).groupby("task", sort=False).mean().round(3).to_string())


def dream() -> None:
    """Mean AUPR on DREAM4 with no prior, half of the true edges, and all of them with the genes shuffled."""
    rows = []
    for name in [f"dream4-10-{n}" for n in range(1, 6)] + [f"dream4-100-{n}" for n in range(1, 4)]:
        found = load(name)
        genes, true = found.data.genes, found.network[PAIR]
        other = dict(zip(genes, np.random.default_rng(0).permutation(genes).tolist(), strict=True))
        priors = {
            "none": None,
            "half": true.sample(frac=0.5, random_state=0),
            "shuffled": true.map(other.get),
        }
        for kind, prior in priors.items():
            result = grnopt.infer(found.data, prior=prior, fit=False)
            useless = any("useless" in warning for warning in result.findings.warnings)
            rows.append((len(genes), kind, result.score(true)["aupr"], useless))
    table = pd.DataFrame(rows, columns=["genes", "prior", "aupr", "called useless"])
    print(table.groupby(["genes", "prior"], sort=False).mean().round(3))


def p53() -> None:
    """The rank of each known target among all probes, from the other four, which take the first places."""
    data, known = load("p53").data, pd.read_csv(public_data() / "p53/known_targets.tsv", sep="\t")
    for left in known.itertuples():
        prior = pd.DataFrame({"regulator": "p53", "target": known.probe.drop(left.Index)})
        network = grnopt.infer(data, prior=prior, regulators="p53", fit=False).network
        print(left.gene, network.target.tolist().index(left.probe) + 1)


def activity() -> None:
    """How a flat-transcript regulator's activity correlates with the truth, from 7 targets and 3 others."""
    rows = []
    for seed in range(10):
        found = load("rnaseq", seed=seed)
        name = next(gene for gene, symbol in found.data.symbols.items() if symbol == "TF1")
        true, rng = found.network[found.network.regulator == name], np.random.default_rng(seed)
        wrong = rng.choice(sorted(set(found.responders.gene) - set(true.target)), 3, replace=False)
        prior = pd.concat(
            [true.sample(7, random_state=seed), pd.DataFrame({"regulator": name, "target": wrong, "sign": 1})]
        )
        result = grnopt.infer(found.data, prior=prior[[*PAIR, "sign"]], regulators=[name], fit=False)
        both = result.activities.merge(found.activities, on=["series", "time", "regulator"])
        levels = np.log(found.data.select(prior.target).samples + 1) @ prior.sign.to_numpy()
        rows.append((both.value_x.corr(both.value_y), np.corrcoef(levels, both.value_y)[0, 1]))
    print(pd.DataFrame(rows, columns=["grnopt", "targets' signed mean"]).agg(["mean", "min"]).round(2))


def genome() -> None:
    """The whole command on yeast with its motifs, on two cores."""
    files = public_data() / "yeast"
    with TemporaryDirectory() as folder:
        line = ["infer", files / "spellman.txt", "--scale", "log2", "--prior", files / "motifs.tsv.gz"]
        print("{:.0f} s, {:.2f} GB".format(*command(*line, "--jobs", 2, "-o", Path(folder, "out"))))


def inferelator() -> None:
    """Both tools' networks on one split, with the same cores. Neither fits a model or writes a report."""
    tasks = *new_genes(["bsubtilis", "yeast-gold"], 1), *with_motifs(["yeast-gold"])
    for name, found, prior, gold in tasks:
        if options.genes:
            genes = sorted(
                {*found.regulators, *sorted({*prior.target, *gold.target})[: options.genes]}
                & set(found.data.genes)
            )
            found = replace(found, data=found.data.select(genes))
            prior, gold = prior[prior.target.isin(genes)], gold[gold.target.isin(genes)]
        prior = prior[prior.regulator.isin(found.regulators)]
        tools = {
            "grnopt": lambda b, p: (
                grnopt.infer(b.data, prior=p, regulators=b.regulators, fit=False, jobs=options.jobs).network
            ),
            "Inferelator": inferelator_network,
        }
        for tool, run in tools.items():
            began, network = time.perf_counter(), run(found, prior)
            seconds = time.perf_counter() - began
            print(f"{name}: {tool} {scores(network, found, gold)['aupr']:.3f} in {seconds:.1f} s", flush=True)


def inferelator_network(found: Benchmark, prior: pd.DataFrame) -> pd.DataFrame:
    data, samples = found.data, []
    for part in data.series:
        names, steps = [f"{part.name}@{time:g}" for time in part.times], np.diff(part.times, prepend=np.nan)
        places = ["f", *"m" * (len(names) - 2), "l"]
        samples += zip([True] * len(names), places, [None, *names[:-1]], steps, names, strict=True)
    samples += [(False, "e", None, np.nan, state.name) for state in data.steady]
    sheet = pd.DataFrame(samples, columns=["isTs", "is1stLast", "prevCol", "del.t", "condName"])
    levels = pd.DataFrame(data.samples, sheet.condName, data.genes)
    weights = prior.assign(weight=prior.get("score", prior.get("sign", 1)))
    if "score" not in prior:
        weights["weight"] = weights.weight.replace(0, 1)
    with TemporaryDirectory() as folder:
        levels.fillna(levels.mean()).to_csv(Path(folder, "expression.tsv"), sep="\t")
        sheet.to_csv(Path(folder, "samples.tsv"), sep="\t", index=False, na_rep="NA")
        matrix = weights.pivot_table(index="target", columns="regulator", values="weight", fill_value=0)
        matrix.to_csv(Path(folder, "prior.tsv"), sep="\t")
        Path(folder, "regulators.txt").write_text("\n".join(found.regulators))
        script = Path(__file__).with_name("inferelator_run.py")
        # Each of its workers has a core, and more BLAS threads would only contend for them.
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run([options.python, script, folder, str(options.jobs)], check=True, env=environment)
        network = pd.read_csv(Path(folder, "network.tsv.gz"), sep="\t")
    return network[PAIR].assign(score=network.combined_confidences)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, dream, p53, activity, genome, inferelator)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--python", default="python", help="the Inferelator's")
    parser.add_argument("--jobs", type=int, default=2, help="cores for it and for grnopt beside it")
    parser.add_argument("--genes", type=int, help="compare with it on only this many targets")
    options = parser.parse_args()
    for chosen in options.parts or list(parts)[:-1]:
        print(f"\n{parts[chosen].__doc__}")
        parts[chosen]()
