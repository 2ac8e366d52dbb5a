"""All targets' chains, run in rounds between which they pool what they have learned."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnopt import ScreenContext

from .chains import LEAST_ITERATIONS, NUISANCE_PRIOR, STIMULUS_SHARE, Candidates, Draws, Sampler
from .courses import Courses
from .hyperparameters import LEAST_TEMPERATURE, Hyperparameters
from .mutants import denoised
from .priors import EdgePrior
from .rivals import Rivals
from .sampler import Chain
from .samples import Samples

#: The iterations of a chain in one round, where genes times (samples + 100) is as for 100 genes of 200.
ITERATIONS, AFFORDED = 14, 30_000
#: The survey need only find the shortlist, so its chains are no longer than this.
SURVEY = 8
#: A chain seldom leaves the explanation that suits its first decay rate. So the survey has one that starts
#: this many rates faster than usual, and one that starts slower.
FAST, SLOW = 3, -2
#: Among more regulators than this, the survey is nearly all of the work, and tries one curve for each.
CROWD = 2000
#: After a survey of all regulators, a target keeps this many, and each round samples its likeliest.
SHORTLIST, FOCUS = 100, (32, 20, 16)
#: The last round adds at most this many pairs of chains, while their means on some edge differ by more than
#: this over the root of their length.
EXTENSIONS, DISAGREEMENT = 4, 1.0
#: However many targets there are, they count as at most this many witnesses of a hub.
WITNESSES = 200
#: Each learning round keeps this share of the one before, which averages out the chance of short chains.
MEMORY = 0.5
#: Past the time limit, a survey is finished with the shortest chains only if it has no more pairs than this.
HURRIED_PAIRS = 30_000
#: A gene that does not vary keeps this share of the prior of its edges.
FLAT = 0.05


@dataclass(frozen=True, eq=False)
class Regulation:
    """One target's `candidates`, with the `probability` and expected `sign` of each, and its latest draws.

    `errors[:, sample]` has the expected errors of its measurements, and its fit. `copies` are as
    `Courses.copies` gives them, and `trials` as `Rivals.tried` does. `varies` scaled its edges' prior.
    """

    gene: int
    candidates: Candidates
    probability: np.ndarray
    sign: np.ndarray
    draws: Draws
    errors: np.ndarray
    copies: tuple[np.ndarray, np.ndarray]
    trials: np.ndarray
    varies: float
    converged: bool = True

    @property
    def association(self) -> np.ndarray:
        """The probability that each candidate explains something, and does not only patch an input's fit."""
        return self.probability * np.nan_to_num(self.trials[0], nan=1)

    def revised(self, focus: np.ndarray, draws: Draws, memory: float) -> "Regulation":
        """With new draws of the candidates in `focus`."""
        probability, sign = self.probability.copy(), self.sign.copy()
        probability[focus], sign[focus] = (
            memory * probability[focus] + (1 - memory) * draws.probability,
            draws.sign,
        )
        return replace(self, probability=probability, sign=sign, draws=draws)


def chain_length(samples: Samples, effort: float) -> int:
    """The iterations of a chain in one round. A small data set can afford many more."""
    room = AFFORDED / (len(samples.data.genes) * (len(samples.times) + 100))
    scale = np.clip(max(room**0.5, room**0.75), 0.55, 16)
    return max(round(effort * ITERATIONS * scale), LEAST_ITERATIONS)


def explore(
    samples: Samples, shared: Hyperparameters, prior: EdgePrior, context: ScreenContext, iterations: int
) -> list[Regulation]:
    """The regulation of each gene that the time limit left time for."""
    names = samples.data.genes
    small = len(names) * len(prior.regulators) <= HURRIED_PAIRS
    if not small and context.out_of_time():
        return []
    observed, courses, acting = (
        shared.targets(samples),
        Courses.of(samples, prior.regulators),
        denoised(samples),
    )
    prior = replace(prior, varies=FLAT + (1 - FLAT) * courses.varies())
    straight = len(prior.regulators) > CROWD
    sampler = Sampler(shared.design(samples, acting, prior.regulators, straight=straight), shared.temperature)

    def survey(
        gene: int, iterations: int = min(max(iterations * 4 // 7, LEAST_ITERATIONS), SURVEY)
    ) -> Regulation | None:
        copies, target = courses.copies(gene), observed[gene]
        # A copy would explain the gene so well that its regulators went unseen.
        # But a named regulator may well drive its own operon.
        barred = copies[0][(copies[1] > 0.5) if gene in prior.regulators else (copies[1] == 1)]
        everyone = prior.everyone(gene, barred)
        go = partial(sampler.run, target, everyone, None, iterations, context.rng("survey", names[gene]))
        draws = Draws.of([go(faster=FAST), go(faster=SLOW)])
        kept = everyone.likeliest(draws.probability, SHORTLIST)
        draws = replace(draws, probability=draws.probability[kept], signed=draws.signed[kept])
        errors, trials = sampler.residuals(target, draws.chain)[1:], np.full((3, len(kept)), np.nan)
        return Regulation(
            gene,
            everyone.at(kept),
            draws.probability,
            draws.sign,
            draws,
            errors,
            copies,
            trials,
            prior.varies[gene],
        )

    def learn(stage: int, gene: int) -> Regulation:
        old, target = regulations[gene], observed[gene]
        focus, rng = old.candidates.likeliest(old.probability, FOCUS[stage]), context.rng(stage, names[gene])
        # A chain can keep to one explanation for long, so the first round does not go on from the survey.
        start = old.draws.chain if stage else None
        draws = sampler.run(target, old.candidates.at(focus), start, iterations, rng)
        errors = MEMORY * old.errors + (1 - MEMORY) * sampler.residuals(target, draws.chain)[1:]
        return replace(old.revised(focus, draws, MEMORY), errors=errors)

    def conclude(gene: int) -> Regulation:
        old, target = regulations[gene], observed[gene]
        focus, rng = old.candidates.likeliest(old.probability, FOCUS[-1]), context.rng("last", names[gene])
        go = partial(sampler.run, target, old.candidates.at(focus), rng=rng)
        draws, converged = _until_agreed(go, old.draws.chain, iterations * 3 // 2)
        trials = rivals.tried(gene, target, old.candidates, draws.chain)
        return replace(old.revised(focus, draws, 0), trials=trials, converged=converged)

    each = partial(context.map, items=range(len(names)), threads=True)
    hurried = partial(survey, iterations=LEAST_ITERATIONS) if small else lambda gene: None
    regulations = [found for found in each(survey, label="Shortlisting regulators", hurried=hurried) if found]
    levels = acting
    for stage in range(len(FOCUS)):
        if context.out_of_time():
            break
        regulations = _pooled(prior, regulations, shared)
        if shared.confounding < 1:
            levels = _cleaned(samples, shared, acting, regulations)
            # Two designs of a genome should not be in memory at once.
            del sampler
            sampler = Sampler(
                shared.design(samples, levels, prior.regulators, paced=True), shared.temperature
            )
        sampler = _adapted(sampler, regulations)
        if last := stage == len(FOCUS) - 1:
            rivals = Rivals.of(sampler, samples, shared, levels)
        task = conclude if last else partial(learn, stage)
        regulations = each(task, label="Sampling regulators", hurried=regulations.__getitem__)
    return regulations and _pooled(prior, regulations, shared)


def _pooled(prior: EdgePrior, regulations: list[Regulation], shared: Hyperparameters) -> list[Regulation]:
    # Among many genes, or where unmeasured causes show, targets are not independent witnesses of a hub.
    weight = min(WITNESSES / len(regulations), 1) * (LEAST_TEMPERATURE / shared.temperature) ** 3
    pooled = prior.pooled(
        {r.gene: r.candidates for r in regulations}, [r.probability for r in regulations], weight
    )
    pairs = zip(regulations, pooled, strict=True)
    return [replace(old, candidates=candidates, probability=chance) for old, (candidates, chance) in pairs]


def _cleaned(
    samples: Samples, shared: Hyperparameters, acting: np.ndarray, regulations: list[Regulation]
) -> np.ndarray:
    """Regulators lose their expected errors of measurement and of bridged gaps, but in mutants at rest."""
    errors, fits = np.stack([r.errors for r in regulations], axis=2)
    errors = (1 - shared.confounding) * (errors + samples.bridging_errors(fits))
    cleaned = shared.scale.effects.undo(shared.scale.effects.of(samples.levels) - errors)
    return np.where(acting == samples.levels, cleaned, acting)


def _adapted(sampler: Sampler, regulations: list[Regulation]) -> Sampler:
    """A step of stochastic EM, which moves the priors to what the genes have in common."""
    means = np.array([r.draws.chain.nuisance.mean(axis=0) for r in regulations])
    lasts = np.array([r.draws.chain.nuisance[-1] for r in regulations])
    # The first priors count as three genes.
    prior, count = NUISANCE_PRIOR.copy(), len(regulations) + 3
    prior[:, 0] = (means.sum(axis=0) + 3 * prior[:, 0]) / count
    prior[:, 1] = np.sqrt((((lasts - prior[:, 0]) ** 2).sum(axis=0) + 3 * prior[:, 1] ** 2) / count) + 0.1
    reached = (np.sum([r.draws.stimuli for r in regulations], axis=0) + 3 * STIMULUS_SHARE) / count
    return replace(sampler, nuisance_prior=prior, stimulus_share=reached)


def _until_agreed(
    go: Callable[[Chain | None, int], Draws], start: Chain, iterations: int
) -> tuple[Draws, bool]:
    """In each pair, one chain goes on and one starts afresh. Gives all as one, and whether they agree."""
    pairs = [[go(start, iterations), go(None, iterations)]]
    while True:
        one, other = np.mean([[run.probability for run in pair] for pair in pairs], axis=0)
        agreed = np.abs(one - other).max(initial=0) < DISAGREEMENT / np.sqrt(iterations)
        if agreed or len(pairs) > EXTENSIONS:
            return Draws.of([run for pair in pairs for run in pair]), bool(agreed)
        pairs.append([go(pairs[-1][1].chain, iterations), go(None, iterations)])
