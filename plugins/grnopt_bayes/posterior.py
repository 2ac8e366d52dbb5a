"""All targets' chains, run in rounds between which they pool what they have learned."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnopt import ScreenContext

from .chains import LEAST_ITERATIONS, NUISANCE_PRIOR, STIMULUS_SHARE, Candidates, Draws, Sampler
from .hyperparameters import LEAST_TEMPERATURE, Hyperparameters
from .priors import EdgePrior
from .sampler import Chain
from .samples import Samples

#: The iterations of a chain in one round, at 100 genes.
ITERATIONS = 14
#: After a survey of all regulators, a target keeps this many, and each round samples its likeliest.
SHORTLIST, FOCUS = 100, (60, 30, 20)
#: The last round adds at most this many pairs of chains, while their means differ by this on an edge.
EXTENSIONS, DISAGREEMENT = 4, 0.2
#: However many targets there are, they count as at most this many witnesses of a hub.
WITNESSES = 200
#: Each learning round keeps this share of the one before, which averages out the chance of short chains.
MEMORY = 0.5
#: Past the time limit, a survey is finished with the shortest chains only if it has no more pairs than this.
HURRIED_PAIRS = 30_000
#: Edges of the `stochastic` simulator, which the model does not match, come true as often as their odds
#: say once those are multiplied by DOUBT * (1 - probability) ** DOUBT_POWER.
DOUBT, DOUBT_POWER = 0.85, 0.2


@dataclass(frozen=True, eq=False)
class Posterior:
    """One target's `candidates` with the `probability` and `sign` of each, and its latest draws.

    `errors[sample]` are the expected errors of its measurements.
    """

    gene: int
    candidates: Candidates
    probability: np.ndarray
    sign: np.ndarray
    draws: Draws
    errors: np.ndarray
    converged: bool = True


def chain_length(samples: Samples, effort: float) -> int:
    """The iterations of a chain in one round. Few genes can afford more."""
    scale = np.clip(np.sqrt(100 / len(samples.data.genes)), 0.55, 4)
    return max(round(effort * ITERATIONS * scale), LEAST_ITERATIONS)


def explore(
    samples: Samples, shared: Hyperparameters, prior: EdgePrior, context: ScreenContext, iterations: int
) -> tuple[list[Posterior], EdgePrior]:
    """The posteriors of the genes that the time limit left time for."""
    names, observed = samples.data.genes, shared.targets(samples)
    small = len(names) * len(prior.regulators) <= HURRIED_PAIRS
    if not small and context.out_of_time():
        return [], prior
    sampler = Sampler(
        shared.design(samples, samples.levels, prior.regulators), shared.temperature, NUISANCE_PRIOR
    )

    def survey(gene: int, iterations: int = iterations) -> Posterior | None:
        everyone = prior.candidates(gene, prior.allowed(gene))
        draws = sampler.run(observed[gene], everyone, None, iterations, context.rng("survey", names[gene]))
        kept = everyone.likeliest(draws.probability, SHORTLIST)
        draws = replace(draws, probability=draws.probability[kept], signed=draws.signed[kept])
        errors = sampler.residuals(observed[gene], draws.chain)[1]
        return Posterior(gene, everyone.at(kept), draws.probability, np.sign(draws.signed), draws, errors)

    def again(stage: int, place: int) -> Posterior:
        old = posteriors[place]
        rng, target = context.rng("round", stage, names[old.gene]), observed[old.gene]
        focus = old.candidates.likeliest(old.probability, FOCUS[stage])
        go = partial(sampler.run, target, old.candidates.at(focus), rng=rng)
        probability, sign, errors, converged = old.probability.copy(), old.sign.copy(), old.errors, True
        if stage < len(FOCUS) - 1:
            # A chain can keep to one explanation for long, so the first round does not go on from the survey.
            draws = go(old.draws.chain if stage else None, iterations)
            errors = MEMORY * errors + (1 - MEMORY) * sampler.residuals(target, draws.chain)[1]
            probability[focus] = MEMORY * probability[focus] + (1 - MEMORY) * draws.probability
        else:
            draws, converged = _until_agreed(go, old.draws.chain, iterations * 3 // 2)
            probability[focus] = draws.probability
        sign[focus] = np.sign(draws.signed)
        return Posterior(old.gene, old.candidates, probability, sign, draws, errors, converged)

    hurried = partial(survey, iterations=LEAST_ITERATIONS) if small else lambda gene: None
    surveyed = context.map(
        survey, range(len(names)), "Shortlisting regulators", threads=True, hurried=hurried
    )
    if not (posteriors := [posterior for posterior in surveyed if posterior]):
        return [], prior
    for stage in range(len(FOCUS)):
        if context.out_of_time():
            break
        prior, posteriors = _pooled(prior, posteriors, shared)
        sampler = _adapted(sampler, posteriors, samples, shared)
        posteriors = context.map(
            partial(again, stage),
            range(len(names)),
            "Sampling regulators",
            threads=True,
            hurried=posteriors.__getitem__,
        )
    prior, posteriors = _pooled(prior, posteriors, shared)
    return [replace(p, probability=_doubted(p.probability)) for p in posteriors], prior


def _doubted(chance: np.ndarray) -> np.ndarray:
    return DOUBT * chance / (DOUBT * chance + (1 - chance) ** (1 - DOUBT_POWER))


def _pooled(
    prior: EdgePrior, posteriors: list[Posterior], shared: Hyperparameters
) -> tuple[EdgePrior, list[Posterior]]:
    # Among many genes, or where unmeasured causes show, targets are not independent witnesses of a hub.
    weight = min(WITNESSES / len(posteriors), 1) * (LEAST_TEMPERATURE / shared.temperature) ** 3
    prior, candidates, chances = prior.updated(
        {p.gene: p.candidates for p in posteriors}, [p.probability for p in posteriors], weight
    )
    rows = zip(posteriors, candidates, chances, strict=True)
    return prior, [replace(old, candidates=new, probability=chance) for old, new, chance in rows]


def _adapted(
    sampler: Sampler, posteriors: list[Posterior], samples: Samples, shared: Hyperparameters
) -> Sampler:
    """A step of stochastic EM: regulators lose their expected measurement errors, and priors move to what
    the genes have in common."""
    means = np.array([p.draws.chain.nuisance.mean(axis=0) for p in posteriors])
    lasts = np.array([p.draws.chain.nuisance[-1] for p in posteriors])
    # The first priors count as three genes.
    prior, count = NUISANCE_PRIOR.copy(), len(posteriors) + 3
    prior[:, 0] = (means.sum(axis=0) + 3 * prior[:, 0]) / count
    prior[:, 1] = np.sqrt((((lasts - prior[:, 0]) ** 2).sum(axis=0) + 3 * prior[:, 1] ** 2) / count) + 0.1
    reached = (np.sum([p.draws.stimuli for p in posteriors], axis=0) + 3 * STIMULUS_SHARE) / count
    design = sampler.design
    if shared.confounding < 1:
        errors = (1 - shared.confounding) * np.column_stack([p.errors for p in posteriors])
        cleaned = shared.scale.effects.undo(shared.scale.effects.of(samples.levels) - errors)
        design = shared.design(samples, cleaned, design.regulators, paced=True)
    return Sampler(design, sampler.temperature, prior, reached)


def _until_agreed(
    go: Callable[[Chain | None, int], Draws], start: Chain, iterations: int
) -> tuple[Draws, bool]:
    """In each pair, one chain goes on and one starts afresh. Gives all as one, and whether they agree."""
    pairs = [[go(start, iterations), go(None, iterations)]]
    while True:
        one, other = np.mean([[(run.probability, run.signed) for run in pair] for pair in pairs], axis=0)
        agreed = np.abs(one - other)[0].max(initial=0) < DISAGREEMENT
        if agreed or len(pairs) > EXTENSIONS:
            chains = [run.chain for pair in pairs for run in pair]
            chain = Chain(*map(np.concatenate, zip(*chains, strict=True)))
            probability, signed = (one + other) / 2
            return replace(pairs[-1][0], chain=chain, probability=probability, signed=signed), bool(agreed)
        pairs.append([go(pairs[-1][1].chain, iterations), go(None, iterations)])
