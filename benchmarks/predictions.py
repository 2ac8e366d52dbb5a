"""How well the default method predicts. Name a study: doubles, suggest, bands or rival."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from timing import public_data

import grnopt

NETWORKS = {10: range(1, 6), 100: range(1, 4)}
#: The model-free rule is given the best of these thresholds, in standard deviations of the noise.
THRESHOLDS = (0, 1, 1.5, 2, 2.5, 3, 4)
ADDED, RANDOM_SETS = 5, 3


def infer(data: grnopt.Dataset, **how: object) -> grnopt.Result:
    return grnopt.infer(data, jobs=1, **how)


def added_effects(data: grnopt.Dataset, pairs: np.ndarray, threshold: float) -> np.ndarray:
    """The wild type plus each knockout's effects that stand above the noise, and never below 0."""
    own = np.array([[gene in state.perturbation for gene in data.genes] for state in data.steady])
    resting = np.where(own, np.nan, [state.levels for state in data.steady])
    resting = np.vstack([resting, *(series.levels[0] for series in data.series)])
    wild = np.nanmedian(resting, axis=0)
    noise = 1.4826 * np.nanmedian(np.abs(resting - wild), axis=0)
    effects = np.array([knockout(data, gene).levels for gene in data.genes]) - wild
    return np.maximum(wild + (effects * (np.abs(effects) > threshold * noise))[pairs].sum(axis=1), 0)


def knockout(data: grnopt.Dataset, gene: str) -> grnopt.SteadyState:
    return next(state for state in data.steady if state.perturbation == {gene: 0})


def at_rest(result: grnopt.Result, knocked_out: Sequence[str]) -> pd.Series:
    """Where the model oscillates, its mean over a long run stands in for a steady state."""
    try:
        table = result.simulate(knocked_out, steady=True)
    except grnopt.GrnoptError:
        table = result.simulate(knocked_out, start={}, stimulus="none", times="0:10000:50").query(
            "time > 5000"
        )
    return table.groupby("gene").value.mean()


def doubles() -> None:
    """DREAM4's double knockouts, from its series, single knockouts, knockdowns and wild type."""
    for size, numbers in NETWORKS.items():
        rows = []
        for number in numbers:
            dream = grnopt.datasets.load(f"dream4-{size}-{number}", perturbations=True)
            stem, genes = public_data() / f"dream4/insilico_size{size}_{number}", np.array(dream.data.genes)
            pairs = np.loadtxt(f"{stem}_dualknockouts_indexes.tsv", skiprows=1, dtype=int) - 1
            truth = np.loadtxt(f"{stem}_nonoise_dualknockouts.tsv")
            others = (np.arange(size) != pairs[..., None]).all(axis=1)
            result = infer(dream.data, stimulus=dream.stimulus)
            predictions = [np.array([at_rest(result, genes[pair])[genes] for pair in pairs])]
            predictions += [added_effects(dream.data, pairs, threshold) for threshold in THRESHOLDS]
            rows.append([np.mean((levels - truth)[others] ** 2) for levels in predictions])
        errors = np.array(rows)
        best = errors[:, 1:].mean(axis=0).argmin()
        model, rule = errors[:, 0], errors[:, 1 + best]
        print(f"{size} genes: model {model.mean():.4f} {model.round(4)}")
        print(f"  rule at {THRESHOLDS[best]} SD {rule.mean():.4f} {rule.round(4)}")
        print(f"  {1 - model.mean() / rule.mean():.0%} lower", flush=True)


def suggest() -> None:
    """The AUPR gained on DREAM4 by adding five knockouts, and the wild type, to the series."""
    rows = []
    for number in NETWORKS[100]:
        dream = grnopt.datasets.load(f"dream4-100-{number}", perturbations=True)
        wild = tuple(state for state in dream.data.steady if not state.perturbation)

        def screened(genes: Sequence[str], dream=dream, wild=wild) -> grnopt.Result:
            steady = (*wild, *(knockout(dream.data, gene) for gene in sorted(genes)))
            return infer(replace(dream.data, steady=steady), stimulus=dream.stimulus, fit=False)

        first, rng = screened([]), np.random.default_rng(number)
        degree = first.network.groupby("regulator").score.sum()
        choices = [
            ("suggested", first.suggest(ADDED).gene),
            ("best-connected", degree.nlargest(ADDED).index),
            *(("random", rng.choice(dream.data.genes, ADDED, replace=False)) for _ in range(RANDOM_SETS)),
        ]
        before = first.score(dream.network)["aupr"]
        rows += [
            (number, name, screened(genes).score(dream.network)["aupr"] - before) for name, genes in choices
        ]
    gains = pd.DataFrame(rows, columns=["network", "choice", "gain"])
    print(gains.pivot_table("gain", "choice", "network", margins=True, margins_name="mean").round(3))


def bands() -> None:
    """The share of a held-out series that lies within the bands, from its first sample."""
    simulators = {
        "hill, 5% noise": lambda seed: grnopt.datasets.simulate_hill(series=8, seed=seed),
        "hill, 15% noise": lambda seed: grnopt.datasets.simulate_hill(series=8, noise=0.15, seed=seed),
        "hill, 2 series of 11 times": lambda seed: grnopt.datasets.simulate_hill(
            series=5, times=11, seed=seed
        ),
        "stochastic": lambda seed: grnopt.datasets.simulate_stochastic(genes=20, series=11, seed=seed),
    }
    for name, simulator in simulators.items():
        shares, held = [], []
        for seed in range(3):
            simulated = simulator(seed)
            data = simulated.data
            result = infer(replace(data, series=data.series[3:]))
            shares.append(np.mean([covered(result, data.genes, series) for series in data.series[:3]]))
            if simulated.parameters is not None:
                held.append(
                    result.intervals.merge(simulated.parameters, on=["target", "regulator", "parameter"])
                )
        print(f"{name:28} bands {np.mean(shares):.0%} {np.round(shares, 2)}", end="")
        if held:
            table = pd.concat(held).query("parameter != 'activates'")
            print(f"  intervals {table.value_y.between(table.lower, table.upper).mean():.0%}", end="")
        print(flush=True)


def covered(result: grnopt.Result, genes: Sequence[str], series: grnopt.Series) -> float:
    table = result.simulate(
        start=dict(zip(genes, series.levels[0], strict=True)), times=series.times, bands=True
    )
    lower, upper = (
        table.pivot(index="time", columns="gene", values=end)[list(genes)] for end in ("lower", "upper")
    )
    return float(((lower <= series.levels) & (series.levels <= upper)).to_numpy()[1:].mean())


def rival() -> None:
    """Held-out errors on measured data, beside those of predictions that need no network."""
    for name in sys.argv[2:] or ("sos", "gap-genes", "rapamycin"):
        # Half of rapamycin's 97 strains are plenty to learn from, and two folds take a fifth of the time.
        with patch("grnopt.run.validation.MOST_FOLDS", 2 if name == "rapamycin" else 10):
            losses = infer(grnopt.datasets.load(name).data, validate=True).run["losses"]
        print(name, {key: round(value, 3) for key, value in losses.items() if "held_out" in key}, flush=True)


if __name__ == "__main__":
    {study.__name__: study for study in (doubles, suggest, bands, rival)}[sys.argv[1]]()
