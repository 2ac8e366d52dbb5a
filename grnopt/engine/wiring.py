"""The same parameters on other edges."""

from dataclasses import fields, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from grnopt.data.names import require_known
from grnopt.engine.law import ON, STIMULUS, rate_law
from grnopt.engine.layout import Layout
from grnopt.engine.space import Space
from grnopt.interfaces.model import Model


def rewired(layout: Layout, edges: pd.DataFrame) -> tuple[Layout, np.ndarray]:
    """The layout on exactly these edges, and the `sign` that the table gives each, or NaN."""
    names = {name: node for node, name in enumerate(layout.nodes)}
    targets = {layout.nodes[node]: place for place, node in enumerate(layout.targets.tolist())}
    require_known(regulators := edges.regulator.tolist(), names, "the edges")
    regulator = np.array([names[name] for name in regulators], dtype=int)
    target = np.array([targets.get(name, -1) for name in edges.target.tolist()], dtype=int)
    codes, first = np.unique((target * len(names) + regulator)[target >= 0], return_index=True)
    wired = replace(layout, edge_target=codes // len(names), edge_regulator=codes % len(names))
    return wired, np.full(len(edges), edges.get("sign", np.nan), float)[target >= 0][first]


def turn(space: Space, layout: Layout, model: Model, signs: np.ndarray) -> None:
    """Throw the switch, if the model has one, of each edge whose guessed effect goes against its sign."""
    for name in _switches_of_sign(model):
        switch = space.values[layout.span(name)]
        switch[:] = np.where(signs * _direction(model) < 0, 1 - switch, switch)


def carry_over(space: Space, layout: Layout, source: Space, its_layout: Layout) -> None:
    """Copy from the source all that belongs to the targets, and to the edges that both have."""
    codes = (each.edge_target * len(each.nodes) + each.edge_regulator for each in (its_layout, layout))
    _, before, after = np.intersect1d(*codes, assume_unique=True, return_indices=True)  # type: ignore[call-overload]
    old, new = _slots(its_layout, before), _slots(layout, after)
    for entry in fields(space):
        getattr(space, entry.name)[new] = getattr(source, entry.name)[old]


def _slots(layout: Layout, edges: np.ndarray) -> np.ndarray:
    """The slots of all the targets, and of these edges."""
    by_edge = [layout.span(name).start + edges for name in (*layout.edge_parameters, ON)]
    return np.concatenate([np.arange(layout.span(STIMULUS).stop), *by_edge])


@lru_cache(maxsize=64)
def _switches_of_sign(model: Model) -> list[str]:
    """The first switch, if any, that turns an edge's effect around."""
    switches = [parameter.name for parameter in model.edge_parameters if parameter.switch]
    return [name for name in switches if _direction(model, name) * _direction(model) < 0][:1]


@lru_cache(maxsize=64)
def _direction(model: Model, thrown: str | None = None) -> float:
    """The sign of an edge at the model's own guesses, with one switch thrown or none."""
    law = rate_law(model)
    edge = [1 - p.start if p.name == thrown else p.start for p in model.edge_parameters]
    gene = [p.start for p in model.gene_parameters]
    low, high = (law.numpy_rate(0.5, *law.numpy_terms(level, *edge), *gene)[0] for level in (0.2, 0.8))
    return float(np.sign(high - low))
