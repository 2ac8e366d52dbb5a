"""Genes that move together although none regulates another, so that every confident edge is false."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import expit

from grnopt.data.dataset import Dataset, Series
from grnopt.datasets.benchmark import Benchmark
from grnopt.datasets.simulated import at_least, gene_names, sampling_times

Pattern = Literal["waves", "switches", "rhythms", "doses", "loading", "probes"]
DURATION = 24.0
#: The standard deviation, in natural logarithms, of a sample's loading in that pattern.
LOADING = 0.25


def simulate_unregulated(
    pattern: Pattern = "waves",
    *,
    genes: int = 20,
    series: int = 3,
    times: int | Sequence[float] = 13,
    replicates: int = 1,
    noise: float = 0.1,
    seed: int = 0,
) -> Benchmark:
    """Genes that respond to something outside them, and never to each other.

    Each gene has its own timing and size of response to the `pattern`: a passing wave, a lasting switch, a
    rhythm whose phase differs between the series, or a wave under a dose for each series. With `loading`
    the genes are flat and the samples differ. With `probes`, each pair of genes measures one transcript,
    which wanders in its own way in each series. A count of `times` spreads them from 0 to 24.
    """
    at_least(genes=(genes, 2), series=(series, 1), replicates=(replicates, 1))
    at_least(noise=(noise, 0), seed=(seed, 0))
    rng, sampled = np.random.default_rng(seed), sampling_times(times, DURATION)
    shape = (series, replicates, len(sampled), genes)
    elapsed = (sampled - sampled[0])[:, None] / np.ptp(sampled)
    size = rng.choice([-1, 1], genes) * rng.uniform(0.5, 1.8, genes)
    if pattern == "probes":
        size = size[np.arange(genes) // 2 * 2] * rng.uniform(0.9, 1.1, genes)
    logs = rng.normal(5, 0.7, genes) + size * _responses(pattern, elapsed, shape, rng)
    if pattern == "loading":
        logs = logs + rng.normal(0, LOADING, (*shape[:3], 1))
    levels = np.exp(logs + noise * rng.standard_normal(shape))
    parts = tuple(Series(str(number), sampled, part) for number, part in enumerate(levels, 1))
    return Benchmark(Dataset(tuple(gene_names(genes)), parts, scale="linear"))


def _responses(
    pattern: Pattern, elapsed: np.ndarray, shape: tuple[int, int, int, int], rng: np.random.Generator
) -> np.ndarray:
    """Log responses of about size 1, which broadcast to `[series, replicate, time, gene]`."""
    series, _, _, genes = shape
    onset, width = rng.uniform(0.03, 0.6, genes), rng.uniform(0.02, 0.08, genes)
    switch = expit((elapsed - onset) / width)
    wave = switch * expit((onset + rng.uniform(0.15, 0.5, genes) - elapsed) / (2 * width))
    match pattern:
        case "waves":
            return wave
        case "switches":
            return switch
        case "doses":
            return wave * np.linspace(1, 0, series, endpoint=series > 2)[:, None, None, None]
        case "rhythms":
            phase = rng.random(genes) + rng.normal(0, 0.1, (series, 1, 1, 1))
            return np.sin(2 * np.pi * (rng.uniform(1, 2) * elapsed + phase)) / 2
        case "probes":
            sines = (4, series, 1, 1, (genes + 1) // 2)
            wander = np.sin(2 * np.pi * (rng.uniform(0.2, 2, sines) * elapsed + rng.random(sines)))
            return wander.mean(axis=0).repeat(2, axis=-1)[..., :genes]
    return np.zeros(genes)
