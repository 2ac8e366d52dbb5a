"""The kernel and the reference solver, against equations written out by hand and solved by SciPy."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad_vec, solve_ivp
from scipy.interpolate import PchipInterpolator

import grnopt
from grnopt_hill import Hill
from grnopt_linear import Linear
from grnopt_objectives import SquaredError
from grnopt_ssystem import SSystem

GENES = ("a", "b", "c")
TIMES = (np.array([0, 1, 2, 3.5, 4, 6.0]), np.array([-1, 0.5, 1.5, 2.5]))
EDGES = pd.DataFrame({"regulator": list("abcca"), "target": list("bcaba")})
LAGGED = grnopt.Drive(lag=0.7, stimulus=(0.2, 2.0))


def course(perturbation=None):
    rng = np.random.default_rng(0)
    series = [grnopt.Series(f"s{k}", t, rng.uniform(0.4, 1, (1, len(t), 3))) for k, t in enumerate(TIMES)]
    series[1] = replace(series[1], perturbation=perturbation or {})
    return grnopt.Dataset(GENES, tuple(series), scale="linear")


def posed(model, form, drive=None, seed=0, steps=16, data=None):
    fitting = grnopt.pose(
        data or course(),
        model,
        SquaredError(),
        edges=EDGES,
        form=form,
        drive=drive,
        scaling="none",
        steps=steps,
    )
    problem = fitting.problem
    rng = np.random.default_rng(seed)
    anywhere = problem.uniform(1, rng)[0]
    near = np.where(problem.switches, anywhere, problem.guess + 0.06 * (anywhere - problem.guess))
    return fitting.answer(near[None])


def hand_written_rate(name, table):
    def of(target, parameter):
        return table[(table.target == target) & (table.parameter == parameter)]

    p = {(t, k): of(t, k).value.to_numpy() for t in GENES for k in table.parameter.unique()}
    sources = {t: np.array([GENES.index(r) for r in of(t, "on").regulator]) for t in GENES}

    def rate(own, acting):
        rates = []
        for i, t in enumerate(GENES):
            x = np.where(sources[t] == i, own[i], acting[sources[t]])
            if name == "s-system":
                rates.append(p[t, "alpha"] * np.prod(x ** p[t, "g"]) - p[t, "beta"] * np.prod(x ** p[t, "h"]))
                continue
            if name == "hill":
                x = np.maximum(x, 0)
                bound = x ** p[t, "n"] / (p[t, "threshold"] ** p[t, "n"] + x ** p[t, "n"])
                x = np.where(p[t, "activates"] == 1, bound, 1 - bound)
            made = p[t, "basal"] + p[t, "weight"] @ x
            rates.append((np.maximum(made, 0) if name == "hill" else made) - p[t, "decay"] * own[i])
        return np.concatenate(rates)

    return rate, np.array([p[t, "stimulus"] for t in GENES]).T


def by_scipy(name, table, form, drive):
    rate, weights = hand_written_rate(name, table)
    begin, end = drive.stimulus or (0, 0)
    curves = []
    for series, weight in zip(course().series, weights, strict=True):
        data, t = PchipInterpolator(series.times, series.levels), series.times

        def slope(time, y, data=data, weight=weight):
            source = y[:3] if form == "coupled" else data(time)
            own = data(time) if form == "integral" else y[:3]
            change = rate(own, y[3:] if drive.lag else source) + weight * (begin <= time < end)
            return np.r_[change, (source - y[3:]) / (drive.lag or 1)]

        y = (
            solve_ivp(slope, t[[0, -1]], np.tile(series.levels[0], 2), t_eval=t, rtol=1e-9, atol=1e-10)
            .y[:3]
            .T
        )
        if form == "integral":
            y[1:] = series.levels[:-1] + np.diff(y, axis=0)
        curves.append(y)
    return np.vstack(curves)


@pytest.mark.parametrize("drive", [grnopt.Drive(), LAGGED], ids=["plain", "lag and stimulus"])
@pytest.mark.parametrize("form", ["integral", "decoupled", "coupled"])
@pytest.mark.parametrize("model", [Hill(), SSystem(), Linear()], ids=lambda model: model.name)
def test_kernel_and_reference_agree_with_scipy(model, form, drive):
    fitting = posed(model, form, drive)
    expected = by_scipy(model.name, fitting.parameters, form, drive)
    np.testing.assert_allclose(fitting.trial(reference=True).predict()[0], expected, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(fitting.trial().predict()[0], expected, rtol=1e-4, atol=1e-5)


@given(
    seed=st.integers(0, 1000),
    model=st.sampled_from([Hill(), SSystem(), Linear()]),
    form=st.sampled_from(["decoupled", "coupled"]),
    share=st.sampled_from([0.0, 0.5, 1.0, 2.0]),
    lag=st.sampled_from([0.0, 0.7]),
)
def test_kernel_agrees_with_the_reference_on_random_parameters_and_mutants(seed, model, form, share, lag):
    fitting = posed(model, form, grnopt.Drive(lag), seed, data=course({"c": share}))
    expected = fitting.trial(reference=True).predict()
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(fitting.trial().predict(), expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("form", ["integral", "decoupled", "coupled"])
@pytest.mark.parametrize("model", [Hill(), SSystem()], ids=lambda model: model.name)
def test_halving_the_step_divides_the_error_by_sixteen(model, form):
    fitting = posed(model, form, LAGGED)
    coarse, fine, exact = (replace(fitting, steps=steps).trial().predict() for steps in (8, 16, 128))
    assert np.log2(abs(coarse - exact).max() / abs(fine - exact).max()) == pytest.approx(4, abs=0.6)


@pytest.mark.parametrize("size", [1, 15, 16, 17, 50])
def test_an_individual_scores_the_same_in_any_population(size):
    problem = posed(Hill(), "coupled", LAGGED).problem
    positions = problem.uniform(size, np.random.default_rng(size))
    alone = [problem.losses(position[None])[0] for position in positions]
    np.testing.assert_allclose(problem.losses(positions), alone, rtol=1e-12)


def test_a_diverged_individual_gets_a_large_finite_loss_and_spares_the_rest():
    fitting = posed(SSystem(), "decoupled")
    exploding = pd.DataFrame(
        {"target": "a", "regulator": ["a", ""], "parameter": ["g", "alpha"], "value": [3, 10]}
    )
    fitting = fitting.fixing(exploding)
    for reference in (False, True):
        losses = fitting.losses(fitting.trial(reference=reference))[0, :, 0]
        assert losses[0] == grnopt.DIVERGED
        assert (losses[1:] < 100).all()


@pytest.mark.parametrize("form", ["decoupled", "coupled"])
def test_the_reference_accepts_a_decay_a_little_past_the_fastest_that_a_search_does(form):
    data = grnopt.read(pd.DataFrame({"time": range(9), "a": 0.5 ** np.arange(9)}))
    fitting = grnopt.pose(data, SSystem(), grnopt.part("objective", "sse"), form=form)

    def accepts(rate, reference):
        values = {"alpha": 1e-3, "beta": rate + 1e-3, "g": 1, "h": 1}
        table = {"target": "a", "regulator": ["", "", "a", "a"], "parameter": [*values]}
        decay = fitting.fixing(pd.DataFrame(table).assign(value=[*values.values()]))
        return decay.losses(decay.trial(reference=reference)).max() < grnopt.DIVERGED

    fastest = max(rate for rate in np.arange(1, 5, 0.05) if accepts(rate, reference=False))
    assert accepts(1.05 * fastest, reference=True)
    assert not accepts(2 * fastest, reference=True)


def test_an_edge_that_is_switched_off_is_as_good_as_absent():
    fitting = posed(Hill(), "coupled")
    off = fitting.fixing(EDGES[:1].assign(parameter="on", value=0.0))
    absent = grnopt.pose(
        course(), Hill(), SquaredError(), edges=EDGES[1:], form="coupled", scaling="none", steps=16
    )
    np.testing.assert_allclose(
        off.trial().predict(), absent.starting_at(fitting.parameters).trial().predict()
    )


@dataclass(frozen=True)
class EveryFunction(grnopt.Model):
    gene_parameters = (grnopt.Parameter("k", 0.5, 2),)
    edge_parameters = (grnopt.Parameter("w", -1, 1),)

    def influence(self, level, edge):
        return sp.tanh(edge.w * level) + sp.sqrt(level) * sp.Abs(edge.w) / 7, sp.log(
            1 + level**2
        ) * sp.Rational(1, 3)

    def rate(self, level, sums, gene):
        waves = (
            sp.sin(sums[0]) * sp.cos(level) + sp.sinh(sums[1]) / sp.cosh(gene.k) - level ** sp.Rational(-3, 2)
        )
        return waves + sp.Min(sp.Max(sums[0], 0.1), gene.k, 5) - 2**level + sp.log(level + gene.k) / level**2


def test_every_supported_function_gives_its_true_value():
    fitting = posed(EveryFunction(), "integral", steps=64)
    np.testing.assert_allclose(fitting.trial().predict(), fitting.trial(reference=True).predict(), atol=1e-5)


def test_an_unsupported_function_is_named():
    @dataclass(frozen=True)
    class Special(EveryFunction):
        def rate(self, level, sums, gene):
            return sp.erf(level)

    with pytest.raises(grnopt.PluginError, match="cannot use erf"):
        posed(Special(), "coupled")


def test_the_hidden_protein_is_the_convolution_of_the_profile():
    experiment = posed(Hill(), "decoupled", grnopt.Drive(lag=0.7)).experiment
    series = course().series[0]
    level = PchipInterpolator(series.times, series.levels)
    memory = quad_vec(lambda t: level(t) * np.exp((t - 2.75) / 0.7) / 0.7, 0, 2.75)[0]
    expected = series.levels[0] * np.exp(-2.75 / 0.7) + memory
    np.testing.assert_allclose(experiment.profiles.proteins(np.array([2]), 0.5)[0], expected, rtol=1e-7)
