"""What `hill-nsga2` reports: its signed edges, errors on one scale for all set-ups, and what to look at."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt import Context, Findings, Fit, Network, Result, Units, ranked
from grnopt_nsga2.sign_split import SIGN

EDGE = ["regulator", "target"]


def among(edges: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    return pd.MultiIndex.from_frame(edges[EDGE]).isin(pd.MultiIndex.from_frame(others[EDGE]))


def signed_network(
    result: Result, fit: Fit, weighed: pd.DataFrame, first: pd.DataFrame, scored: pd.DataFrame, odds: float
) -> Network:
    """The model's edges, with the screen's scores if it `scored` any.

    Otherwise a gene's strongest edge scores the share of the gene's variance that the fit explains, and
    its other edges less, in proportion to their strength.
    """
    trial = fit.fitting.trial()
    edges = trial.edges.assign(sign=2 * trial[SIGN][0] - 1)
    if not weighed.empty:
        edges = edges.join(weighed).assign(added=~among(edges, first))
        edges["sign"] = edges.sign.mask(edges.evidence < 2 * np.log(odds), 0)
    edges = edges[trial["on"][0] > 0]
    if not scored.empty:
        return ranked(edges.merge(scored[[*EDGE, "score"]], how="left").fillna({"score": 0.0}))

    assert result.fit is not None
    errors = result.fit.set_index("gene")
    explained = (1 - (errors.error / errors.flat_error) ** 2).clip(lower=0)
    system, _ = fit.fitting.system(fit.fitting.space.values)
    strength = pd.Series(system.effects(fit.fitting.experiment.observed)[0], edges.index)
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
    return replace(result, fit=fit, findings=result.findings + found)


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
