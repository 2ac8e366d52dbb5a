"""What each kinetic order must gain to be used, from its prior odds."""

import numpy as np

from grnopt import Fitting, edge_price
from grnopt_ssystem.recovery.landscape import sample_counts

#: An order on degradation, or of a gene on its own synthesis, is this many times rarer than the others.
RARER = 4.0
#: About this many parameters of each gene take up samples that would otherwise measure the noise.
FITTED = 4
#: However likely an order is, the data must speak for it by this much.
LEAST_PRICE = 1.0


def prices_of(fitting: Fitting, penalty: float) -> np.ndarray:
    """`prices[slot]`, where 0 marks no choice."""
    knowledge = fitting.knowledge
    odds = np.full(len(fitting.edges), 1 / max(len(knowledge.regulators) - 1, 1))
    required = np.zeros(len(fitting.edges), dtype=bool)
    pair = ["regulator", "target"]
    if knowledge.prior is not None:
        listed = fitting.edges.merge(knowledge.prior.drop_duplicates(pair), how="left", on=pair)
        probability = listed.probability.to_numpy(float).clip(1e-6, 0.99)
        odds = np.where(np.isnan(probability), odds, probability / (1 - probability))
        required = (listed.rule == "required").to_numpy(bool)
    if knowledge.network is not None:
        required = required | ~fitting.is_self_edge

    samples = sample_counts(fitting)[fitting.edge_target]
    scarcity = samples / np.maximum(samples - FITTED, 1)

    def price(odds: np.ndarray) -> np.ndarray:
        return penalty * scarcity * np.maximum(edge_price(samples, odds), LEAST_PRICE)

    prices = np.zeros(len(fitting.owner))
    prices[fitting.rows("g")] = np.where(
        required, 0, price(np.where(fitting.is_self_edge, odds / RARER, odds))
    )
    prices[fitting.rows("h")] = np.where(fitting.is_self_edge, 0, price(odds / RARER))
    return prices
