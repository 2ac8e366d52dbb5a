"""All targets' chains, run in rounds between which they share what they have learned."""

from dataclasses import dataclass, replace

import numpy as np

from grnopt import ScreenContext

from .beliefs import Beliefs
from .chains import TRAIT_PRIOR, Candidates, Run, Sampler
from .noise import Target
from .sampler import Chain
from .samples import Samples
from .setting import Setting
from .targets import targets

LEARNING_ROUNDS = 3
#: After a first look at every regulator, a target keeps this many.
SHORTLIST = 100
#: Two chains go on, at most this many times, while they differ by more than this on any edge.
EXTENSIONS, DISAGREEMENT = 3, 0.25
DENOISE = 1.0
HUBW = 1.0
FINAL = 1.0


@dataclass(frozen=True, eq=False)
class Verdict:
    """One target's `regulators`, with the `probability` and `sign` of each, and its chains' rows."""

    regulators: np.ndarray
    probability: np.ndarray
    sign: np.ndarray
    chain: Chain
    settled: bool


def chain_rows(samples: Samples, effort: float) -> int:
    """The length of a chain in one round. Few genes can afford more."""
    return max(round(effort * 20 * np.clip(np.sqrt(100 / len(samples.data.genes)), 0.4, 3)), 4)


def explore(
    samples: Samples, setting: Setting, beliefs: Beliefs, context: ScreenContext, rows: int
) -> tuple[list[Verdict], Beliefs]:
    names, observed = samples.data.genes, targets(samples, setting.power)
    sampler = Sampler(
        setting.design(samples, samples.levels, beliefs.regulators), setting.temperature, TRAIT_PRIOR
    )
    weight = setting.overlap**-HUBW

    def survey(gene: int) -> tuple[Candidates, Run]:
        everyone = beliefs.candidates(gene, beliefs.allowed(gene))
        run = sampler.run(observed[gene], everyone, None, rows, context.rng("survey", names[gene]))
        return shortlisted(everyone, run)

    def learn(item: tuple[int, int]) -> Run:
        stage, gene = item
        return sampler.run(
            observed[gene], priors[gene], runs[gene].chain, rows, context.rng("learn", stage, names[gene])
        )

    def conclude(gene: int) -> tuple[np.ndarray, Chain, bool]:
        rng = context.rng("conclude", names[gene])
        return _until_agreed(sampler, observed[gene], priors[gene], runs[gene].chain, int(FINAL * rows), rng)

    genes = range(len(names))
    surveys = context.map(survey, genes, "Shortlisting regulators", threads=True)
    priors, runs = [prior for prior, _ in surveys], [run for _, run in surveys]
    for stage in range(LEARNING_ROUNDS):
        if stage:
            runs = context.map(
                learn, [(stage, gene) for gene in genes], "Learning what genes share", threads=True
            )
        beliefs, priors, _ = beliefs.updated(priors, [run.edges.sum(axis=0) for run in runs], weight)
        sampler = _taught(sampler, runs, samples, setting)
    edges, chains, settled = zip(
        *context.map(conclude, genes, "Sampling regulators", threads=True), strict=True
    )
    beliefs, priors, probabilities = beliefs.updated(priors, [signed.sum(axis=0) for signed in edges], weight)
    signs = [np.sign(up - down) for up, down in edges]
    return list(
        map(Verdict, [prior.regulators for prior in priors], probabilities, signs, chains, settled)
    ), beliefs


def shortlisted(candidates: Candidates, run: Run) -> tuple[Candidates, Run]:
    """The likeliest candidates, and those that the user favours."""
    favoured = candidates.log_odds > np.median(candidates.log_odds) if len(candidates.log_odds) else 0
    kept = np.sort(np.argsort(-run.edges.sum(axis=0) - 0.1 * favoured, kind="stable")[:SHORTLIST])
    return Candidates(*(part[kept] for part in candidates)), replace(run, edges=run.edges[:, kept])


def _taught(sampler: Sampler, runs: list[Run], samples: Samples, setting: Setting) -> Sampler:
    """Regulators lose their expected measurement errors, and priors move to what the genes have in common."""
    errors = np.column_stack([run.errors for run in runs])
    levels = setting.power.undo(setting.power.of(samples.levels) - DENOISE * errors)
    means = np.array([run.chain.traits.mean(axis=0) for run in runs])
    lasts = np.array([run.chain.traits[-1] for run in runs])
    # The first prior counts as three genes.
    prior, count = TRAIT_PRIOR.copy(), len(runs) + 3
    prior[:, 0] = (means.sum(axis=0) + 3 * prior[:, 0]) / count
    prior[:, 1] = np.sqrt((((lasts - prior[:, 0]) ** 2).sum(axis=0) + 3 * prior[:, 1] ** 2) / count) + 0.1
    hits = np.concatenate([run.stimuli.ravel() for run in runs])
    design = setting.design(samples, levels, sampler.design.regulators)
    return Sampler(design, sampler.temperature, prior, (hits.sum() + 1) / (len(hits) + 5))


def _until_agreed(
    sampler: Sampler, target: Target, prior: Candidates, start: Chain, rows: int, rng: np.random.Generator
) -> tuple[np.ndarray, Chain, bool]:
    """One chain goes on and one starts afresh. Gives their mean edges and rows, and whether they agree."""
    pairs = [[sampler.run(target, prior, begin, rows, rng) for begin in (start, None)]]
    while True:
        one, other = np.mean([[run.edges for run in pair] for pair in pairs], axis=0)
        agreed = np.abs(one - other).sum(axis=0).max(initial=0) < DISAGREEMENT
        if agreed or len(pairs) > EXTENSIONS:
            chains = [run.chain for pair in pairs for run in pair]
            return (one + other) / 2, Chain(*map(np.concatenate, zip(*chains, strict=True))), bool(agreed)
        pairs.append([sampler.run(target, prior, run.chain, rows, rng) for run in pairs[-1]])
