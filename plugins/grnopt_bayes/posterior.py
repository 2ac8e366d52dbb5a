"""All targets' chains, run in rounds between which they share what they have learned."""

from dataclasses import dataclass

import numpy as np

from grnopt import Drive, ScreenContext

from .chains import TRAIT_PRIOR, advance, empty_chain
from .design import FIXED, SHAPES, Samples, columns, targets
from .sampler import Chain
from .tableau import BARRED


@dataclass(frozen=True, eq=False)
class Posterior:
    """`probability[target, regulator]`, its `sign`, and each target's chain."""

    probability: np.ndarray
    sign: np.ndarray
    chains: list[Chain]


def explore(samples: Samples, regulators: np.ndarray, drive: Drive, context: ScreenContext) -> Posterior:
    design, genes, observed = columns(samples, regulators, drive), samples.data.genes, targets(samples)
    count = len(regulators)
    base = min(2 / count, 0.5)
    share, chains = np.full(count, base), [empty_chain(12)] * len(genes)
    for stage, rows in enumerate((10, 10, 50)):

        def task(gene: int, stage: int = stage, rows: int = rows) -> tuple[Chain, np.ndarray]:
            log_odds = np.full((2, len(design.group)), np.log(0.4), np.float32)
            odds = np.where(regulators == gene, BARRED, np.log(share / (1 - share) / len(SHAPES)))
            hill = slice(FIXED, FIXED + count * len(SHAPES))
            log_odds[:, hill] = np.repeat(odds, len(SHAPES))
            rng = context.rng("bayes", genes[gene], stage)
            run = advance(chains[gene], design, observed[gene], log_odds, TRAIT_PRIOR, 1.5, rows, 5, rng)
            return run.chain, run.included[:, hill].reshape(2, count, -1).sum(axis=2)

        runs = context.map(task, range(len(genes)), "Sampling regulators", threads=True)
        chains, signed = [run[0] for run in runs], np.array([run[1] for run in runs])
        probability = np.minimum(signed.sum(axis=1), 1)
        share = (probability.sum(axis=0) + 1) / (len(genes) + 1 / base)
    return Posterior(probability, np.sign(signed[:, 0] - signed[:, 1]), chains)
