"""A simulator that no built-in model matches, for testing whether edge probabilities can be trusted.

Transcripts and hidden proteins follow a chemical Langevin equation. A gene's regulators multiply, as AND
or as OR gates, some regulators are never measured, and samples are taken at uneven times.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset, Series, SteadyState
from grnopt.datasets.simulated import Simulated, at_least, gene_names, knockouts, sampling_times

DURATION = 20.0
STEP = 0.05
SETTLING = 15.0
MOLECULES = 400
#: The share of genes that each series disturbs.
DISTURBED = 0.3


@dataclass(frozen=True, eq=False)
class _Cell:
    """Edges are `[gene, input]`, where an input of strength 0 is unused. Levels are at most about 1."""

    regulator: np.ndarray
    activates: np.ndarray
    strength: np.ndarray
    threshold: np.ndarray
    exponent: np.ndarray
    needs_all: np.ndarray
    leak: np.ndarray
    decay: np.ndarray
    protein_decay: np.ndarray

    def transcription(self, protein: np.ndarray) -> np.ndarray:
        bound = 1 - 1 / (1 + (protein[:, self.regulator] / self.threshold) ** self.exponent)
        on = np.where(self.activates, bound, 1 - bound)
        every, some = (
            np.prod(1 - self.strength * (1 - on), axis=2),
            1 - np.prod(1 - self.strength * on, axis=2),
        )
        return self.leak + (1 - self.leak) * np.where(self.needs_all, every, some)

    def run(
        self, state: np.ndarray, push: np.ndarray, duration: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Move `state[transcript or protein, series, gene]` on, with `push` added to transcription."""
        steps = int(np.ceil(duration / STEP))
        rates = np.stack([self.decay, self.protein_decay])[:, None] * duration / max(steps, 1)
        for _ in range(steps):
            made = np.stack([np.clip(self.transcription(state[1]) + push, 0, 1), state[0]])
            kicks = np.sqrt(rates * (made + state) / MOLECULES) * rng.standard_normal(state.shape)
            state = np.maximum(state + rates * (made - state) + kicks, 0)
        return state


def _random_cell(genes: int, rng: np.random.Generator) -> _Cell:
    shape = (genes, min(3, genes - 1))
    # A few genes are hubs, as in real networks. Gumbel noise draws by weight without replacement.
    appeal = 1.5 * rng.standard_normal(genes) + rng.gumbel(size=(genes, genes))
    np.fill_diagonal(appeal, -np.inf)
    inputs = rng.choice(4, genes, p=[0.1, 0.4, 0.3, 0.2])
    return _Cell(
        regulator=np.argsort(-appeal)[:, : shape[1]],
        activates=rng.random(shape) < 0.55,
        strength=rng.uniform(0.5, 1, shape) * (np.arange(shape[1]) < inputs[:, None]),
        threshold=rng.uniform(0.1, 0.7, shape),
        exponent=rng.uniform(1, 4, shape),
        needs_all=(rng.random(genes) < 0.6) & (inputs > 0),
        leak=np.where(inputs, rng.uniform(0.02, 0.15, genes), rng.uniform(0.2, 0.8, genes)),
        decay=np.exp(rng.uniform(np.log(0.2), np.log(1.5), genes)),
        protein_decay=np.exp(rng.uniform(np.log(0.4), np.log(3), genes)),
    )


def simulate_stochastic(
    *,
    genes: int = 30,
    series: int = 8,
    times: int | Sequence[float] = 15,
    noise: float = 0.1,
    hidden: float = 0.1,
    stimulus: bool = False,
    perturbations: bool = False,
    seed: int = 0,
) -> Simulated:
    """Noisy time courses of a random network, and its edges between the measured genes.

    `hidden` adds that many unmeasured genes for each measured one. A count of `times` is spread from 0 to
    20, more densely at first. `noise` is the standard deviation of a log-normal measurement error. Each
    series starts with some genes knocked away from rest or, with `stimulus`, pushes them until time 10.
    `perturbations` adds each gene's knockout, and the wild type, as steady states.
    """
    at_least(genes=(genes, 2), series=(series, 1), noise=(noise, 0), hidden=(hidden, 0))
    moments = sampling_times(times, DURATION)
    if isinstance(times, int):
        moments = np.round(DURATION * (moments / DURATION) ** 1.4, 4)
    rng = np.random.default_rng(seed)
    shape = (series, genes + round(hidden * genes))
    cell, calm = _random_cell(shape[1], rng), np.zeros(shape)
    state = cell.run(np.full((2, *shape), 0.5), calm, SETTLING, rng)
    disturbed, goal = rng.random(shape) < DISTURBED, rng.random(shape)
    push = np.where(disturbed & stimulus, goal - cell.transcription(state[1]), 0)
    state = state if stimulus else np.where(disturbed, goal, state)

    course, now = [], moments[0]
    for moment in moments:
        release = np.clip(DURATION / 2, now, moment)
        state = cell.run(cell.run(state, push, release - now, rng), calm, moment - release, rng)
        course.append(state[0, :, :genes])
        now = moment
    levels = np.stack(course, axis=1)
    levels *= np.exp(noise * rng.standard_normal(levels.shape))

    names = gene_names(genes)
    parts = tuple(Series(str(number), moments, part[None]) for number, part in enumerate(levels, 1))
    edges = target, _ = np.nonzero((cell.strength > 0)[:genes] & (cell.regulator < genes)[:genes])
    signs = np.where(cell.activates[edges], 1, -1)
    network = pd.DataFrame(
        {"regulator": names[cell.regulator[edges]], "target": names[target], "sign": signs}
    )
    steady: tuple[SteadyState, ...] = ()
    if perturbations:
        present = 1 - np.eye(genes + 1, shape[1])
        present[-1] = 1
        rest = cell.run(np.full((2, *present.shape), 0.5) * present, present - 1, 2 * SETTLING, rng)
        steady = knockouts(rest[0, :, :genes], noise, rng)
    return Simulated(Dataset(tuple(names), parts, steady, scale="linear"), network)
