"""From the chains to what a Hill fit needs: the edges worth fitting, starting values, and whole networks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from grnopt import Drive, Network, ranked

from .design import COMMON, CURVES, DECAYS, FIXED, decode, first_stimulus, hill_responses, stimulus_responses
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
        is_edge, _, regulator = decode(chain.slots[rows], len(regulators))
        draw, sign = np.nonzero(is_edge)[0], np.where(chain.weights[rows][is_edge] > 0, 1, -1)
        parts.append(np.c_[draw, regulators[regulator[is_edge]], np.full(len(draw), target), sign])
    draw, regulator, target, sign = np.unique(np.vstack(parts), axis=0).T
    return pd.DataFrame({"draw": draw, "regulator": genes[regulator], "target": genes[target], "sign": sign})


def hill_starts(
    verdicts: list[Verdict], samples: Samples, regulators: np.ndarray, drive: Drive
) -> tuple[Network, pd.DataFrame]:
    """The supported edges, and values for them that fit the linear levels by least squares."""
    genes, series, count = samples.data.genes, samples.data.series, len(regulators)
    hill = hill_responses(samples, samples.levels, regulators, COMMON, drive)
    stimuli = stimulus_responses(samples, drive.stimulus or (0, 0))
    edges, values = [], []
    for gene, (name, verdict) in enumerate(zip(genes, verdicts, strict=True)):
        chosen = _typical_set(verdict.run.chain, count)
        is_edge, curves, sources = decode(chosen, count)
        inputs = chosen[~is_edge] - first_stimulus(count)
        curves, sources = curves[is_edge], sources[is_edge]
        places = np.searchsorted(verdict.prior.regulators, sources)
        chances, rises = verdict.probability[places], verdict.sign[places] > 0
        rate = int(np.median(verdict.run.chain.traits[:, DECAY]))
        bound = hill[rate][:, curves * count + sources]
        responses = np.where(rises, bound, 1 - bound)
        basal, weights, pushes = _rates(samples, gene, DECAYS[rate], responses, stimuli[rate][:, inputs])
        values += [(name, "", "", "basal", basal), (name, "", "", "decay", DECAYS[rate])]
        values += [
            (name, "", series[k].name, "stimulus", push) for k, push in zip(inputs, pushes, strict=True)
        ]
        for source, curve, up, weight, chance in zip(sources, curves, rises, weights, chances, strict=True):
            regulator = genes[regulators[source]]
            edges.append((regulator, name, chance, 1 if up else -1))
            values += [(name, regulator, "", *entry) for entry in _edge_values(weight, curve, up)]
    supported = ranked(pd.DataFrame(edges, columns=["regulator", "target", "score", "sign"]))
    return supported, pd.DataFrame(values, columns=["target", "regulator", "series", "parameter", "value"])


def _edge_values(weight: float, curve: int, activates: bool) -> Iterator[tuple[str, float]]:
    yield from zip(("n", "threshold"), CURVES[curve], strict=True)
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
    terms = (terms - fading[:, None] * terms[samples.first]) * (samples.counts[:, [gene]] > 0)
    rates = decay * nnls(terms[:, :-1], terms[:, -1])[0]
    up, down = rates[1 + responses.shape[1] :].reshape(2, -1)
    return rates[0], rates[1 : 1 + responses.shape[1]], up - down
