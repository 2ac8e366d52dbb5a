"""From the chains to what a Hill fit needs: the edges worth fitting, starting values, and whole networks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from grnopt import Drive, Network, ranked

from .design import DECAYS, FIXED, SHAPES, hill_responses, stimulus_responses
from .noise import DECAY
from .posterior import Verdict
from .sampler import Chain
from .samples import Samples

DRAWS = 30
#: An input is worth fitting if it is in this share of the draws, or stands in for one that is needed.
WORTHWHILE = 0.3


def drawn_networks(verdicts: list[Verdict], genes: np.ndarray, regulators: np.ndarray) -> pd.DataFrame:
    parts = []
    for target, chain in enumerate(verdict.run.chain for verdict in verdicts):
        rows = np.linspace(0, len(chain.fit) - 1, DRAWS).round().astype(int)
        regulator = (chain.slots[rows] - FIXED) // len(SHAPES)
        draw, slot = np.nonzero((regulator >= 0) & (regulator < len(regulators)))
        sign = np.where(chain.weights[rows][draw, slot] > 0, 1, -1)
        parts.append(np.c_[draw, regulators[regulator[draw, slot]], np.full(len(draw), target), sign])
    draw, regulator, target, sign = np.unique(np.vstack(parts), axis=0).T
    return pd.DataFrame({"draw": draw, "regulator": genes[regulator], "target": genes[target], "sign": sign})


def hill_starts(
    verdicts: list[Verdict], samples: Samples, regulators: np.ndarray, drive: Drive
) -> tuple[Network, pd.DataFrame]:
    """The supported edges, and values for them that fit the linear levels by least squares."""
    genes, series = samples.data.genes, samples.data.series
    hill = hill_responses(samples, samples.levels, regulators, drive)
    stimuli = stimulus_responses(samples, drive.stimulus or (0, 0))
    edges, values = [], []
    for gene, verdict in enumerate(verdicts):
        chain = verdict.run.chain
        chosen, rises = _typical_set(chain, len(regulators))
        is_edge = chosen < hill.shape[2]
        curves, inputs, rises = chosen[is_edge], chosen[~is_edge] - hill.shape[2], rises[is_edge]
        rate = int(np.median(chain.traits[:, DECAY]))
        responses = np.where(rises, hill[rate][:, curves], 1 - hill[rate][:, curves])
        basal, weights, pushes = _rates(samples, gene, DECAYS[rate], responses, stimuli[rate][:, inputs])
        name = genes[gene]
        values += [(name, "", "", "basal", basal), (name, "", "", "decay", DECAYS[rate])]
        values += [
            (name, "", series[k].name, "stimulus", push) for k, push in zip(inputs, pushes, strict=True)
        ]
        for curve, up, weight in zip(curves, rises, weights, strict=True):
            regulator, shape = divmod(curve, len(SHAPES))
            source = genes[regulators[regulator]]
            edges.append(
                (source, name, verdict.probability[verdict.prior.regulators == regulator][0], 1 if up else -1)
            )
            values += [(name, source, "", *entry) for entry in _edge_values(weight, shape, up)]
    supported = ranked(pd.DataFrame(edges, columns=["regulator", "target", "score", "sign"]))
    return supported, pd.DataFrame(values, columns=["target", "regulator", "series", "parameter", "value"])


def _edge_values(weight: float, shape: int, activates: bool) -> Iterator[tuple[str, float]]:
    yield from zip(("n", "threshold"), SHAPES[shape], strict=True)
    yield "weight", max(weight, 1e-3)
    yield "activates", float(activates)


def _typical_set(chain: Chain, regulators: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns of the draw that is most like the others, less its rare ones, and whether each activates.

    Unlike a cut on probability, one real draw keeps one of two regulators that share the evidence.
    """
    slots, curves = chain.slots[:, FIXED:] - FIXED, regulators * len(SHAPES)
    _, group, count = np.unique(
        np.where(slots < curves, slots // len(SHAPES), slots), return_inverse=True, return_counts=True
    )
    share = np.where(slots >= 0, count[group] / len(slots), 0)
    row = np.argmax(np.where(slots >= 0, np.maximum(share - WORTHWHILE, -0.02), 0).sum(axis=1))
    kept = share[row] > WORTHWHILE
    return slots[row, kept], chain.weights[row, FIXED:][kept] > 0


def _rates(
    samples: Samples, gene: int, decay: float, responses: np.ndarray, stimuli: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The basal rate, edge weights and stimulus weights that best lead on from each series' first level."""
    fading, level = samples.fading(decay), samples.levels[:, gene]
    terms = np.column_stack([np.ones_like(level), responses, stimuli, -stimuli, level])
    terms = (terms - fading[:, None] * terms[samples.first]) * (samples.counts[:, [gene]] > 0)
    rates = decay * nnls(terms[:, :-1], terms[:, -1])[0]
    up, down = rates[1 + responses.shape[1] :].reshape(2, -1)
    return rates[0], rates[1 : 1 + responses.shape[1]], up - down
