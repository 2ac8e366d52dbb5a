"""MICORPS (Tang et al. 2010, BMC Systems Biology 4(S2):S3).

    associativity = length of (w1 MI, w2 |r|)        by default, each weight is 1 / that measure's mean

Thresholds on MI and |r| sort pairs into authentic (APG: both), questionable (QPG: one) and unauthentic
(UPG: neither). The phase of each kept pair's transfer function then says which gene leads.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from grnopt import Dataset, InputError, Knowledge, Network, Series, SteadyState, ranked
from grnopt_micorps.front import pareto_front
from grnopt_micorps.options import MicorpsOptions
from grnopt_micorps.pairs import BinnedLevels, Sweep, false_discovery_rate, group_sizes, p_value
from grnopt_micorps.rules import Constraints
from grnopt_micorps.spectra import Segments, Transfer

# Pairs kept by each measure: enough for the front to pass well beyond the aim, and all of a small set.
KEPT_PER_AIM, LEAST_KEPT = 10, 50_000
# The front's cost grows with the square of the aim.
LARGEST_AIM = 500_000
MEASURES = ["associativity", "angle", "mi", "r", "p", "fdr", "samples"]


@dataclass(frozen=True, eq=False)
class Associations:
    """The measures of the pairs, from which any point of the `front` gives a network.

    `pairs` holds all pairs of a small set, and the strong ones of a large one, best first.
    `centroid` is the mean MI and mean |r|, and `sizes` the groups' sizes on a grid of thresholds.
    """

    options: MicorpsOptions
    genes: np.ndarray
    rules: Constraints
    pairs: pd.DataFrame
    front: pd.DataFrame
    sweep: Sweep
    aim: int
    centroid: tuple[float, float]
    floors: tuple[float, float]
    sizes: dict[str, np.ndarray]
    segments: Segments

    @classmethod
    def of(
        cls, data: Dataset, knowledge: Knowledge, options: MicorpsOptions, spread: Callable[..., Any]
    ) -> "Associations":
        inputs, regulators = data.inputs, {*knowledge.regulators, *data.inputs}
        data = _with_inputs_as_genes(data)
        order = sorted(data.genes, key=lambda gene: (gene not in inputs, gene not in regulators, gene))
        data = data.select(order)
        rules = Constraints.of(data, knowledge, len(inputs))
        bins = options.bins or round(len(data.samples) ** (1 / 3)) + 1
        sweep = Sweep(BinnedLevels.of(data.samples, bins, options.overlap), len(regulators), options.p)
        if not sweep.count:
            raise InputError("MICORPS compares pairs of genes. Give at least two that vary, one a regulator.")
        aim = max(1, round(min(options.share * sweep.count, options.per_gene * len(data.genes))))
        if aim > LARGEST_AIM:
            raise InputError(
                f"MICORPS can keep {LARGEST_AIM:,} pairs, and {aim:,} were asked for. Lower micorps.per_gene."
            )
        floors = _floors(sweep, max(LEAST_KEPT, KEPT_PER_AIM * aim), options)
        tally = sweep.run(floors, spread)

        known = pd.DataFrame(sweep.measure(*rules.required_pairs()))
        pairs = pd.concat([tally.pairs, known]).drop_duplicates(["first", "second"])
        centroid = tuple(tally.sums / sweep.count)
        # Where a mean is 0, so is every value.
        mi, size = (
            values * (1 / (mean or 1) if weight is None else weight)
            for values, mean, weight in zip(
                (pairs.mi, pairs.r.abs()), centroid, (options.mi_weight, options.r_weight), strict=True
            )
        )
        p = p_value(pairs.r.to_numpy(), pairs.samples.to_numpy())
        pairs = pairs.assign(
            associativity=np.hypot(mi, size).round(9),
            angle=np.degrees(np.arctan2(size, mi)),
            p=p,
            fdr=false_discovery_rate(p, tally),
            rule=rules.for_pairs(pairs["first"].to_numpy(), pairs["second"].to_numpy()),
        ).sort_values(["associativity", "first", "second"], ascending=[False, True, True], ignore_index=True)

        free = pairs[pairs.rule == 0]
        front = pareto_front(free.mi.to_numpy(), free.strength.to_numpy(), floors)
        front["apg"] += len(known)
        front["upg"] = sweep.count + np.sum(known["first"] >= len(regulators)) - front.apg - front.qpg
        genes, segments = np.array(data.genes, dtype=object), Segments.of(data, options.segment)
        sizes = group_sizes(tally.heat)
        front = front.set_axis(pd.RangeIndex(1, len(front) + 1, name="point"))
        return cls(options, genes, rules, pairs, front, sweep, aim, centroid, floors, sizes, segments)

    def point(self, point: int | None = None) -> int | None:
        """The point given, else the option's, else that whose APG is nearest the aim. None with no front."""
        point = self.options.point if point is None else point
        if point is None:
            return int((self.front.apg - self.aim).abs().idxmin()) if len(self.front) else None
        if point not in self.front.index:
            raise InputError(
                f"There is no point {point}: the Pareto front has {len(self.front)}, numbered from 1. "
                "Choose one of them, or leave out micorps.point."
            )
        return point

    def thresholds(self, point: int | None = None) -> tuple[float, float]:
        """The least MI and |r|: the options', and else the point's.

        With no front, as when no pair is significant, the centroid stands in for the point.
        """
        given = (self.options.mi, self.options.r) if point is None else (None, None)
        if (point := self.point(point)) is None:
            mi, r = np.maximum(self.centroid, np.nextafter(np.maximum(self.floors, 0), np.inf))
        else:
            mi, r = self.front.mi[point], self.front.r[point]
        return mi if given[0] is None else given[0], r if given[1] is None else given[1]

    def classified(self, point: int | None = None) -> pd.DataFrame:
        """`pairs` with each one's `group`, and whether it is `kept`, as an APG or by promotion."""
        pairs, (mi, r) = self.pairs, self.thresholds(point)
        passed = (pairs.mi >= mi).astype(int) + (pairs.strength >= r)
        passed = np.select([pairs.rule > 0, pairs.rule < 0], [2, 0], passed)
        missing = min(self.aim, round(self.options.promote * len(self.genes))) - np.sum(passed == 2)
        promoted = (passed == 1) & (np.cumsum(passed == 1) <= missing)
        return pairs.assign(group=np.array(["UPG", "QPG", "APG"])[passed], kept=(passed == 2) | promoted)

    def select(self, point: int | None = None) -> "KeptPairs":
        """The pairs kept at a point of the front, and their spectra."""
        kept = self.classified(point).query("kept").reset_index(drop=True)
        return KeptPairs(
            self, kept, self.segments.transfer(kept["first"].to_numpy(), kept["second"].to_numpy())
        )

    def network(self, point: int | None = None) -> Network:
        return self.select(point).network()


@dataclass(frozen=True, eq=False)
class KeptPairs:
    """The pairs of one network."""

    analysis: Associations
    pairs: pd.DataFrame
    transfer: Transfer

    def directions(self, gain: float | None = None) -> pd.DataFrame:
        """Each pair's sign, coherence, gain, phase, period, delay and leader, at a gain threshold."""
        options, signs = self.analysis.options, np.sign(self.pairs.r.to_numpy())
        # A lag near a quarter period leaves r near 0, so only a significant r settles the sign.
        settled = signs * (self.pairs.strength.to_numpy() > 0)
        found = self.transfer.directions(
            settled, options.gain if gain is None else gain, options.shift, options.power
        )
        return found.assign(sign=np.where(found.sign.isna(), signs, found.sign))

    def network(self) -> Network:
        """The leader regulates. An undirected pair is listed both ways, and required edges come first."""
        pairs = self.pairs.join(self.directions())
        back = pairs.rename(columns={"first": "second", "second": "first"})
        back[["phase", "delay", "leader"]] *= -1
        edges = pd.concat([pairs, back], ignore_index=True)
        regulator, target = edges["first"].to_numpy(), edges["second"].to_numpy()
        rules = self.analysis.rules
        (rule, sign), reverse = rules.for_edges(regulator, target), rules.for_edges(target, regulator)[0]
        # Nothing acts on an input, whatever its phase.
        edges["leader"] = edges.leader.where(regulator >= rules.inputs, 0)
        edges = edges.assign(
            regulator=self.analysis.genes[regulator],
            target=self.analysis.genes[target],
            score=np.where(rule > 0, edges.associativity.max() + 1, edges.associativity),
            sign=np.where(sign != 0, sign, edges.sign),
            direction=np.select(
                [rule > 0, edges.leader > 0, reverse < 0], ["required", "leads", "constrained"], "undirected"
            ),
        )
        edges = edges[(rule > 0) | ((rule == 0) & (edges.rule == 0) & (edges.leader >= 0))]
        spectral = ["delay", "phase", "period", "gain", "coherence"]
        return ranked(
            edges[["regulator", "target", "score", "sign", "direction", "group", *spectral, *MEASURES]]
        )


def _floors(sweep: Sweep, kept: int, options: MicorpsOptions) -> tuple[float, float]:
    """Only pairs above a floor are held, so one floor must lie under the user's thresholds."""
    floors = sweep.floors(kept)
    if options.mi is None or options.r is None or options.mi > floors[0] or options.r > floors[1]:
        return floors
    if 2 * kept > KEPT_PER_AIM * LARGEST_AIM:
        raise InputError(
            f"Over {kept:,} pairs pass each of micorps.mi and micorps.r, which is too many to hold. Raise "
            f"micorps.r above {floors[1]:.2f}, or name --regulators."
        )
    return _floors(sweep, 2 * kept, options)


def _with_inputs_as_genes(data: Dataset) -> Dataset:
    """An input's level at a sample is its mean since the sample before."""
    if not (names := data.inputs):
        return data
    series = []
    for part in data.series:
        since, levels = np.r_[part.times[0], part.times[:-1]], np.zeros((len(part.times), len(names)))
        for name, profile in part.inputs.items():
            levels[:, names.index(name)] = profile.mean(since, part.times)
        series.append(Series(part.name, part.times, np.hstack([part.levels, levels])[None]))
    steady = [
        SteadyState(state.name, np.r_[state.levels, [state.inputs.get(name, 0.0) for name in names]])
        for state in data.steady
    ]
    return replace(data, genes=data.genes + names, series=tuple(series), steady=tuple(steady))
