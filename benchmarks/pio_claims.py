"""Run one of the PIO studies, and test Hsiao and Lee's claims on it.

Runs are independent, so two arms are compared by Mann-Whitney's two-sided rank test.
"""

import argparse
import tomllib
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu, wilcoxon

import grnopt

STUDIES = Path(__file__).parent / "studies"
MEASURES = {"prior": ["error", "sp1", "sp2", "aupr"], "search": ["loss", "sensitivity", "perturbed_loss"]}
MEASURES["real"] = MEASURES["search"]
RIVALS = [("pso", "ga-pso"), ("pso", "pso+m-mpsa"), ("ga-pso", "ga-pso+m-mpsa")]


def compare_arms(runs, measures):
    for data, of_data in runs.groupby("data", sort=False):
        arms = dict(iter(of_data.groupby("method", sort=False)))
        print(f"\n{data}: medians of {of_data.seed.nunique()} runs")
        print(
            of_data.groupby("method", sort=False)[measures].median().to_string(float_format="{:.3g}".format)
        )
        first, *others = arms
        for one, other in [pair for pair in RIVALS if set(pair) <= arms.keys()] or [
            (first, o) for o in others
        ]:
            tests = (f"{m} {mannwhitneyu(arms[one][m], arms[other][m]).pvalue:.2g}" for m in measures)
            print(f"P, {one} against {other}: {', '.join(tests)}")


def pool(runs, measures):
    """Over all data sets: the median ratio of two arms' runs of one seed, and Wilcoxon's signed-rank test."""
    logs = np.log(runs.pivot(index=["data", "seed"], columns="method", values=measures))
    for one, other in (pair for pair in RIVALS if set(pair) <= set(runs.method)):
        ratios = {m: logs[m, other] - logs[m, one] for m in measures}
        tests = (f"{m} {np.exp(r.median()):.3g} (P {wilcoxon(r).pvalue:.2g})" for m, r in ratios.items())
        print(f"{other} over {one}, {len(logs)} pairs: {', '.join(tests)}")


def on_measured_data(study, runs, generations):
    """The regulators with the most sensitive orders, and whether the model runs free and bears knockouts."""
    for name, entry in study["data"].items():
        known = grnopt.datasets.load(name, **{key: entry[key] for key in ("series", "genes") if key in entry})
        table = known.data.tidy()
        data = grnopt.read(table[table.time <= entry.get("until", table.time.max())], scale=known.data.scale)
        options = {"pio.runs": runs, "ga-pso.generations": generations}
        result = grnopt.infer(data, method="pio", options=options, jobs=1)
        tables = result.findings.tables
        print(name, tables["sensitive_regulations"].set_index("gene").sensitive.to_dict())
        for label, fit in (("paper", tables.get("paper_fit", result.fit)), ("coupled", result.fit)):
            errors = fit[["error", "free_running_error", "flat_error"]].mean(skipna=False)
            print(f"  {label}:", errors.round(3).to_dict())
        finite = sum(stays_finite(result, gene) for gene in result.genes)
        print(f"  {finite} of {len(result.genes)} knockouts stay finite", flush=True)


def stays_finite(result, knockout):
    try:
        result.simulate(knockout)
    except grnopt.DivergenceError:
        return False
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=[*MEASURES, "measured"])
    parser.add_argument("--runs", type=int, help="in place of the paper's number")
    parser.add_argument("--generations", type=int, default=3000, help="for `measured`")
    parser.add_argument("-o", "--output", help="keep the runs here, so that more can be added")
    given = parser.parse_args()
    study = tomllib.loads((STUDIES / f"pio-{given.study.replace('measured', 'real')}.toml").read_text())
    study["seeds"] = given.runs or study["seeds"]
    if given.study == "measured":
        on_measured_data(study, study["seeds"], given.generations)
    else:
        runs = grnopt.compare(study, given.output).runs
        compare_arms(runs, MEASURES[given.study])
        if given.study != "prior":
            pool(runs, MEASURES[given.study])
