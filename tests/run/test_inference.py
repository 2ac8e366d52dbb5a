from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
import sympy as sp

import grnopt


@pytest.fixture(scope="module")
def truth():
    return grnopt.datasets.simulate_hill(genes=5, series=4, noise=0.01, seed=1)


@pytest.fixture(scope="module")
def result(truth):
    return grnopt.infer(truth.data, jobs=1)


def test_the_default_method_finds_the_network_and_fits_the_curves(truth, result):
    scores = result.score(truth.network)
    assert scores["aupr"] > 0.75
    assert scores["sign_accuracy"] > 0.85
    assert result.network.score.between(0, 1).all()
    assert result.network.score.is_monotonic_decreasing
    assert result.fit.free_running_error.mean() < result.fit.flat_error.mean() / 3


def test_time_unit_gene_order_and_gene_scales_do_not_change_the_result(truth, result):
    scales = 10.0 ** np.arange(-2, 3)
    other = truth.data.with_values(lambda values: values * scales)
    other = replace(other, series=tuple(replace(part, times=part.times * 60) for part in other.series[::-1]))
    changed = grnopt.infer(other.select(other.genes[::-1]), jobs=2)
    pd.testing.assert_frame_equal(changed.network, result.network)
    expected = result.simulate().value.to_numpy().reshape(-1, 5) * scales
    np.testing.assert_allclose(changed.simulate().value, expected.ravel(), rtol=1e-5)


@pytest.mark.parametrize("scaling", ["max", "area", "none"])
def test_parameters_come_back_in_the_users_units(scaling):
    times = np.linspace(0, 6, 25)
    # a relaxes from 5 to 2, and b' = 0.5 + 0.3 a - 0.4 b has this closed form.
    a = 2 + 3 * np.exp(-0.9 * times)
    b = 2.75 - 1.8 * np.exp(-0.9 * times) - 0.9 * np.exp(-0.4 * times)
    data = grnopt.Dataset(
        ("a", "b"), (grnopt.Series("s", times, np.column_stack([a, b])[None]),), scale="linear"
    )
    edge = pd.DataFrame({"regulator": ["a"], "target": ["b"]})
    options = {"bayes.scaling": scaling, "bayes.form": "coupled", "least-squares.tolerance": 1e-10}
    found = grnopt.infer(data, model="linear", network=edge, options=options, jobs=1)
    values = found.parameters.set_index(["target", "parameter"]).value
    expected = {("a", "basal"): 1.8, ("a", "decay"): 0.9, ("b", "basal"): 0.5, ("b", "decay"): 0.4}
    assert values.to_dict() == pytest.approx(expected | {("b", "weight"): 0.3}, rel=0.01)
    assert found.network[["regulator", "target", "sign"]].values.tolist() == [["a", "b", 1]]


@dataclass(frozen=True)
class Sigmoid(grnopt.Model):
    steepness: float = grnopt.option(4.0, "of the response", gt=0)
    gene_parameters = (
        grnopt.Parameter("top", 0.01, 5, log=True),
        grnopt.Parameter("decay", 0.01, 5, log=True),
    )
    edge_parameters = (grnopt.Parameter("weight", -5, 5),)

    def influence(self, level, edge):
        return edge.weight * (level - 0.5)

    def rate(self, level, sums, gene):
        return gene.top / (1 + sp.exp(-self.steepness * sums[0])) - gene.decay * level


def test_a_model_object_runs_and_its_stored_result_simulates_without_it(truth, tmp_path):
    found = grnopt.infer(truth.data, model=Sigmoid(), options={"sigmoid.steepness": "3"}, jobs=1)
    assert ("sigmoid", {"steepness": 3.0}) in [(part["name"], part["options"]) for part in found.run["parts"]]
    assert found.fit.free_running_error.mean() < found.fit.flat_error.mean() / 2
    found.save(tmp_path)
    np.testing.assert_allclose(grnopt.load(tmp_path).simulate().value, found.curves.free_running, rtol=1e-6)


def test_constant_genes_are_named_and_set_aside(truth, result):
    def with_flat_genes(values):
        return np.concatenate([values, 0 * values[..., :1], 0 * values[..., :1] + 7], axis=-1)

    data = replace(truth.data.with_values(with_flat_genes), genes=(*truth.data.genes, "zero", "seven"))
    found = grnopt.infer(data, fit=False, jobs=1)
    assert any("seven, zero" in note for note in found.findings.notes)
    assert {"zero", "seven"} <= set(found.genes)
    pd.testing.assert_frame_equal(found.network, result.network)


def test_gaps_missing_starts_and_uneven_series_are_fitted(truth):
    series = []
    for number, part in enumerate(truth.data.series):
        values = np.where(
            np.random.default_rng(number).random(part.replicates.shape) < 0.1, np.nan, part.replicates
        )
        values[:, 0, number] = np.nan
        series.append(
            replace(
                part, times=np.delete(part.times, number + 3), replicates=np.delete(values, number + 3, 1)
            )
        )
    series[0].replicates[:, :, 4] = np.nan
    found = grnopt.infer(replace(truth.data, series=tuple(series)), network=truth.network, jobs=1)
    assert np.isfinite(found.curves.fitted).all()
    assert found.fit.error.mean() < found.fit.flat_error.mean() / 2


def test_a_gene_with_no_regulator_gets_basal_synthesis_and_decay(truth):
    found = grnopt.infer(truth.data, network=truth.network[truth.network.target != "G1"], jobs=1)
    assert found.parameters.query("target == 'G1'").parameter.tolist() == ["basal", "decay"]


def test_a_forbidden_edge_is_never_fitted(truth):
    prior = truth.network[:1].assign(rule="forbidden")
    found = grnopt.infer(truth.data, screen="none", model="linear", prior=prior, jobs=1)
    assert len(found.network) == 5 * 4 - 1
    assert found.network.merge(prior, on=["regulator", "target"]).empty


def test_only_the_named_plugins_are_loaded(truth):
    found = grnopt.infer(truth.data, plugins=["linear", "objectives", "lsq"], model="linear", jobs=1)
    assert [part["name"] for part in found.run["parts"]][:4] == ["recipe", "linear", "sse", "least-squares"]
    with pytest.raises(grnopt.InputError, match='no model called "hill"'):
        grnopt.infer(truth.data, plugins=["linear", "objectives", "lsq"], model="hill")


def test_the_fit_behind_a_stored_result_has_its_losses(truth, tmp_path):
    found = grnopt.infer(truth.data, stimulus="1:3", model="s-system", jobs=1)
    found.save(tmp_path)
    restored = grnopt.fit_of(grnopt.load(tmp_path), truth.data)
    np.testing.assert_allclose(restored.losses[:, 0], found.fit.loss, rtol=1e-5)


def test_a_dense_model_on_a_genome_is_refused_with_the_way_out():
    levels = np.random.default_rng(0).uniform(1, 2, (1, 5, 3000))
    data = grnopt.Dataset(tuple(f"g{k}" for k in range(3000)), (grnopt.Series("s", np.arange(5.0), levels),))
    with pytest.raises(grnopt.InputError, match="--screen"):
        grnopt.infer(data, screen="none", model="s-system")
