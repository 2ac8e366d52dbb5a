"""The screen's steps, where there is a prior."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit, logit

from grnopt import Dataset, Findings, Knowledge, ScreenContext, Screening, ranked

from .edges import REGULATORS, SUPPORTS, CourseScores, Scorer
from .evidence import EdgeEvidence
from .kinetics import PAIR, STARTS, revised
from .prior import BROAD, Prior
from .profiles import Expression
from .summary import accuracy, switching
from .switches import Switches

Sampling = Callable[[Dataset, Knowledge], Screening]
#: With more genes than this and a broad prior, the dynamics are first tried on the second number of targets.
MANY_GENES, TRIAL = 600, 150
#: They go on from the first clarity, and are trusted fully from the second.
EARNED, TRUSTED = 0.1, 0.3
#: Each combination of supports, by its bits.
SUPPORT_TEXTS = np.array(
    [", ".join(s for bit, s in enumerate(SUPPORTS) if code >> bit & 1) for code in range(2 ** len(SUPPORTS))],
    object,
)


def informed(data: Dataset, context: ScreenContext, sample: Sampling, floor: float) -> Screening:
    """`sample` screens by the dynamics alone."""
    known, genome = context.knowledge, context.genome.linear()
    given = known.prior if known.regulons is None else known.regulons
    assert given is not None
    given = given.astype(dict.fromkeys([*PAIR, "rule"], object))
    own = given.regulator == given.target
    lost = (own & (given.rule == "required")).sum()
    findings = Findings(warnings=(f"Left out: {lost:,} required self-edge(s).",) if lost else ())
    given = given[~own & given.target.isin(genome.genes)]
    listed = given[given.probability > 0]

    screening, weighed = _dynamics(data, known, given, sample, context)
    if listed.empty:
        return replace(screening, findings=screening.findings + findings)
    genes, broad = pd.Index(genome.genes), listed.regulator.nunique() >= BROAD
    prior = Prior.of(
        listed, genes, known.regulators if known.listed and broad else (), context.rng("studied")
    )
    dynamics = _as_matrix(screening.network, genes, prior, data, weighed, floor)
    scorer = Scorer.learned(
        EdgeEvidence.of(Expression.of(genome), prior, context), dynamics, context.rng("examples")
    )
    scored, cohesion = scorer.scored(floor, context)
    scored = scored.assign(regulator=prior.regulators[scored.regulator], target=genes[scored.pop("gene")])
    edges = _joined(scored, screening.network, given, scorer, floor)

    # The user's inputs have profiles already.
    regulons = listed[~listed.regulator.isin(data.inputs)].merge(edges[[*PAIR, "score"]], how="left")
    regulons = regulons.assign(score=regulons.score.fillna(floor))
    switches = None
    if not regulons.empty:
        cohesions = pd.Series(cohesion, prior.regulators)
        switches = Switches.of(genome, regulons, cohesions)
        screening = revised(screening, data.linear(), edges, switches, weighed, context.rng("draws"))
        screening, findings = (
            replace(screening, activities=switches.courses()),
            findings + switching(switches),
        )
    findings = accuracy(scorer, switches) + findings
    # The dynamics may identify little, and the network yet be known well.
    warnings = tuple(
        w.replace("This data cannot", "Without the prior, this data cannot")
        for w in screening.findings.warnings
    )
    if (edges.score[edges.prior == "new"] > 0.5).sum() > 10:
        warnings = tuple(w for w in warnings if w in screening.findings.warnings)
    return replace(
        screening, network=edges, findings=findings + replace(screening.findings, warnings=warnings)
    )


def _dynamics(
    data: Dataset, known: Knowledge, given: pd.DataFrame, sample: Sampling, context: ScreenContext
) -> tuple[Screening, set[str]]:
    """What the time courses say with only the prior's rules, and the regulators that they weighed."""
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
        worthwhile = _clarity(found[found.target.isin(tried)]) >= EARNED
    if worthwhile:
        return sample(data, known), weighed
    none = ranked(pd.DataFrame(columns=PAIR))
    note = f"Regulators' transcripts explained few of {TRIAL} genes tried, so the dynamics were left out."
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


def _as_matrix(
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


def _joined(
    scored: pd.DataFrame, dynamics: pd.DataFrame, given: pd.DataFrame, scorer: Scorer, floor: float
) -> pd.DataFrame:
    """The network: the scored edges, those of regulators with no regulon, and what the user ruled."""
    prior = scorer.evidence.prior
    ruled = given[(given.rule != "") | (given.probability == 0)]
    edges = scored.merge(dynamics.rename(columns={"score": "alone"}), how="outer", on=PAIR)
    edges = edges.merge(ruled[[*PAIR, "rule", "probability"]], how="outer", on=PAIR)
    edges = edges.fillna(dict.fromkeys(["score", "alone", "stated", "voted", "support", "sign"], 0))
    # What was learned from the prior's regulators takes nothing away from the others.
    other = ~edges.regulator.isin(prior.regulators[prior.sizes > 0])
    score = np.maximum(edges.score, other * expit(logit(edges.alone) + np.log(scorer.unlisted)))
    score = expit(
        logit(score) + np.where(edges.probability == 0, 2 * np.log1p(-scorer.weights.sensitivity), 0)
    )
    score = np.select(
        [edges.rule == "required", edges.rule == "forbidden"], [1, 0], np.minimum(score, 1 - 1e-4)
    )
    support = edges.support.to_numpy(int) | (edges.rule == "required").to_numpy()
    support |= (other & (logit(edges.alone) > logit(scorer.dynamics.share) + 1)).to_numpy() << SUPPORTS.index(
        "dynamics"
    )
    # Clear dynamics know a gene's own sign better than its neighbours do.
    sure = np.where(edges.alone > 0.5, edges.sign, 0)
    sign = np.select(
        [edges.stated != 0, sure != 0, edges.voted != 0], [edges.stated, sure, edges.voted], edges.sign
    )
    edges = edges.assign(
        score=score, sign=sign, prior=np.where(support & 1, "known", "new"), support=SUPPORT_TEXTS[support]
    )
    texts = [name for name in dynamics if dynamics[name].dtype == object and name not in PAIR]
    edges = edges.assign(
        **{name: edges[name].where(support == 1 << SUPPORTS.index("dynamics")).fillna("") for name in texts}
    )
    return ranked(edges.loc[edges.score >= floor, [*PAIR, "score", "sign", *texts, "prior", "support"]])
