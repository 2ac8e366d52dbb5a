"""How well a network matches a gold standard."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from grnopt.errors import InputError
from grnopt.interfaces.network import Network

PAIR = ["regulator", "target"]


def score(
    network: Network, gold: pd.DataFrame, genes: Sequence[str], *, within_gold: bool = False
) -> dict[str, float | None]:
    """AUPR, AUROC and sign accuracy over ordered pairs of `genes`, without self-edges.

    `gold` lists the true edges, less any rows whose `probability` is 0. An absent pair scores 0, and
    ties are grouped. `within_gold` keeps only the gold standard's own regulators and targets. Sign
    accuracy is over the true edges that both tables sign, and None if there are none.
    """
    true = _between(gold[gold.probability != 0] if "probability" in gold else gold, set(genes), set(genes))
    regulators, targets = (set(true[role]) if within_gold else set(genes) for role in PAIR)
    pairs = len(regulators) * len(targets) - len(regulators & targets)
    if not 0 < len(true) < pairs:
        raise InputError(
            f"The gold standard holds {len(true)} of the {pairs} pairs of these genes, so a ranking "
            "cannot be scored. Check that it names the same genes as the data."
        )
    found = _between(network[network.score > 0], regulators, targets)[[*PAIR, "score", "sign"]]
    found = found.merge(true[PAIR].assign(truth=true.get("sign", 0)), how="left")

    # Pairs that are not listed form one last tie, so no table of all pairs is needed.
    ties = found.groupby("score").truth.agg(["count", "size"])[::-1]
    hits = np.r_[0, ties["count"].cumsum(), len(true)]
    calls = np.r_[0, ties["size"].cumsum(), pairs]
    recall = hits / len(true)
    signed = found[(found.sign != 0) & (found.truth.fillna(0) != 0)]
    return {
        "aupr": float(np.diff(recall) @ (hits[1:] / calls[1:])),
        "auroc": float(np.trapezoid(recall, (calls - hits) / (pairs - len(true)))),
        "sign_accuracy": float((signed.sign == signed.truth).mean()) if len(signed) else None,
    }


def _between(edges: pd.DataFrame, regulators: set[str], targets: set[str]) -> pd.DataFrame:
    kept = edges.regulator.isin(regulators) & edges.target.isin(targets) & (edges.regulator != edges.target)
    return edges[kept].drop_duplicates(PAIR)
