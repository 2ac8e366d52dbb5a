"""In a mutant at rest most genes are as in the wild type, and what they seem to do is measurement noise.

Left in, that noise passes for regulation between genes. So each level is shrunk to the gene's usual one by
the posterior probability of a real change, under a spike-and-slab prior (Johnstone and Silverman 2004).
"""

import numpy as np
from scipy.special import expit, logit

from .likelihood import AT_REST
from .samples import Samples
from .targets import ROOT

#: Real changes spread this many times as widely as the noise.
SLAB = 4.0
#: A normal variable's standard deviation, over its median size.
MAD = 1.4826
#: What all genes show of the noise and of the share of real changes counts for this many mutants.
POOLING = 10


def denoised(samples: Samples) -> np.ndarray:
    """`levels[sample, gene]`. A mutated gene keeps its own, and so do all other samples."""
    states, mutants = samples.kind == AT_REST, samples.mutants
    if not mutants.any():
        return samples.levels
    free = np.ma.masked_array(ROOT.of(samples.levels), samples.precision == 0)
    usual = np.ma.median(free[states], axis=0)
    bends = np.ma.diff(free, 2, axis=0)[samples.inside[1:-1]] / np.sqrt(6)
    # Real changes inflate either estimate of the noise, so the smaller is the better.
    scatters = [
        np.ma.median(np.abs(part), axis=0).filled(np.inf)
        for part in (free[states] - usual, bends)
        if len(part)
    ]
    noise = np.maximum(MAD * np.min(scatters, axis=0), 1e-6)
    # That of a few mutants is rough, so it is drawn towards that of the other genes.
    noise *= (np.median(noise) / noise) ** (POOLING / (POOLING + mutants.sum()))
    change = free[mutants] - usual
    log_factor = (change / noise) ** 2 / 2 * (1 - 1 / SLAB**2) - np.log(SLAB)
    share = np.full(len(noise), 0.1)
    for _ in range(20):
        real = np.ma.masked_array(expit(log_factor.filled(0) + logit(share)), np.ma.getmaskarray(change))
        overall = (real.sum() + 1) / (real.count() + 2)
        share = (real.sum(axis=0).filled(0) + POOLING * overall) / (real.count(axis=0) + POOLING)
    levels = samples.levels.copy()
    levels[mutants] = np.where(real.mask, levels[mutants], ROOT.undo((usual + real * change).filled(0)))
    return levels
