"""How far another processor moves the edges' probabilities, beside how far another seed does.

On a processor with AVX-512, this runs again with numba, NumPy and OpenBLAS held to AVX2.
"""

import tempfile
from pathlib import Path

from timing import command, public_data

import grnopt

AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}
RUNS = {"here": (0, {}), "AVX2": (0, AVX2), "another seed": (1, {})}

with tempfile.TemporaryDirectory() as scratch:
    for number in (1, 2, 3):
        course = public_data() / f"dream4/insilico_size100_{number}_timeseries.tsv"
        gold, scores = grnopt.datasets.load(f"dream4-100-{number}").network, {}
        for name, (seed, environment) in RUNS.items():
            out = Path(scratch, f"{name} {number}")
            command("infer", course, "--no-fit", "--seed", seed, "-o", out, **environment)
            result = grnopt.load(out)
            scores[name] = result.network.set_index(["regulator", "target"]).score
            here, there = scores["here"].align(scores[name], fill_value=0)
            moves = (here - there).abs()[(here > 0.2) | (there > 0.2)]
            print(
                f"network {number}, {name}: AUPR {result.score(gold)['aupr']:.3f}; edges above 0.2 move by "
                f"{moves.mean():.3f} on average, and {moves.max():.2f} at most"
            )
