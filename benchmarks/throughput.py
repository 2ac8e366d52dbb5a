"""How near the S-system kernels come to the most multiply-adds that one core's vector units can do."""

from functools import partial

import numpy as np
from numba import njit
from timing import best_seconds

import grnopt
from grnopt.engine.kernel.lanes import WIDTH, load, store
from grnopt.engine.kernel.plan import Plan
from grnopt.engine.law import rate_law

POPULATION = 256
TURNS = 1_000_000
#: An exponential is two clamps, three steps of range reduction, six multiply-adds and two integer steps.
EXP = 13
#: How often a step sums over the regulators, and how often it works out the rate.
IN_A_STEP = {"integral": (2, 2), "decoupled": (2, 4), "coupled": (4, 4)}


@njit
def multiply_adds(values, turns):
    """Four independent vectors keep the units busy, and just fit the registers of AVX2."""
    a, b, c, d = load(values, 0), load(values, WIDTH), load(values, 2 * WIDTH), load(values, 3 * WIDTH)
    for _ in range(turns):
        a, b, c, d = a * a + a, b * b + b, c * c + c, d * d + d
    store(values, 0, a + b + c + d)


def main() -> None:
    model, objective = grnopt.part("model", "s-system"), grnopt.part("objective", "relative-sse")
    print("form       genes  G operations/s  peak  share")
    for form, (sums, rates) in IN_A_STEP.items():
        for system in ("kikuchi", 30):
            data = grnopt.datasets.simulate_s_system(system, series=10).data
            fitting, genes = grnopt.pose(data, model, objective, form=form), len(data.genes)
            plan = Plan(rate_law(model), fitting.experiment, fitting.layout, form, fitting.steps)
            trial = fitting.trial(np.tile(fitting.problem.guess, (POPULATION, 1)))
            steps = len(plan.arguments[2])
            needed = POPULATION * genes * steps * (sums * 2 * genes + rates * (2 * EXP + 5))
            ours, bare = best_seconds(trial.predict, partial(multiply_adds, np.zeros(4 * WIDTH), TURNS))
            rate, peak = needed / ours, 4 * WIDTH * TURNS / bare
            print(f"{form:10} {genes:5}  {rate / 1e9:14.1f}  {peak / 1e9:4.0f}  {rate / peak:5.0%}")


if __name__ == "__main__":
    main()
