"""Edges that a fit could have, but has not."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd

from grnopt.engine.fitting import Fitting
from grnopt.engine.law import ON, rate_law
from grnopt.engine.space import Space
from grnopt.interfaces.model import Model


def widened(fitting: Fitting, edges: pd.DataFrame) -> Fitting:
    """The same model in the decoupled form, with these further signed edges, which are switched off."""
    layout, names = fitting.layout, pd.Index(fitting.layout.genes)
    target = pd.Index(fitting.targets).get_indexer(edges.target)
    given = (target * len(names) + names.get_indexer(edges.regulator))[target >= 0]
    own = layout.edge_target * len(names) + layout.edge_regulator
    codes, first = np.unique(np.concatenate([own, given]), return_index=True)
    wide = replace(layout, edge_target=codes // len(names), edge_regulator=codes % len(names))

    space = Space.of(fitting.model, fitting.objective, fitting.experiment, wide, fit_starts=False)
    signs = np.concatenate([np.zeros(len(own)), edges.sign.to_numpy()[target >= 0]])[first]
    for name in _switches_of_sign(fitting.model):
        switch = space.values[wide.span(name)]
        switch[:] = np.where(signs * _direction(fitting.model) < 0, 1 - switch, switch)
    space.values[wide.span(ON)] = 0.0

    kept = np.searchsorted(codes, own)
    by_edge = [wide.span(name).start + kept for name in (*wide.edge_parameters, ON)]
    slots = np.concatenate([np.arange(wide.span((*wide.edge_parameters, ON)[0]).start), *by_edge])
    for entry in fields(space):
        getattr(space, entry.name)[slots] = getattr(fitting.space, entry.name)
    return replace(fitting, layout=wide, space=space, form="decoupled")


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
