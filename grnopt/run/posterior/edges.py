"""The same fit on other edges."""

from dataclasses import fields, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from grnopt.engine.fitting import Fitting
from grnopt.engine.law import ON, STIMULUS, rate_law
from grnopt.engine.layout import Layout
from grnopt.engine.space import Space
from grnopt.interfaces.model import Model


def active_edges(fitting: Fitting) -> pd.DataFrame:
    return fitting.layout.edges[fitting.space.values[fitting.layout.span(ON)] > 0]


def among(edges: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    pair = ["regulator", "target"]
    return pd.MultiIndex.from_frame(edges[pair]).isin(pd.MultiIndex.from_frame(others[pair]))


def rewired(fitting: Fitting, edges: pd.DataFrame) -> Fitting:
    """The model on exactly these edges. Those that are new start at its guess, with their `sign`."""
    layout, names = fitting.layout, pd.Index(fitting.layout.genes)
    target = pd.Index(fitting.targets).get_indexer(edges.target)
    codes = (target * len(names) + names.get_indexer(edges.regulator))[target >= 0]
    codes, first = np.unique(codes, return_index=True)
    wired = replace(layout, edge_target=codes // len(names), edge_regulator=codes % len(names))

    space = Space.of(fitting.model, fitting.objective, fitting.experiment, wired, fit_starts=False)
    signs = edges.reindex(columns=["sign"]).sign.to_numpy(float)[target >= 0][first]
    for name in _switches_of_sign(fitting.model):
        switch = space.values[wired.span(name)]
        switch[:] = np.where(signs * _direction(fitting.model) < 0, 1 - switch, switch)

    own = layout.edge_target * len(names) + layout.edge_regulator
    _, before, after = np.intersect1d(own, codes, return_indices=True)
    old, new = _slots(layout, before), _slots(wired, after)
    for entry in fields(space):
        getattr(space, entry.name)[new] = getattr(fitting.space, entry.name)[old]
    return replace(fitting, layout=wired, space=space)


def _slots(layout: Layout, edges: np.ndarray) -> np.ndarray:
    """The slots of all the targets, and of these edges."""
    by_edge = [layout.span(name).start + edges for name in layout.edge_parameters]
    return np.concatenate([np.arange(layout.span(STIMULUS).stop), *by_edge])


@lru_cache(maxsize=64)
def _switches_of_sign(model: Model) -> list[str]:
    """The first switch, if any, that turns an edge's effect around."""
    switches = [parameter.name for parameter in model.edge_parameters if parameter.switch]
    return [name for name in switches if _direction(model, name) * _direction(model) < 0][:1]


def _direction(model: Model, thrown: str | None = None) -> float:
    """The sign of an edge at the model's own guesses, with one switch thrown or none."""
    law = rate_law(model)
    edge = [1 - p.start if p.name == thrown else p.start for p in model.edge_parameters]
    gene = [p.start for p in model.gene_parameters]
    low, high = (law.numpy_rate(0.5, *law.numpy_terms(level, *edge), *gene)[0] for level in (0.2, 0.8))
    return float(np.sign(high - low))
