"""Hill kinetics as a newcomer would write them, and the sigmoid example, beside the built-in `hill`."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_seconds

import grnopt
from grnopt import Parameter

POPULATION = 200


class PlainHill(grnopt.Model):
    gene_parameters = (Parameter("basal", 1e-4, 1, log=True), Parameter("decay", 1e-3, 10, log=True))
    edge_parameters = (
        Parameter("top", 1e-3, 10, log=True),
        Parameter("half", 0.01, 2, log=True),
        Parameter("n", -4, 4),
    )

    def influence(self, level, edge):
        return edge.top * level**edge.n / (edge.half**edge.n + level**edge.n)

    def rate(self, level, sums, gene):
        return gene.basal + sums[0] - gene.decay * level


def main() -> None:
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/grnopt-sigmoid/grnopt_sigmoid.py"))
    models = (grnopt.part("model", "hill"), PlainHill(), example["Sigmoid"]())
    simulated, rng = grnopt.datasets.simulate_hill(genes=20), np.random.default_rng(0)
    for form in ("decoupled", "coupled"):
        pose = partial(
            grnopt.pose, objective=grnopt.part("objective", "sse"), edges=simulated.network, form=form
        )
        problems = [pose(simulated.data, model).problem for model in models]
        built_in, plain, sigmoid = best_seconds(
            *(partial(problem.losses, problem.uniform(POPULATION, rng)) for problem in problems), rounds=30
        )
        print(f"{form:10} plain Hill {plain / built_in:.2f}, sigmoid {sigmoid / built_in:.2f} times the cost")


if __name__ == "__main__":
    main()
