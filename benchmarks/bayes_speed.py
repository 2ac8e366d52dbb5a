"""The `bayes` screen's time and memory. Name the parts to run, or none for all."""

import resource
import sys
import time

import grnopt
from grnopt.datasets import load

FOREST_TREES, STANDARD_TREES = 100, 1000


def timed(data: grnopt.Dataset, **how: object) -> tuple[float, grnopt.Result]:
    began = time.perf_counter()
    result = grnopt.infer(data, fit=False, **how)
    return time.perf_counter() - began, result


def dream() -> None:
    """On one core. A forest's time is in proportion to its trees, so a tenth of them is timed."""
    data = load("dream4-100-1").data
    ours, _ = timed(data, jobs=1)
    forest, _ = timed(data, method="forest", options={"forest.trees": FOREST_TREES}, jobs=1)
    ratio = forest * STANDARD_TREES / FOREST_TREES / ours
    print(
        f"DREAM4, 100 genes: {ours:.1f} s; {FOREST_TREES} trees {forest:.1f} s; {ratio:.0f} times 1,000 trees"
    )


def genome(name: str) -> None:
    benchmark = load(name)
    seconds, result = timed(benchmark.data, regulators=benchmark.regulators)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"{name}: {seconds:.0f} s, {peak:.2f} GB, {len(result.network):,} edges")
    print(*result.findings.notes, *result.findings.warnings, sep="\n")
    if benchmark.network is not None:
        print(grnopt.score(result.network, benchmark.network, result.genes, within_gold=True))


if __name__ == "__main__":
    for method in ("bayes", "forest"):  # Import and compile.
        timed(load("example").data.select(["G1", "G2"]), method=method, jobs=1)
    for part in sys.argv[1:] or ("dream", "bsubtilis", "yeast"):
        dream() if part == "dream" else genome(part)
