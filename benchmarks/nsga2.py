"""`nsga2` and `hill-nsga2` beside stock pymoo. Name the parts to run, or none for all.

generation    the time of a generation, and the hypervolume, on ZDT problems
connections   332 connections, beside stock NSGA-II with SciPy's odeint on a sample, each on one core
errors        the errors on 120 connections, beside stock NSGA-II on the very same objective
signs         the share of signs that are right, on three simulated networks
"""

import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import ElementwiseProblem
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from scipy.integrate import odeint
from scipy.interpolate import PchipInterpolator
from timing import best_seconds

import grnopt

GENERATIONS, SEEDS = 100, 5
#: Stock pymoo takes many seconds for a connection, so its time for all is scaled up from this many.
SAMPLED = 2


def generation():
    print("problem  variables  nsga2 ms  stock ms  ratio  hypervolume over stock's")
    strategy, volume = grnopt.part("strategy", "nsga2"), HV(ref_point=np.array([1.1, 1.1]))

    def ours(zdt, seed):
        problem = grnopt.Problem(zdt.evaluate, zdt.xl, zdt.xu, goals=2)
        return grnopt.minimise(problem, strategy, seed=seed).state.losses

    def stock(zdt, seed):
        # pymoo counts the first population as a generation.
        return minimize(zdt, NSGA2(), ("n_gen", strategy.generations + 1), seed=seed).F

    for name in ("zdt1", "zdt2", "zdt3"):
        zdt = get_problem(name, n_var=5)
        fast, slow = best_seconds(partial(ours, zdt, 0), partial(stock, zdt, 0), rounds=3)
        volumes = [np.mean([volume(run(zdt, seed)) for seed in range(SEEDS)]) for run in (ours, stock)]
        each = 1000 / strategy.generations
        print(
            f"{name:7}  {zdt.n_var:9}  {fast * each:8.2f}  {slow * each:8.2f}  {slow / fast:5.1f}  "
            f"{volumes[0] / volumes[1]:.4f}"
        )


class Connection(ElementwiseProblem):
    """The chapter's two goals, on profiles divided by their area, within the bounds that grnopt uses."""

    def __init__(self, times, regulator, target, model):
        bounds = {parameter.name: parameter for parameter in (*model.gene_parameters, *model.edge_parameters)}
        ends = np.log([(bounds[name].lower, bounds[name].upper) for name in ("weight", "decay", "threshold")])
        super().__init__(n_var=4, n_obj=2, xl=[*ends[:, 0], 1], xu=[*ends[:, 1], 5])
        self.times, self.target = times, target
        # A table of grnopt's own curve through the regulator is much quicker to read than the curve.
        self.grid = np.linspace(times[0], times[-1], 1000)
        self.regulator = PchipInterpolator(times, regulator)(self.grid)

    def _evaluate(self, position, out, *_, **__):
        weight, decay, threshold = np.exp(position[:3])

        def error(power):
            made = weight / (1 + (self.regulator / threshold) ** power)
            levels = odeint(
                lambda x, t: np.interp(t, self.grid, made) - decay * x, self.target[0], self.times
            )
            return np.sum((levels[:, 0] - self.target) ** 2)

        out["F"] = [error(-position[3]), error(position[3])]


def searched(simulated, jobs, **options):
    options = {f"hill-nsga2.{name}": value for name, value in options.items()}
    unsigned = simulated.network[["regulator", "target"]]
    return grnopt.infer(simulated.data, method="hill-nsga2", network=unsigned, options=options, jobs=jobs)


def hill_of(result):
    (options,) = (part["options"] for part in result.run["parts"] if part["kind"] == "model")
    return grnopt.part("model", "hill", **options)


def connections():
    simulated = grnopt.datasets.load("connections")
    searched(grnopt.datasets.load("connections", genes=10), 1)
    runs = {}
    for label, refine in (("search alone", False), ("with the refinement", True)):
        began = time.perf_counter()
        runs[label] = searched(simulated, 1, refine=refine), time.perf_counter() - began

    model, data = hill_of(runs["search alone"][0]), simulated.data
    (series,) = grnopt.Units.of(data, "area").scaled(data).series
    sample = simulated.network.sample(SAMPLED, random_state=0)
    began, least = time.perf_counter(), []
    for edge in sample.itertuples():
        profiles = (series.levels[:, data.index[gene]] for gene in (edge.regulator, edge.target))
        problem = Connection(series.times, *profiles, model)
        least.append(minimize(problem, NSGA2(), ("n_gen", GENERATIONS), seed=0).F.min())
    stock = (time.perf_counter() - began) * len(simulated.network) / SAMPLED

    print(f"stock pymoo, one core, scaled up from {SAMPLED}: {stock:,.0f} s, errors {np.round(least, 6)}")
    for label, (result, seconds) in runs.items():
        ours = result.fit.set_index("gene").loss[sample.target].to_numpy()
        print(
            f"{label}, one core: {seconds:.1f} s, {stock / seconds:.0f} times faster, errors {ours.round(6)}"
        )


def errors():
    simulated = grnopt.datasets.load("connections", genes=120)
    plain, refined = (searched(simulated, 1, refine=refine) for refine in (False, True))
    parts = hill_of(plain), grnopt.part("objective", "sign-split")
    fitting = grnopt.pose(simulated.data, *parts, edges=simulated.network, scaling="area").fixing(basal=0)
    stock = []
    for part in fitting.split():
        problem = replace(part.problem, guess=None)
        outcome = grnopt.minimise(
            problem, grnopt.part("strategy", "pymoo", algorithm=NSGA2()), seed=len(stock)
        )
        stock.append(outcome.state.losses.min())
    for label, result in (("search alone", plain), ("with the refinement", refined)):
        logs = np.log(result.fit.loss.to_numpy() / stock)
        low, mean, high = np.exp(logs.mean() + np.array([-2, 0, 2]) * logs.std() / len(logs) ** 0.5)
        print(f"{label}, error over stock's: geometric mean {mean:.2f} (95%: {low:.2f} to {high:.2f})")


def signs():
    print("seed  right  wrong  undecided  right by the search alone")
    for seed in range(3):
        simulated = grnopt.datasets.load("connections", seed=seed)
        refined, plain = (
            searched(simulated, None, refine=refine).network.merge(
                simulated.network, on=["regulator", "target"]
            )
            for refine in (True, False)
        )
        right, wrong, undecided = (
            (refined.sign_x * refined.sign_y == product).sum() for product in (1, -1, 0)
        )
        print(f"{seed:4}  {right:5}  {wrong:5}  {undecided:9}  {(plain.sign_x == plain.sign_y).sum():5}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (generation, connections, errors, signs)}
    for name in sys.argv[1:] or parts:
        parts[name]()
