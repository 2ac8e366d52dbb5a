"""The corrections' CPU time on a genome, and the picture of them that the docs show."""

import sys
import time
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from grnopt.corrections import correct
from grnopt.datasets import distort, load


def speed() -> None:
    for genes in (20_000, 200_000):
        counts = load("rnaseq", genes=genes, regulators=1200).data
        levels = replace(counts, series=tuple(replace(part, depths=None) for part in counts.series))
        rough = distort(levels, loading=0.15, batch=0.2, batches="samples", outliers=0.002, dropouts=0.02)
        for name, data in {"clean": counts, "with every effect": rough}.items():
            began = time.process_time()
            correct(data)
            print(f"{genes:,} genes, {name}: {time.process_time() - began:.1f} CPU s")


def picture(path: str = "docs/images/corrections.png") -> None:
    clean = load("stochastic", genes=40, times=21, noise=0.05, stimulus=True).data
    measured = distort(clean, loading=0.2, outliers=0.01, outlier_fold=5, dropouts=0.02)
    levels = clean.series[0].levels
    shown = np.argsort(levels.max(axis=0) / levels.min(axis=0))[[-1, -3, 0, 2]]
    figure = Figure(figsize=(8, 2.5), layout="constrained")
    stages = {"As measured": measured, "Corrected": correct(measured).data, "Without the effects": clean}
    for axes, (title, data) in zip(figure.subplots(1, 3, sharey=True), stages.items(), strict=True):
        axes.plot(data.series[0].times, data.series[0].levels[:, shown], ".-", linewidth=1)
        axes.set(title=title, xlabel="time", ylabel="level" * (data is measured))
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    {"speed": speed, "picture": picture}[sys.argv[1] if sys.argv[1:] else "speed"]()
