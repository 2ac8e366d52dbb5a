"""S-systems: dX_i/dt = alpha_i prod_j X_j^g_ij - beta_i prod_j X_j^h_ij.

The named systems are those of Kikuchi et al. 2003 and of Hsiao and Lee 2014.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from grnopt.datasets.simulated import (
    Simulated,
    at_least,
    gene_names,
    observe,
    parameter_rows,
    sampling_times,
    solve,
)
from grnopt.errors import InputError

Orders = dict[int, float]
# For each gene: alpha, its synthesis orders by gene number, and any orders of degradation beside 10 X_i^2.
PUBLISHED: dict[str, list[tuple[float, Orders, Orders]]] = {
    "kikuchi": [
        (5, {3: 1, 5: -1}, {}),
        (10, {1: 2}, {}),
        (10, {2: -1}, {2: -1}),
        (8, {3: 2, 5: -1}, {}),
        (10, {4: 2}, {}),
    ],
    "hsiao-lee-5": [
        (15, {3: 1, 5: -0.1}, {}),
        (10, {1: 2}, {}),
        (10, {2: -0.1}, {2: -0.1}),
        (8, {1: 2, 5: -0.1}, {}),
        (10, {4: 2}, {}),
    ],
    "hsiao-lee-10": [
        (5, {4: 1, 6: -2}, {}),
        (10, {3: 1, 8: 1}, {}),
        (8, {1: -1, 4: -1}, {}),
        (10, {5: 2, 9: 1}, {}),
        (10, {2: 2, 6: -1}, {}),
        (5, {9: 2, 10: -2}, {}),
        (10, {6: 1, 10: -1}, {}),
        (5, {1: 1, 2: -2, 7: 1}, {}),
        (10, {3: 1, 8: -2}, {}),
        (8, {1: 2, 7: -1}, {}),
    ],
}


class _PowerLaws(NamedTuple):
    """Rate constants by gene, and kinetic orders as `g[target, regulator]`."""

    alpha: np.ndarray
    beta: np.ndarray
    g: np.ndarray
    h: np.ndarray

    def rate(self, levels: np.ndarray) -> np.ndarray:
        logs = np.log(levels)
        return self.alpha * np.exp(logs @ self.g.T) - self.beta * np.exp(logs @ self.h.T)


def simulate_s_system(
    system: str | int = "kikuchi",
    *,
    series: int = 10,
    times: int | Sequence[float] = 11,
    noise: float = 0.0,
    seed: int = 0,
) -> Simulated:
    """A published S-system by name, or a random, sparse and stable one with that many genes.

    Each series starts at random levels from 0.1 to 1.5. A count of `times` spreads them from 0 to 0.5.
    `noise` is the relative measurement error. An edge with equal orders in both terms has sign 0.
    """
    at_least(series=(series, 1), noise=(noise, 0), seed=(seed, 0))
    rng = np.random.default_rng(seed)
    model = _published(system) if isinstance(system, str) else _random(system, rng)
    genes = gene_names(len(model.alpha))
    starts = rng.uniform(0.1, 1.5, (series, len(genes)))
    sampled = sampling_times(times, 0.5)
    data = observe(solve(model.rate, starts, sampled), sampled, noise, rng)

    rows = [parameter_rows({"alpha": model.alpha, "beta": model.beta}, genes)]
    for name, orders in {"g": model.g, "h": model.h}.items():
        target, regulator = orders.nonzero()
        rows.append(parameter_rows({name: orders[target, regulator]}, genes[target], genes[regulator]))
    target, regulator = np.nonzero(((model.g != 0) | (model.h != 0)) & ~np.eye(len(genes), dtype=bool))
    sign = np.sign(model.g - model.h)[target, regulator].astype(int)
    network = pd.DataFrame({"regulator": genes[regulator], "target": genes[target], "sign": sign})
    return Simulated(data, network, pd.concat(rows, ignore_index=True))


def _published(name: str) -> _PowerLaws:
    if name not in PUBLISHED:
        raise InputError(f'There is no S-system "{name}". Give {", ".join(PUBLISHED)} or a number of genes.')
    count = len(PUBLISHED[name])
    model = _PowerLaws(np.zeros(count), np.full(count, 10.0), np.zeros((count, count)), 2 * np.eye(count))
    for target, (alpha, synthesis, degradation) in enumerate(PUBLISHED[name]):
        model.alpha[target] = alpha
        for orders, given in ((model.g, synthesis), (model.h, degradation)):
            orders[target, [number - 1 for number in given]] = list(given.values())
    return model


def _random(count: int, rng: np.random.Generator) -> _PowerLaws:
    at_least(genes=(count, 3))
    h, g = np.diag(rng.uniform(1.2, 2.8, count)), np.zeros((count, count))
    for target in range(count):
        regulators = rng.choice(np.delete(np.arange(count), target), rng.integers(1, 3), replace=False)
        shares = rng.uniform(1, 2, len(regulators))
        # A decay order above the sum of the synthesis orders' sizes makes the system globally stable.
        sizes = h[target, target] * rng.uniform(0.7, 0.95) * shares / shares.sum()
        g[target, regulators] = sizes * rng.choice([-1, 1], len(regulators))
    log_rest, flux = rng.uniform(-0.2, 0.2, count), rng.uniform(2, 5.5, count)
    return _PowerLaws(flux / np.exp(g @ log_rest), flux / np.exp(h @ log_rest), g, h)
