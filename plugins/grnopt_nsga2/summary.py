"""What `hill-nsga2` reports: its signed edges, errors on one scale for all set-ups, and what to look at."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from grnopt import Caption, Context, Findings, Fit, Network, Result, Units, among, ranked
from grnopt_nsga2.fronts import draw_fronts
from grnopt_nsga2.sign_split import SIGN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EDGE = ["regulator", "target"]
GOALS = {1: "activating", -1: "repressing"}
CAPTIONS = {
    "signs": Caption(
        "The sign of each connection",
        "Each was fitted as activating and as repressing. margin is the share that the other sign adds to "
        "the squared error, and evidence is twice the log of their likelihood ratio. Where that is small the "
        "sign is unclear, although the model's equation has to take one.",
        -1,
    ),
    "front": Caption(
        "The search for each gene's sign",
        "Each dot is one set of parameters, with its squared error when the gene's first regulator activates "
        "(across) and when it represses (up). The dots are a Pareto front: no other set is better on both. A "
        "ring marks the end whose sign is reported, so a gene whose sign is unclear has none.",
        1,
    ),
}


def signed_network(
    result: Result, fit: Fit, weighed: pd.DataFrame, first: pd.DataFrame, scored: pd.DataFrame, odds: float
) -> Network:
    """The model's edges, with the screen's scores if it `scored` any.

    Otherwise a gene's strongest edge scores the share of the gene's variance that the fit explains, and
    its other edges less, in proportion to their strength.
    """
    edges = fit.fitting.edges.assign(sign=2 * fit.fitting.trial()[SIGN][0] - 1)
    if not weighed.empty:
        edges = edges.join(weighed).assign(added=~among(edges, first))
        edges["sign"] = edges.sign.mask(edges.evidence < 2 * np.log(odds), 0)
    edges = edges[fit.fitting.on]
    if not scored.empty:
        return ranked(edges.merge(scored[[*EDGE, "score"]], how="left").fillna({"score": 0.0}))

    assert result.fit is not None
    errors = result.fit.set_index("gene")
    explained = (1 - (errors.error / errors.flat_error) ** 2).clip(lower=0)
    strength = pd.Series(fit.fitting.strengths(), edges.index)
    share = strength / strength.groupby(edges.target).transform("max")
    return ranked(edges.assign(score=(edges.target.map(explained) * share).fillna(0.0)))


def summarised(result: Result, context: Context, tolerated: float) -> Result:
    """Add each gene's squared error over its area, and over that squared, and the notes."""
    assert result.fit is not None and result.curves is not None
    curves, units = result.curves, Units.of(context.data.linear(), "area")
    genes = result.fit.gene
    squares = genes.map(((curves.fitted - curves.observed) ** 2).groupby(curves.gene).sum())
    squares = squares.where(result.fit.error.notna())
    area = genes.map(pd.Series(units.levels * units.time, context.data.genes))
    fit = result.fit.assign(sse_over_area=squares / area, sse_over_area_squared=squares / area**2)
    found = _remarks(result.network, context.knowledge.network, genes[fit.error > tolerated], tolerated)
    return replace(
        result, fit=fit, findings=_of_this_model(result.findings, context) + found + _signs(result)
    )


def _of_this_model(findings: Findings, context: Context) -> Findings:
    """The screen only chose the edges. Its lag and its stimulus are no part of Thomas and Jin's model."""
    if (screening := context.screening) is None:
        return findings
    foreign = {note for note in screening.findings.notes if re.search(r"\b(lag|stimulus)\b", note)}
    notes = [note for note in findings.notes if note not in foreign]
    if screening.drive and (window := screening.drive.stimulus) and context.knowledge.stimulus is None:
        notes.append(
            "This model has no stimulus, although one might explain the data better. To fit one, give "
            f"--stimulus {window[0]:g}:{window[1]:g}."
        )
    return replace(findings, notes=tuple(notes))


def _signs(result: Result) -> Findings:
    """The signs in words, and the fronts ringed by them: the search's own choice may not have held."""
    network = result.network
    signs = network.drop(columns=["score"]).assign(sign=network.sign.map(GOALS).fillna("unclear"))
    front = result.findings.tables.get("front")
    if front is None or not set(GOALS.values()) <= set(front):
        return Findings(tables={"signs": signs}, captions={"signs": CAPTIONS["signs"]})
    first = signs[~signs.added] if "added" in signs else signs
    agreed = first.groupby("target").sign.agg(lambda each: each.iloc[0] if each.nunique() == 1 else "")
    chosen = pd.Series(False, front.index)
    for goal in GOALS.values():
        chosen[front[front.target.map(agreed) == goal].groupby("target")[goal].idxmin()] = True
    front = front.assign(chosen=chosen)
    figures = {"front": partial(_fronts, front, agreed)}
    return Findings(tables={"signs": signs, "front": front}, figures=figures, captions=CAPTIONS)


def _fronts(front: pd.DataFrame, signs: pd.Series) -> "Figure":
    """A low error for one sign lies high on the other's axis, so each panel says its sign in words."""
    figure = draw_fronts(front, *GOALS.values())
    for axes in figure.axes:
        if sign := signs.get(axes.get_title()):
            axes.title.set_text(f"{axes.get_title()}: {sign}")
    figure.supxlabel("error if the regulator activates", size=9)
    figure.supylabel("error if it represses", size=9)
    return figure


def _remarks(network: Network, given: pd.DataFrame | None, misfits: pd.Series, tolerated: float) -> Findings:
    count = network.sign.value_counts().reindex([1, -1, 0], fill_value=0)
    notes = [
        f"Signs: {count[1]} activating, {count[-1]} repressing, and {count[0]} that the data cannot tell."
    ]
    warnings = []
    if "added" in network and network.added.any():
        notes.append(f"Added to genes that fitted badly: {_edges(network[network.added])}.")
    if given is not None:
        both = network.merge(given[[*EDGE, "sign"]].drop_duplicates(), on=EDGE, suffixes=("", "_given"))
        if len(against := both[both.sign * both.sign_given < 0]):
            notes.append(f"The data favours the other sign than the network file for {_edges(against)}.")
    if roots := sorted({*network.regulator} - {*network.target}):
        notes.append(
            f"With no regulator of their own, these keep their starting level in simulations: {_some(roots)}."
        )
    if len(misfits):
        warnings.append(
            f"These genes are off by more than {tolerated:.0%} of their peak, so trust their signs less: "
            f"{_some(misfits)}. The options hill-nsga2.further and hill-nsga2.basal may fit them better."
        )
    if "margin" in network and (unweighed := network.margin.isna().sum()):
        warnings.append(f"The budget ran out before {unweighed} signs were weighed, so they have no margin.")
    return Findings(tuple(notes), tuple(warnings))


def _edges(edges: pd.DataFrame) -> str:
    return _some(edges.regulator + " → " + edges.target)


def _some(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
