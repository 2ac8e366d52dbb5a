"""What the `micorps` screen does to the time and accuracy of an S-system fit by `ga-pso`."""

import time

import pandas as pd

import grnopt
from grnopt.datasets import load

SETS = {
    "hsiao-lee-10": ("s-system", {"system": "hsiao-lee-10", "noise": 0.02}),
    "dream4-10-1": ("dream4-10-1", {}),
}
OPTIONS = {"ga-pso.generations": 300}


def run(benchmark, screen, seed, options=OPTIONS):
    began = time.process_time()
    parts = {"screen": screen, "model": "s-system", "objective": "relative-sse", "strategy": "ga-pso"}
    result = grnopt.infer(benchmark.data, method=grnopt.Recipe(), **parts, options=options, seed=seed, jobs=1)
    seconds = time.process_time() - began
    fitted = result.parameters.query("parameter == 'g' and regulator != target")
    return {
        "CPU s": seconds,
        "edges fitted": len(fitted),
        "true edges among them": len(fitted.merge(benchmark.network)) / len(benchmark.network),
        "aupr": grnopt.score(result.network, benchmark.network, benchmark.data.genes)["aupr"],
        **{name: result.run["losses"][name] for name in ("error", "flat_error")},
    }


def main():
    rows = []
    for label, (name, options) in SETS.items():
        benchmark = load(name, **options)
        run(benchmark, "micorps", 0, {"ga-pso.generations": 1})
        for screen in (None, "micorps"):
            rows += [
                {"data": label, "screen": screen or "none", **run(benchmark, screen, seed)}
                for seed in range(3)
            ]
    print(pd.DataFrame(rows).groupby(["data", "screen"]).median().to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
