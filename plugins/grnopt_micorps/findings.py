"""What a MICORPS run tells the user beside its network."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from grnopt import Caption, Findings, Network
from grnopt_micorps import figures
from grnopt_micorps.analysis import MEASURES, Associations, KeptPairs
from grnopt_micorps.spectra import SHORTEST_SERIES

GAINS = np.linspace(0, 2, 21)
HIGH_FDR = 0.2
CAPTIONS = {
    "micorps-network": Caption(
        "The strongest associations",
        "Two genes are linked if their levels move together. That is no proof of regulation: two targets of "
        "one regulator are linked too. An arrow points from the gene whose changes come first. A label gives "
        "the associativity, which grows with mutual information (MI) and correlation, and the phase, which "
        "is the lead as a share of a 360° cycle.",
        -1,
    ),
    "micorps-pairs": Caption(
        "Each pair's measures",
        "mi is the mutual information in bits, r is Pearson's correlation, p its P value, and fdr its "
        "false-discovery rate. The angle runs from 0°, for an associativity that is all MI, to 90°, for one "
        "that is all correlation. A pair is authentic (APG) if it passes both thresholds, questionable (QPG) "
        "if it passes one, and else unauthentic (UPG).",
        1,
    ),
    "micorps-groups": Caption(
        "How the thresholds sort the pairs",
        "The number of pairs that pass both thresholds, one, and neither. On the Pareto front, neither the "
        "first group nor the last can grow unless the other shrinks. The centroid is the mean of all pairs.",
        2,
    ),
    "micorps-front": Caption(
        "The thresholds on the Pareto front",
        "Each point gives a network: take another with --set micorps.point=N. mi and r are its thresholds, "
        "and apg, qpg and upg count the pairs that pass both, one and neither.",
        3,
    ),
    "micorps-gain": Caption(
        "How firm the directions are",
        "The gain is the follower's amplitude over the leader's, at one frequency. Only frequencies whose "
        "gain passes the threshold may give a direction, so flat lines mean that the threshold matters "
        "little.",
        4,
    ),
}


def findings(selection: KeptPairs, network: Network, time_unit: str | None) -> Findings:
    analysis, directions = selection.analysis, selection.directions()
    pairs = _named(analysis, selection.pairs).join(directions)
    front, (mi, r) = analysis.front.reset_index(), analysis.thresholds()
    return Findings(
        tuple(_notes(analysis, pairs, network, time_unit)),
        tuple(_warnings(analysis, pairs)),
        {
            "micorps-front": front.assign(chosen=(front.mi == mi) & (front.r == r)),
            "micorps-pairs": _pairs(analysis),
        },
        {
            "micorps-groups": partial(figures.group_sizes, analysis),
            "micorps-gain": partial(figures.gain_sweep, selection, GAINS),
            "micorps-network": partial(figures.labelled_network, network),
        },
        CAPTIONS,
    )


def _named(analysis: Associations, pairs: pd.DataFrame) -> pd.DataFrame:
    names = {role: analysis.genes[pairs[role]] for role in ("first", "second")}
    return pairs.assign(**names)[[*names, "group", "kept", *MEASURES]]


def _pairs(analysis: Associations) -> pd.DataFrame:
    """Every pair of a small set; of a large one, those that some point of the front could keep."""
    pairs = analysis.classified()
    if len(pairs) < analysis.sweep.count:
        pairs = pairs[
            pairs.kept | ((pairs.mi >= analysis.front.mi.min()) & (pairs.strength >= analysis.front.r.min()))
        ]
    return _named(analysis, pairs).reset_index(drop=True)


def _notes(
    analysis: Associations, pairs: pd.DataFrame, network: Network, time_unit: str | None
) -> Iterator[str]:
    (mi, r), options, segments = analysis.thresholds(), analysis.options, analysis.segments
    linked = figures.one_for_each_pair(network)
    undirected = np.sum(linked.direction == "undirected")
    yield (
        f"These are associations, and need not be regulation: {len(linked):,} of the "
        f"{analysis.sweep.count:,} pairs move together, {len(linked) - undirected:,} with a direction and "
        f"{undirected:,} without."
        + " network.tsv lists a pair with no direction both ways."
        * bool(undirected)
    )
    point = analysis.point()
    place = f"point {point} of {len(analysis.front)} on the Pareto front" if point else "the centroid"
    given = " and ".join(f"micorps.{name}" for name in ("mi", "r") if getattr(options, name) is not None)
    place = given if " and " in given else " and ".join(filter(None, (given, place)))
    yield (
        f"A pair is authentic with MI >= {mi:.3g} bits in {analysis.sweep.bins} bins, |r| >= {r:.3g} and "
        f"P <= {options.p:g}. The thresholds come from {place}."
    )
    if promoted := np.sum(linked.group == "QPG"):
        yield f"Too few are, so {promoted:,} of the associations are promoted pairs that pass one threshold."
    if dropped := len(pairs) - len(linked):
        yield f"{dropped:,} more were left out, since the gene that leads may not regulate the other."
    if analysis.sweep.too_sparse:
        yield f"{analysis.sweep.too_sparse:,} genes have too many gaps to be compared (see micorps.overlap)."
    if pairs.phase.notna().any():
        _, count, length = segments.values.shape
        yield (
            f"Directions come from {count} segments of {length} samples in {segments.series} series. "
            f"Delays are in {time_unit or 'the time unit of the data'}. A true delay of over a quarter "
            "of a period is misread as the opposite sign and direction."
        )


def _warnings(analysis: Associations, pairs: pd.DataFrame) -> Iterator[str]:
    _, count, length = analysis.segments.values.shape
    if count < 2:
        yield (
            "No direction was measured, because the series are too short for a phase. That takes two "
            f"segments of {length} samples, from series of {SHORTEST_SERIES} times or more."
        )
    elif len(pairs) and pairs.phase.isna().all():
        yield "No phase gives a direction: the pairs have too many gaps, or no frequency passes micorps.gain."
    if analysis.rules.unused:
        yield (
            f"MICORPS made no use of {analysis.rules.unused:,} of the rows of --prior. It takes only edges "
            "that are required or forbidden, or have probability 1 or 0."
        )
    if (weak := np.sum(pairs.fdr > HIGH_FDR)) > len(pairs) / 4:
        yield (
            f"{weak / len(pairs):.0%} of the associations have a false-discovery rate above "
            f"{HIGH_FDR}: chance alone gives such correlations. See the fdr column."
        )
