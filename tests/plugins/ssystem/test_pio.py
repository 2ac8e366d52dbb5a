from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnopt
from grnopt.datasets import simulate_s_system

KIKUCHI = simulate_s_system("kikuchi", series=4)
QUICK = {"ga-pso.generations": 150, "ga-pso.population": 64, "m-mpsa.every": 100, "m-mpsa.draws": 50}


def pio(data=KIKUCHI.data, options=(), **how):
    return grnopt.infer(data, method="pio", options=QUICK | dict(options), jobs=1, **how)


@pytest.fixture(scope="module")
def result():
    return pio(options={"pio.runs": 3}, stages=["none"])


@pytest.mark.parametrize("seed", range(3))
def test_the_runs_agree_on_the_true_network(seed):
    # Chance is 0.35. Searches this short need many runs: three average 0.8, and swing with the seed.
    result = pio(options={"pio.runs": 10}, seed=seed, stages=["none"])
    assert result.score(KIKUCHI.network)["aupr"] > 0.8
    assert set((result.network.agreement * 10).round(9)) <= set(range(11))


def test_the_model_is_the_best_run_and_the_spread_is_of_all(result):
    losses, metrics = result.findings.tables["runs"].loss, result.findings.tables["metrics"].iloc[0]
    assert losses.nunique() == 3
    assert result.fit.loss.sum() == pytest.approx(losses.min())
    spread = metrics[["mean_loss", "deviation_loss", "best_loss", "worst_loss"]]
    assert list(spread) == pytest.approx([np.mean(losses), np.std(losses, ddof=1), min(losses), max(losses)])


def test_critical_regulations_count_the_critical_orders(result):
    table = result.findings.tables["critical_parameters"]
    counts = result.findings.tables["critical_regulations"]
    assert counts.critical.sum() == (table.critical & (table.order.abs() >= 0.1)).sum() > 0
    assert (counts.synthesis + counts.degradation == counts.critical).all()


def test_the_papers_counts_come_first_and_are_of_the_orders_under_the_users_ccr():
    findings = pio(options={"m-mpsa.ccr": 0.8, "m-mpsa.rise": 0}).findings
    table = findings.tables["sensitivity"]
    orders = table[(table.sensitivity <= 0.8) & table.parameter.isin(["g", "h"])]
    counts = findings.tables["sensitive_regulations"].set_index("gene").sensitive
    assert 0 < len(orders) < 50
    assert counts[counts > 0].to_dict() == orders.regulator.value_counts().to_dict()
    first = min(findings.captions, key=lambda name: findings.captions[name].order)
    assert first == "sensitive_pathways" in findings.figures


def test_its_figures_can_be_drawn(result):
    figures = result.findings.figures
    assert {"generations", "pathways", "critical_pathways", "sensitivity"} <= figures.keys()
    assert len(figures["generations"]().axes) == 2
    assert {"synthesis", "degradation"} <= {
        t.get_text().split(",")[0] for t in figures["pathways"]().axes[0].texts
    }


def test_a_heavier_prior_gives_a_closer_structure():
    one = simulate_s_system("hsiao-lee-5", series=1, times=31)
    light, heavy = (pio(one.data, {"structure-prior.w": w}, prior=one.network) for w in (1.0, 0.01))
    assert heavy.findings.tables["metrics"].sp1[0] < light.findings.tables["metrics"].sp1[0] - 0.2


def test_no_leader_owes_its_loss_to_long_steps():
    model, objective = grnopt.part("model", "s-system"), grnopt.part("objective", "relative-sse")
    coarse = grnopt.pose(KIKUCHI.data, model, objective, targets=["G1"], steps=1)
    rng = np.random.default_rng(0)
    positions = coarse.problem.uniform(8000, rng)
    rough, fine = (each.problem.losses(positions) for each in (coarse, replace(coarse, steps=3)))
    flattered = positions[(rough < 0.9 * fine)[:, 0]]
    assert len(flattered) > 16
    losses = replace(coarse, checked=True).problem.losses(flattered)
    leader = flattered[[losses.argmin()]]
    finer = [replace(coarse, steps=steps).problem.losses(leader).item() for steps in (2, 4, 8)]
    assert pytest.approx(losses.min()) in finer


def test_zeros_and_gaps_give_finite_losses():
    table = KIKUCHI.data.tidy()
    table.loc[::7, "value"], table.loc[3::11, "value"] = 0.0, np.nan
    result = pio(grnopt.read(table), {"ga-pso.generations": 20})
    assert (result.fit.loss < grnopt.DIVERGED).all()
    assert np.isfinite(result.network.score).all()


def test_a_gene_with_no_finite_fit_is_named_and_the_rest_are_kept():
    class Exploding(type(grnopt.part("method", "pio"))):
        def finish(self, context, screening, fitting, strategy, hooks):
            rows = [("G2", "", "alpha", 10), ("G2", "", "beta", 1e-3), ("G2", "G2", "g", 3)]
            rows += [("G2", gene, "h", 0) for gene in KIKUCHI.data.genes]
            rows += [("G2", gene, "g", 0) for gene in KIKUCHI.data.genes if gene != "G2"]
            table = pd.DataFrame(rows, columns=["target", "regulator", "parameter", "value"])
            return super().finish(context, screening, fitting.fixing(table), strategy, hooks)

    result = grnopt.infer(KIKUCHI.data, method=Exploding(), options=QUICK | {"ga-pso.generations": 5}, jobs=1)
    assert any("No finite fit was found for G2." in warning for warning in result.findings.warnings)
    assert set(result.network.target) == {"G1", "G3", "G4", "G5"}
    assert not any("e+30" in note for note in result.findings.notes)


@pytest.mark.parametrize("seed", [0, 1])
def test_on_measured_data_the_model_runs_free_beside_the_papers_fit(public_data, seed):
    genes = ["lexA", "polB", "recA", "umuDC", "uvrA", "uvrD"]
    data = grnopt.datasets.load("sos", series="Exp1", genes=genes).data
    result, paper = pio(data, seed=seed), pio(data, seed=seed, stages=["none"])
    assert not paper.fit.free_running_error.mean() < paper.fit.flat_error.mean()
    assert result.fit.free_running_error.mean() < 0.7 * result.fit.flat_error.mean()
    assert np.isfinite(result.simulate("lexA").value).all()
    assert result.network.equals(paper.network)
    assert result.findings.tables["paper_parameters"].equals(paper.parameters)


def test_an_input_is_a_candidate_regulator():
    pulse = grnopt.Profile(np.array([2.0, 5.0]), np.array([1.0, 0.0]))
    times, rng = np.linspace(0, 10, 21), np.random.default_rng(0)
    driven = 1 + 4 * (np.exp(-(times - 5).clip(0)) - np.exp(-(times - 2).clip(0)))
    levels = np.column_stack([driven, 2 - times / 10]) * rng.lognormal(0, 0.005, (1, 21, 2))
    result = pio(grnopt.Dataset(("A", "B"), (grnopt.Series("1", times, levels, inputs={"drug": pulse}),)))
    assert result.network.loc[0, ["regulator", "target", "sign"]].tolist() == ["drug", "A", 1]
    assert "drug" in set(result.findings.tables["sensitive_regulations"].gene)
