"""All targets' chains, run in rounds between which they share what they have learned."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnopt import ScreenContext

from .beliefs import Beliefs
from .chains import LEAST_ROWS, TRAIT_PRIOR, Candidates, Run, Sampler
from .sampler import Chain
from .samples import Samples
from .setting import LEAST_TEMPERATURE, Setting

#: The rows of a chain in one round, at 100 genes.
ROWS = 14
#: After a survey of all regulators, a target keeps this many, and each round samples its likeliest.
SHORTLIST, FOCUS = 100, (60, 30, 20)
#: The last round adds at most this many pairs of chains, while their means differ by this on an edge.
EXTENSIONS, DISAGREEMENT = 4, 0.2
#: However many targets there are, they count as at most this many witnesses of a hub.
WITNESSES = 200
#: Each learning round keeps this share of the one before, which averages out the chance of short chains.
MEMORY = 0.5
#: Edges of the `stochastic` simulator, which the model does not match, come true as often as their odds
#: say once those are multiplied by DOUBT * (1 - probability) ** DOUBT_POWER.
DOUBT, DOUBT_POWER = 0.85, 0.2


@dataclass(frozen=True, eq=False)
class Verdict:
    """One target's candidates with the `probability` and `sign` of each, and its latest run."""

    prior: Candidates
    probability: np.ndarray
    sign: np.ndarray
    run: Run
    settled: bool = True


def chain_rows(samples: Samples, effort: float) -> int:
    """The length of a chain in one round. Few genes can afford more."""
    return max(round(effort * ROWS * np.clip(np.sqrt(100 / len(samples.data.genes)), 0.55, 4)), LEAST_ROWS)


def explore(
    samples: Samples, setting: Setting, beliefs: Beliefs, context: ScreenContext, rows: int
) -> tuple[list[Verdict], Beliefs]:
    names, observed = samples.data.genes, setting.targets(samples)
    design = setting.design(samples, samples.levels, beliefs.regulators)
    sampler = Sampler(design, setting.temperature, TRAIT_PRIOR)

    def survey(gene: int, rows: int = rows) -> Verdict:
        everyone = beliefs.candidates(gene, beliefs.allowed(gene))
        run = sampler.run(observed[gene], everyone, None, rows, context.rng("survey", names[gene]))
        kept = everyone.likeliest(run.probability, SHORTLIST)
        run = replace(run, probability=run.probability[kept], signed=run.signed[kept])
        return Verdict(everyone.at(kept), run.probability, np.sign(run.signed), run)

    def again(stage: int, gene: int) -> Verdict:
        rng, old = context.rng("round", stage, names[gene]), verdicts[gene]
        focus = old.prior.likeliest(old.probability, FOCUS[stage])
        go = partial(sampler.run, observed[gene], old.prior.at(focus), rng=rng)
        if stage < len(FOCUS) - 1:
            # A chain can keep to one explanation for long, so the first round does not go on from the survey.
            run, settled = go(old.run.chain if stage else None, rows), True
            errors = MEMORY * old.run.errors + (1 - MEMORY) * run.errors
            chances = MEMORY * old.probability[focus] + (1 - MEMORY) * run.probability
            run = replace(run, errors=errors, probability=chances)
        else:
            run, settled = _until_agreed(go, old.run.chain, rows * 3 // 2)
        probability, sign = old.probability.copy(), old.sign.copy()
        probability[focus], sign[focus] = run.probability, np.sign(run.signed)
        return Verdict(old.prior, probability, sign, run, settled)

    each = partial(context.map, items=range(len(names)), threads=True)
    verdicts = each(survey, label="Shortlisting regulators", hurried=partial(survey, rows=LEAST_ROWS))
    for stage in range(len(FOCUS)):
        if context.out_of_time():
            break
        beliefs, verdicts = _pooled(beliefs, verdicts, setting)
        sampler = _taught(sampler, [verdict.run for verdict in verdicts], samples, setting)
        verdicts = each(partial(again, stage), label="Sampling regulators", hurried=verdicts.__getitem__)
    beliefs, verdicts = _pooled(beliefs, verdicts, setting)
    return [replace(verdict, probability=_doubted(verdict.probability)) for verdict in verdicts], beliefs


def _doubted(chance: np.ndarray) -> np.ndarray:
    return DOUBT * chance / (DOUBT * chance + (1 - chance) ** (1 - DOUBT_POWER))


def _pooled(beliefs: Beliefs, verdicts: list[Verdict], setting: Setting) -> tuple[Beliefs, list[Verdict]]:
    # Among many genes, or where hidden causes show, targets are not independent witnesses of a hub.
    weight = min(WITNESSES / len(verdicts), 1) * (LEAST_TEMPERATURE / setting.temperature) ** 3
    beliefs, priors, chances = beliefs.updated(
        [verdict.prior for verdict in verdicts], [verdict.probability for verdict in verdicts], weight
    )
    rows = zip(verdicts, priors, chances, strict=True)
    return beliefs, [replace(verdict, prior=prior, probability=chance) for verdict, prior, chance in rows]


def _taught(sampler: Sampler, runs: list[Run], samples: Samples, setting: Setting) -> Sampler:
    """Regulators lose their expected measurement errors, and priors move to what the genes have in common."""
    means = np.array([run.chain.traits.mean(axis=0) for run in runs])
    lasts = np.array([run.chain.traits[-1] for run in runs])
    # The first prior counts as three genes.
    prior, count = TRAIT_PRIOR.copy(), len(runs) + 3
    prior[:, 0] = (means.sum(axis=0) + 3 * prior[:, 0]) / count
    prior[:, 1] = np.sqrt((((lasts - prior[:, 0]) ** 2).sum(axis=0) + 3 * prior[:, 1] ** 2) / count) + 0.1
    hits = np.concatenate([run.stimuli.ravel() for run in runs])
    design = sampler.design
    if not setting.confounded:
        cleaned = setting.power.of(samples.levels) - np.column_stack([run.errors for run in runs])
        design = setting.design(samples, setting.power.undo(cleaned), design.regulators, paced=True)
    return Sampler(design, sampler.temperature, prior, (hits.sum() + 1) / (len(hits) + 5))


def _until_agreed(go: Callable[[Chain | None, int], Run], start: Chain, rows: int) -> tuple[Run, bool]:
    """In each pair, one chain goes on and one starts afresh. Gives all as one run, and whether they agree."""
    pairs = [[go(start, rows), go(None, rows)]]
    while True:
        one, other = np.mean([[(run.probability, run.signed) for run in pair] for pair in pairs], axis=0)
        agreed = np.abs(one - other)[0].max(initial=0) < DISAGREEMENT
        if agreed or len(pairs) > EXTENSIONS:
            chains = [run.chain for pair in pairs for run in pair]
            chain = Chain(*map(np.concatenate, zip(*chains, strict=True)))
            probability, signed = (one + other) / 2
            return replace(pairs[-1][0], chain=chain, probability=probability, signed=signed), bool(agreed)
        pairs.append([go(pairs[-1][1].chain, rows), go(None, rows)])
