"""Which knockouts would tell the most about the network.

They are ranked by the entropy of the edges that they test, and a knockout tests the edges out of its gene.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from grnopt.interfaces.network import Network

#: An edge is listed if it holds at least this many bits, or is its regulator's most uncertain.
LISTED = 0.25
#: An edge of this probability shows that the data says something of the network.
CONFIDENT = 0.8
#: The first gene stands out if no shuffle of the edges gives any gene as many bits: P < 0.05.
SHUFFLES = 19


def suggest(
    network: Network, responses: pd.DataFrame | None, run: Mapping[str, Any], count: int
) -> pd.DataFrame:
    """The `run`'s own knockouts are not offered. The `attrs` have "warnings", if the order is noise."""
    network = _into_responders(network, responses, run)
    done = [*run.get("knocked_out", ()), *run.get("input_names", ())]
    edges = network[(network.regulator != network.target) & ~network.regulator.isin(done)]
    probability = np.clip(edges.score.to_numpy(float), 0, 1)
    edges = edges.assign(bits=(entr(probability) + entr(1 - probability)) / np.log(2))
    totals, rows = edges.groupby("regulator").bits.sum(), []
    for gene, bits in totals[totals > 0].nlargest(count).items():
        own = edges[edges.regulator == gene].sort_values("bits", ascending=False, kind="stable")
        listed = own.head(max((own.bits >= LISTED).sum(), 1))[["regulator", "target", "score"]]
        rows.append((gene, bits, list(listed.itertuples(index=False, name=None))))
    table = pd.DataFrame(rows, columns=["gene", "bits", "edges"])
    table.attrs["warnings"] = _warnings(network.score.max(), edges.bits.to_numpy(), totals) if rows else []
    return table


def _into_responders(network: Network, responses: pd.DataFrame | None, run: Mapping[str, Any]) -> Network:
    """A prior scores a whole genome. The doubt about its many flat genes would bury all the rest."""
    if responses is None or run.get("modelled", np.inf) + len(run.get("set_aside", ())) >= len(responses):
        return network
    responders = responses.gene[responses.module > 0]
    return network[network.target.isin(responders)] if len(responders) else network


def _warnings(best: float, bits: np.ndarray, totals: pd.Series) -> list[str]:
    """Where the data says nothing, every edge keeps its prior probability, and chance orders the genes."""
    rng = np.random.default_rng(0)
    shuffled = (np.bincount(rng.integers(len(totals), size=len(bits)), bits).max() for _ in range(SHUFFLES))
    if best <= 0.5:
        why = "no edge is more likely than not"
    elif best <= CONFIDENT and any(most >= totals.max() for most in shuffled):
        why = "no edge is firm, and no gene stands out from chance"
    else:
        return []
    return [f"This ranking is only noise: {why}. Choose knockouts by what else you know."]
