"""An RNA-seq time course of a control and a treatment, as counts, a sample sheet and a prior.

The treatment switches on the protein of one regulator, whose transcript stays flat. That starts a short
cascade of regulators, and their regulons respond. Levels and activities are 1 at rest:

    dx_i/dt = decay_i (prod_j fold_ij(activity_j) - x_i)        LAG d(activity_j)/dt = x_j - activity_j
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset, Series
from grnopt.data.scales import size_factors
from grnopt.data.spreadsheet import write_table
from grnopt.datasets.simulated import Simulated, at_least, sampling_times
from grnopt.errors import InputError

HOURS = (0, 0.5, 1, 2, 4, 6, 9, 12)
SERIES = ("control", "treated")
#: Each regulator of the cascade after the first, which the treatment switches: who drives it, and the sign.
CASCADE = ((0, 1), (0, 1), (0, -1), (1, 1), (2, -1), (4, 1))
LAG, STEP = 1.0, 0.05
#: The standard deviation of the logarithms of a regulator's activity among replicates, and of the depths.
JITTER, DEPTHS = 0.05, 0.25


@dataclass(frozen=True, eq=False, kw_only=True)
class RnaSeq(Simulated):
    """A simulated experiment, and all that is true of it.

    `counts` has a row for each gene, and `samples` is its sheet. `responders` lists each gene that truly
    changes, with its largest log2 fold `change`. `activities` has series, time, regulator and value.
    """

    counts: pd.DataFrame
    samples: pd.DataFrame
    responders: pd.DataFrame
    activities: pd.DataFrame
    prior: pd.DataFrame = field()

    def write(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the counts, the sheet, the prior and the true edges, the last two by symbol."""
        by_symbol = [
            edges.assign(**{end: edges[end].map(self.data.symbols) for end in ("regulator", "target")})
            for edges in (self.prior, self.network)
        ]
        paths = [Path(folder, name) for name in ("counts.tsv", "samples.tsv", "prior.tsv", "truth.tsv")]
        if taken := [path.name for path in paths if path.exists()]:
            raise InputError(f"{folder} already holds {taken[0]}. Give another folder.")
        Path(folder).mkdir(parents=True, exist_ok=True)
        for path, table in zip(paths, [self.counts, self.samples, *by_symbol], strict=True):
            write_table(table, path)
        return paths


def simulate_rnaseq(
    *,
    genes: int = 2000,
    regulators: int = 60,
    times: Sequence[float] = HOURS,
    replicates: int = 3,
    responding: float = 0.12,
    depth: float = 1000,
    noise: float = 0.12,
    known: float = 0.6,
    false: float = 0.25,
    seed: int = 0,
) -> RnaSeq:
    """RNA-seq counts of a control and a treatment, in which a few regulons respond and most genes are flat.

    `times` are hours since the treatment. About a share `responding` of the genes responds. Counts are
    negative binomial, with a mean of `depth` over the genes and a biological variation of about `noise`.
    The prior has a share `known` of the true edges, a few with the wrong sign, and a share `false` of it is
    made up. TF1 is the regulator that the treatment switches, and TF2 to TF7 follow it.
    """
    at_least(regulators=(regulators, len(CASCADE) + 4), genes=(genes, 2 * regulators), seed=(seed, 0))
    at_least(replicates=(replicates, 1), depth=(depth, 1), noise=(noise, 0.001))
    for name, share in {"responding": responding, "known": known, "false": false}.items():
        if not 0 <= share <= 1 or false == 1:
            raise InputError(f"Cannot simulate with {name}={share}: give a share from 0 to 1.")
    rng, hours = np.random.default_rng(seed), sampling_times(times, 0)
    edges = _wiring(genes, regulators, responding, rng)
    treated, activity = _course(edges, genes, hours, rng)
    levels = np.stack([np.ones_like(treated), treated])
    counts = _counts(levels, edges, replicates, depth, noise, rng)

    # Identifiers and rows are in an order that says nothing of a gene's part.
    numbers = rng.permutation(genes)
    names, order = np.array([f"GENE{n + 1:05}" for n in numbers], dtype=object), np.argsort(numbers)
    symbols = dict(zip(names, _symbols(genes, regulators, rng), strict=True))
    design = pd.MultiIndex.from_product([SERIES, range(1, replicates + 1), hours])
    samples = design.to_frame(index=False, name=["series", "replicate", "time"])
    samples.insert(0, "sample", [f"S{number + 1:02}" for number in range(len(samples))])
    table = pd.DataFrame(counts.reshape(-1, genes).T[order], columns=list(samples["sample"]))
    table.insert(0, "symbol", [symbols[name] for name in names[order]])
    table.insert(0, "gene", names[order])

    changes = np.log2(treated)[np.abs(np.log2(treated)).argmax(axis=0), np.arange(genes)]
    responders = pd.DataFrame({"gene": names, "change": changes})[np.abs(changes) > 1e-9]
    activities = np.ones((2, len(hours), regulators))
    activities[1, :, : activity.shape[1]] = activity
    rows = pd.MultiIndex.from_product(
        [SERIES, hours, names[:regulators]], names=["series", "time", "regulator"]
    )
    return RnaSeq(
        _normalised(counts[..., order], samples, tuple(names[order]), symbols),
        _named(edges, names),
        regulators=tuple(sorted(names[:regulators])),
        prior=_named(_prior(edges, genes, known, false, rng), names),
        counts=table,
        samples=samples,
        responders=responders.sort_values("gene", ignore_index=True),
        activities=pd.DataFrame({"value": activities.ravel()}, rows).reset_index(),
    )


def _wiring(genes: int, regulators: int, responding: float, rng: np.random.Generator) -> pd.DataFrame:
    """Edges by number. The regulators are the first genes, and the cascade's are the first of those."""
    active = len(CASCADE) + 1

    def drawn(pool: np.ndarray, appeal: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.c_[rng.choice(pool, len(targets), p=appeal / appeal.sum()), targets]

    driven = regulators + np.flatnonzero(rng.random(genes - regulators) < responding)
    twice = driven[rng.random(len(driven)) < 0.2]
    others = np.arange(active, genes).repeat(rng.choice(4, genes - active, p=[0.2, 0.4, 0.3, 0.1]))
    pairs = [
        np.c_[[driver for driver, _ in CASCADE], np.arange(1, active)],
        drawn(np.arange(active), np.r_[3, rng.uniform(0.7, 1.5, active - 1)], np.r_[driven, twice]),
        drawn(np.arange(active, regulators), rng.lognormal(0, 0.8, regulators - active), others),
    ]
    edges = pd.DataFrame(np.vstack(pairs), columns=["regulator", "target"])
    # A regulator is mostly an activator or mostly a repressor.
    usual = np.r_[1, rng.choice([1, -1], regulators - 1, p=[0.7, 0.3])][edges.regulator]
    sign = usual * rng.choice([1, -1], len(edges), p=[0.85, 0.15])
    strength, threshold = rng.uniform(1.5, 4, len(edges)), rng.uniform(0.8, 2.5, len(edges))
    sign[: active - 1], strength[: active - 1], threshold[: active - 1] = [s for _, s in CASCADE], 4, 2
    edges = edges.assign(sign=sign, fold=2.0 ** (sign * strength), threshold=threshold)
    return edges[edges.regulator != edges.target].drop_duplicates(["regulator", "target"])


def _course(
    edges: pd.DataFrame, genes: int, hours: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Under the treatment: `levels[time, gene]`, and the cascade's `activity[time, regulator]`."""
    active = len(CASCADE) + 1
    moving = edges[edges.regulator < active]
    regulator, target, fold, threshold = (moving[name].to_numpy() for name in moving.columns.drop("sign"))
    decay = np.log(2) / rng.lognormal(np.log(1.2), 0.6, genes)

    def effect(activity: np.ndarray) -> np.ndarray:
        return np.log1p((fold - 1) / (1 + (threshold / activity[regulator]) ** 2))

    at_rest, level, activity, now, course = effect(np.ones(active)), np.ones(genes), np.ones(active), 0.0, []
    for hour in np.maximum(hours, 0):
        steps = int(np.ceil((hour - now) / STEP))
        for moment in np.linspace(now, hour, steps + 1)[1:]:
            step = (hour - now) / steps
            activity = activity - np.expm1(-step / LAG) * (level[:active] - activity)
            activity[0] = 1 - 6 * np.expm1(-moment / 0.4) * (0.2 + 0.8 * np.exp(-moment / 4))
            synthesis = np.exp(np.bincount(target, effect(activity) - at_rest, genes))
            level = level - np.expm1(-step * decay) * (synthesis - level)
        course.append((level, activity))
        now = hour
    return np.array([level for level, _ in course]), np.array([activity for _, activity in course])


def _counts(
    levels: np.ndarray,
    edges: pd.DataFrame,
    replicates: int,
    depth: float,
    noise: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """`counts[series, replicate, time, gene]`, from `levels[series, time, gene]`."""
    series, times, genes = levels.shape
    shape = (series, replicates, times)
    abundance = rng.lognormal(np.zeros(genes), 1.7)
    abundance[: len(CASCADE) + 1] = rng.uniform(1, 4, len(CASCADE) + 1)
    abundance *= depth / abundance.mean()
    # Activities vary a little among the samples, so even a flat regulon varies together.
    jitter = rng.normal(0, JITTER, (np.prod(shape), edges.regulator.max() + 1))[:, edges.regulator]
    shared = np.array([np.bincount(edges.target, row, genes) for row in jitter * edges.sign.to_numpy()])
    logs = shared.reshape(*shape, genes) + rng.normal(0, DEPTHS, (*shape, 1))
    dispersion = noise**2 * (1 + 20 / (abundance + 2)) * rng.lognormal(0, 0.5, genes)
    means = abundance * levels[:, None] * np.exp(logs)
    return rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * means))


def _normalised(
    counts: np.ndarray, samples: pd.DataFrame, genes: tuple[str, ...], symbols: dict[str, str]
) -> Dataset:
    shape = counts.shape[:3]
    depths = size_factors(counts.reshape(-1, len(genes)).astype(float)).reshape(shape)
    labels, hours = samples["sample"].to_numpy(object).reshape(shape), samples.time.unique().astype(float)
    series = tuple(
        Series(name, hours, counts[n] / depths[n, ..., None], labels=labels[n], depths=depths[n])
        for n, name in enumerate(SERIES)
    )
    return Dataset(genes, series, scale="linear", time_unit="h", symbols=symbols)


def _prior(
    edges: pd.DataFrame, genes: int, known: float, false: float, rng: np.random.Generator
) -> pd.DataFrame:
    true = edges[rng.random(len(edges)) < known]
    true = true.assign(sign=true.sign * rng.choice([1, -1], len(true), p=[0.95, 0.05]))
    made_up = true.sample(frac=false / (1 - false), replace=True, random_state=rng)
    made_up = made_up.assign(target=rng.integers(genes, size=len(made_up)))
    return pd.concat([true, made_up[made_up.regulator != made_up.target]]).drop_duplicates(
        ["regulator", "target"]
    )


def _symbols(genes: int, regulators: int, rng: np.random.Generator) -> list[str]:
    """Made-up symbols, of three letters and a number."""
    letters = rng.choice(list("BCDFGHKLMNPRSVWXZ"), (genes - regulators, 3))
    stems = pd.Series(["".join(row) for row in letters])
    numbers = stems.groupby(stems).cumcount() + 1
    return [f"TF{number + 1}" for number in range(regulators)] + list(stems + numbers.astype(str))


def _named(edges: pd.DataFrame, names: np.ndarray) -> pd.DataFrame:
    ends = {end: names[edges[end]] for end in ("regulator", "target")}
    return pd.DataFrame(ends | {"sign": edges.sign.to_numpy()}).sort_values(list(ends), ignore_index=True)
