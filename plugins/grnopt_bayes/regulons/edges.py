"""Each edge's probability, from the prior and all the evidence, with its sign and what supports it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit, logit

from grnopt import ScreenContext

from .evidence import CLOSE, COHESION, SOURCES, EdgeEvidence
from .neighbours import nearest, votes
from .weights import Examples, Weights, by_chance

#: A gene's expected number of regulators, and about the share of a genome's genes that regulate.
REGULATORS, REGULATING = 2.0, 0.05
#: An error in an idle regulon cannot be seen, so any prior is taken to have at least this much noise.
LEAST_NOISE = 0.1
#: Weights are learned from at most this many genes, and about this many pairs of each kind.
LEARNED_GENES, LEARNED_PAIRS = 4000, 50_000
#: A gene lists at most this many regulators, and of those at most the second number are new.
MOST_LISTED, MOST_NEW = 100, 25
#: A source supports an edge if it multiplies the odds by e, or more.
SUPPORTS = ("prior", "neighbours", "activity", "transcript", "dynamics")
PAIRS_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False)
class CourseScores:
    """The time courses' `probability[gene, regulator]`, for the `targets` and `regulators` weighed.

    An edge's probability was `share` beforehand. One that is not given lies below `floor`.
    `trust` runs from 0, where they identify nothing, to 1.
    """

    probability: csr_array
    targets: np.ndarray
    regulators: np.ndarray
    share: float
    floor: float
    trust: float

    def log_factors(self, genes: np.ndarray) -> np.ndarray:
        weighed = self.targets[genes, None] & self.regulators
        chance = np.clip(self.probability[genes].toarray(), min(self.floor, self.share) / 2, 1 - 1e-4)
        return np.where(weighed, logit(chance) - logit(self.share), 0)


@dataclass(frozen=True, eq=False)
class Scorer:
    """`examples` are the pairs that the `weights` were learned from.

    `missed` is the density of real edges among the genome's unlisted pairs, over that in the examples.
    """

    evidence: EdgeEvidence
    dynamics: CourseScores
    weights: Weights
    examples: Examples
    missed: float

    @classmethod
    def learned(cls, evidence: EdgeEvidence, dynamics: CourseScores, rng: np.random.Generator) -> "Scorer":
        prior = evidence.prior
        genes = prior.studied
        # A narrow prior's few targets are all needed, but a sample of the rest will do.
        covered = prior.degrees[genes] > 0
        gene_shares = np.minimum(1, LEARNED_GENES / np.where(covered, covered.sum(), (~covered).sum()))
        taken = rng.random(len(genes)) < gene_shares
        listed_pairs = prior.degrees[genes[taken]].sum()
        shares = np.minimum(
            1, LEARNED_PAIRS / np.array([taken.sum() * (prior.sizes > 0).sum(), listed_pairs])
        )
        parts = []
        for at in _blocks(np.flatnonzero(taken), evidence):
            block = genes[at]
            listed = prior.strength[block].toarray() > 0
            share = shares[listed.astype(int)]
            row, column = kept = np.nonzero(
                prior.possible(block) & (prior.sizes > 0) & (rng.random(share.shape) < share)
            )
            features = evidence.at(block, dynamics.log_factors(block))[:, row, column]
            count = 1 / (share[kept] * gene_shares[at][row])
            parts.append(
                (
                    features,
                    listed[kept],
                    count,
                    prior.rates[column] - listed[kept] / len(genes),
                    prior.rates[column],
                    prior.effort[block][row],
                )
            )
        examples = Examples(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))
        listed_share = np.average(examples.listed, weights=examples.count)
        density = min(REGULATORS / (prior.sizes > 0).sum(), 2 * listed_share, 0.35)
        # Each studied gene has one of the prior's regulators, but most genes answer to others. So the prior
        # misses as many edges as it lists or, if that is more, its regulators' share of the genome's.
        genome = len(prior.degrees)
        missed = max(listed_share * len(genes), REGULATORS / REGULATING) / genome
        if dynamics.targets.all():
            factors = examples.features[SOURCES == "dynamics"][0]
            expected = np.average(expit(factors + logit(dynamics.share)), weights=examples.count)
            density = missed = max(expected, min(density, dynamics.share))
        weights = Weights.learned(examples, density, dynamics.trust)
        return cls(evidence, dynamics, weights, examples, missed / density)

    @property
    def unlisted(self) -> float:
        """What a pair's odds are multiplied by, if the prior does not list it."""
        found = self.weights.sensitivity * float(np.mean(self.evidence.prior.degrees > 0))
        return 1 - found * (1 - self.weights.noise / 2)

    def scored(self, floor: float, context: ScreenContext) -> tuple[pd.DataFrame, np.ndarray]:
        """The edges, by places in the prior's matrix, and how far each regulon holds together, as a z."""
        prior = self.evidence.prior

        def task(genes: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
            features = self.evidence.at(genes, self.dynamics.log_factors(genes))
            strength, studied = prior.strength[genes].toarray(), np.isin(genes, prior.studied)
            feature = features[COHESION, studied]
            excess = strength[studied] - prior.effort[genes[studied], None] * prior.totals / len(
                prior.studied
            )
            sums = np.sum([excess * feature, feature, feature**2], axis=1)
            return self._edges(genes, features, strength, floor), sums

        blocks = _blocks(np.arange(len(prior.degrees)), self.evidence)
        tables, sums = zip(*context.map(task, blocks, "Scoring regulons", threads=True), strict=True)
        cohesion, mean, square = np.sum(sums, axis=0) / [[1], [len(prior.studied)], [len(prior.studied)]]
        # Each pair of targets is met from both of its ends, which doubles the variance.
        variance = 2 * (square - mean**2) * (prior.squares - prior.totals**2 / len(prior.studied))
        return pd.concat(tables, ignore_index=True), cohesion / np.sqrt(np.maximum(variance, 1e-9))

    def _edges(
        self, genes: np.ndarray, features: np.ndarray, strength: np.ndarray, floor: float
    ) -> pd.DataFrame:
        prior, known = self.evidence.prior, strength > 0
        chance = self._probabilities(genes, features, strength) * prior.possible(genes)
        rank = (-chance).argsort(axis=1, kind="stable").argsort(axis=1)
        weighed = self.dynamics.probability[genes].toarray() > 0
        row, column = kept = np.nonzero(
            (chance >= floor) & (rank < np.where(known | weighed, MOST_LISTED, MOST_NEW))
        )
        terms = self.weights.slopes[:, None] * features[:, row, column]
        supports = [known[kept], *(terms[source == SOURCES].sum(axis=0) > 1 for source in SUPPORTS[1:])]
        stated = prior.sign[genes].toarray()[kept]
        return pd.DataFrame(
            {
                "gene": genes[row],
                "regulator": column,
                "score": chance[kept].astype(float),
                "stated": stated,
                "voted": self._signs(genes)[kept],
                "support": 2 ** np.arange(len(SUPPORTS)) @ np.array(supports),
            }
        )

    def _probabilities(self, genes: np.ndarray, features: np.ndarray, strength: np.ndarray) -> np.ndarray:
        prior, weights = self.evidence.prior, self.weights
        moved = (weights.slopes * (SOURCES == "dynamics")).sum() * features[-1]
        rate = np.maximum(prior.rates, 1e-6)
        junk = max(weights.noise, LEAST_NOISE) * by_chance(rate, prior.effort[genes, None])
        listing = weights.sensitivity * (1 - junk) / junk * strength / prior.usual
        # However good the prior is on the whole, an edge that it doubts stays in doubt.
        listing = np.minimum(listing, strength / np.maximum(1 - strength, 1e-9) / rate)
        factor = np.where(strength > 0, self.unlisted + listing, min(self.unlisted, self.missed))
        chance = expit(weights.log_odds(features) - moved + np.log(factor))
        # A noisy prior's errors may be expressed like its truths, as when related factors share a motif.
        chance /= 1 + chance * weights.noise / 2
        chance = expit(logit(chance) + moved)
        # A listed edge may also be real, and idle in this experiment.
        idle = weights.credence * min(0.4, 1 / prior.degrees[prior.degrees > 0].mean()) * strength
        idle = expit(logit(idle) + self.dynamics.trust * moved)
        return chance + idle * (1 - chance) ** 2

    def _signs(self, genes: np.ndarray) -> np.ndarray:
        """The sign that the regulator has on the targets that are most like each gene, if they agree."""
        prior = self.evidence.prior
        if not prior.sign.count_nonzero():
            return np.zeros((len(genes), len(prior.regulators)))
        near = nearest(self.evidence.profiles, prior, genes, 5 * CLOSE)
        net, total = (
            votes(near, signs, CLOSE) + 0.3 * signs.sum(axis=0) / len(prior.studied)
            for signs in (prior.sign, abs(prior.sign))
        )
        return np.sign(net) * (np.abs(net) > 0.2 * total)


def _blocks(genes: np.ndarray, evidence: EdgeEvidence) -> list[np.ndarray]:
    """So few at a time that memory does not grow with the genome."""
    width = max(len(evidence.prior.regulators), len(evidence.prior.studied) // 10)
    return np.array_split(genes, len(genes) * width // PAIRS_AT_ONCE + 1)
