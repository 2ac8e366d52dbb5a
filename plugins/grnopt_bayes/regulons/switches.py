"""Every regulator's activity: which switch, when, and whether the transcript follows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtr

from grnopt import Dataset, filled

from ..hyperparameters import unit
from .activities import LAGS, Activity, Timing
from .profiles import logarithmic

#: An activity is estimated from at most this many of the likeliest known targets.
TARGETS = 50
#: Bands hold 90%. A switch's highest false discovery rate. The correlation of a transcript that follows.
BAND, FDR, FOLLOWS = 1.645, 0.05, 0.6
#: A smaller log2 fold change than this counts as flat.
FLAT = 0.5


@dataclass(frozen=True, eq=False)
class Switches:
    """The `activities` by regulator, and a `table` with a row for each, the clearest switches first."""

    timing: Timing
    activities: dict[str, Activity]
    table: pd.DataFrame

    @classmethod
    def of(cls, genome: Dataset, known: pd.DataFrame, cohesion: pd.Series) -> "Switches":
        """From the `known` edges, and each regulon's `cohesion` as a z."""
        timing, levels, logs = Timing(genome), standardised(genome), logarithmic(genome)
        activities, rows = {}, []
        ordered = known.sort_values("score", ascending=False, kind="stable")
        for name, edges in ordered.groupby("regulator").head(TARGETS).groupby("regulator"):
            targets, chances = [genome.index[gene] for gene in edges.target], edges.score.to_numpy()
            activity = activities[name] = Activity.of(timing, levels[targets], chances, edges.sign.to_numpy())
            change, chance = _variation(logs, targets, chances * np.sign(activity.gains))
            clear, *move = _switch(timing, activity)
            p = max(chance, ndtr(-cohesion[name]))
            rows.append(
                (
                    name,
                    clear and change > FLAT,
                    p,
                    change,
                    *move,
                    *_transcript(timing, activity, logs, levels, name),
                )
            )
        columns = [
            "regulator",
            "switches",
            "fdr",
            "change",
            "series",
            "time",
            "direction",
            "transcript",
            "correlation",
        ]
        table = pd.DataFrame(rows, columns=columns).set_index("regulator").sort_values("fdr", kind="stable")
        table.insert(0, "targets", known.regulator.value_counts())
        # From P values to Benjamini and Hochberg's rates.
        table["fdr"] = (table.fdr * len(table) / np.arange(1, len(table) + 1))[::-1].cummin().clip(upper=1)
        table["switches"] &= table.fdr <= FDR
        table.loc[~table.switches, ["series", "time", "direction"]] = "", np.nan, ""
        return cls(timing, activities, table.sort_values("switches", ascending=False, kind="stable"))

    def courses(self) -> pd.DataFrame:
        """The activities in each series, with their bands."""
        series, count = self.timing.data.series, self.timing.slices[-1].stop
        value, error = (
            np.concatenate([getattr(self.activities[name], part)[:count] for name in self.table.index])
            for part in ("value", "error")
        )
        names = np.repeat(
            np.array([part.name for part in series], object), [len(part.times) for part in series]
        )
        return pd.DataFrame(
            {
                "series": np.tile(names, len(self.table)),
                "time": np.tile(np.concatenate([part.times for part in series]), len(self.table)),
                "regulator": np.repeat(self.table.index, count),
                "value": value,
                "lower": np.maximum(value - BAND * error, 0),
                "upper": value + BAND * error,
            }
        )


def standardised(data: Dataset) -> np.ndarray:
    """`levels[gene, sample]` with mean 0 and variance 1. A gap is bridged in time, or else is at the mean."""
    courses = [filled(part.times, part.levels) for part in data.series]
    levels = np.vstack(courses + [state.levels for state in data.steady])
    return unit(np.nan_to_num(levels - np.nanmean(levels, axis=0)).T) * np.sqrt(len(levels))


def _switch(timing: Timing, activity: Activity) -> tuple[bool, str, float, str]:
    """The largest move from a series' start: whether it is clear, where, when half done, which way."""
    moves = [activity.value[part] - activity.value[part.start] for part in timing.slices]
    largest = int(np.argmax([np.abs(move).max() for move in moves]))
    series, move, error = timing.data.series[largest], moves[largest], activity.error[timing.slices[largest]]
    peak = np.abs(move).argmax()
    if not peak:
        return False, "", np.nan, ""
    done = move / move[peak]
    past = int(np.argmax(done >= 0.5))
    time = np.interp(0.5, done[past - 1 : past + 1], series.times[past - 1 : past + 1])
    clear = abs(move[peak]) > BAND * np.hypot(error[0], error[peak])
    return bool(clear), series.name, float(time), "up" if move[peak] > 0 else "down"


def _variation(logs: Dataset, genes: list[int], weights: np.ndarray) -> tuple[float, float]:
    """The range of these genes' weighted mean, and its P value against the replicates, or 0 with none."""
    centre, weights = np.nanmean(logs.samples[:, genes], axis=0), weights / max(np.abs(weights).sum(), 1e-12)
    means = np.nan_to_num(logs.samples[:, genes] - centre) @ weights
    within = freedom = 0.0
    for part in logs.series:
        errors = part.replicates[..., genes] - part.levels[:, genes]
        within += ((np.nan_to_num(errors) @ weights) ** 2).sum()
        freedom += np.maximum(np.isfinite(errors).any(axis=2).sum(axis=0) - 1, 0).sum()
    if not (within and freedom):
        return float(np.ptp(means)), 0.0
    ratio = means.var(ddof=1) * (1 + freedom / len(means)) / (within / freedom)
    return float(np.ptp(means)), float(fdtrc(len(means) - 1, freedom, ratio))


def _transcript(
    timing: Timing, activity: Activity, logs: Dataset, levels: np.ndarray, gene: str
) -> tuple[str, float]:
    if gene not in logs.index:
        constant = gene in logs.left_out and "genes" not in logs.read_with
        return "flat" if constant else "not measured", np.nan
    # A protein follows its transcript with a lag.
    proteins = timing.filters[LAGS <= 2] @ levels[logs.index[gene]]
    correlations = unit(proteins - proteins.mean(axis=1, keepdims=True)) @ unit(
        activity.value - activity.value.mean()
    )
    correlation = float(correlations[np.abs(correlations).argmax()])
    change, chance = _variation(logs, [logs.index[gene]], np.ones(1))
    if change <= FLAT or chance > 0.01:
        return "flat", correlation
    return "unrelated" if abs(
        correlation
    ) < FOLLOWS else "follows" if correlation > 0 else "opposes", correlation
