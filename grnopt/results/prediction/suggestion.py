"""Which knockouts would settle the most doubt about the network.

An edge's doubt is the entropy of its probability. A knockout tests the edges out of its own gene and,
more weakly, out of the genes that it would move.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import entr

from grnopt.interfaces.network import Network

#: The share of a regulator's doubt that is settled by knocking out a gene that surely regulates it.
RELAYED = 0.25
#: An edge is listed if the knockout settles at least this many of its bits.
LISTED = 0.1


def suggest(network: Network, genes: Sequence[str], done: Sequence[str], count: int) -> pd.DataFrame:
    """Each is chosen for the doubt that those before it leave. The knockouts `done` are not offered."""
    names = pd.Index(genes)
    edges = network[network.regulator != network.target]
    regulator, target = names.get_indexer(edges.regulator), names.get_indexer(edges.target)
    probability = np.clip(edges.score.to_numpy(), 0, 1)
    doubt = (entr(probability) + entr(1 - probability)) / np.log(2)

    own = np.arange(len(names))
    reach = csr_array(
        (np.r_[np.ones(len(names)), RELAYED * probability], (np.r_[own, regulator], np.r_[own, target])),
        shape=(len(names), len(names)),
    )
    offered, rows = ~names.isin(done), []
    for _ in range(min(count, offered.sum())):
        bits = np.where(offered, reach @ np.bincount(regulator, doubt, len(names)), 0)
        gene = bits.argmax()
        if bits[gene] <= 0:
            break
        settled = doubt * reach[[gene]].toarray()[0, regulator]
        best = np.argsort(-settled, kind="stable")[: max((settled >= LISTED).sum(), 1)]
        decided = edges.iloc[best][["regulator", "target", "score"]]
        rows.append((names[gene], bits[gene], list(decided.itertuples(index=False, name=None))))
        doubt, offered[gene] = doubt - settled, False
    return pd.DataFrame(rows, columns=["gene", "bits", "edges"])
