import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import odeint

from grnopt import InputError
from grnopt.datasets import example, simulate_connections, simulate_hill, simulate_s_system


def values(simulated):
    return {row[:3]: row[3] for row in simulated.parameters.itertuples(index=False, name=None)}


def assert_solves(simulated, rate):
    genes = simulated.data.genes

    def rates(levels, _):
        return [rate(gene, dict(zip(genes, levels, strict=True))) for gene in genes]

    for part in simulated.data.series:
        solved = odeint(rates, part.levels[0], part.times, rtol=1e-10, atol=1e-12)
        np.testing.assert_allclose(part.levels, solved, rtol=1e-6)


@pytest.mark.parametrize("system", ["kikuchi", "hsiao-lee-5", "hsiao-lee-10", 7])
def test_an_s_systems_data_solves_its_stated_parameters(system):
    simulated = simulate_s_system(system, series=2)
    true = values(simulated)

    def rate(gene, level):
        g, h = (np.prod([level[x] ** true.get((gene, x, order), 0) for x in level]) for order in "gh")
        return true[gene, "", "alpha"] * g - true[gene, "", "beta"] * h

    assert_solves(simulated, rate)


@pytest.mark.parametrize("clock", [False, True])
def test_a_hill_networks_data_solves_its_stated_parameters(clock):
    simulated = simulate_hill(genes=6, series=2, noise=0, decades=3, clock=clock)
    true = values(simulated)

    def rate(gene, level):
        total = true[gene, "", "basal"] - true[gene, "", "decay"] * level[gene]
        for x, _, sign in simulated.network[simulated.network.target == gene].to_numpy():
            n = true[gene, x, "n"]
            bound = level[x] ** n / (true[gene, x, "threshold"] ** n + level[x] ** n)
            assert true[gene, x, "activates"] == (sign > 0)
            total += true[gene, x, "weight"] * (bound if sign > 0 else 1 - bound)
        return total

    assert_solves(simulated, rate)


def test_kikuchis_system_has_its_published_edges_and_steady_state():
    simulated = simulate_s_system("kikuchi", series=1, times=[0, 20])
    edges = {(x[1], y[1]): sign for x, y, sign in simulated.network.to_numpy()}
    assert {"".join(pair): sign for pair, sign in edges.items()} == {
        "31": 1, "51": -1, "12": 1, "23": 0, "34": 1, "54": -1, "45": 1,
    }  # fmt: skip
    # At rest X3 = 1, X4 = X5 = 0.8^(1/3), and X1 = X2 = (0.5 / X5)^(1/2).
    x5 = 0.8 ** (1 / 3)
    x1 = (0.5 / x5) ** 0.5
    np.testing.assert_allclose(simulated.data.samples[-1], [x1, x1, 1, x5, x5], rtol=1e-6)


@given(st.integers(3, 30), st.integers(0, 1000))
def test_random_s_systems_settle_at_one_state(genes, seed):
    first, second = simulate_s_system(genes, series=2, times=[0, 80], seed=seed).data.series
    np.testing.assert_allclose(first.levels[-1], second.levels[-1], rtol=1e-3)


@given(st.integers(4, 20), st.integers(1, 3), st.integers(0, 1000))
def test_each_gene_has_its_regulators_and_none_is_itself(genes, regulators, seed):
    network = simulate_hill(genes=genes, regulators=regulators, series=1, seed=seed).network
    assert network.groupby("target").regulator.nunique().tolist() == [regulators] * genes
    assert (network.regulator != network.target).all()


def test_connections_keep_moving_over_four_orders_of_magnitude():
    simulated = simulate_connections(noise=0)
    (part,) = simulated.data.series
    assert (len(part.times), part.times[0], part.times[-1], len(set(np.diff(part.times)))) == (32, 20, 60, 2)
    assert sorted(simulated.network.target) == sorted(simulated.data.genes)
    assert not simulated.parameters.query("parameter == 'basal'").value.any()
    late = part.levels[10:]
    assert (late.max(axis=0) / late.min(axis=0)).min() > 1.5
    assert np.ptp(np.log10(late.mean(axis=0))) == pytest.approx(4, abs=0.5)


def test_noise_is_relative_and_leaves_the_network_alone():
    clean, noisy = (simulate_hill(noise=noise, decades=3) for noise in (0, 0.1))
    assert np.log(noisy.data.samples / clean.data.samples).std() == pytest.approx(0.1, rel=0.1)
    assert clean.parameters.equals(noisy.parameters)


def test_the_seed_decides_the_data():
    assert np.array_equal(example(3).data.samples, example(3).data.samples)
    assert not np.array_equal(example(3).data.samples, example(4).data.samples)


@pytest.mark.parametrize(
    "setting", [{"genes": 2}, {"series": 0}, {"times": 1}, {"times": [2, 1]}, {"noise": -1}, {"basal": 1}]
)
def test_an_impossible_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        simulate_hill(**setting)
