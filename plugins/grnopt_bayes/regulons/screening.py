"""The screen's steps, where there is a prior."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from grnopt import Dataset, Findings, ScreenContext, Screening, ranked

from .dynamics import Sampling, as_matrix, sampled
from .edges import SUPPORTS, Scorer
from .evidence import EdgeEvidence
from .kinetics import PAIR, revised
from .prior import BROAD, Prior
from .profiles import Expression
from .summary import accuracy, switching
from .switches import Switches

#: Regulons with this log evidence predict well without the dynamics.
STRONG = 100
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

    if listed.empty:
        screening, _ = sampled(data, known, given, sample, context, lambda: False)
        return replace(screening, findings=screening.findings + findings)
    genes, broad = pd.Index(genome.genes), listed.regulator.nunique() >= BROAD
    prior = Prior.of(
        listed, genes, known.regulators if known.listed and broad else (), context.rng("studied")
    )
    evidence = EdgeEvidence.of(Expression.of(genome), prior, context)

    def learned(network: pd.DataFrame, weighed: set[str]) -> Scorer:
        return Scorer.learned(
            evidence, as_matrix(network, genes, prior, data, weighed, floor), context.rng("examples")
        )

    def strong() -> bool:
        return learned(ranked(listed[PAIR][:0]), set()).weights.gain > STRONG

    screening, weighed = sampled(data, known, given, sample, context, strong)
    scorer = learned(screening.network, weighed)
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
    texts = [name for name in dynamics.select_dtypes(exclude=["number", "bool"]) if name not in PAIR]
    edges = edges.assign(
        **{name: edges[name].where(support == 1 << SUPPORTS.index("dynamics")).fillna("") for name in texts}
    )
    return ranked(edges.loc[edges.score >= floor, [*PAIR, "score", "sign", *texts, "prior", "support"]])
