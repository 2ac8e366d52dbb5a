"""Lagged correlation: score = |r(regulator now, target `lag` samples later)|, pooled over the series."""

from dataclasses import dataclass

import numpy as np

from grnopt import Dataset, Screen, ScreenContext, Screening, option
from grnopt_baselines.shortlist import ABOUT_EDGES, shortlist
from grnopt_baselines.transitions import Transitions, standardised

BLOCK = 256
# Rounding hides the last bits, which depend on units and on the machine's matrix product.
DECIMALS = 10


@dataclass(frozen=True)
class Correlation(Screen):
    """Pearson correlation of each regulator with each target's next sample."""

    name = "correlation"
    procedure = (
        "Edges were ranked by the absolute Pearson correlation of the regulator with the target, at a lag of "
        "{lag} sample(s), pooled over the series."
    )

    lag: int = option(1, "Samples by which the target follows.", ge=0)
    edges: int = option(1_000_000, ABOUT_EDGES, ge=1)

    def run(self, data: Dataset, context: ScreenContext) -> Screening:
        transitions = Transitions.of(data, self.lag)
        # A gap counts as the gene's mean, so that a pair with few shared samples cannot rank high.
        causes = transitions.causes(data, context.knowledge.regulators)
        effects = standardised(transitions.after).T
        blocks = (effects[first : first + BLOCK] @ causes for first in range(0, len(effects), BLOCK))
        scores = (row for block in blocks for row in np.round(block, DECIMALS))
        return shortlist(data, context.knowledge, scores, self.edges)
