"""The page, in headless Chromium. Every test fails on a console message, a dialog or a request."""

import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnopt
from grnopt.output.report import page as report_html
from grnopt.output.report.overview import checks, headline

DRAWN = """graph.edges().map(edge =>
    [edge.source(), edge.target()].map(node => genes[node.id()]).concat(edge.style("target-arrow-shape")))"""
#: The equation as it is typeset, turned into Python.
AS_PYTHON = """function python(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.tagName === "VAR")
        return `${node.lastChild.tagName ? "p" : "x"}[${genes.indexOf(node.firstChild.data)}]`;
    const parts = [...node.childNodes].map(python);
    if (node.className === "fraction") return `((${parts[0]})/(${parts[1]}))`;
    return node.tagName === "SUP" ? `**(${parts.join("")})` : parts.join("");
}"""


@pytest.fixture(scope="module")
def tab():
    """One tab for all tests, since a new one costs more than a page does."""
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        try:
            launched = driver.chromium.launch(executable_path=shutil.which("chromium"))
        except playwright.Error:
            pytest.skip("install chromium")
        page = launched.new_page(viewport={"width": 1300, "height": 1100}, offline=True)
        # A busy machine is no failure.
        page.set_default_timeout(180_000)
        yield page
        launched.close()


@pytest.fixture
def opened(tab, tmp_path):
    path, trouble = tmp_path / "page.html", []
    listeners = {
        event: lambda what: trouble.append(str(what)) for event in ("console", "pageerror", "dialog")
    }
    listeners["request"] = lambda r: r.url.startswith((path.as_uri(), "data:")) or trouble.append(r.url)
    for event, listener in listeners.items():
        tab.on(event, listener)

    def show(shown):
        path.write_text(shown if isinstance(shown, str) else report_html(shown), encoding="utf-8")
        tab.goto(path.as_uri())
        return tab

    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def search(page, name):
    page.fill("#search", name)
    page.press("#search", "Enter")


def slide(page, value):
    page.fill("#threshold", str(value))
    page.evaluate("new Promise(requestAnimationFrame)")


def test_the_slider_search_and_click_work(opened, inferred):
    result, folder = inferred
    page, network = opened((folder / "report.html").read_text("utf-8")), result.network
    for threshold in (0.5, 0.9, 0.1):
        if threshold != 0.5:
            slide(page, threshold)
        edges = network[network.score >= threshold]
        heads = edges.sign.map({1: "triangle", -1: "tee", 0: "circle"})
        assert page.evaluate(DRAWN) == list(map(list, zip(edges.regulator, edges.target, heads, strict=True)))

    for gene in result.genes:
        search(page, gene)
        assert page.text_content("#gene-name") == gene
        best = network[network.target == gene].regulator.iloc[0]
        assert page.locator("#regulators button").first.text_content() == best
    page.fill("#search", "LEX")
    assert page.locator("#matches button").all_text_contents() == ["lex-A", "lex_A"]
    page.fill("#search", "nobody")
    assert page.text_content("#matches") == "No such gene"

    place = page.evaluate("graph.getElementById(String(genes.indexOf('=1+1'))).renderedPosition()")
    page.click("#graph", position=place)
    assert page.text_content("#gene-name") == "=1+1"
    page.check("#neighbours")
    assert all("=1+1" in edge for edge in page.evaluate(DRAWN))
    with page.expect_download() as download:
        page.click("#picture")
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
    assert page.locator("img").count() == 0


def test_the_table_sorts_filters_and_turns_pages(opened, inferred):
    network, page = inferred[0].network, opened(inferred[0])

    def column(number):
        return page.locator(f"#edge-table td:nth-child({number})").all_text_contents()

    page.click("#edge-pages [aria-label=Next]")
    assert column(1) == list(network.regulator[15:30])
    page.click("#edge-table th >> text=probability")
    assert column(3) == list(network.target[::-1][:15])
    page.fill("#edge-filter", "β")
    assert len(column(1)) == ((network.regulator == "2 β") | (network.target == "2 β")).sum()
    page.click("#edge-table th >> text=effect")
    assert column(2) == sorted(column(2), key=["activates", "affects", "represses"].index)


def test_validation_intervals_and_the_command_are_shown(opened, inferred):
    result, page = inferred[0], opened(inferred[0])
    assert f"{result.validation.error.mean():.1%} error" in page.text_content(".checks")
    assert "Each gene, held out" in page.text_content("#diagnostics")
    assert shlex.split(page.text_content("#command")) == result.run["command"]
    assert all(line in page.text_content("#input") for line in result.run["data"])

    value = result.parameters.value
    intervals = result.parameters.assign(lower=value / 2, upper=np.inf, determined=value.index != 0)
    page = opened(replace(result, intervals=intervals))
    search(page, intervals.target[0])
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
    search(page, "=1+1")
    assert page.locator("#gene circle").count() == curves[curves.gene == "=1+1"].observed.count() == 21
    search(page, "__proto__")
    assert "None was fitted" in page.text_content("#gene")


def test_a_plugins_additions_stay_text_and_images(opened, posed, names):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>alert(1)</script></svg>'
    findings = grnopt.Findings(names[:1], names[:1], {"<i>": pd.DataFrame({names[0]: [names[0], [1, 2]]})})
    network = posed("hill").network.assign(**{names[0]: names[0], "gene": "x", "delay": np.nan})
    page = opened(replace(posed("hill"), network=network, findings=findings, stored_figures={names[0]: svg}))
    assert page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)") == [9]
    for place in (".warning", ".notes", "#added th", "#added td", "#edge-table td:nth-child(5)"):
        assert page.text_content(place) == names[0]


def test_a_genome_is_drawn_in_part_and_every_gene_can_be_found(opened):
    rng, genes = np.random.default_rng(0), np.array([f"g{k}" for k in range(5000)], dtype=object)
    ends = {
        "regulator": genes[rng.integers(0, 200, 60_000)],
        "target": genes[rng.integers(200, 5000, 60_000)],
    }
    edges = pd.DataFrame(ends | {"score": rng.random(60_000), "sign": 1}).drop_duplicates(list(ends))
    result = grnopt.Result(tuple(genes), grnopt.ranked(edges), run={"probabilities": True})
    page = opened(result)
    assert len(page.evaluate(DRAWN)) == 300
    assert re.match("The best 300 of at least", page.text_content("#drawn"))
    weakest = result.network.groupby("target").score.max().idxmin()
    search(page, weakest)
    slide(page, 0)
    assert {target for _, target, _ in page.evaluate(DRAWN)} == {weakest}


@pytest.mark.parametrize("probabilities", [True, False])
def test_a_result_with_no_edge_says_so(opened, probabilities):
    edges = grnopt.ranked(pd.DataFrame({"regulator": [], "target": []}))
    page = opened(grnopt.Result(("A", "B"), edges, run={"probabilities": probabilities}))
    assert page.text_content("h1").startswith("No ")
    search(page, "A")
    assert page.text_content("#regulators") == "None."


def test_a_notebook_shows_the_summary_and_a_working_report(opened, inferred):
    result = inferred[0]
    page = opened(f'<meta charset="utf-8"><link rel="icon" href="data:,">{result._repr_html_()}')
    assert page.text_content("h3") == headline(result)
    assert page.locator("td").first.text_content() == result.network.regulator[0]
    page.click("summary")
    search(page.frames[1], "=1+1")
    assert page.frames[1].text_content("#gene-name") == "=1+1"
    box = page.frames[1].evaluate("graph.nodes().renderedBoundingBox()")
    assert box["x1"] >= 0 and 200 < box["x2"] <= page.frames[1].evaluate("graph.width()")


@pytest.mark.parametrize(("error", "grade"), [(0.02, "good"), (0.09, "fair"), (0.1, "poor"), (None, "poor")])
def test_an_error_is_graded_against_the_flat_line(posed, error, grade):
    result = replace(posed("hill"), run={"losses": {"free_running_error": error, "flat_error": 0.1}})
    assert [check.grade for check in checks(result)] == ["unknown", grade, "unknown"]


def test_writing_a_result_imports_no_slow_library(inferred, tmp_path):
    code = (
        "import sys, grnopt; grnopt.load(sys.argv[1]).save(sys.argv[2]);"
        "assert not {'matplotlib', 'libsbml', 'networkx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, inferred[1], tmp_path], check=True)
