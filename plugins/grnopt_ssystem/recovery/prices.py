"""What each kinetic order must gain to be used: an extended Bayesian information criterion.

price = log(samples) - 2 log(the prior odds of that order)
"""

import numpy as np

from grnopt import Fitting
from grnopt_ssystem.recovery.noise import sample_counts

#: An order on degradation, or of a gene on its own synthesis, is this many times rarer than the others.
RARER = 4.0
#: About this many parameters of each gene take up samples that would otherwise measure the noise.
FITTED = 4
#: However likely an order is, the data must speak for it by this much.
LEAST_PRICE = 1.0


def prices_of(fitting: Fitting, regulators: int, penalty: float) -> np.ndarray:
    """`prices[slot]`, where so many genes may be `regulators`. 0 marks no choice."""
    layout, knowledge = fitting.layout, fitting.knowledge
    odds, required = (
        np.full(len(layout.edges), 1 / max(regulators - 1, 1)),
        np.zeros(len(layout.edges), dtype=bool),
    )
    pair = ["regulator", "target"]
    if knowledge.prior is not None:
        listed = layout.edges.merge(knowledge.prior.drop_duplicates(pair), how="left", on=pair)
        probability = listed.probability.to_numpy(float).clip(1e-6, 0.99)
        odds = np.where(np.isnan(probability), odds, probability / (1 - probability))
        required = (listed.rule == "required").to_numpy(bool)
    if knowledge.network is not None:
        required = required | ~layout.is_self_edge

    samples = sample_counts(fitting)[layout.edge_target]
    scarcity = samples / np.maximum(samples - FITTED, 1)

    def price(odds: np.ndarray) -> np.ndarray:
        return penalty * scarcity * np.maximum(np.log(samples) - 2 * np.log(odds), LEAST_PRICE)

    prices = np.zeros(len(layout.owner))
    prices[layout.span("g")] = np.where(required, 0, price(np.where(layout.is_self_edge, odds / RARER, odds)))
    prices[layout.span("h")] = np.where(layout.is_self_edge, 0, price(odds / RARER))
    return prices
