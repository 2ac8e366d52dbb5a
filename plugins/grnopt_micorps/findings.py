"""What a MICORPS run tells the user beside its network."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from grnopt import Findings, Network
from grnopt_micorps import figures
from grnopt_micorps.analysis import MEASURES, Analysis, Selection
from grnopt_micorps.spectra import SHORTEST_SERIES

GAINS = np.linspace(0, 2, 21)
DOUBTFUL_FDR = 0.2


def findings(selection: Selection, network: Network, time_unit: str | None) -> Findings:
    analysis, directions = selection.analysis, selection.directions()
    pairs = _named(analysis, selection.pairs).join(directions)
    front = analysis.front.reset_index()
    return Findings(
        tuple(_notes(analysis, pairs, time_unit)),
        tuple(_warnings(analysis, pairs)),
        {
            "micorps-front": front.assign(chosen=front.point == analysis.point()),
            "micorps-pairs": _pairs(analysis),
        },
        {
            "micorps-groups": partial(figures.group_sizes, analysis),
            "micorps-gain": partial(figures.gain_sweep, selection, GAINS),
            "micorps-network": partial(figures.labelled_network, network),
        },
    )


def _named(analysis: Analysis, pairs: pd.DataFrame) -> pd.DataFrame:
    names = {role: analysis.genes[pairs[role]] for role in ("first", "second")}
    return pairs.assign(**names)[[*names, "group", "kept", *MEASURES]]


def _pairs(analysis: Analysis) -> pd.DataFrame:
    """Every pair of a small set; of a large one, those that some point of the front could keep."""
    pairs = analysis.classified()
    if len(pairs) < analysis.sweep.count:
        pairs = pairs[
            pairs.kept | ((pairs.mi >= analysis.front.mi.min()) & (pairs.strength >= analysis.front.r.min()))
        ]
    return _named(analysis, pairs).reset_index(drop=True)


def _notes(analysis: Analysis, pairs: pd.DataFrame, time_unit: str | None) -> Iterator[str]:
    (mi, r), point, segments = analysis.thresholds(), analysis.point(), analysis.segments
    place = f"point {point} of {len(analysis.front)} on the Pareto front" if point else "the centroid"
    yield (
        f"Of {analysis.sweep.count:,} pairs, {np.sum(pairs.group == 'APG'):,} are authentic at {place}: "
        f"MI >= {mi:.3g} bits in {analysis.sweep.bins} bins, |r| >= {r:.3g} and P <= {analysis.options.p:g}."
    )
    if promoted := np.sum(pairs.group == "QPG"):
        yield f"That is too few, so the best {promoted:,} of the questionable pairs (QPG) were promoted."
    if analysis.sweep.too_sparse:
        yield f"{analysis.sweep.too_sparse:,} genes have too many gaps to be compared (see micorps.overlap)."
    if pairs.phase.notna().any():
        _, count, length = segments.values.shape
        yield (
            f"{np.sum(pairs.leader != 0):,} of the {len(pairs):,} kept pairs have a direction, from {count} "
            f"segments of {length} samples in {segments.series} series. The rest are listed both ways. "
            f"Delays are in {time_unit or 'the time unit of the data'}. A true delay of over a quarter "
            "of a period is misread as the opposite sign and direction."
        )


def _warnings(analysis: Analysis, pairs: pd.DataFrame) -> Iterator[str]:
    _, count, length = analysis.segments.values.shape
    if count < 2:
        yield (
            "All edges are undirected, because the series are too short for a phase. That takes two "
            f"segments of {length} samples, from series of {SHORTEST_SERIES} times or more."
        )
    elif len(pairs) and pairs.phase.isna().all():
        yield "All edges are undirected: the pairs have too many gaps, or no frequency passes micorps.gain."
    if analysis.rules.unused:
        yield (
            f"MICORPS made no use of {analysis.rules.unused:,} of the rows of --prior. It takes only edges "
            "that are required or forbidden, or have probability 1 or 0."
        )
    if (doubtful := np.sum(pairs.fdr > DOUBTFUL_FDR)) > len(pairs) / 4:
        yield (
            f"{doubtful:,} of the {len(pairs):,} kept pairs have a false-discovery rate above "
            f"{DOUBTFUL_FDR}: chance alone gives such correlations. See the fdr column."
        )
