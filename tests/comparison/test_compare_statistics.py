import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from grnopt.comparison.statistics import holm, paired_tests, pairs_needed, summarised


def table(measure="aupr", unit="seed", **methods):
    rows = [
        {"group": "g", "data": "d", "seed": 0, "method": name, "objective": "sse", measure: value} | {unit: k}
        for name, values in methods.items()
        for k, value in enumerate(values)
    ]
    return pd.DataFrame(rows)


@given(
    st.lists(st.integers(-4, 4), min_size=3, max_size=8).filter(
        lambda values: np.count_nonzero(values) > 1 and len(set(values)) > 1
    )
)
def test_p_values_match_scipys_permutations_with_ties_and_zeros(differences):
    tests = paired_tests(table(a=differences, b=[0] * len(differences)), ["aupr"])
    assert tests.p[0] == pytest.approx(stats.wilcoxon(differences, method=stats.PermutationMethod()).pvalue)


@pytest.mark.parametrize("pairs", [40, 300])
def test_p_values_match_scipy_on_many_pairs(pairs):
    a, b = np.random.default_rng(0).normal(size=(2, pairs)) + np.array([[0.2], [0]])
    assert paired_tests(table(a=a, b=b), ["aupr"]).p[0] == pytest.approx(stats.wilcoxon(a, b).pvalue)


def test_holms_correction_steps_down_and_keeps_the_order():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_a_lead_that_does_not_survive_the_correction_names_no_winner():
    low = np.arange(6) / 100
    assert paired_tests(table(a=low, b=low * 2 + 0.1), ["aupr"]).better.tolist() == ["b"]
    assert paired_tests(table(a=low, b=low * 2 + 0.1, c=low * 3 + 0.2), ["aupr"]).better.tolist() == [""] * 3


def test_less_error_is_better_and_a_diverged_run_ranks_last():
    tests = paired_tests(table("error", a=[np.inf] * 7, b=[1, 2, 3, 4, 5, 6, np.inf]), ["error"])
    assert tests.loc[0, ["n", "p", "better"]].tolist() == [7, 2 / 2**6, "b"]


def test_many_seeds_on_two_data_sets_count_as_two():
    runs = pd.concat(table(unit="data", a=[0.2, 0.3], b=[0.5, 0.7]).assign(seed=seed) for seed in range(30))
    assert paired_tests(runs.reset_index(), ["aupr"]).loc[0, ["unit", "n", "p"]].tolist() == ["data", 2, 0.5]


def test_a_data_sets_mean_diverges_if_one_seed_does():
    runs = pd.concat([table("error", "data", a=[np.inf, 1]), table("error", "data", a=[1, 1]).assign(seed=1)])
    assert summarised(runs.reset_index(), ["error"]).loc[0, ["n", "mean"]].tolist() == [2, np.inf]


def test_losses_under_different_objectives_are_not_tested():
    runs = table("loss", a=[1, 2], b=[3, 5], c=[4, 7])
    runs.loc[runs.method == "c", "objective"] = "relative-sse"
    assert paired_tests(runs, ["loss"])[["first", "second"]].to_numpy().tolist() == [["a", "b"]]


def test_intervals_are_students_and_leave_out_failed_runs():
    values = [0.4, 0.5, 0.45, 0.6]
    row = summarised(table(a=[*values, np.nan]), ["aupr"]).iloc[0]
    assert row.n == 4
    assert (row.low, row.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_identical_seeds_are_one_observation():
    runs = table(a=[0.5] * 20, b=[0.6] * 20)
    assert paired_tests(runs, ["aupr"]).loc[0, ["n", "p_holm", "better"]].tolist() == [1, 1, ""]
    summary = summarised(runs, ["aupr"])
    assert summary.n.tolist() == [1, 1]
    assert summary.low.isna().all()


def test_a_method_that_varies_is_tested_against_one_that_does_not():
    varied = 0.6 + np.arange(8) / 100
    test = paired_tests(table(a=[0.5] * 8, b=varied), ["aupr"]).loc[0]
    assert (test.p, test.better) == (pytest.approx(stats.wilcoxon(varied - 0.5).pvalue), "b")


def test_equal_values_on_different_data_sets_all_count():
    assert paired_tests(table(unit="data", a=[0.5] * 6, b=[1] * 6), ["aupr"]).better.tolist() == ["b"]


@pytest.mark.parametrize("methods", [2, 3, 5, 8])
def test_the_seeds_needed_are_the_fewest_that_can_pass_the_correction(methods):
    def decided(seeds):
        runs = table(**{f"m{k}": (k + 1) * (1 + np.arange(seeds)) / 1000 for k in range(methods)})
        return (paired_tests(runs, ["aupr"]).better != "").any()

    needed = pairs_needed(methods * (methods - 1) // 2)
    assert decided(needed)
    assert not decided(needed - 1)
