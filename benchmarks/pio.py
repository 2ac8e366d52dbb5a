"""PIO beside a textbook GA-PSO, written with DEAP's lists and stock operators over SciPy's odeint.

Both fit each gene of Hsiao and Lee's five-gene system alone, with 200 individuals and the same bounds.

speed   the time of one generation of one gene
loss    the final loss after equal evaluations
"""

import random
import sys
import time
import warnings
from functools import partial

import numpy as np
from deap import base, creator, tools
from scipy.integrate import odeint
from scipy.interpolate import PchipInterpolator
from scipy.stats import mannwhitneyu
from timing import best_seconds

import grnopt

POPULATION, GENERATIONS, SEEDS = 200, 300, 5
#: The textbook form reads its regulators from a table with this many rows in a sampling interval.
ROWS = 200

DATA = grnopt.datasets.simulate_s_system("hsiao-lee-5", series=1, times=31).data
FITTING = grnopt.pose(DATA, grnopt.part("model", "s-system"), grnopt.part("objective", "relative-sse"))
OBSERVED, TIMES = FITTING.experiment.observed, FITTING.experiment.timeline.times
GENES = len(DATA.genes)
LOGS = np.log(PchipInterpolator(TIMES, OBSERVED)(np.arange(TIMES[-1] * ROWS + 2) / ROWS))

creator.create("Loss", base.Fitness, weights=(-1.0,))
creator.create("Particle", list, fitness=creator.Loss, speed=None, best=None)


def by_odeint(gene, individuals):
    def loss(position):
        g, h = np.reshape(position[2:], (2, GENES))

        def slope(own, time):
            row, share = divmod(min(time, TIMES[-1]) * ROWS, 1)
            logs = LOGS[int(row)] * (1 - share) + LOGS[int(row) + 1] * share
            logs[gene] = own[0]
            return np.exp(position[0] + g @ logs - own) - np.exp(position[1] + h @ logs - own)

        logs = odeint(slope, LOGS[0, gene], TIMES, rtol=1e-6, atol=1e-6)[:, 0]
        return np.fmin(((np.exp(logs) / OBSERVED[:, gene] - 1) ** 2).sum(), grnopt.DIVERGED)

    with warnings.catch_warnings(action="ignore"):
        return [loss(individual) for individual in individuals]


class Textbook:
    """The better half flies, and tournaments, blend crossover and Gaussian mutation replace the rest."""

    def __init__(self, problem, evaluate, seed):
        random.seed(seed)
        self.evaluate, self.bounds = evaluate, np.column_stack([problem.lower, problem.upper]).tolist()
        self.limits, self.famous = (0.1 * (problem.upper - problem.lower)).tolist(), tools.HallOfFame(1)
        self.swarm = [self.born([random.uniform(*ends) for ends in self.bounds]) for _ in range(POPULATION)]
        self.score()

    def born(self, position):
        particle = creator.Particle(position)
        particle.speed = [random.uniform(-limit, limit) for limit in self.limits]
        return particle

    def score(self):
        for particle in self.swarm:
            particle[:] = [
                min(max(x, low), high) for x, (low, high) in zip(particle, self.bounds, strict=True)
            ]
        for particle, loss in zip(self.swarm, self.evaluate(self.swarm), strict=True):
            particle.fitness.values = (float(loss),)
            if particle.best is None or loss < particle.best[0]:
                particle.best = loss, list(particle)
        self.famous.update(self.swarm)

    def step(self):
        flying = tools.selBest(self.swarm, POPULATION // 2)
        children = [self.born(parent) for parent in tools.selTournament(self.swarm, POPULATION // 2, 2)]
        for mother, father in zip(children[::2], children[1::2], strict=True):
            tools.cxBlend(mother, father, 0.5)
        for child in children:
            if random.random() < 0.2:
                tools.mutGaussian(child, 0, self.limits, 1 / len(child))
        for particle in flying:
            for k, (own, best, limit) in enumerate(
                zip(particle.best[1], self.famous[0], self.limits, strict=True)
            ):
                pull = random.random() * (own - particle[k]) + random.random() * (best - particle[k])
                particle.speed[k] = min(max(0.7298 * particle.speed[k] + 1.49618 * pull, -limit), limit)
                particle[k] += particle.speed[k]
        self.swarm = flying + children
        self.score()


def searched(gene, seed, generations):
    """With odeint a search takes minutes, so this one borrows our kernel, at short steps, for its losses."""
    problem = grnopt.pose(DATA, FITTING.model, FITTING.objective, targets=[DATA.genes[gene]], steps=8).problem
    search = Textbook(problem, lambda swarm: problem.losses(np.array(swarm))[:, 0], seed)
    for _ in range(generations):
        search.step()
    return search


def ours(generations, seed=0):
    evaluations = GENES * POPULATION * (generations + 1)
    return grnopt.infer(DATA, method="pio", evaluations=evaluations, seed=seed, jobs=1)


def speed():
    """Ours is a whole run of `infer`, with m-MPSA and the analysis, over its number of generations."""
    taken = best_seconds(partial(ours, 3000), rounds=2)[0] / (3001 * GENES)
    print(f"{'grnopt':21} {taken * 1e3:7.3f} ms")
    for generation in (0, 100):
        searches = [searched(gene, 0, generation) for gene in range(GENES)]
        began = time.perf_counter()
        for gene, search in enumerate(searches):
            search.evaluate = partial(by_odeint, gene)
            search.step()
        theirs = (time.perf_counter() - began) / GENES
        print(
            f"textbook, at step {generation:<3} {theirs * 1e3:7.0f} ms  {theirs / taken:,.0f} times our time"
        )


def loss():
    """The textbook's answers are scored by odeint, and ours by the reference solver."""
    losses = {
        "grnopt": [ours(GENERATIONS, seed).fit.loss.sum() for seed in range(SEEDS)],
        "textbook": [
            sum(by_odeint(gene, searched(gene, seed, GENERATIONS).famous)[0] for gene in range(GENES))
            for seed in range(SEEDS)
        ],
    }
    for name, found in losses.items():
        print(f"{name:10} median {np.median(found):.2e}  best {min(found):.2e}  worst {max(found):.2e}")
    print(f"Mann-Whitney P = {mannwhitneyu(*losses.values()).pvalue:.3f}")


if __name__ == "__main__":
    if sys.argv[1:] not in (["speed"], ["loss"]):
        raise SystemExit(__doc__)
    {"speed": speed, "loss": loss}[sys.argv[1]]()
