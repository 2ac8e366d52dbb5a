"""From the chains to what a Hill fit needs: the edges worth fitting, starting values, and whole networks."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.special import expit

from grnopt import Drive, Network, ranked

from .design import FIXED, SHAPES, curves_of, decode
from .likelihood import DECAY
from .posterior import Regulation
from .responses import DECAYS, gene_responses, input_responses, stimulus_responses
from .sampler import Chain
from .samples import Samples

PAIR = ["regulator", "target"]
DRAWS = 30
#: A term is worth fitting if it is in this share of the draws, or stands in for one that is needed.
WORTHWHILE = 0.3


def drawn_networks(
    regulations: list[Regulation],
    edges: pd.DataFrame,
    samples: Samples,
    regulators: np.ndarray,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """The chains' draws, thinned so that each edge is in no greater a share of them than its score."""
    parts = [np.zeros((0, 4), int)]
    for regulation in regulations:
        chain = regulation.draws.chain
        picked = np.arange(DRAWS) * len(chain.fit) // DRAWS
        is_edge, _, regulator = decode(chain.slots[picked], len(regulators))
        draw, sign = np.nonzero(is_edge)[0], np.where(chain.weights[picked][is_edge] > 0, 1, -1)
        parts.append(
            np.column_stack([draw, regulators[regulator[is_edge]], np.full(len(draw), regulation.gene), sign])
        )
    drawn = pd.DataFrame(np.vstack(parts), columns=["draw", *PAIR, "sign"]).merge(edges[[*PAIR, "score"]])
    drawn = drawn.sample(frac=1, random_state=rng)
    drawn = drawn[drawn.groupby(PAIR).cumcount() + rng.random(len(drawn)) < DRAWS * drawn.score]
    return samples.named(drawn.drop(columns="score").sort_values(["draw", *PAIR], ignore_index=True))


def hill_starts(
    regulations: list[Regulation], samples: Samples, regulators: np.ndarray, drive: Drive
) -> tuple[Network, pd.DataFrame]:
    """The supported edges, and values for them that fit the linear levels by least squares."""
    series, count = samples.data.series, len(regulators)
    stimuli = stimulus_responses(samples, drive.stimulus or (0, 0))

    @cache
    def responses_to(node: int) -> np.ndarray:
        """`[decay, shape, sample]`. A model has one lag, so a gene's shapes differ only by their curves."""
        if node < len(samples.data.genes):
            return gene_responses(samples, samples.levels, np.array([node]), curves_of(samples, node), drive)
        return input_responses(samples, samples.nodes[node], curves_of(samples, node))

    edges, values = [], []
    for regulation in regulations:
        name, chain = samples.nodes[regulation.gene], regulation.draws.chain
        chosen = _typical_set(chain, count)
        is_edge, shapes, sources = decode(chosen, count)
        pushed = chosen[~is_edge] - FIXED - SHAPES * count
        # A drawn term may be too weak to count as an edge, or owe its place to the prior alone.
        bar = np.clip(1.5 * expit(regulation.candidates.log_odds), WORTHWHILE / 2, 0.5)
        association = regulation.association
        likely = np.flatnonzero(association > bar)
        terms, places = np.nonzero(sources[is_edge, None] == regulation.candidates.regulators[likely])
        shapes, places = shapes[is_edge][terms], likely[places]
        nodes, rises = regulators[regulation.candidates.regulators[places]], regulation.sign[places] > 0
        rate = int(np.median(chain.nuisance[:, DECAY]))
        bound = [responses_to(node)[rate, shape] for node, shape in zip(nodes, shapes, strict=True)]
        responses = np.abs(np.reshape(bound, (len(nodes), len(samples.times))).T - ~rises)
        basal, weights, pushes = _rates(
            samples, regulation.gene, DECAYS[rate], responses, stimuli[rate, pushed].T
        )
        values += [(name, "", "", "basal", basal), (name, "", "", "decay", DECAYS[rate])]
        values += [
            (name, "", series[k].name, "stimulus", push) for k, push in zip(pushed, pushes, strict=True)
        ]
        for node, shape, up, weight, place in zip(nodes, shapes, rises, weights, places, strict=True):
            edges.append((samples.nodes[node], name, association[place], 1 if up else -1))
            entries = _edge_values(weight, curves_of(samples, node)[shape], up)
            values += [(name, samples.nodes[node], "", *entry) for entry in entries]
    supported = ranked(pd.DataFrame(edges, columns=["regulator", "target", "score", "sign"]))
    return supported, pd.DataFrame(values, columns=["target", "regulator", "series", "parameter", "value"])


def _edge_values(weight: float, curve: np.ndarray, activates: bool) -> Iterator[tuple[str, float]]:
    yield from zip(("n", "threshold"), curve, strict=True)
    yield "weight", max(weight, 1e-3)
    yield "activates", float(activates)


def _typical_set(chain: Chain, regulators: int) -> np.ndarray:
    """The columns of the draw that is most like the others, less its rare ones.

    Unlike a cut on probability, one real draw keeps one of two regulators that share the evidence.
    """
    slots = chain.slots[:, FIXED:]
    is_edge, _, regulator = decode(slots, regulators)
    _, group, count = np.unique(np.where(is_edge, regulator, slots), return_inverse=True, return_counts=True)
    share = np.where(slots >= 0, count[group] / len(slots), 0)
    row = np.argmax(np.where(slots >= 0, np.maximum(share - WORTHWHILE, -0.02), 0).sum(axis=1))
    return slots[row, share[row] > WORTHWHILE]


def _rates(
    samples: Samples, gene: int, decay: float, responses: np.ndarray, stimuli: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The basal rate, edge weights and stimulus weights that best lead on from each series' first level."""
    fading, level = samples.fading(decay), samples.levels[:, gene]
    terms = np.column_stack([np.ones_like(level), responses, stimuli, -stimuli, level])
    terms = (terms - fading[:, None] * terms[samples.first]) * (samples.precision[:, [gene]] > 0)
    rates = decay * nnls(terms[:, :-1], terms[:, -1])[0]
    up, down = rates[1 + responses.shape[1] :].reshape(2, -1)
    return rates[0], rates[1 : 1 + responses.shape[1]], up - down
