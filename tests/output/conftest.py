"""Results with awkward names, made without a search, so that every model is cheap to test."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sympy as sp

import grnopt
from grnopt.results.assessment import assess

NAMES = (
    "</script><img src=x onerror=alert(1)>",
    "=1+1",
    "lex-A",
    "lex_A",
    "2 β",
    "a&amp;b \"c\" 'd'",
    r"$\nope$",
    "time",
    "__proto__",
)


@dataclass(frozen=True)
class Odd(grnopt.Model):
    """Every function that a rate law may use, and no conversion to the user's units."""

    gene_parameters = (grnopt.Parameter("top", 0.1, 1), grnopt.Parameter("decay", 0.1, 1))
    edge_parameters = (grnopt.Parameter("w", -1, 1, guess=0.3),)

    def influence(self, level, edge):
        return sp.tanh(edge.w * level), sp.Min(sp.Abs(edge.w) * sp.sqrt(level), 2) - sp.sin(level) / 7

    def rate(self, level, sums, gene):
        made = gene.top / (1 + sp.exp(-sums[0])) + sp.cos(sums[1]) ** 2 / sp.cosh(level) / 9
        return made - gene.decay * sp.Max(sp.sinh(level), 0.01) - sp.log(1 + level) / 5 + 1e-7 * level**-2


@cache
def _posed(model, lag=7.0, stimulus=(40.0, 95.0), mutants=()):
    times = [10, 20, 30, 45, 60, 75, 90, 110, 130, 150, 180]
    simulated = grnopt.datasets.load("hill", genes=len(NAMES), regulators=2, series=2, times=times, decades=3)
    renamed = dict(zip(simulated.data.genes, NAMES, strict=True))
    first, second = simulated.data.series
    second.replicates[:, 4, 1] = np.nan
    series = replace(first, name="<b>heat", perturbation=dict(mutants)), second
    data = replace(simulated.data, genes=NAMES, series=series, time_unit="min").select(sorted(NAMES))
    fitting = grnopt.pose(
        data,
        Odd() if model == "odd" else grnopt.part("model", model),
        grnopt.part("objective", "sse"),
        edges=simulated.network.replace(renamed),
        targets=NAMES[:-1],
        drive=grnopt.Drive(lag=lag, stimulus=stimulus),
    )
    problem = fitting.problem
    anywhere = problem.uniform(1, np.random.default_rng(0))
    near = np.where(problem.switches, anywhere, problem.guess + 0.005 * (anywhere - problem.guess))
    fit = grnopt.Fit.of(fitting.with_values(fitting.space.decode(near)[:, 0]))
    judged = assess(fit, data)
    return grnopt.Result(data.genes, grnopt.network_of(fit), judged.model, judged.fit, judged.curves)


@pytest.fixture(scope="session")
def posed():
    """`posed(model)` gives a result with a lag, a stimulus, a gap, and a gene that is not modelled."""
    return _posed


@pytest.fixture(scope="session")
def names():
    return NAMES


@pytest.fixture(scope="session")
def inferred(tmp_path_factory):
    """The default method's result on the example under those names, and its folder."""
    folder = tmp_path_factory.mktemp("inferred")
    data = grnopt.datasets.load("example").data
    table = data.tidy().replace({"gene": dict(zip(data.genes, NAMES, strict=False))})
    table[table.series.isin(["1", "2"])].to_csv(folder / "my course.csv", index=False)
    data = grnopt.read(folder / "my course.csv")
    return grnopt.infer(data, validate=True, output=folder / "out", jobs=1), folder / "out"


@pytest.fixture(scope="session")
def responding():
    """Counts with symbols, in which genes respond but no edge is likely."""
    data = grnopt.datasets.load("rnaseq", genes=300, regulators=12).data
    result = grnopt.infer(data, method="correlation", jobs=1)
    network = result.network.head(50).assign(score=np.linspace(0.3, 0.01, 50))
    return replace(result, network=network, run={**result.run, "probabilities": True})


@pytest.fixture(scope="session")
def regulons():
    """A regulator that was not measured, with its activity, a known target, and a new one of unknown sign."""
    edges = {"regulator": "R", "target": ["A", "B"], "score": [0.9, 0.6], "sign": [1, 0]}
    edges |= {"prior": ["known", "new"], "support": ["prior, activity", "dynamics"]}
    activities = {"series": "heat", "time": [0, 5], "regulator": "R", "value": [-1, 1.5]}
    activities = pd.DataFrame(activities).eval("lower = value - 1").eval("upper = value + 1")
    return grnopt.Result(("A", "B"), pd.DataFrame(edges), activities=activities, run={"probabilities": True})


@pytest.fixture(scope="session")
def dosed():
    """A drug that is given at time 2, and raises G1."""
    time = np.arange(12.0)
    level = 3 - 2 * np.exp(-np.maximum(time - 2, 0) / 3)
    course = pd.DataFrame({"time": time, "G1": level, "G2": 5 - level, "drug": 4.0 * (time >= 2)})
    network = pd.DataFrame({"regulator": ["drug"], "target": ["G1"]})
    return grnopt.infer(grnopt.read(course, inputs="drug"), network=network, stimulus="none", jobs=1)
