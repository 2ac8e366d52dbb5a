"""Intervals and paired tests over a study's runs.

Seeds on one data set say nothing of other data sets. So where a group has several data sets, each counts
once, with its mean over the seeds (Demšar 2006, JMLR 7:1-30). Otherwise each seed counts once, and a
method that gives the same at every seed is one observation.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from grnopt.comparison.measures import ACCURACIES, direction

LEVEL = 0.05
#: The group that holds every data set, if the study has several groups.
ALL = "all data sets"


def summarised(runs: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """The mean of each measure, with Student's 95% interval, and its median."""
    rows = []
    for group, unit, measure, table in _samples(runs, measures):
        for method in table:
            values = table[method].dropna().to_numpy()
            identical = unit == "seed" and _identical(values)
            values = values[:1] if identical else values
            mean, margin = values.mean(), np.nan
            if len(values) > 1 and np.isfinite(mean):
                margin = stats.t.ppf(1 - LEVEL / 2, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5
            limits = (0 if values.min() >= 0 else -np.inf, 1 if measure in ACCURACIES else np.inf)
            low, high = np.clip([mean - margin, mean + margin], *limits)
            rows.append(
                (group, method, measure, unit, len(values), mean, low, high, np.median(values), identical)
            )
    return pd.DataFrame(
        rows,
        columns=["group", "method", "measure", "unit", "n", "mean", "low", "high", "median", "identical"],
    )


def paired_tests(runs: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Wilcoxon's signed-rank test for each two methods, with Holm's correction in each group and measure."""
    objectives = runs.groupby("method").objective.max()
    rows = []
    for group, unit, measure, table in _samples(runs, list(filter(direction, measures))):
        family = []
        for first, second in combinations(table, 2):
            pairs = table[[first, second]].dropna().to_numpy()
            if len(pairs) > 1 and (measure != "loss" or objectives[first] == objectives[second]):
                pairs = pairs[:1] if unit == "seed" and _identical(pairs) else pairs
                family.append((first, second, len(pairs), *_signed_rank(*pairs.T)))
        # One observation is no test, and costs the others nothing.
        tested = [test for test in family if test[2] > 1]
        corrected = dict(zip([test[:2] for test in tested], holm([test[-1] for test in tested]), strict=True))
        for test in family:
            (*about, lead, p), p_holm = test, corrected.get(test[:2], 1.0)
            better = "" if p_holm >= LEVEL else test[0] if lead * direction(measure) > 0 else test[1]
            rows.append((group, measure, unit, *about, p, p_holm, better, pairs_needed(len(tested))))
    columns = "group measure unit first second n median_difference p p_holm better needed"
    return pd.DataFrame(rows, columns=columns.split())


def pairs_needed(tests: int) -> int:
    """The fewest pairs that can pass the correction: n pairs give a P of 2 / 2^n at the least."""
    return int(np.log2(2 * max(tests, 1) / LEVEL)) + 1


def _identical(values: np.ndarray) -> bool:
    return len(values) > 1 and np.allclose(values, values[0], rtol=1e-9, atol=0)


def holm(p: Sequence[float]) -> np.ndarray:
    order = np.argsort(p, kind="stable")
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def _signed_rank(first: np.ndarray, second: np.ndarray) -> tuple[float, float, float]:
    """The median difference, which way the ranks lean, and the P value. Two diverged runs tie."""
    with np.errstate(invalid="ignore"):
        differences = np.where(np.isclose(first, second, rtol=1e-9, atol=0), 0, first - second)
        median = np.median(differences)
    differences = differences[differences != 0]
    ranks = np.sign(differences) * stats.rankdata(np.abs(differences))
    return median, ranks.sum(), _p_value(ranks)


def _p_value(ranks: np.ndarray) -> float:
    """Exact, with ties too, by counting the sums of signed ranks. SciPy permutes for that, in seconds."""
    if len(ranks) > 200:
        return float(stats.wilcoxon(ranks).pvalue)
    doubled = np.rint(2 * np.abs(ranks)).astype(int)
    chances = np.ones(1)
    for rank in doubled:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    lesser = min(doubled[ranks > 0].sum(), doubled[ranks < 0].sum())
    return min(2 * chances[: lesser + 1].sum(), 1.0)


def _samples(runs: pd.DataFrame, measures: Sequence[str]) -> Iterator[tuple[str, str, str, pd.DataFrame]]:
    """For each group and measure, what counts once, and a table of those units by method."""
    groups = list(runs.groupby("group", sort=False))
    for group, rows in groups + ([(ALL, runs)] if len(groups) > 1 else []):
        unit = "data" if rows.data.nunique() > 1 else "seed"
        for measure in measures:
            values = rows[measure].astype(float).groupby([rows[unit], rows.method])
            table = values.mean().unstack()[rows.method.unique()]
            yield group, unit, measure, table.dropna(axis=1, how="all")
