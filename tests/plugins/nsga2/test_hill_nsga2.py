from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

import grnopt
from grnopt import InputError
from grnopt.cli import main
from grnopt_nsga2 import HillNSGA2

SIMULATED = grnopt.datasets.load("connections", genes=6)
EDGES = SIMULATED.network[["regulator", "target"]]
TIMES = np.linspace(0, 30, 31)


def inferred(data=SIMULATED.data, network=EDGES, generations=20, how=(), **options):
    return grnopt.infer(
        data, method=HillNSGA2(**options), network=network, options={"nsga2.generations": generations},
        **{"jobs": 1} | dict(how),
    )  # fmt: skip


def signs(network):
    return network.set_index(["regulator", "target"]).sign.to_dict()


def pulse(t):
    return 0.2 + np.exp(-(((t - 12) / 5) ** 2))


def wave(t):
    return 1.1 + np.sin(t / 1.5)


@pytest.fixture(scope="module")
def circuit():
    """A activates X. A activates Y, and B represses it. Z is noise, and so is the decoy C."""

    def rate(t, levels):
        up, down = pulse(t) ** 2 / (0.6**2 + pulse(t) ** 2), 1 / (1 + wave(t) ** 3)
        return np.array([0.8 * up, up + down]) - 0.5 * levels

    rng = np.random.default_rng(0)
    targets = solve_ivp(rate, (0, 30), [0.5, 1.0], t_eval=TIMES, rtol=1e-8).y
    levels = np.column_stack([pulse(TIMES), wave(TIMES), rng.uniform(1, 2, 31), *targets, np.ones(31)])
    levels *= (1 + 0.01 * rng.standard_normal(levels.shape)) * [10, 1, 1, 1000, 1, 1]
    return grnopt.Dataset(tuple("ABCXYZ"), (grnopt.Series("a", TIMES, levels[None]),))


def edges(*pairs):
    return pd.DataFrame(map(tuple, pairs), columns=["regulator", "target"])


@pytest.mark.parametrize("check", grnopt.testing.checks(HillNSGA2()), ids=str)
def test_keeps_the_contract(check):
    check()


def test_finds_every_sign_across_four_decades_of_levels():
    simulated = grnopt.datasets.load("connections", genes=20, seed=1)
    result = inferred(simulated.data, simulated.network.assign(sign=1), generations=100)
    assert signs(result.network) == signs(simulated.network)
    assert result.network.margin.min() > 1 and result.fit.error.max() < 0.03
    assert any("other sign than the network file" in note for note in result.findings.notes)


@pytest.mark.parametrize("extent", ["decoupled", "whole"])
@pytest.mark.parametrize("scaling", ["area", "none"])
@pytest.mark.parametrize("objective", ["sign-split", "sse"])
def test_each_set_up_reports_its_error_on_the_common_scale(circuit, extent, scaling, objective):
    result = inferred(
        circuit, edges("AX"), 40, {"objective": objective}, extent=extent, scaling=scaling, refine=False
    )
    value = result.parameters.set_index("parameter").value
    assert signs(result.network) == {("A", "X"): 1} and value.basal == 0
    curve = result.curves.query("gene == 'X'")
    squares, area = ((curve.fitted - curve.observed) ** 2).sum(), np.trapezoid(curve.observed, TIMES)
    assert result.run["losses"]["sse_over_area"] == pytest.approx(squares / area)
    assert result.run["losses"]["sse_over_area_squared"] == pytest.approx(squares / area**2)
    assert result.history.loss.iloc[-1] >= 0.99 * result.run["losses"]["loss"]


def test_recovers_parameters_in_the_users_units(circuit):
    value = inferred(circuit, edges("AX")).parameters.set_index("parameter").value
    assert value[["weight", "threshold", "n", "decay"]].tolist() == pytest.approx([800, 6, 2, 0.5], rel=0.1)


def test_a_sign_that_the_data_cannot_tell_is_0(circuit):
    network = inferred(circuit, edges("AX", "AZ")).network
    assert signs(network) == {("A", "X"): 1, ("A", "Z"): 0}
    assert network.margin.iloc[1] < 0.3


def test_each_of_a_genes_regulators_gets_its_own_sign(circuit):
    result = inferred(circuit, edges("AY", "BY"))
    assert signs(result.network) == {("A", "Y"): 1, ("B", "Y"): -1}
    # Nothing in this network drives A and B, so it cannot run free. There is no other warning.
    assert [warning[:12] for warning in result.findings.warnings] == ["Running free"]


def test_only_a_gene_that_fits_badly_gains_a_regulator_and_only_on_request(circuit):
    plain = inferred(circuit, edges("AX", "AY"))
    assert len(plain.network) == 2 and "less: Y." in " ".join(plain.findings.warnings)
    network = inferred(circuit, edges("AX", "AY"), further=2).network
    assert signs(network[network.added]) == {("B", "Y"): -1}


def test_the_information_criterion_refuses_regulators_that_fit_noise(circuit):
    how = {"screen": "correlation"}
    assert not inferred(circuit, edges("AX", "AC"), how=how, further=2, tolerated=0).network.added.any()


def test_without_a_network_each_gene_starts_from_its_best_in_bayes():
    data = grnopt.datasets.load("hill", genes=4, regulators=1, series=3).data
    best = grnopt.infer(data, fit=False, jobs=1).network.groupby("target").head(1)
    network = inferred(data, None, further=0).network
    columns = ["regulator", "target", "score"]
    assert network[columns].to_numpy().tolist() == best[columns].to_numpy().tolist()


def test_time_units_gene_order_and_row_order_change_nothing():
    data = SIMULATED.data.select(SIMULATED.data.genes[::-1])
    minutes = replace(data, series=tuple(replace(part, times=60 * part.times) for part in data.series))
    pd.testing.assert_frame_equal(inferred().network, inferred(minutes, EDGES[::-1]).network)


def test_a_spent_budget_gives_no_margin_rather_than_a_false_one():
    result = inferred(how={"evaluations": 700})
    assert result.network.margin.isna().all()
    assert any("no margin" in warning for warning in result.findings.warnings)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"model": "s-system"}, "activates"),
        ({"strategy": "least-squares"}, "one goal"),
        ({"fit": False}, "no-fit"),
    ],
)
def test_parts_that_cannot_work_are_refused(how, message):
    with pytest.raises(InputError, match=message):
        inferred(how=how)


def run_command(folder, circuit, network):
    circuit.tidy().to_csv(folder / "course.csv", index=False)
    (folder / "network.tsv").write_text(network)
    arguments = [folder / "course.csv", "--method", "hill-nsga2", "--network", folder / "network.tsv"]
    with pytest.raises(SystemExit) as ended:
        main(["infer", *map(str, arguments), "--set", "nsga2.generations=20", "-o", str(folder / "out")])
    return ended.value.code or 0


def test_a_network_file_may_repeat_rows_hold_self_edges_and_lack_signs(circuit, tmp_path):
    assert run_command(tmp_path, circuit, "regulator\ttarget\nA\tX\nA\tX\nZ\tZ\nX\tX\n") == 0
    network = grnopt.load(tmp_path / "out").network
    assert len(network) == 3 and signs(network)["A", "X"] == 1 and signs(network)["Z", "Z"] == 0
    assert (tmp_path / "out" / "figures" / "front.svg").exists()


def test_a_network_file_with_unknown_genes_gets_them_listed(circuit, tmp_path, capsys):
    assert run_command(tmp_path, circuit, "regulator\ttarget\nA\tX\nphoP\tX\nA\tredD\n") == 2
    message = capsys.readouterr().err
    assert "phoP" in message and "redD" in message


def test_a_priors_unmeasured_regulator_acts_through_its_activity():
    prior = pd.DataFrame({"regulator": "X", "target": ["G1", "G2", "G3"]})
    data, quick = grnopt.datasets.load("example").data, {"nsga2.generations": 3, "ensemble.members": 1}
    result = grnopt.infer(data, method="hill-nsga2", prior=prior, regulators=["X"], options=quick, jobs=1)
    assert set(result.network.regulator) == {"X"}
    assert set(result.parameters.regulator) == {"", "X activity"}
    other = grnopt.infer(
        data, method="s-system", screen="bayes", prior=prior, regulators=["X"], fit=False, jobs=1
    )
    assert set(other.network.regulator) == {"X"}
