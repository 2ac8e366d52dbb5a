"""The network that the chosen orders make, and how far the data bears them out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from grnopt import Caption, Dataset, Findings, Network
from grnopt_ssystem.model import ORDERS
from grnopt_ssystem.recovery.selection import Chosen

PAIR = ["regulator", "target"]
#: An edge with this much evidence scores a half.
FAIR_EVIDENCE = 10.0
#: An edge has no sign if its two orders differ by less than this share of their sizes.
LEAST_NET_ORDER = 0.1
RUNNERS_UP = 3


def scored_network(table: pd.DataFrame) -> Network:
    """From a table of parameters with their `evidence`."""
    orders = table[table.parameter.isin(ORDERS) & (table.value != 0) & (table.regulator != table.target)]
    orders = orders.assign(
        net=orders.value.where(orders.parameter == "g", -orders.value), size=orders.value.abs()
    )
    edges = orders.groupby(PAIR, as_index=False).agg({"evidence": "max", "net": "sum", "size": "sum"})
    sign = np.sign(edges.net) * (edges.net.abs() > LEAST_NET_ORDER * edges["size"])
    score = edges.evidence / (edges.evidence + FAIR_EVIDENCE)
    return edges.assign(score=score, sign=sign)[[*PAIR, "score", "sign", "evidence"]]


def described(table: pd.DataFrame, chosen: Sequence[Chosen], data: Dataset) -> Findings:
    orders = table.loc[table.parameter.isin(ORDERS)]
    orders = orders.assign(chosen=orders.value != 0)[
        ["target", "regulator", "parameter", "chosen", "evidence"]
    ]
    orders = orders.sort_values(["target", "chosen", "evidence"], ascending=[True, False, False])
    orders = orders[orders.chosen | (orders.groupby(["target", "chosen"]).cumcount() < RUNNERS_UP)]
    genes = [gene for each in chosen for gene in each.fitting.targets]
    noise = pd.DataFrame({"gene": genes, "noise": np.concatenate([each.noise for each in chosen])})
    note = f"Chose {orders.chosen.sum()} kinetic orders, of which {len(genes)} are the genes' own decay."
    warning = "In a single series, genes that move together can stand in for each other as regulators."
    return Findings(
        (note,),
        (warning,) * (len(data.series) == 1),
        tables={"orders": orders.reset_index(drop=True), "noise": noise},
        captions={
            "orders": Caption(
                "The chosen kinetic orders, and the runners-up",
                "g acts on synthesis and h on degradation. Evidence is how much -2 log likelihood falls with "
                "that order.",
            ),
            "noise": Caption(
                "What the model leaves unexplained", "The scale of each gene's relative errors."
            ),
        },
    )
