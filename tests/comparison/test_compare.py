import os
import sys
import time
from dataclasses import dataclass, replace

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import grnopt
from grnopt import Findings, InputError, Screen, Screening
from grnopt.cli import main
from grnopt.comparison.study import Study
from grnopt.run.scheduling.local import LocalScheduler

cloudpickle.register_pickle_by_value(sys.modules[__name__])

SMALL = {"load": "hill", "genes": 4, "series": 2, "times": 9}
GOLD = pd.DataFrame({"regulator": ["G1", "G2", "G3"], "target": ["G2", "G3", "G4"], "sign": [1, 1, -1]})


@dataclass(frozen=True)
class Fixed(Screen):
    """Claims G1 -> G2, which is true, and G4 -> G1, and doubts G2 -| G3, whose sign is wrong."""

    probabilities = True
    trouble: str = ""

    def run(self, data, context):
        if self.trouble == "crash":
            os._exit(1)
        if self.trouble == "error":
            raise ZeroDivisionError("<b>no luck</b>")
        if self.trouble == "greed":
            held = np.ones(10**7)
            time.sleep(0.2 * held[0])
        edges = {"regulator": ["G1", "G4", "G2"], "target": ["G2", "G1", "G3"], "score": [0.9, 0.8, 0.3]}
        metrics = pd.DataFrame({"luck": [context.rng().random()]})
        return Screening(
            pd.DataFrame(edges).assign(sign=[1, 1, -1]), findings=Findings(tables={"metrics": metrics})
        )


def fixed(trouble=""):
    return {"method": "bayes", "screen": Fixed(trouble), "fit": False}


@pytest.fixture
def in_process(monkeypatch):
    """Spares a test the start of a worker, and the drawing of the page."""
    monkeypatch.setattr("grnopt.run.scheduling.LocalScheduler", lambda *_, **__: LocalScheduler(1))
    monkeypatch.setattr("grnopt.comparison.page.page", lambda *_: "")


def test_the_command_runs_a_grid_on_files_under_one_budget_and_writes_a_page(tmp_path, capsys):
    benchmark = grnopt.datasets.load("hill", genes=4, series=2, times=9)
    benchmark.data.tidy().assign(series=lambda t: "s" + t.series).to_csv(tmp_path / "course.csv", index=False)
    benchmark.network[["regulator", "target", "sign"]].to_csv(tmp_path / "gold.tsv", sep="\t", index=False)
    (tmp_path / "study.toml").write_text("""
        seeds = 2
        evaluations = 600
        [methods."=<i>$fit^$"]
        method = "bayes"
        network = true
        grid = { least-squares.starts = [1, 2] }
        [data.mine]
        files = "course.csv"
        gold = "gold.tsv"
    """)
    with pytest.raises(SystemExit, match="0"):
        main(["compare", str(tmp_path / "study.toml"), "-o", str(tmp_path / "out"), "--jobs", "2"])
    assert "Ran 4 runs" in capsys.readouterr().out

    runs = pd.read_csv(tmp_path / "out/runs.tsv", sep="\t", float_precision="round_trip")
    assert runs.method.tolist() == [f"'=<i>$fit^$ least-squares.starts={starts}" for starts in (1, 1, 2, 2)]
    assert runs.evaluations.between(1, 600).all()
    alone = grnopt.infer(
        grnopt.read(tmp_path / "course.csv"), network=tmp_path / "gold.tsv", seed=1, evaluations=600,
        options={"least-squares.starts": 2}, validate=True, jobs=1,
    )  # fmt: skip
    assert runs.iloc[3][list(alone.run["losses"])].to_dict() == alone.run["losses"]
    assert runs.loss[3] == alone.run["losses"]["loss"]

    page = (tmp_path / "out/report.html").read_text()
    assert "<i>" not in page
    assert all(words in page for words in ("&lt;i&gt;", "Held-out error", "Convergence", "Corrected P"))


def test_accuracy_is_what_the_edges_give_by_hand(in_process):
    methods = {"usual": fixed(), "lenient": fixed() | {"threshold": 0.1}}
    runs = grnopt.compare({"seeds": 1, "methods": methods, "data": {"d": SMALL | {"gold": GOLD}}}).runs
    assert runs.precision.tolist() == pytest.approx([1 / 2, 2 / 3])
    assert runs.recall.tolist() == pytest.approx([1 / 3, 2 / 3])
    assert runs.f1.tolist() == pytest.approx([0.4, 2 / 3])
    assert runs.sign_accuracy[0] == 0.5
    assert runs.aupr[0] == pytest.approx((1 + 2 / 3 + 3 / 12) / 3)


def test_memory_is_the_runs_own_and_not_what_an_earlier_run_left(in_process):
    runs = grnopt.compare(
        {"seeds": 1, "methods": {"a": fixed("greed"), "b": fixed()}, "data": {"d": SMALL}}
    ).runs
    assert runs.memory_mb[0] > 70 > 20 > runs.memory_mb[1]


def test_a_failed_or_crashed_run_is_recorded_and_the_study_goes_on(tmp_path):
    methods = {"error": fixed("error"), "crash": fixed("crash"), "sound": fixed()}
    study = {"seeds": 1, "measures": ["aupr"], "methods": methods, "data": {"d": SMALL}}
    runs = grnopt.compare(study, tmp_path, jobs=1).runs.set_index("method")
    assert runs.failure["error"] == "ZeroDivisionError: <b>no luck</b>"
    assert "worker died" in runs.failure["crash"]
    assert runs.aupr.notna().tolist() == [False, False, True]
    assert "&lt;b&gt;no luck" in (tmp_path / "report.html").read_text()


def test_only_what_is_new_is_run(in_process, tmp_path, monkeypatch):
    def new_runs(methods, data=SMALL, seeds=2, **how):
        comparison = grnopt.compare(
            {"seeds": seeds, "methods": methods, "data": {"d": data}}, tmp_path, **how
        )
        return len(comparison.runs) - comparison.reused

    both = {"renamed": fixed(), "correlation": {}}
    assert new_runs({"first": fixed()}) == 2
    before = (tmp_path / "runs.tsv").read_bytes()
    assert new_runs({"first": fixed()}) == 0
    assert (tmp_path / "runs.tsv").read_bytes() == before
    assert new_runs(both) == 2
    assert new_runs(both, seeds=3) == 2
    assert new_runs(both, SMALL | {"noise": 0.2}) == 4
    assert new_runs(both, SMALL | {"evaluations": 50}) == 4
    assert new_runs(both, force=True) == 4
    assert [new_runs({"e": fixed("error")}, retry_failed=retry) for retry in (False, False, True)] == [
        2,
        0,
        2,
    ]
    monkeypatch.setattr("grnopt.comparison.store.plugin_digest", lambda plugin: "edited")
    assert new_runs({"correlation": {}}) == 2


def test_an_interrupted_study_carries_on_past_a_torn_line(in_process, tmp_path):
    study = {"seeds": 6, "methods": {"m": fixed()}, "data": {"d": SMALL}}

    def interrupt(label, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        grnopt.compare(study, tmp_path, progress=interrupt)
    journal = tmp_path / "finished-runs.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    resumed = grnopt.compare(study, tmp_path)
    assert resumed.reused == 2
    assert resumed.runs.luck.tolist() == grnopt.compare(study).runs.luck.tolist()
    assert resumed.runs.luck.nunique() == 6
    assert grnopt.compare(study, tmp_path).reused == 6


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="no study of grnopt"):
        grnopt.compare({"methods": {"correlation": {}}, "data": {"d": SMALL}}, tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_data_set_can_be_cut_down_and_its_gold_standard_follows():
    data = {
        "d": SMALL | {"gold": GOLD, "subset": ["G1", "G2", "G3"], "until": 5},
        "v": SMALL | {"most_variable": 3},
    }
    cut, variable = (setup.benchmark for setup in Study.of({"methods": {"bayes": {}}, "data": data}).setups)
    assert cut.network.target.tolist() == ["G2", "G3"]
    assert [series.times[-1] for series in cut.data.series] == [5, 5]
    whole = grnopt.datasets.load("hill", genes=4, series=2, times=9).data
    assert set(whole.genes) - set(variable.data.genes) == {whole.genes[whole.samples.var(axis=0).argmin()]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 3}, 'Did you mean "seeds"'),
        ({"seeds": 0}, "seeds cannot be 0"),
        ({"seeds": [1, 1]}, "asked for twice"),
        ({"measures": ["aupr", "aupr"]}, "names aupr twice"),
        ({"methods": {}}, r"\[methods.bayes\]"),
        ({"methods": {"baeys": {}}}, r'\[methods.baeys\].*Did you mean "bayes"'),
        ({"methods": {"bayes": "yes"}}, "must be a table"),
        ({"methods": {"bayes": {"evaluations": 5}}}, "all methods get the same evaluations"),
        ({"methods": {"bayes": {"grid": {"least-squares.starts": [1, 0]}}}}, "starts cannot be 0"),
        ({"methods": {"bayes": {"grid": {"model": "hill"}}}}, "Give a list"),
        ({"methods": {"bayes": {"regulators": ["G9"]}}}, '"bayes" on "d".*G9'),
        ({"data": {"d": SMALL | {"nois": 1}}}, r'\[data.d\].*"nois"'),
        ({"data": {"d": {"files": "absent.csv"}}}, "absent.csv"),
        ({"data": {"d": {"files": "a.csv", "golds": "b.tsv"}}}, 'Did you mean "gold"'),
        ({"data": {"d": SMALL | {"gold": GOLD.replace("G4", "g44")}}}, "g44"),
        ({"data": {"d": {"data": grnopt.datasets.example().data, "prior": True}}}, "needs a true network"),
    ],
)
def test_a_slip_is_named_before_anything_is_run_or_written(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        grnopt.compare({"methods": {"bayes": {}}, "data": {"d": SMALL}} | change, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_confident_edges_are_counted_also_where_no_edge_is_true(in_process):
    data = {"real": SMALL | {"gold": GOLD}, "null": SMALL | {"gold": []}}
    methods = {"fixed": fixed(), "correlation": {}}
    comparison = grnopt.compare({"seeds": 1, "methods": methods, "data": data})
    runs = comparison.runs.set_index("method")
    confident = ["confident_edges", "confident_precision", "confident_false"]
    assert runs.loc["fixed", confident].to_numpy().tolist() == [[1, 1, 0], [1, 0, 1]]
    assert runs.loc["correlation", confident].isna().all(axis=None)
    assert runs.aupr.notna().tolist() == [True, True, False, False]
    assert (runs.failure == "").all()


@dataclass(frozen=True)
class Echo(Screen):
    """Knows nothing but the sizes of the prior's regulons, and is certain of any edge that it is shown."""

    def run(self, data, context):
        prior = context.knowledge.prior
        known = pd.crosstab(prior.regulator, prior.target).reindex(columns=data.genes, fill_value=0)
        scores = known.to_numpy() * 100 + known.to_numpy().sum(axis=1, keepdims=True)
        return Screening(grnopt.network_from_matrix(known.index, data.genes, scores / 1000, scores))


def test_held_out_targets_are_hidden_from_the_prior_and_alone_are_scored(in_process):
    data = {"load": "hill", "genes": 20, "series": 2, "times": 5, "hold_out": 0.3}
    study = {"seeds": 3, "methods": {"echo": fixed() | {"screen": Echo()}}, "data": {"d": data}}
    runs = grnopt.compare(study).runs
    for setup, run in zip(Study.of(study).setups, runs.itertuples(), strict=True):
        gold = setup.benchmark.network.query("regulator != target")
        true = pd.crosstab(gold.target, gold.regulator)
        sizes, true = true.drop(setup.held_out).sum(), true.loc[setup.held_out].stack()
        true = true[[target != regulator for target, regulator in true.index]]
        expected = average_precision_score(true, sizes[true.index.get_level_values("regulator")])
        assert (run.aupr, run.prior_aupr, run.chance) == pytest.approx((expected, expected, true.mean()))
    assert runs.aupr.nunique() == 3


def test_a_group_is_held_out_whole(tmp_path):
    (tmp_path / "operons.tsv").write_text(
        "gene\toperon\n" + "".join(f"G{k}\t{k % 5}\n" for k in range(1, 21))
    )
    data = {"load": "hill", "genes": 20, "hold_out": 0.3, "hold_out_groups": tmp_path / "operons.tsv"}
    for setup in Study.of({"methods": {"bayes": {"network": True}}, "data": {"d": data}}).setups:
        hidden = {int(gene[1:]) % 5 for gene in setup.held_out}
        for role in ("prior", "network"):
            shown = {int(gene[1:]) % 5 for gene in setup.settings[role].target}
            assert hidden and shown and not hidden & shown


def test_inputs_symbols_and_a_published_list_of_regulators_are_understood(in_process, tmp_path):
    data = grnopt.datasets.load("hill", genes=4, series=2, times=9).data
    dosed = replace(data.series[0], inputs={"drug": grnopt.Profile.constant(1.0)})
    data = replace(data, series=(dosed, data.series[1]), symbols={"G2": "lexA"})
    (tmp_path / "tfs.txt").write_text("G1\nlexA\nG3\nabsent\n")
    gold = pd.DataFrame({"regulator": ["drug", "lexA"], "target": ["G1", "G3"]})
    source = {"data": data, "gold": gold, "regulators": tmp_path / "tfs.txt"}
    (run,) = grnopt.compare(
        {"seeds": 1, "methods": {"correlation": {}}, "data": {"d": source}}
    ).runs.itertuples()
    assert run.chance == pytest.approx(2 / (3 * 3 + 4))
    alone = grnopt.infer(data, method="correlation", regulators=tmp_path / "tfs.txt", jobs=1)
    assert run.aupr == alone.score(gold)["aupr"]


def test_a_data_sets_own_prior_is_scored_alone_beside_the_method(in_process):
    source = {"load": "rnaseq", "genes": 300, "prior": "own"}
    (run,) = grnopt.compare({"seeds": 1, "methods": {"m": fixed()}, "data": {"d": source}}).runs.itertuples()
    assert run.prior_aupr > 5 * run.chance


@pytest.mark.parametrize(("count", "seeds"), [(1, 5), (2, 6), (3, 7), (6, 10)])
def test_by_default_there_are_enough_seeds_for_a_method_to_win(count, seeds):
    methods = {"correlation": {"grid": {"correlation.lag": list(range(count))}}}
    assert len(Study.of({"methods": methods, "data": {"d": SMALL}}).runs) == count * seeds
