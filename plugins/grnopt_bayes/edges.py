"""From each target's posterior to the probability, sign and direction of each edge."""

import numpy as np
import pandas as pd
from scipy import sparse

from .posterior import Regulation
from .priors import EdgePrior
from .samples import Samples

#: The prior that a regulator, and no unmeasured cause, is behind a match that cannot tell them apart. It is
#: the first for a lone candidate or where inputs drive the experiment, and falls to the second with many.
LONE, CROWDED = 0.8, 0.3
#: Where neither gene leads, the prior that the edge runs the other way or, if the target is no candidate,
#: that they only share a regulator.
REVERSED, SIBLINGS = 0.5, 0.15
#: For each of a regulator's clear edges, this many more are expected to leave no trace in the data.
UNSEEN = 0.25
#: A sign is given where it is this probable, if the regulator leads with the second probability.
EARNED, LEADING = 0.8, 0.6
#: Copies share by this power of their probability, since the chains can often tell doubtful ones apart.
SHARPNESS = 4


def edge_table(regulations: list[Regulation], samples: Samples, prior: EdgePrior) -> pd.DataFrame:
    """Regulator and target as nodes, score, sign and direction, then the `association`, which is the
    probability that the regulator's course helps to explain the target's, and what it `survives` and `leads`.
    """
    rows = [np.zeros((9, 0))]
    for regulation in regulations:
        places, chance = regulation.candidates.regulators, regulation.association
        rule, stated = prior.required(regulation.gene, places)
        mine = [prior.regulators[places], np.full(len(places), regulation.gene), chance, regulation.sign]
        rows.append(
            np.array([*mine, *regulation.trials[1:], stated, rule, np.full(len(places), regulation.varies)])
        )
    names = [
        "regulator",
        "target",
        "association",
        "lean",
        "survives",
        "leads",
        "stated",
        "rule",
        "varies",
    ]
    edges = pd.DataFrame(np.hstack(rows).T, columns=names).astype({"regulator": int, "target": int})
    chance, required = edges.association.to_numpy(), edges.rule.to_numpy() > 0
    # An edge that no draw has is weak, and one that the time limit left untried gets no benefit of the doubt.
    survives = edges.survives.fillna(1 - edges.association.clip(upper=0.5) * 2).to_numpy()
    leads = edges.leads.fillna(0.5).to_numpy()

    credit = CROWDED + (LONE - CROWDED) / np.sqrt(1 if prior.inputs else len(prior.regulators))
    score = chance * (survives + (1 - survives) * credit)
    reversible = np.isin(edges.target, prior.regulators)
    score *= 1 - np.where(reversible, REVERSED, SIBLINGS) * (1 - leads) * chance
    found = np.bincount(edges.regulator, score**2)[edges.regulator] - score**2
    score += (1 - score) * UNSEEN * edges.varies.to_numpy() * found / len(samples.data.genes)
    earned = required | (np.abs(edges.lean) > 2 * EARNED - 1) & (leads > LEADING)
    sign = np.where(edges.stated, edges.stated, np.sign(edges.lean) * earned).astype(int)
    edges = edges.assign(score=np.where(required, 1, score), sign=sign, survives=survives, leads=leads)
    edges = _shared(edges, copy_matrix(regulations, samples, prior))

    pair = np.minimum(edges.regulator, edges.target) * len(samples.nodes) + np.maximum(
        edges.regulator, edges.target
    )
    level = (edges.association > 0.5) & (edges.leads < 0.5) & reversible
    directed = (edges.association > 0.5) & (edges.leads >= 0.5) | required
    undirected = pair.isin(pair[level]) & ~pair.isin(pair[directed])
    edges = edges.assign(direction=np.where(undirected, "undirected", ""))
    return edges[["regulator", "target", "score", "sign", "direction", "association", "survives", "leads"]]


def copy_matrix(regulations: list[Regulation], samples: Samples, prior: EdgePrior) -> sparse.csr_array:
    """`[node, node]`: the probability that two genes, of which one is a regulator, are near-copies."""
    places, chances = (np.concatenate([[], *(p.copies[k] for p in regulations)]) for k in (0, 1))
    genes = np.repeat([p.gene for p in regulations], [len(p.copies[0]) for p in regulations]).astype(int)
    nodes = prior.regulators[places.astype(int)]
    copies = sparse.csr_array((chances, (genes, nodes)), shape=(len(samples.nodes),) * 2)
    return copies.maximum(copies.T)


def _shared(edges: pd.DataFrame, copies: sparse.csr_array) -> pd.DataFrame:
    """Regulators that are copies divide each target between them."""
    target, regulator = edges.target.to_numpy(), edges.regulator.to_numpy()
    twins = np.unique(regulator)
    twins = twins[copies[twins][:, twins].sum(axis=1) > 0]
    twinned, among = np.isin(regulator, twins), copies[twins][:, twins].power(SHARPNESS)
    if not len(twins):
        return edges
    place = np.searchsorted(twins, regulator[twinned])

    def gathered(values: np.ndarray) -> np.ndarray:
        """Each edge's value, plus those of its regulator's copies among the same target's candidates."""
        table = sparse.csr_array((values[twinned], (target[twinned], place)), (copies.shape[0], len(twins)))
        total = values.copy()
        total[twinned] += (table @ among)[target[twinned], place]
        return total

    score = edges.score.to_numpy()
    sharers, signed = gathered(np.ones(len(edges))), gathered(score * edges.sign.to_numpy())
    total = -np.expm1(gathered(np.log1p(-np.minimum(score, 1 - 1e-9))))
    shared = total / sharers
    sign = np.where(edges.sign, edges.sign, np.sign(signed) * (np.abs(signed) > total / 2)).astype(int)
    return edges.assign(score=np.where(edges.rule > 0, 1, shared), sign=sign)
