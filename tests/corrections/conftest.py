import numpy as np
import pytest

from grnopt import Dataset, Series
from grnopt.datasets import example, simulate_stochastic


@pytest.fixture(scope="session")
def small():
    """8 genes that relax from random levels."""
    return example().data


@pytest.fixture(scope="session")
def stimulated():
    """40 genes that start at rest, of which a stimulus moves a few in each series."""
    return simulate_stochastic(genes=40, series=6, times=15, stimulus=True, perturbations=True).data


@pytest.fixture(scope="session")
def experiment():
    """Makes data from each series' log responses, `[time, gene]`."""

    def make(responses, *, replicates=1, noise=0.08, seed=0):
        rng = np.random.default_rng(seed)
        times, genes = np.shape(responses[0])
        usual = rng.normal(4, 1, genes)
        levels = [np.exp(usual + rng.normal(logs, noise, (replicates, times, genes))) for logs in responses]
        series = tuple(Series(f"s{n}", np.arange(times, dtype=float), v) for n, v in enumerate(levels))
        return Dataset(tuple(f"g{n}" for n in range(genes)), series, scale="linear")

    return make


@pytest.fixture(scope="session")
def distance():
    """The root mean square log ratio of two data sets, whatever each gene's unit."""

    def measure(one, other):
        one, other = (np.where(data.samples > 0, data.samples, np.nan) for data in (one, other))
        logs = np.log(one / other)
        return np.sqrt(np.nanmean((logs - np.nanmedian(logs, axis=0)) ** 2))

    return measure
