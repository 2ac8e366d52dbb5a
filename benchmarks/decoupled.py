"""One gene's S-system objective for 200 individuals, beside a scalar numba loop with the same steps."""

from functools import partial

import numpy as np
from numba import njit
from timing import best_seconds

import grnopt
from grnopt.engine.kernel.plan import Plan
from grnopt.engine.law import rate_law

POPULATION = 200


@njit(fastmath=True, error_model="numpy", inline="always")
def log_rate(row, logs, state):
    """row: log alpha, log beta, g[gene], h[gene]. The target is gene 0."""
    genes = len(logs)
    made, lost = row[0] + (row[2] - 1) * state, row[1] + (row[2 + genes] - 1) * state
    for gene in range(1, genes):
        made += row[2 + gene] * logs[gene]
        lost += row[2 + genes + gene] * logs[gene]
    return np.exp(made) - np.exp(lost)


@njit(fastmath=True, error_model="numpy")
def scalar_losses(rows, logs, first_step, widths, step_sample, observed):
    losses = np.zeros(len(rows))
    for individual, row in enumerate(rows):
        for series in range(len(first_step) - 1):
            state = logs[2 * first_step[series] + series, 0]
            for step in range(first_step[series], first_step[series + 1]):
                node, width = 2 * step + series, widths[step]
                k1 = log_rate(row, logs[node], state)
                k2 = log_rate(row, logs[node + 1], state + width / 2 * k1)
                k3 = log_rate(row, logs[node + 1], state + width / 2 * k2)
                k4 = log_rate(row, logs[node + 2], state + width * k3)
                state += width / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
                if step_sample[step] >= 0:
                    losses[individual] += (np.exp(state) / observed[step_sample[step]] - 1) ** 2
    return losses


def main() -> None:
    print("genes  grnopt/s  scalar/s  ratio  largest difference")
    for system in ("kikuchi", "hsiao-lee-10", 50):
        data = grnopt.datasets.simulate_s_system(system, series=10).data
        model, objective = grnopt.part("model", "s-system"), grnopt.part("objective", "relative-sse")
        fitting = grnopt.pose(data, model, objective, targets=data.genes[:1])
        problem = fitting.problem
        spread = np.random.default_rng(0).uniform(-1, 1, (POPULATION, len(problem.guess)))
        rows = problem.guess + spread / len(data.genes)

        plan = Plan(rate_law(model), fitting.experiment, fitting.layout, "decoupled", fitting.steps)
        first_step, _, widths, _, step_sample, inputs = plan.arguments[:6]
        observed = fitting.experiment.observed[:, 0].copy()
        scalar = partial(
            scalar_losses, rows, inputs[..., 0].copy(), first_step, widths, step_sample, observed
        )
        ours, theirs = best_seconds(partial(problem.losses, rows), scalar, rounds=50)
        difference = np.abs(problem.losses(rows)[:, 0] / scalar() - 1).max()
        print(
            f"{len(data.genes):5}  {POPULATION / ours:8,.0f}  {POPULATION / theirs:8,.0f}  "
            f"{theirs / ours:5.1f}  {difference:.0e}"
        )


if __name__ == "__main__":
    main()
