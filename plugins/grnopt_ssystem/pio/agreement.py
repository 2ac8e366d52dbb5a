"""Score an edge by what the fit loses without it, and by how far the runs agree on that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from grnopt import Findings, Fit, Fitting, Network, network_of
from grnopt_ssystem.model import RATE_OF, SSystem, usual_logs

PAIR = ["regulator", "target"]
#: A run counts as finding an edge from this support.
FOUND = 0.5


class Examined(NamedTuple):
    """A fit, its `edges` as `edge_support` gives them, and what its parts found in it."""

    fit: Fit
    edges: pd.DataFrame
    findings: Findings


def edge_support(fit: Fit) -> pd.DataFrame:
    """Each edge's `sign`, and its `support` from 0 to 1."""
    costs = [
        _support(part) for part, failed in zip(fit.fitting.split(), fit.failed, strict=True) if not failed
    ]
    signs = network_of(fit)[[*PAIR, "sign"]]
    return signs.merge(pd.concat(costs), on=PAIR) if costs else signs.assign(support=0.0)


def agreed_network(runs: Sequence[Examined]) -> Network:
    """The mean support, in which runs of opposite sign cancel, and the share of runs that found the edge."""
    edges = pd.concat([run.edges for run in runs])
    edges = edges.assign(
        signed=edges.support * edges.sign,
        unsigned=edges.support * (edges.sign == 0),
        agreement=edges.support >= FOUND,
    )
    means = edges.groupby(PAIR)[["signed", "unsigned", "agreement"]].sum().astype(float) / len(runs)
    network = means.assign(score=means.signed.abs() + means.unsigned, sign=np.sign(means.signed))
    return network.loc[network.score > 0, ["score", "sign", "agreement"]].reset_index()


def _support(part: Fitting) -> pd.DataFrame:
    """One target's edges. Each is switched off in an individual of its own, and the last keeps them all."""
    edges = part.edges
    trial = part.trial(np.tile(part.encode(part.values), (len(edges) + 1, 1)))
    off = np.eye(len(edges) + 1, len(edges))
    changed = {"on": trial["on"] * (1 - off)}
    if isinstance(part.model, SSystem):
        # The regulator is held at its usual level. Dropping its power would put it at its highest.
        held = off * trial["on"] * usual_logs(part)[part.edge_regulator]
        for order, rate in RATE_OF.items():
            changed[rate] = trial[rate] * np.exp(trial.per_target(held * trial[order]))
    losses = part.losses(trial.pinned(**changed))[:, 0, 0]
    between = (edges.regulator != edges.target).to_numpy()
    cost = np.log(np.maximum(losses[:-1] / max(losses[-1], 1e-300), 1.0))[between]
    # Against the target's costliest edge, but never against less than a doubling of the loss.
    return edges[between].assign(support=cost / cost.max(initial=np.log(2)))
