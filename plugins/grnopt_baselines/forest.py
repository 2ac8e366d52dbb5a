"""Random forests on decay-corrected differences (dynGENIE3: Huynh-Thu and Geurts 2018).

    (x_i(t + dt) - x_i(t)) / dt + decay_i x_i(t) = f_i(regulators at t)

A forest learns each f_i. An edge scores its regulator's share of the variance that the forest explains.
"""

from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

import numpy as np

from grnopt import Dataset, InputError, Screen, ScreenContext, Screening, Units, option
from grnopt_baselines.shortlist import ABOUT_EDGES, shortlist
from grnopt_baselines.transitions import Transitions, standardised

# Levels count as at least this share of the gene's maximum, since a fall to 0 has no finite rate.
FLOOR = 1e-3


@dataclass(frozen=True)
class Forest(Screen):
    """Random forests on decay-corrected differences (the dynGENIE3 method)."""

    name = "forest"
    procedure = (
        "Edges were ranked by their importance in random forests of {trees} trees, which predicted each "
        "target's decay-corrected rate of change from its candidate regulators."
    )
    citation = "Huynh-Thu and Geurts 2018, Scientific Reports 8:3384"

    trees: int = option(1000, "Trees in each target's forest.", ge=1)
    edges: int = option(1_000_000, ABOUT_EDGES, ge=1)

    def run(self, data: Dataset, context: ScreenContext) -> Screening:
        if find_spec("sklearn") is None:
            raise InputError('The forest screen needs scikit-learn: pip install "grnopt[forest]".')
        units, regulators = Units.of(data), context.knowledge.regulators
        before, after, interval, _ = transitions = Transitions.of(units.scaled(data))
        linear = data.linear()
        synthesis = (after - before) / interval[:, None] + decay_rates(
            Units.of(linear).scaled(linear)
        ) * before
        causes = transitions.causes(data, regulators)
        place = {gene: column for column, gene in enumerate(regulators)}
        targets = [
            (response, place.get(gene), int(context.rng(gene).integers(2**32)))
            for gene, response in zip(data.genes, synthesis.T, strict=True)
        ]
        scores = context.map(partial(importances, causes, self.trees), targets, "Growing forests")
        return shortlist(data, context.knowledge, scores, self.edges)


def decay_rates(data: Dataset) -> np.ndarray:
    """Each gene's steepest exponential between the highest and lowest level of one series."""
    rates = np.zeros(len(data.genes))
    for part in data.series:
        logs = np.ma.masked_invalid(np.log(np.maximum(part.levels, FLOOR)))
        duration = np.abs(part.times[logs.argmax(axis=0)] - part.times[logs.argmin(axis=0)])
        rates = np.maximum(rates, np.ma.filled(logs.ptp(axis=0) / duration, 0))
    return rates


def importances(causes: np.ndarray, trees: int, target: tuple[np.ndarray, int | None, int]) -> np.ndarray:
    """Each cause's importance to a target (its response, own column and seed), signed by correlation."""
    from sklearn.ensemble import RandomForestRegressor

    response, own, seed = target
    seen = np.isfinite(response)
    if seen.sum() < 3 or not causes.size:
        return np.zeros(causes.shape[1])
    causes, response = causes[seen], standardised(response[seen, None])[:, 0]
    forest = RandomForestRegressor(trees, max_features="sqrt", random_state=seed).fit(causes, response)
    shares = forest.feature_importances_
    if own is not None:
        shares[own] = 0
    return np.copysign(shares / (shares.sum() or 1), response @ causes)
