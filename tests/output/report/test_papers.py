"""The pages of the methods from papers lead with their finding, and agree with themselves."""

import re

import pytest

import grnopt

DATA = grnopt.datasets.simulate_hill(genes=5, series=3, times=12).data
QUICK = {
    "pio": {"ga-pso.generations": 30, "ga-pso.population": 32, "m-mpsa.draws": 30},
    "hill-nsga2": {"nsga2.generations": 10, "nsga2.population": 32},
    "micorps": {},
}


@pytest.fixture
def read(opened):
    def text_of(method):
        result = grnopt.infer(DATA, method=method, options=QUICK[method], jobs=1)
        page = opened(result)
        added = result.findings.tables.keys() | result.findings.figures.keys()
        assert added <= result.findings.captions.keys()
        return result, page, page.inner_text("body")

    return text_of


def main_finding(text):
    return text.split("Main finding")[2].strip().splitlines()[0]


def test_pio_leads_with_the_papers_diagram_and_prints_no_diverged_loss(read):
    _, _, text = read("pio")
    assert main_finding(text) == "The most sensitive regulations"
    assert "That does not make their values known" in text
    assert not re.search(r"e\+(2\d|3\d)", text)
    assert "Hsiao and Lee 2014" in text


def test_micorps_calls_its_links_associations_and_counts_them_once(read):
    result, page, text = read("micorps")
    pairs = {frozenset(ends) for ends in zip(result.network.regulator, result.network.target, strict=True)}
    assert main_finding(text) == "The strongest associations"
    assert f"need not be regulation: {len(pairs)} of the 10 pairs" in text
    assert page.inner_text("h1").startswith(f"{len(pairs)} ")
    assert len(page.drawn()) == len(pairs)


def test_hill_nsga2_leads_with_the_signs_that_it_counts(read):
    _, page, text = read("hill-nsga2")
    assert main_finding(text) == "The sign of each connection"
    counted = re.search(r"Signs: (\d+) activating, (\d+) repressing, and (\d+) that", text).groups()
    cells = page.texts("td")
    assert [cells.count(word) for word in ("activating", "repressing", "unclear")] == list(map(int, counted))
    assert "points to a stimulus" not in text
