"""Every feature through the command and the API, on a small input and on one with ten times the genes.

Name features to time only those.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from timing import best_seconds, command

import grnopt

#: No default was chosen on these networks.
SEED = 2718
SIZES = (10, 100)
#: The reader gets this many copies of each gene.
COPIES = 200
STUDY = """seeds = 2
validate = false
methods = { bayes = {}, correlation = {} }
data.course = { files = "course.csv", gold = "truth.tsv" }
"""


class Feature(NamedTuple):
    """A command, if it has one, the same call in Python, and how many times the job grows."""

    line: str | None
    call: Callable[[], object]
    growth: int


def inference(growth: int, method: str, *, fit: bool = True, options: dict | None = None) -> Feature:
    flags = "".join(f" --set {name}={value}" for name, value in (options or {}).items())
    return Feature(
        f"infer course.csv -o again --force --method {method}{flags}" + " --no-fit" * (not fit),
        lambda: grnopt.infer(grnopt.read("course.csv"), method=method, fit=fit, options=options),
        growth,
    )


FEATURES = {
    "read": Feature("inspect genome.csv", lambda: grnopt.read("genome.csv"), 10),
    "bayes": inference(100, "bayes"),
    "bayes-screen": inference(100, "bayes", fit=False),
    "correlation": inference(100, "correlation"),
    "micorps": inference(100, "micorps"),
    "forest": inference(32, "forest", options={"forest.trees": 50}),
    "hill-nsga2": inference(100, "hill-nsga2"),
    "pio": inference(1000, "pio", options={"ga-pso.generations": 30, "m-mpsa.draws": 10}),
    "s-system": inference(100, "s-system"),
    "load": Feature("score out truth.tsv", lambda: grnopt.load("out").score("truth.tsv"), 100),
    "simulate": Feature("simulate out", lambda: grnopt.load("out").simulate(), 10),
    "bands": Feature("simulate out --bands", lambda: grnopt.load("out").simulate(bands=True), 10),
    "suggest": Feature("suggest out", lambda: grnopt.load("out").suggest(), 100),
    "report-and-exports": Feature(None, lambda: grnopt.load("out").save("copy", force=True), 100),
    "compare": Feature("compare study.toml -o study --force", lambda: grnopt.compare("study.toml"), 100),
}


def write_inputs(genes: int) -> None:
    simulated = grnopt.datasets.simulate_stochastic(genes=genes, series=5, seed=SEED)
    wide = simulated.data.tidy().pivot_table("value", ["series", "time"], "gene")
    wide.to_csv("course.csv")
    genome = pd.concat([wide.add_suffix(f"_{copy}") for copy in range(COPIES)], axis=1).T
    genome.set_axis([f"course{name}_{time:g}h" for name, time in wide.index], axis=1).to_csv("genome.csv")
    simulated.network.to_csv("truth.tsv", sep="\t", index=False)
    Path("study.toml").write_text(STUDY)
    grnopt.infer(simulated.data, output="out")


def row(feature: Feature, folders: list[Path], cold: dict[str, str]) -> list[str]:
    commands, calls = [], []
    for folder in folders:
        with chdir(folder):
            calls += best_seconds(feature.call, rounds=1)
            if feature.line and not commands:
                commands.append(command(*feature.line.split(), **cold))
            if feature.line:
                commands.append(command(*feature.line.split()))
    seconds = [f"{each:.1f}" for each, _ in commands] or [""] * 3
    memory = " → ".join(f"{peak:.2f}" for _, peak in commands[1:])
    return [
        *seconds,
        memory,
        *(f"{each:.2f}" for each in calls),
        f"{calls[1] / calls[0]:.0f}",
        f"{feature.growth}",
    ]


def main() -> None:
    print("| feature | cold | small | large | peak GB | API small | API large | time grows | job grows |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(genes)) for genes in SIZES]
        for genes, folder in zip(SIZES, folders, strict=True):
            folder.mkdir()
            with chdir(folder):
                write_inputs(genes)
        for name in sys.argv[1:] or FEATURES:
            cold = {"GRNOPT_CACHE": f"{scratch}/{name}"}
            print("|", " | ".join([name, *row(FEATURES[name], folders, cold)]), "|", flush=True)


if __name__ == "__main__":
    main()
