"""Single cells: `reading` a large file, `simulated` cells beside bulk, and the four `boolode` models."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse
from timing import public_data

import grnopt
from grnopt.results.scoring import score


def reading(cells: int = 200_000, genes: int = 20_000, detected: int = 1000) -> None:
    """Each cell has a count in one gene of every twenty. The file is read in a process of its own."""
    rng, step = np.random.default_rng(0), genes // detected
    columns = rng.integers(0, step, (cells, detected), np.int32) + np.arange(0, genes, step, np.int32)
    counts = rng.integers(1, 4, cells * detected, np.int8).astype(np.float32)
    matrix = sparse.csr_matrix((counts, columns.ravel(), np.arange(cells + 1) * detected), (cells, genes))
    sample = rng.integers(0, 48, cells)
    obs = {"condition": np.array(["control", "treated"])[sample % 2], "time": sample // 6, "sample": sample}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "cells.h5ad")
        anndata.AnnData(matrix, pd.DataFrame(obs).rename(index="cell{}".format)).write_h5ad(path)
        print(f"The matrix takes {(matrix.data.nbytes + matrix.indices.nbytes) / 1e9:.2f} GB.", flush=True)
        del matrix, counts, columns
        subprocess.run([sys.executable, __file__, "measure", str(path)], check=True)


def measure(path: str) -> None:
    start = time.perf_counter()
    data = grnopt.read(path)
    # Linux's own figure, since ru_maxrss would include the parent's matrix.
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1e6
    seconds = f"{time.perf_counter() - start:.1f} s, {time.process_time():.1f} CPU s"
    print(f"{seconds}, peak {peak:.2f} GB: {data.describe()[-2]}")


def simulated(seeds: int = 8) -> None:
    """10 genes in 5 series of 21 times: bulk with 5% noise, and cells that vary in size and in each gene."""
    scores = []
    for seed in range(seeds):
        bulk, exact = (grnopt.datasets.load("hill", seed=seed, noise=noise) for noise in (0.05, 0))
        rng, levels = np.random.default_rng(seed), exact.data.samples / exact.data.samples.mean(axis=0)
        samples = np.array([(part.name, time) for part in exact.data.series for time in part.times])
        sets = {"bulk": bulk.data}
        for cells, depth in ((200, 1), (200, 5), (1000, 1), (1000, 5)):
            means = np.repeat(depth * levels, cells, axis=0)
            means *= rng.lognormal(0, 0.3, (len(means), 1)) * rng.gamma(4, 1 / 4, means.shape)
            obs = pd.DataFrame(np.repeat(samples, cells, axis=0), columns=["series", "time"])
            var = pd.DataFrame(index=exact.data.genes)
            single = anndata.AnnData(rng.poisson(means), obs.rename(index=str), var)
            sets[f"{cells} cells, {depth} counts"] = grnopt.read(single)
        results = {name: grnopt.infer(data, fit=False, jobs=1) for name, data in sets.items()}
        scores.append({name: result.score(bulk.network)["aupr"] for name, result in results.items()})
    print(pd.DataFrame(scores).agg(["mean", "sem"]).T.round(3))


def boolode(seed: int = 0) -> None:
    """AUPR over chance, beside the absolute correlation among the cells."""
    folder, ratios = public_data() / "cells/boolode", {}
    for model in ("mCAD", "VSC", "HSC", "GSD"):
        table, sheet, gold = (
            folder / f"{model}_{part}" for part in ("expression.tsv.gz", "cells.tsv", "gold.tsv")
        )
        result = grnopt.infer(
            grnopt.read(table, samples=sheet, pseudotime="PseudoTime"), fit=False, jobs=1, seed=seed
        )
        pairs = pd.read_csv(table, sep="\t", index_col=0).corr().rename_axis("regulator").reset_index()
        pairs = pairs.melt("regulator", var_name="target", value_name="score")
        pairs = pairs.assign(sign=np.sign(pairs["score"]), score=pairs["score"].abs())
        ours, plain = (
            result.score(gold),
            score(pairs, grnopt.read_edges(gold), list(pairs["target"].unique())),
        )
        ratios[model] = {
            "grnopt": ours["aupr"] / ours["chance"],
            "correlation": plain["aupr"] / plain["chance"],
        }
    print(pd.DataFrame(ratios).assign(mean=lambda table: table.mean(axis=1)).round(2))


if __name__ == "__main__":
    for name in sys.argv[1:2] or ["reading", "simulated", "boolode"]:
        {"reading": reading, "measure": measure, "simulated": simulated, "boolode": boolode}[name](
            *sys.argv[2:]
        )
