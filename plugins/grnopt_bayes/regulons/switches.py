"""Every regulator's activity: which switch, when, and whether the transcript follows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from grnopt import Dataset, filled

from .activities import LAGS, Activity, Timing
from .profiles import unit

#: An activity is estimated from at most this many of the likeliest known targets.
TARGETS = 50
#: Bands hold 90%. A switch's highest false discovery rate. The correlation of a transcript that follows.
BAND, FDR, FOLLOWS = 1.645, 0.05, 0.6
#: A transcript is flat if it stays within this fold change.
FLAT = 1.5


@dataclass(frozen=True, eq=False)
class Switches:
    """The `activities` by regulator, and a `table` with a row for each, the clearest switches first."""

    timing: Timing
    activities: dict[str, Activity]
    table: pd.DataFrame

    @classmethod
    def of(
        cls, genome: Dataset, known: pd.DataFrame, cohesion: pd.Series, flat: frozenset[str]
    ) -> "Switches":
        """From the `known` edges, each regulon's `cohesion` as a z, and the genes that never change."""
        timing, levels = Timing(genome), standardised(genome)
        activities, rows = {}, []
        ordered = known.sort_values("score", ascending=False, kind="stable")
        for name, edges in ordered.groupby("regulator").head(TARGETS).groupby("regulator"):
            targets = levels[[genome.index[gene] for gene in edges.target]]
            activity = activities[name] = Activity.of(
                timing, targets, edges.score.to_numpy(), edges.stated.to_numpy()
            )
            transcript = (
                _transcript(timing, activity, levels, name)
                if name in genome.index
                else ("flat" if name in flat else "not measured", np.nan)
            )
            rows.append((name, *_switch(timing, activity), *transcript))
        columns = ["regulator", "changes", "series", "time", "direction", "transcript", "correlation"]
        table = pd.DataFrame(rows, columns=columns).set_index("regulator")
        table = table.assign(targets=known.regulator.value_counts(), cohesion=cohesion)
        table = table.sort_values("cohesion", ascending=False, kind="stable")
        # Benjamini and Hochberg's rates, from the clearest regulon down.
        rates = ndtr(-table.cohesion) * len(table) / np.arange(1, len(table) + 1)
        table["fdr"] = rates[::-1].cummin().clip(upper=1)
        table["switches"] = table.changes & (table.fdr <= FDR)
        table.loc[~table.switches, ["series", "time", "direction"]] = "", np.nan, ""
        table = table.sort_values("switches", ascending=False, kind="stable")
        return cls(timing, activities, table[["targets", "switches", "fdr", *columns[2:]]])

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


def _transcript(timing: Timing, activity: Activity, levels: np.ndarray, gene: str) -> tuple[str, float]:
    column = timing.data.index[gene]
    # A protein follows its transcript with a lag.
    proteins = timing.filters[LAGS <= 2] @ levels[column]
    correlations = unit(proteins - proteins.mean(axis=1, keepdims=True)) @ unit(
        activity.value - activity.value.mean()
    )
    correlation = float(correlations[np.abs(correlations).argmax()])
    low, high = np.nanpercentile(timing.data.samples[:, column], [5, 95])
    if abs(correlation) >= FOLLOWS:
        return "follows" if correlation > 0 else "opposes", correlation
    return "flat" if high <= FLAT * low else "unrelated", correlation
