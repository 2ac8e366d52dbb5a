"""Which knockouts would settle the most doubt about the network.

An edge's doubt is the entropy of its probability, and a knockout tests the edges out of its gene.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import entr

from grnopt.interfaces.network import Network

#: An edge is listed if it holds at least this many bits, or is its regulator's most doubtful.
LISTED = 0.25


def suggest(network: Network, done: Sequence[str], count: int) -> pd.DataFrame:
    """The knockouts that are `done` are not offered."""
    edges = network[(network.regulator != network.target) & ~network.regulator.isin(done)]
    probability = np.clip(edges.score.to_numpy(float), 0, 1)
    edges = edges.assign(bits=(entr(probability) + entr(1 - probability)) / np.log(2))
    totals, rows = edges.groupby("regulator").bits.sum(), []
    for gene, bits in totals[totals > 0].nlargest(count).items():
        own = edges[edges.regulator == gene].sort_values("bits", ascending=False, kind="stable")
        listed = own.head(max((own.bits >= LISTED).sum(), 1))[["regulator", "target", "score"]]
        rows.append((gene, bits, list(listed.itertuples(index=False, name=None))))
    return pd.DataFrame(rows, columns=["gene", "bits", "edges"])
