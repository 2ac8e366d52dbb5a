"""An input is a regulator with no equation and no lag, in every model, form and solver."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad, solve_ivp

import grnopt
from grnopt import Profile
from grnopt.results.assessment import assess

TIMES = np.array([0, 1, 2, 3.5, 4, 6.0])
DRUG = Profile(np.array([0.7, 2.0, 4.4]), np.array([50.0, 0.0, 20.0]))
CAUSE = Profile(np.array([1.0, 2.6, 5.0]), np.array([0.2, 3.0, 1.0]), estimated=True)
EDGES = pd.DataFrame({"regulator": ["drug", "cause", "a"], "target": ["a", "a", "b"]})


def course():
    levels = np.random.default_rng(0).uniform(4, 10, (2, 1, len(TIMES), 2))
    treated = grnopt.Series("treated", TIMES, levels[0], inputs={"drug": DRUG, "cause": CAUSE})
    control = grnopt.Series("control", TIMES, levels[1], inputs={"cause": CAUSE})
    resting = grnopt.SteadyState("dosed", np.array([6.0, 5.0]), inputs={"drug": 80.0, "cause": 1.0})
    return grnopt.Dataset(("a", "b"), (treated, control), (resting,), scale="linear")


def posed(model, form):
    parts = grnopt.part("model", model), grnopt.part("objective", "sse")
    fitting = grnopt.pose(course(), *parts, edges=EDGES, form=form, drive=grnopt.Drive(lag=0.7), steps=16)
    values = {"weight": 0.3, "g": 0.2}
    return fitting.fixing(
        **{name: values[name] for name in values.keys() & set(fitting.parameters.parameter)}
    )


def by_scipy(model, parameters, series):
    """Gene a, from the parameters in the user's units."""
    p = parameters.query("target == 'a'").set_index(["parameter", "regulator"]).value

    def slope(time, level):
        read = {"drug": series.inputs.get("drug", lambda _: 0.0)(time), "cause": CAUSE(time)}
        if model == "s-system":
            read = {"drug": max(read["drug"], 0.8), "cause": read["cause"], "a": level[0]}
            flux = [np.prod([x ** p[order, name] for name, x in read.items()]) for order in "gh"]
            return [p["alpha", ""] * flux[0] - p["beta", ""] * flux[1]]
        if model == "hill":
            read = {
                n: x ** p["n", n] / (x ** p["n", n] + p["threshold", n] ** p["n", n]) for n, x in read.items()
            }
        return (
            p["basal", ""] + sum(p["weight", name] * x for name, x in read.items()) - p["decay", ""] * level
        )

    return solve_ivp(slope, (0, 6), series.levels[0, :1], t_eval=TIMES, rtol=1e-9, atol=1e-9).y[0]


@pytest.mark.parametrize("form", ["integral", "decoupled", "coupled"])
@pytest.mark.parametrize("model", ["hill", "linear", "s-system"])
def test_kernel_reference_and_fitted_model_agree_with_scipy(model, form):
    fitting = posed(model, form)
    fit = grnopt.Fit.of(fitting)
    np.testing.assert_allclose(fitting.trial().predict()[0], fit.curves, rtol=1e-4)
    judged = assess(fit, course())
    expected = np.concatenate([by_scipy(model, judged.model.parameters, part) for part in course().series])
    curves = judged.curves.query("gene == 'a'")
    np.testing.assert_allclose(curves.free_running, expected, rtol=1e-5)
    if form != "integral":
        np.testing.assert_allclose(curves.fitted, expected, rtol=1e-5)


def test_a_target_fitted_alone_keeps_its_inputs():
    fitting = posed("hill", "decoupled")
    alone = np.concatenate([part.trial().predict() for part in fitting.split()], axis=2)
    np.testing.assert_allclose(alone, fitting.trial().predict())


def test_a_steady_state_rests_under_its_dose():
    fitting = posed("linear", "decoupled").fixing(basal=0.0, decay=10.0)
    assert fitting.trial().predict()[0, -1, 0] == pytest.approx(0.3 * (80 / 80 + 1 / 3) / 10)


def test_the_dose_response_is_the_level_at_rest():
    model = assess(grnopt.Fit.of(posed("linear", "decoupled")), course()).model
    p = model.parameters.query("target == 'a'").set_index(["parameter", "regulator"]).value
    drug = model.dose_responses().query("input == 'drug'")
    made = p["basal", ""] + p["weight", "cause"] * CAUSE.values.mean() + p["weight", "drug"] * drug.dose
    assert drug.dose.max() == pytest.approx(80)
    np.testing.assert_allclose(drug.level, made / p["decay", ""], rtol=1e-6)


def test_by_default_every_input_may_regulate_every_gene():
    fitting = grnopt.pose(course(), grnopt.part("model", "hill"), grnopt.part("objective", "sse"))
    assert fitting.targets == ["a", "b"]
    assert set(fitting.parameters.query("target == 'b'").regulator) == {"", "a", "cause", "drug"}


def test_an_input_cannot_share_a_genes_name():
    with pytest.raises(grnopt.InputError, match="both a gene and an input"):
        grnopt.pose(
            replace(course(), genes=("a", "drug")),
            grnopt.part("model", "hill"),
            grnopt.part("objective", "sse"),
        )


@given(st.sampled_from([DRUG, CAUSE]), st.floats(-1, 6), st.floats(0.01, 5))
def test_a_profiles_mean_is_its_integral_over_the_width(profile, begin, width):
    area = quad(profile, begin, begin + width, points=profile.times)[0]
    assert profile.mean(np.array([begin]), np.array([begin + width])) == pytest.approx(area / width, abs=1e-8)
