"""What the time courses say without the prior, where that earns its cost."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
from scipy.sparse import csr_array

from grnopt import Dataset, Findings, Knowledge, ScreenContext, Screening, ranked

from .edges import REGULATORS, CourseScores
from .kinetics import PAIR, STARTS
from .prior import BROAD, Prior

Sampling = Callable[[Dataset, Knowledge], Screening]
#: With more genes than this and a broad prior, the dynamics are first tried on the second number of targets.
MANY_GENES, TRIAL = 600, 150
#: They go on from the first clarity or, beside strong regulons, the second, which earns full trust.
EARNED, TRUSTED = 0.1, 0.3


def sampled(
    data: Dataset,
    known: Knowledge,
    given: pd.DataFrame,
    sample: Sampling,
    context: ScreenContext,
    strong: Callable[[], bool],
) -> tuple[Screening, set[str]]:
    """What the time courses say with only the prior's rules, and the regulators that they weighed.

    `strong` tells whether the regulons predict well by themselves.
    """
    regulons = set(given.regulator)
    broad, regulators = len(regulons) >= BROAD and len(data.genes) > MANY_GENES, known.regulators
    if broad and not known.listed:
        regulators = tuple(name for name in regulators if name in regulons)
    rules = given[
        (given.rule != "") & given.regulator.isin([*regulators, *data.inputs]) & given.target.isin(data.genes)
    ]
    known = replace(known, regulators=regulators, prior=rules if len(rules) else None)
    weighed = {*regulators, *data.inputs}
    worthwhile = bool(weighed)
    others = sorted(set(data.genes) - weighed)
    mutants = any(part.perturbation for part in data.series + data.steady)
    if worthwhile and broad and len(others) > 2 * TRIAL and not (mutants or data.inputs or len(rules)):
        tried = context.rng("trial").choice(others, TRIAL, replace=False).tolist()
        found = sample(data.select(sorted([*regulators, *tried])), known).network
        clarity, covered = (
            _clarity(found[found.target.isin(tried)]),
            2 * len(regulons & weighed) > len(weighed),
        )
        worthwhile = clarity >= TRUSTED or (clarity >= EARNED and not (covered and strong()))
    if worthwhile:
        return sample(data, known), weighed
    none = ranked(pd.DataFrame(columns=PAIR))
    note = f"On {TRIAL} genes tried, the dynamics added too little to the regulons, and were left out."
    empty = Screening(
        none,
        none,
        starts={"hill": pd.DataFrame(columns=STARTS).astype({"value": float})},
        draws=none.drop(columns="score").assign(draw=0),
    )
    return replace(empty, findings=Findings((note,) if weighed else ())), set()


def _clarity(network: pd.DataFrame) -> float:
    """The share of the expected edges that are more likely than not."""
    return float(network.score[network.score > 0.5].sum() / max(network.score.sum(), 1e-9))


def as_matrix(
    network: pd.DataFrame, genes: pd.Index, prior: Prior, data: Dataset, weighed: set[str], floor: float
) -> CourseScores:
    edges = network[network.regulator.isin(prior.regulators)]
    places = genes.get_indexer(edges.target), prior.regulators.get_indexer(edges.regulator)
    probability = csr_array((edges.score.to_numpy(float), places), prior.strength.shape)
    share = min(REGULATORS / max(len(weighed), 1), 0.35)
    return CourseScores(
        probability,
        genes.isin(data.genes if weighed else []),
        prior.regulators.isin(weighed),
        share,
        floor,
        min(_clarity(network) / TRUSTED, 1),
    )
