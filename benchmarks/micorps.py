"""MICORPS on all 6,178 yeast genes, beside a loop over SciPy's and scikit-learn's calls for each pair.

With the argument `p53`, it runs the command on that course's 22,283 probes instead.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr
from sklearn.metrics import mutual_info_score
from timing import best_seconds, command, public_data

import grnopt

LOOPED_PAIRS, BINS = 1000, 5


def library_loop(levels, binned, pairs):
    """Only MI, r and P: the loop is spared the thresholds and the spectra."""
    for ends in pairs:
        both = np.isfinite(levels[ends]).all(axis=0)
        if both.sum() > 2:
            pearsonr(*levels[ends][:, both])
            mutual_info_score(*binned[ends][:, both])


def whole_command(file, *options):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out"
        seconds, gb = command("infer", public_data() / file, "--method", "micorps", "-o", out, *options)
    print(f"grnopt infer {file}, with its report: {seconds:.1f} s, {gb:.2f} GB")


def main():
    data = grnopt.datasets.load("yeast").data
    levels, count = data.samples.T, len(data.genes) * (len(data.genes) - 1) // 2
    low, high = np.fmin.reduce(data.samples), np.fmax.reduce(data.samples)
    binned = np.nan_to_num((data.samples - low) / (high - low) * BINS).astype(int).clip(max=BINS - 1).T
    pairs = np.random.default_rng(0).integers(len(levels), size=(LOOPED_PAIRS, 2))
    runs = [partial(grnopt.infer, data, method="micorps", fdr=1, jobs=jobs) for jobs in (1, 2)]
    loop, *ours = best_seconds(partial(library_loop, levels, binned, pairs), *runs, rounds=1)
    loop *= count / LOOPED_PAIRS
    print(f"{count:,} pairs. The loop, scaled up from {LOOPED_PAIRS:,} of them: {loop:,.0f} s")
    for jobs, seconds in enumerate(ours, 1):
        print(f"grnopt.infer, jobs={jobs}: {seconds:.1f} s, {loop / seconds:,.0f} times as fast")
    whole_command("yeast/spellman.txt", "--scale", "log2", "--fdr", 1)


if __name__ == "__main__":
    whole_command("p53/expression.tsv") if sys.argv[1:] == ["p53"] else main()
