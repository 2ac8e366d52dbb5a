"""Hill networks: dx_i/dt = basal_i + sum_j weight_ij H_ij(x_j) - decay_i x_i.

H is x^n / (threshold^n + x^n) where the edge activates, and 1 less that where it represses.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.datasets.schedules import Schedules
from grnopt.datasets.simulated import (
    Simulated,
    at_least,
    gene_names,
    knockouts,
    observe,
    parameter_rows,
    sampling_times,
    solve,
)
from grnopt.errors import InputError

RING = 3
# 32 samples from 20 to 60 h: hourly at first, then two-hourly.
UNEVEN_HOURS = (*range(20, 42), *range(42, 61, 2))


def simulate_hill(
    *,
    genes: int = 10,
    regulators: float = 2,
    series: int = 5,
    times: int | Sequence[float] = 21,
    noise: float = 0.05,
    seed: int = 0,
    basal: float = 0.1,
    decades: float = 0.0,
    clock: bool = False,
    inputs: int = 0,
    perturbations: bool = False,
) -> Simulated:
    """A random Hill network, each series relaxing from random levels.

    `regulators` is the number for each gene; 1.5 gives half of the genes one, and half two. A count of
    `times` spreads them from 0 to 20, and rates suit the span of any times. `noise` is the relative
    measurement error, `basal` the unregulated share of synthesis at rest, and `decades` the orders of
    magnitude that the genes' levels span. With `clock`, the first three genes repress each other in a
    ring and drive the rest, so that even one series keeps moving.

    With `inputs`, the series start together at rest, and that many drugs drive them, each at its own dose
    and times in each series; the first series is a control. `perturbations` adds each gene's knockout, and
    the wild type, as steady states.
    """
    at_least(regulators=(regulators, 1), genes=(genes, max(regulators + 1, RING * clock)), series=(series, 1))
    at_least(noise=(noise, 0), seed=(seed, 0), decades=(decades, 0), inputs=(inputs, 0))
    if not 0 <= basal < 1:
        raise InputError(f"Cannot simulate with basal={basal}: give a share from 0 to below 1.")
    rng, sampled = np.random.default_rng(seed), sampling_times(times, 20)
    regulator, target = _wiring(genes, regulators, clock, rng)
    activates = rng.random(len(target)) < 0.5
    n, threshold = rng.uniform(2, 4, len(target)), rng.uniform(0.8, 1.25, len(target))
    decay = 3 ** rng.uniform(1, 2, genes) / np.ptp(sampled)
    settling = np.array([0, 10 * np.ptp(sampled)])
    starts = 2 ** rng.uniform(-2, 1.3, (series, genes))
    if clock:
        activates[:RING], n[:RING], threshold[:RING] = False, 4.5, 0.7
        decay = np.r_[np.full(RING, 8 / np.ptp(sampled)), 3 * decay[RING:]]
        starts[:, :RING] = rng.permuted(np.tile([0.4, 1.0, 2.0], (series, 1)), axis=1)

    def response(levels: np.ndarray) -> np.ndarray:
        return 1 / (1 + (levels[..., regulator] / threshold) ** np.where(activates, -n, n))

    # Weights put every gene at rest at level 1, near its targets' thresholds, where edges show most.
    weight = rng.uniform(1, 2, len(target))
    weight *= ((1 - basal) * decay / np.bincount(target, weight * response(np.ones(genes))))[target]
    first_edges = np.searchsorted(target, np.arange(genes))

    def rate(levels: np.ndarray) -> np.ndarray:
        return np.add.reduceat(weight * response(levels), first_edges, axis=-1) + decay * (basal - levels)

    names, size = gene_names(genes), 10 ** rng.permutation(np.linspace(0, decades, genes))
    drugs = Schedules.random(inputs, series, genes, sampled, np.random.default_rng([seed, 2]))
    if inputs:
        starts = np.exp(solve(rate, starts[:1], settling)[:, -1]).repeat(series, axis=0)
    data = observe(drugs.solve(rate, decay, starts, sampled), sampled, noise, rng)
    if perturbations:
        present = 1 - np.eye(genes + 1, genes)
        # The smallest of levels stands for none, where a repressed gene's response divides by it.
        mutated = solve(
            lambda x: rate(x * present + 1e-9) - decay * x * (1 - present),
            starts[[0] * (genes + 1)],
            settling,
        )
        data = replace(data, steady=knockouts(np.exp(mutated[:, -1]) * present, noise, rng))
    data = drugs.added_to(data.with_values(lambda levels: levels * size))
    by_gene = {"basal": basal * decay * size, "decay": decay}
    by_edge = {
        "weight": weight * size[target],
        "threshold": threshold * size[regulator],
        "n": n,
        "activates": activates,
    }
    rows = [parameter_rows(by_gene, names), parameter_rows(by_edge, names[target], names[regulator])]
    edges = {"regulator": names[regulator], "target": names[target], "sign": np.where(activates, 1, -1)}
    network = pd.concat([pd.DataFrame(edges), *drugs.edges(names)], ignore_index=True)
    return Simulated(data, network, pd.concat(rows, ignore_index=True))


def simulate_connections(
    *, genes: int = 332, noise: float = 0.03, decades: float = 4.0, seed: int = 0
) -> Simulated:
    """Thomas and Jin's setting: one regulator for each gene, no basal rate, one series at 32 uneven times."""
    simulated = simulate_hill(
        genes=genes,
        regulators=1,
        series=1,
        times=UNEVEN_HOURS,
        noise=noise,
        seed=seed,
        basal=0,
        decades=decades,
        clock=True,
    )
    return replace(simulated, data=replace(simulated.data, time_unit="h"))


def example(seed: int = 0) -> Simulated:
    """A Hill network of 8 genes, in 6 series of 21 times with 5% noise."""
    return simulate_hill(genes=8, regulators=1.5, series=6, decades=1, seed=seed)


def _wiring(genes: int, regulators: float, clock: bool, rng: np.random.Generator) -> np.ndarray:
    """Each edge's regulator and target, in order of target."""
    edges = [((target - 1) % RING, target) for target in range(RING * clock)]
    for target in range(len(edges), genes):
        count = int(regulators + rng.random())
        # A rhythm fades along a cascade, so under a clock the regulators come from near the ring.
        pool = np.arange(max(RING, count + 1, target // 4) if clock else genes)
        edges += [(regulator, target) for regulator in rng.choice(pool[pool != target], count, replace=False)]
    return np.array(edges).T
