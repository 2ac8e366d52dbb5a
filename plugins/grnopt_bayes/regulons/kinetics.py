"""The model's edges, revised by the prior. Where a transcript does not show an activity, that is an input."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from grnopt import Dataset, Profile, Screening, ranked

from .activities import LAGS, Timing
from .prior import BROAD
from .switches import Switches

PAIR = ["regulator", "target"]
STARTS = ["target", "regulator", "series", "parameter", "value"]
#: An edge is worth fitting from the first probability. One that the dynamics chose goes below the second.
WORTHWHILE, REFUTED = 0.3, 0.05
#: A gene takes at most this many activities, each of which must leave at most this share of its misfit.
MOST_ACTIVITIES, LEFT = 3, 0.8
#: Hill curves to start from, as (n, threshold).
CURVES = np.array([(1.0, 2.0), (1.0, 0.4), (2.5, 0.5)])
DRAWS = 30


def input_name(regulator: str) -> str:
    return f"{regulator} activity"


def revised(
    screening: Screening,
    data: Dataset,
    edges: pd.DataFrame,
    switches: Switches,
    weighed: set[str],
    rng: np.random.Generator,
) -> Screening:
    """The dynamics' `screening`, which `weighed` these transcripts, with a model of the `edges`."""
    assert screening.supported is not None
    assert screening.draws is not None
    supported = screening.supported[[*PAIR, "sign"]].merge(edges[[*PAIR, "score"]]).query("score >= @REFUTED")
    table = switches.table
    # Whoever gives a few regulons asks about those very edges.
    narrow = len(table) < BROAD
    least = np.where((edges.prior == "known") & narrow, REFUTED, WORTHWHILE)
    likely = edges[(edges.score >= least) & edges.target.isin(data.genes)]
    unrelated = table.switches & (table.transcript == "unrelated")
    hidden = table.index[unrelated | (table.transcript == "flat") | ~table.index.isin(weighed)]
    # One target's activity would only be that target again, and among many regulons most are noise.
    telling = (table.switches | narrow) & (table.targets > 1)
    usable = hidden[telling[hidden] | hidden.isin(likely.regulator[likely.score == 1])]
    missing = likely[~_among(likely, supported)]
    driven, values = _driven(data, missing[missing.regulator.isin(usable)], switches)
    # A gene that an activity explains no longer needs the stand-ins that the dynamics found for it.
    supported = supported[~supported.target.isin(driven.target) | (supported.score > 0.8)]
    added = missing[
        missing.regulator.isin(weighed)
        & ~missing.regulator.isin(usable)
        & (missing.score > 0.5)
        & (missing.sign != 0)
    ]
    values += [
        (e.target, e.regulator, "", *entry)
        for e in added.itertuples()
        for entry in _edge(0.02, CURVES[2], e.sign)
    ]

    old = screening.starts["hill"]
    old = old[np.where(old.regulator == "", ~old.target.isin(driven.target), _among(old, supported))]
    starts = _stacked(old, pd.DataFrame(values, columns=STARTS))
    new = _stacked(added[[*PAIR, "score", "sign"]], driven.assign(regulator=driven.regulator.map(input_name)))
    draws = screening.draws
    draws = draws[_among(draws, edges[edges.score >= REFUTED]) & ~_among(draws, new)]
    draws = draws[~draws.target.isin(driven.target) | _among(draws, supported)]
    draw, edge = np.nonzero(rng.random((DRAWS, len(new))) < new.score.to_numpy(float))
    return replace(
        screening,
        supported=ranked(_stacked(supported, new)),
        starts={"hill": starts},
        draws=_stacked(draws, new.iloc[edge][[*PAIR, "sign"]].assign(draw=draw)),
        inputs=_inputs(switches, sorted(set(driven.regulator))),
    )


def _driven(data: Dataset, edges: pd.DataFrame, switches: Switches) -> tuple[pd.DataFrame, list[tuple]]:
    """The edges from activities that help to fit their targets, likeliest first, and starting values."""
    timing, samples = switches.timing, data.samples
    responses = {name: _responses(timing, switches.activities[name].value) for name in set(edges.regulator)}
    kept, values = [], []
    for target, offered in edges.groupby("target").head(2 * MOST_ACTIVITIES).groupby("target"):
        level = samples[:, data.index[target]]
        seen = np.isfinite(level)
        level = level[seen] / np.nanmax(np.abs(level))
        chosen: list[tuple] = []
        columns, misfit = np.ones((len(LAGS), len(level), 1)), level.std() * np.sqrt(len(level))
        for edge in offered.itertuples():
            if len(chosen) == MOST_ACTIVITIES and edge.score < 1:
                break
            bound = responses[edge.regulator][..., seen]
            lag, curve, sign = _best_curve(columns, bound, level, edge.sign)
            response = bound[:, curve] if sign > 0 else 1 - bound[:, curve]
            wider = np.concatenate([columns, response[..., None]], axis=2)
            rates, left = nnls(wider[lag], level)
            if left**2 <= LEFT * misfit**2 or edge.score == 1:
                columns, misfit, best = wider, left, (rates / LAGS[lag], 1 / LAGS[lag])
                chosen.append((edge, curve, sign))
        if chosen:
            values += [(target, "", "", "basal", best[0][0]), (target, "", "", "decay", best[1])]
            for (edge, curve, sign), weight in zip(chosen, best[0][1:], strict=True):
                kept.append((edge.regulator, target, edge.score, sign))
                values += [
                    (target, input_name(edge.regulator), "", *e) for e in _edge(weight, CURVES[curve], sign)
                ]
    return pd.DataFrame(kept, columns=[*PAIR, "score", "sign"]), values


def _responses(timing: Timing, activity: np.ndarray) -> np.ndarray:
    """How a gene that the activity induces would run: `[lag, curve, sample]`."""
    n, threshold = CURVES.T[..., None]
    return (activity**n / (threshold**n + activity**n)) @ timing.filters.transpose(0, 2, 1)


def _best_curve(
    columns: np.ndarray, responses: np.ndarray, level: np.ndarray, sign: int
) -> tuple[int, int, int]:
    """The lag, curve and sign that best add to `columns[lag, sample, term]`. A known `sign` is kept."""
    basis = np.linalg.qr(columns)[0]
    responses, rest = (v - v @ basis @ basis.transpose(0, 2, 1) for v in (responses, level[None, None]))
    fits = (responses * rest).sum(axis=2) / (np.linalg.norm(responses, axis=2) + 1e-9)
    left = (rest**2).sum(axis=2) - (np.maximum(sign * fits, 0) if sign else fits) ** 2
    lag, curve = np.unravel_index(left.argmin(), left.shape)
    return int(lag), int(curve), sign or (1 if fits[lag, curve] >= 0 else -1)


def _edge(weight: float, curve: np.ndarray, sign: int) -> Iterator[tuple[str, float]]:
    yield from zip(("n", "threshold"), curve, strict=True)
    yield from (("weight", max(weight, 1e-3)), ("activates", float(sign > 0)))


def _inputs(switches: Switches, regulators: list[str]) -> dict[str, dict[str, Profile]]:
    data, slices = switches.timing.data, switches.timing.slices
    places = [(part.name, part.times, at) for part, at in zip(data.series, slices, strict=True)]
    places += [
        (state.name, np.zeros(1), slice(at, at + 1)) for at, state in enumerate(data.steady, slices[-1].stop)
    ]
    return {
        name: {
            input_name(r): Profile(times, switches.activities[r].value[at], estimated=True)
            for r in regulators
        }
        for name, times, at in places
        if regulators
    }


def _among(edges: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    return pd.MultiIndex.from_frame(edges[PAIR]).isin(pd.MultiIndex.from_frame(others[PAIR]))


def _stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table for table in (first, second) if len(table)] or [first], ignore_index=True)
