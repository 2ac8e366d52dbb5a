"""What the page says of a result."""

import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnopt
from grnopt import Caption
from grnopt.cli import main
from grnopt.cli.summary import show_summary
from grnopt.output.report.exhibits import exhibits
from grnopt.output.report.methods import methods_paragraph
from grnopt.output.report.overview import Overview

#: The equation as it is typeset, turned into Python.
AS_PYTHON = """function python(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.tagName === "VAR")
        return `${node.lastChild.tagName ? "p" : "x"}[${names.indexOf(node.firstChild.data)}]`;
    const parts = [...node.childNodes].map(python);
    if (node.className === "fraction") return `((${parts[0]})/(${parts[1]}))`;
    return node.tagName === "SUP" ? `**(${parts.join("")})` : parts.join("");
}"""


def test_validation_intervals_and_the_command_are_shown(opened, inferred):
    result, page = inferred[0], opened(inferred[0])
    assert f"{result.validation.error.mean():.1%} error" in page.text_content(".verdicts")
    assert "Each gene, held out" in page.text_content("#diagnostics")
    assert shlex.split(page.text_content("#command")) == result.run["command"]
    assert all(line in page.text_content("#input") for line in result.run["data"])

    value = result.parameters.value
    intervals = result.parameters.assign(lower=value / 2, upper=np.inf, determined=value.index != 0)
    page = opened(replace(result, intervals=intervals))
    page.search(intervals.target[0])
    assert page.locator("#gene tr.undetermined td").first.text_content() == intervals.parameter[0]
    assert "to ∞" in page.text_content("#gene tr.undetermined")


@pytest.mark.parametrize("model", ["hill", "linear", "s-system", "odd"])
def test_the_equations_as_typeset_give_the_models_rates(opened, posed, model):
    result = posed(model)
    system, page = result.model.system, opened(result)
    x, p = system.top * np.random.default_rng(0).uniform(0.3, 1, (2, len(system.genes)))
    inputs = np.where(system.is_self_edge, x[system.edge_regulator], p[system.edge_regulator])
    rates = system.rates(x[None, system.targets], system.sums(system.terms(inputs[None])))[0]
    functions = {name: getattr(np, name) for name in ("exp", "sin", "cos", "sinh", "cosh", "tanh")}
    for gene, rate in zip(system.targets, rates, strict=True):
        page.evaluate("gene => change({gene})", int(gene))
        text = page.eval_on_selector("#rate", AS_PYTHON).translate(str.maketrans("·−\xa0", "*- "))
        shown = eval(text, functions | {"ln": np.log, "x": x, "p": p})
        # Three digits are shown, and a usual rate is a third of the top level in 15 minutes.
        assert shown == pytest.approx(rate, abs=0.02 * system.top[gene] / 45), text
        assert model != "s-system" or "exp" not in text


def test_the_curves_are_the_results_with_gaps_and_a_runaway(opened, posed):
    result = posed("hill")
    curves = result.curves.copy()
    curves.loc[curves.time == 180, "free_running"] = 1e200
    page = opened(replace(result, curves=curves))
    for position, gene in enumerate(result.genes):
        own, courses = curves[curves.gene == gene], page.evaluate("curvesOf", position)
        for kind in ("observed", "fitted", "free_running"):
            shown = np.array([level for course in courses for level in course[kind]], dtype=float)
            span = own.observed.max() - own.observed.min()
            near = np.clip(own[kind], own.observed.min() - 4 * span, own.observed.max() + 4 * span)
            np.testing.assert_allclose(shown, near, atol=1e-3 * span)
    page.search("=1+1")
    assert (
        page.locator("#gene .panels circle").count() == curves[curves.gene == "=1+1"].observed.count() == 21
    )
    page.search("__proto__")
    assert "None was fitted" in page.text_content("#gene")


def test_a_notebook_shows_the_summary_and_a_working_report(opened, inferred):
    result = inferred[0]
    page = opened(f'<meta charset="utf-8"><link rel="icon" href="data:,">{result._repr_html_()}')
    assert page.text_content("h3") == Overview(result).headline
    assert page.locator("td").first.text_content() == result.network.regulator[0]
    page.click("summary")
    frame = type(page)(page.frames[1])
    frame.search("=1+1")
    assert frame.text_content("#gene-name") == "=1+1"
    frame.evaluate("new Promise(requestAnimationFrame)")
    scene, room = (frame.locator(part).bounding_box() for part in ("#scene", "#graph"))
    assert (
        room["x"] <= scene["x"] < scene["x"] + 200 < scene["x"] + scene["width"] <= room["x"] + room["width"]
    )


@pytest.mark.parametrize(("error", "grade"), [(0.02, "good"), (0.09, "fair"), (0.1, "poor"), (None, "poor")])
def test_an_error_is_graded_against_the_rival(posed, error, grade):
    result = replace(
        posed("hill"), run={"losses": {"free_running_error": error, "flat_error": 1, "rival_error": 0.1}}
    )
    assert [verdict.grade for verdict in Overview(result).verdicts] == ["unknown", grade, "unknown"]


def test_writing_a_result_imports_no_slow_library(inferred, tmp_path):
    code = (
        "import sys, grnopt; grnopt.load(sys.argv[1]).save(sys.argv[2]);"
        "assert not {'matplotlib', 'libsbml', 'networkx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, inferred[1], tmp_path], check=True)


def test_a_plugins_additions_are_captioned_and_ordered_and_stay_text_and_images(opened, posed, names):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>alert(1)</script></svg>'
    table = pd.DataFrame({names[0]: [names[0], [1, 2]]})
    captions = {
        "late": Caption("Late", order=2),
        "soon": Caption("Soon"),
        "main": Caption(names[0], "<i>Why", -1),
    }
    tables = dict.fromkeys(["plain_name", "late", "soon"], table)
    findings = grnopt.Findings(names[:1], names[:1], tables, captions=captions)
    network = posed("hill").network.assign(**{names[0]: names[0], "gene": "x", "delay": np.nan})
    page = opened(replace(posed("hill"), network=network, findings=findings, stored_figures={"main": svg}))
    assert page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)") == [9]
    for place in (
        ".warning",
        ".notes",
        "#finding h3",
        "#added th",
        "#added td",
        "#edge-table td:nth-child(5)",
    ):
        assert page.text_content(place) == names[0]
    assert page.text_content("#finding figcaption") == "<i>Why"
    assert page.texts("#added h3") == ["Soon", "Late", "Plain name"]
    assert page.texts("section > h2")[:2] == ["Main finding", "Network"]
    with page.expect_download() as download:
        page.click("#finding button")
    assert download.value.path().read_text() == svg


def test_a_knockout_is_predicted_as_its_command_predicts_it(opened, inferred, monkeypatch, capsys):
    result, folder = inferred
    page = opened((folder / "report.html").read_text("utf-8"))
    page.select_option("#perturbed", index=1)
    shown, words = page.saved("prediction", "TSV"), shlex.split(page.text_content("#prediction-command"))
    gene, series = words[words.index("--knockout") + 1], str(shown.series[0])
    expected = result.simulate(gene, series=series).set_index(["gene", "time"]).value
    values = expected[pd.MultiIndex.from_arrays([shown.gene.str.removeprefix("'"), shown.time])]
    np.testing.assert_allclose(shown.value, values, rtol=0.01)
    assert (shown.change_lower < shown.change_upper).any()
    assert page.locator("#prediction .panels .band").count() == shown.gene.nunique()

    monkeypatch.chdir(folder)
    with pytest.raises(SystemExit, match="0"):
        main(words[1:])
    assert "lower" in capsys.readouterr().out
    assert "even odds counts one bit" in page.text_content("#next")
    assert "--knockouts" in page.text_content("#next")


def test_every_file_that_the_page_names_is_beside_it(opened, inferred):
    files = opened((inferred[1] / "report.html").read_text("utf-8")).texts("#files a")
    assert {"network.tsv", "genes.tsv", "model.sbml"} <= set(files)
    assert all((inferred[1] / name).exists() for name in files)


def test_targets_come_before_the_equation_and_its_extra_regulators_are_explained(opened, posed):
    result = posed("hill")
    edge, page = result.network.iloc[-1], opened(result)
    page.slide(1)
    page.search(edge.target)
    assert [text.split(":")[0] for text in page.texts("#gene h3")[:3]] == [
        "Regulators",
        "Targets",
        "Equation",
    ]
    assert edge.regulator in page.text_content("#differences")
    page.slide(0)
    assert page.text_content("#differences") == ""


def test_a_stimulus_that_the_model_lacks_is_not_shown(opened, posed):
    model = posed("hill").model
    for weight in (0, 1):
        conditions = replace(
            model.conditions, stimulus=np.full_like(model.conditions.stimulus, weight * 1e-9)
        )
        page = opened(replace(posed("hill"), model=replace(model, conditions=conditions)))
        assert ["stimulus" in page.text_content(part) for part in ("#curves", "#paragraph")] == [weight] * 2


def test_an_undirected_pair_is_one_association_everywhere(opened, capsys, tmp_path):
    edges = {"regulator": list("ABA"), "target": list("BAC"), "score": [2, 2, 1], "sign": [-1, -1, 1]}
    network = grnopt.ranked(pd.DataFrame(edges | {"direction": ["undirected", "undirected", "leads"]}))
    page = opened(result := grnopt.Result(tuple("ABC"), network, run={"data": [], "losses": {}}))
    assert page.text_content("h1").startswith("2 ranked edges")
    assert page.text_content("#drawn").startswith("2 edges")
    assert page.texts("#edge-table td:nth-child(2)") == ["moves against", "activates"]
    assert page.locator("#scene .head").count() == 1
    assert "associations" in page.text_content(".lead")
    page.search("B")
    assert (page.text_content("#regulators"), page.texts("#together .gene")) == ("None.", ["A"])
    show_summary(result, tmp_path)
    assert "of 2 scored edges" in capsys.readouterr().out


def test_an_unidentified_network_yields_to_the_responding_genes(opened, responding, capsys, tmp_path):
    page, genes = opened(responding), responding.responses
    count, best = (genes.module > 0).sum(), genes.iloc[0]
    assert page.text_content("h1").startswith(f"{count} of 300 genes respond")
    assert page.texts("section > h2")[0] == "Responses"
    assert page.text_content("#gene-table .gene") == best.symbol
    heat = page.saved("heat-map", "TSV").merge(responding.changes, on=["gene", "series", "time"])
    assert len(heat) == len(responding.changes)
    np.testing.assert_allclose(heat.change_x, heat.change_y, atol=0.005)

    module = responding.modules.iloc[0]
    assert module.regulators in page.text_content(".module")
    page.click(".module .more")
    assert page.saved("genes", "TSV").gene.tolist() == genes.gene[genes.module == 1].tolist()
    page.click("#heat-map image", position={"x": 5, "y": 1})
    assert "responds with module 1" in page.text_content("#gene")
    for name in (best.gene, best.symbol.lower()):
        page.search(name)
        assert page.text_content("#gene-name") == best.symbol

    show_summary(responding, tmp_path)
    said = capsys.readouterr().out
    assert f"The most significant: {best.symbol}" in said
    assert "scored edges" not in said


def test_activities_and_known_and_new_edges_are_shown(opened, regulons):
    page = opened(regulons)
    assert page.saved("activities", "TSV").values.tolist() == regulons.activities.values.tolist()
    assert page.locator("#activities .panels .band").count() == 1
    assert page.texts("#edge-table td:nth-child(6)") == ["prior, activity", "dynamics"]
    assert page.texts("#network-key span")[2:] == ["sign unknown", "new: not in the prior", "not measured"]
    page.select_option("#prior", "new")
    assert page.drawn() == [("R", "B")]
    page.click("#activities .gene")
    assert "not measured" in page.text_content("#gene")


def test_inputs_have_their_profiles_dose_responses_and_equations(opened, dosed):
    page, model = opened(dosed), dosed.model
    np.testing.assert_allclose(page.saved("inputs", "TSV").value, model.input_table().value)
    np.testing.assert_allclose(
        page.saved("dose-responses", "TSV").level, model.dose_responses().level, rtol=1e-4
    )
    assert page.texts("#perturbed option")[0] == "no drug"
    page.search("G1")
    assert "drug" in page.texts("#rate var")


def test_the_methods_paragraph_tells_what_was_done_and_cites_it(opened, responding, posed):
    page = opened(responding)
    assert "median of ratios [1]" in page.text_content("#paragraph")
    assert page.texts("#references li")[0].startswith("Anders and Huber")

    part = {
        "kind": "screen",
        "name": "mine",
        "procedure": "Edges were guessed.",
        "citation": "A 2020; B 2021",
    }
    result = posed("hill")
    result = replace(result, model=replace(result.model, solvers=("RK45",)), run={"parts": [part]})
    paragraph, references = methods_paragraph(result)
    assert ("Edges were guessed [1, 2]." in paragraph, references[:2]) == (True, ["A 2020", "B 2021"])
    assert ("RK45" in paragraph, "LSODA" in paragraph) == (True, False)


@pytest.mark.parametrize("kind", [object, "str", "string", "category"])
def test_a_table_s_genes_go_by_their_symbols_however_the_text_is_stored(kind):
    table = pd.DataFrame({"regulator": ["ENSG01"], "target": ["ENSG02"]}, dtype=kind)
    findings, symbols = grnopt.Findings(tables={"pairs": table}), {"ENSG01": "MYC", "ENSG02": "FOS"}
    result = grnopt.Result(tuple(symbols), grnopt.ranked(table), findings=findings, symbols=symbols)
    assert exhibits(result)[0].table.iloc[0].tolist() == ["MYC", "FOS"]
