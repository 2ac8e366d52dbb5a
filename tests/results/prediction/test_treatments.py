"""New schedules, timed interventions and changes, against closed forms."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnopt
from grnopt.engine.law import rate_law
from grnopt.results.assessment import assess
from grnopt.results.prediction.knockouts import knockout_effects

TIMES = np.arange(5.0)


def of(table, gene, column="value"):
    return table[table.gene == gene][column].to_numpy()


def pulse(begin, end, times=TIMES):
    """The response of x' = u - x to u = 1 in a window."""
    return np.exp(-np.maximum(times - end, 0)) - np.exp(-np.maximum(times - begin, 0))


def schedule(series="later", **columns):
    return pd.DataFrame({"series": series, "time": [1, 2.5]} | (columns or {"drug": [0.5, 0]}))


def test_an_unseen_series_starts_at_rest_and_its_control_stays_there(dosed):
    table = dosed.simulate(inputs=schedule(), changes=True)
    assert set(table.series) == {"later"}
    np.testing.assert_allclose(of(table, "g0"), 1 + pulse(1, 2.5), atol=1e-5)
    np.testing.assert_allclose(table.unperturbed, np.tile([1, 1.5, 2], 5), atol=1e-5)
    np.testing.assert_allclose(of(table, "g0", "change"), pulse(1, 2.5), atol=1e-5)


def test_a_seen_series_keeps_its_start_under_a_new_schedule(dosed):
    table = dosed.simulate(inputs=schedule("s"))
    np.testing.assert_allclose(of(table, "g0"), 1 - np.exp(-TIMES) / 2 + pulse(1, 2.5), atol=1e-6)


def test_a_late_schedule_is_followed_past_its_last_switch(dosed):
    table = dosed.simulate(inputs=pd.DataFrame({"time": [-2, 9], "drug": [1, 0]}))
    times = table.time.unique()
    assert times.max() > 9
    np.testing.assert_allclose(of(table, "g0"), 1 + 2 * pulse(-2, 9, times), atol=1e-5)


def test_a_steady_state_holds_the_last_dose(dosed):
    table = dosed.simulate(inputs=pd.DataFrame({"time": [0, 500], "drug": [1, 0.25]}), steady=True)
    assert table.value.tolist() == pytest.approx([1.5, 1.75, 2], abs=1e-5)


def test_an_estimated_profile_is_held_unless_it_is_changed_and_the_table_says_so(dosed):
    assert '"R activity"' in dosed.simulate(knockout="g0").attrs["notes"][0]
    for change in ({"knockout": "R"}, {"inhibit": "R"}, {"inputs": pd.DataFrame({"time": [0], "R": [0]})}):
        table = dosed.simulate(steady=True, changes=True, **change)
        assert (*of(table, "g2"), *of(table, "g2", "change")) == pytest.approx((1, -1), abs=1e-5)
        assert not table.attrs["notes"]


@given(st.floats(0, 3), st.floats(0, 3), st.floats(0.1, 3))
def test_a_timed_change_of_synthesis_leaves_decay_alone(linear, share, begin, width):
    option = "inhibit" if share < 1 else "induce"
    table = linear([[0]], start=1).simulate(**{option: {"g0": (share, begin, begin + width)}})
    np.testing.assert_allclose(table.value, 1 + (share - 1) * pulse(begin, begin + width), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "synthesis"), [("hill", "Max(0, basal + sum_0)"), ("s-system", "alpha*exp(sum_0)")]
)
def test_synthesis_is_the_rate_without_degradation(model, synthesis):
    assert str(rate_law(grnopt.part("model", model)).synthesis) == synthesis


@pytest.mark.parametrize("push", [{"stimulate": {"G1": -100}}, {"inhibit": "G1"}])
@pytest.mark.parametrize("model", ["hill", "linear", "s-system"])
def test_no_level_is_pushed_below_zero(model, push):
    known = grnopt.datasets.simulate_hill(genes=3, series=1)
    parts = grnopt.part("model", model), grnopt.part("objective", "sse")
    fit = grnopt.Fit.of(grnopt.pose(known.data, *parts, edges=known.network))
    fitted = assess(fit, known.data).model
    table = grnopt.Result(known.data.genes, known.network, fitted).simulate(**push)
    assert table.value.min() >= 0
    assert of(table, "G1")[-1] < 0.03 * fitted.top[0]


def test_the_genes_that_change_most_come_first_and_symbols_name_genes(dosed):
    table = dosed.simulate(inhibit={"FOS": [(0.5, 0, 1), (0, 3, 9)]}, top=3)
    assert table[["gene", "time"]].to_numpy().tolist() == [["g0", 4], ["g1", 4]]
    assert (table.change < 0).all()
    assert table.symbol.tolist() == ["FOS", ""]


def test_the_runs_own_verdict_is_repeated(dosed):
    doubted = replace(
        dosed, findings=grnopt.Findings(warnings=("Running free, ... Do not predict with it.",))
    )
    with pytest.warns(UserWarning, match="Do not predict"):
        doubted.simulate()


def test_a_dose_beyond_the_data_is_pointed_out(dosed):
    with pytest.warns(UserWarning, match="reaches 5"):
        dosed.simulate(inputs=schedule(drug=[5, 0]))


def test_batched_knockouts_are_those_that_simulate_gives(dosed):
    system = dosed.model.system
    members = tuple(replace(system, edge_values=system.edge_values * k) for k in (0.5, 1, 1.5))
    result = replace(dosed, model=replace(dosed.model, ensemble=members, noise=np.full((2, 3), 0.1)))
    effects = knockout_effects(result.model)
    assert effects.groupby("regulator", sort=False).gene.unique().map(list).to_dict() == {
        "drug": ["g0", "g1"], "g0": ["g1"], "R": ["g2"],
    }  # fmt: skip
    for (regulator, gene), rows in effects.groupby(["regulator", "gene"]):
        alone = result.simulate(regulator, changes=True, bands=True)
        for column in ("value", "change", "change_lower", "change_upper"):
            np.testing.assert_allclose(rows[column], of(alone, gene, column), atol=2e-3)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"knockout": "flat"}, "set aside as not responding"),
        ({"inputs": schedule(drgu=[1, 0])}, 'did you mean "drug"'),
        ({"inputs": schedule(), "series": "other"}, "no series"),
        ({"start": {"drug": 1}}, "--inputs"),
        ({"inhibit": {"g0": 2}}, "from 0 to 1"),
        ({"induce": {"g0": (2, 3, 1)}}, "end after the start"),
        ({"induce": {"g0": (2, 3)}}, "share, start, end"),
        ({"inhibit": {"g0": (0, 0, 2)}, "induce": {"FOS": (2, 1, 3)}}, "overlap"),
        ({"top": 0}, "from 1 up"),
    ],
)
def test_a_bad_request_says_what_to_do(dosed, request_, message):
    with pytest.raises(grnopt.InputError, match=message):
        dosed.simulate(**request_)
