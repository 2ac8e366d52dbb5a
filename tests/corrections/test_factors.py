from dataclasses import replace

import numpy as np
import pytest

from grnopt.corrections import comparable, correct
from grnopt.corrections.corrected import with_replicates
from grnopt.datasets import distort, load, simulate_hill, simulate_s_system

TIMES = np.arange(9.0)[:, None]
SHAPES = {"ramp": TIMES / 8, "step": 1.0 * (TIMES > 2), "pulse": (TIMES / 2 * np.exp(1 - TIMES / 2)) ** 2}


def in_batches(data, names):
    pairs = zip(data.series, names, strict=True)
    series = (
        replace(p, batches=np.broadcast_to(np.array(b, object), p.replicates.shape[:2])) for p, b in pairs
    )
    return replace(data, series=tuple(series))


@pytest.mark.parametrize(
    ("effect", "left", "word"),
    [
        ({"loading": 0.2}, 0.3, "loading"),
        ({"gain": 0.3}, 0.15, "gain"),
        ({"loading": 0.15, "gain": 0.4}, 0.2, "gain"),
        ({"batch": 0.3}, 0.3, "batches"),
        ({"batch": 0.3, "batches": "samples"}, 0.2, "batches"),
        ({"fold_change": True}, 0.8, "fold changes"),
    ],
)
def test_an_effect_is_removed_and_reported(stimulated, distance, effect, left, word):
    clean = replace(stimulated, steady=())
    distorted = distort(clean, **effect)
    corrected = correct(distorted)
    assert distance(corrected.data, clean) < left * distance(distorted, clean)
    assert word in " ".join(corrected.notes)


def test_a_gain_on_half_of_the_series_of_a_small_network_is_measured(small):
    gained = with_replicates(
        small, [p.replicates * (1.3 if n % 2 else 1) for n, p in enumerate(small.series)]
    )
    factors = correct(gained).table.set_index("series").factor.reindex(list("123456"), fill_value=1)
    assert factors.iloc[1::2].to_numpy() / factors.iloc[::2].mean() == pytest.approx(1.3, rel=0.05)


def test_fold_changes_of_relaxations_are_aligned_where_they_settle(small, distance):
    assert distance(correct(distort(small, fold_change=True)).data, small) < 0.1


def test_fold_changes_under_several_doses_keep_their_differences(experiment):
    sizes = np.random.default_rng(0).normal(0, 1, 30) * (1 - np.exp(-TIMES))
    data = distort(experiment([dose * sizes for dose in (0, 0.4, 0.7, 1, 1.3)]), fold_change=True)
    control, *_, highest = correct(data).data.series
    assert np.abs(np.log(highest.levels / control.levels)[-1] - 1.3 * sizes[-1]).mean() < 0.15


@pytest.mark.parametrize("unit", [0.5, 1000, np.geomspace(0.1, 100, 40)])
def test_mutants_in_another_unit_are_brought_to_that_of_the_series(stimulated, unit):
    mutants = replace(stimulated, steady=stimulated.steady[:-1])
    other = replace(mutants, steady=tuple(replace(s, levels=s.levels * unit) for s in mutants.steady))
    pairs = zip(correct(other).data.steady, mutants.steady, strict=True)
    ratios = np.concatenate([new.levels[old.levels > 0] / old.levels[old.levels > 0] for new, old in pairs])
    assert np.median(np.abs(np.log(ratios))) < 0.05


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sizes", [np.full(150, 1.0), np.full(8, 1.0), np.linspace(0.7, 2.5, 8)])
@pytest.mark.parametrize(("doses", "replicates"), [([1], 1), ([0, 1], 1), ([0, 1], 3), ([1, 1, 1], 1)])
def test_a_global_rise_and_a_panel_of_responders_are_left_alone(experiment, shape, sizes, doses, replicates):
    data = experiment([dose * SHAPES[shape] * sizes for dose in doses], replicates=replicates)
    assert correct(data).data is data


def test_a_global_rise_survives_the_removal_of_loading_and_gain(experiment):
    data = experiment([dose * SHAPES["ramp"] * np.ones(60) for dose in (0, 1)], replicates=3)
    loaded = distort(data, loading=0.1)
    loaded = with_replicates(loaded, [loaded.series[0].replicates, 2 * loaded.series[1].replicates])
    control, treated = (np.log(part.levels).mean(axis=1) for part in correct(loaded).data.series)
    assert treated - control == pytest.approx(SHAPES["ramp"][:, 0], abs=0.2)


@pytest.mark.parametrize("batches", [["a", "b"], [["a"] * 3 + ["b"] * 6] * 2])
def test_a_treatment_that_coincides_with_a_batch_is_kept_with_a_warning(experiment, batches):
    response = SHAPES["step"] * np.random.default_rng(0).normal(0, 1, 40)
    data = in_batches(experiment([0 * response, response], replicates=2), batches)
    corrected = correct(data)
    assert corrected.data is data
    assert "cannot be told from a response" in corrected.warnings[0]


def test_a_batch_of_treated_series_loses_its_shift_and_keeps_its_response(experiment):
    rng = np.random.default_rng(0)
    response, shift = SHAPES["step"] * rng.normal(0, 1, 40), rng.normal(0, 0.5, 40)
    data = in_batches(experiment([0 * response] * 3 + [response + shift] * 3), "aaabbb")
    logs = np.log([part.levels for part in correct(data).data.series])
    assert np.abs(logs[3:].mean(axis=0) - logs[:3].mean(axis=0) - response).mean() < 0.08


def test_logarithms_are_corrected_as_their_levels_are(stimulated):
    linear = distort(replace(stimulated, steady=()), loading=0.2, gain=0.3)
    corrected = correct(replace(linear.with_values(np.log2), scale="log2")).data
    assert corrected.scale == "log2"
    assert np.allclose(corrected.linear().samples, correct(linear).data.samples, rtol=0.01)


def test_values_of_doubtful_scale_are_left_as_given(stimulated):
    logs = replace(distort(replace(stimulated, steady=()), loading=0.2).with_values(np.log), scale=None)
    assert correct(logs).data is logs


@pytest.mark.parametrize("seed", range(4))
def test_clean_and_exact_data_come_through_untouched(seed):
    for simulated in (
        simulate_s_system(seed=seed),
        simulate_s_system("hsiao-lee-10", series=1, times=61, seed=seed),
        simulate_hill(genes=6, noise=0, seed=seed),
        simulate_hill(genes=8, perturbations=True, seed=seed),
        simulate_hill(inputs=1, seed=seed),
        load("unregulated", pattern="doses", seed=seed),
    ):
        assert correct(simulated.data).data is simulated.data


def test_held_out_series_have_no_say_in_the_training_data(stimulated):
    data = distort(replace(stimulated, steady=()), gain=0.4, loading=0.1)
    training = replace(data, series=data.series[2:])
    seen, every = comparable(training, data)
    assert np.array_equal(seen.samples, correct(training).data.samples)
    assert np.median(every.series[2].levels / seen.series[0].levels) == pytest.approx(1, abs=0.03)


def test_fold_changes_under_different_drugs_and_a_control_keep_their_differences(experiment):
    sizes = np.random.default_rng(0).normal(0, 1, (7, 1, 30)) * (1 - np.exp(-TIMES))
    data = distort(experiment([0 * sizes[0], *sizes]), fold_change=True)
    control, *_, last = correct(data).data.series
    assert np.abs(np.log(last.levels / control.levels)[-1] - sizes[-1, -1]).mean() < 0.15


@pytest.mark.parametrize("effect", [{"loading": 0.3}, {"gain": 0.25}, {"counts": 20000, "loading": 0.3}])
def test_a_panel_that_starts_far_apart_gets_its_slow_factors_from_the_dynamics(effect):
    clean = load("example", seed=2).data
    errors = np.log(correct(distort(clean, seed=2, **effect)).data.samples / clean.samples)
    assert np.std(errors - errors.mean(axis=0)) < 0.035


def test_a_series_that_settles_in_another_state_has_no_gain():
    data = load("example", seed=16).data
    assert correct(data).data is data


def test_fold_changes_of_a_panel_that_has_not_quite_settled_are_aligned_by_the_dynamics():
    clean = simulate_hill(seed=2).data
    errors = np.log(correct(distort(clean, fold_change=True)).data.samples / clean.samples)
    assert np.std(errors - errors.mean(axis=0)) < 0.05


def test_a_global_rise_in_a_loaded_panel_survives_the_dynamics():
    clean = load("example").data
    rise = np.linspace(0, 1, 21)[:, None]
    risen = with_replicates(clean, [part.replicates * np.exp(rise) for part in clean.series])
    loaded = distort(risen, loading=0.15)
    removed = np.log(loaded.samples / correct(loaded).data.samples).reshape(6, 21, -1)
    assert abs(np.polyfit(rise[:, 0], removed.mean(axis=(0, 2)), 1)[0]) < 0.15


def test_a_global_rise_in_some_series_from_scattered_starts_is_no_gain():
    data, rise = load("example", seed=3).data, np.exp(np.linspace(0, 1, 21))[:, None]
    data = with_replicates(data, [p.replicates * rise ** (n % 2) for n, p in enumerate(data.series)])
    assert correct(data).data is data
