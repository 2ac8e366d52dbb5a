"""Who won, in words, on the console and on the page."""

import shutil

import numpy as np
import pandas as pd
import pytest

from grnopt.cli.compare import _show_means
from grnopt.comparison import COLUMNS
from grnopt.comparison.page import page
from grnopt.comparison.standings import Comparison
from grnopt.comparison.statistics import paired_tests, summarised
from grnopt.comparison.study import Study

RISING = np.arange(8) / 100


def compared(seeds=8, objectives=("sse", "sse", "sse"), **auprs):
    """The later a method is named, the lower its loss."""
    rows = [
        {
            "method": name,
            "seed": seed,
            "aupr": np.resize(values, seeds)[seed],
            "loss": 9.0 - k,
            "objective": o,
        }
        for k, ((name, values), o) in enumerate(zip(auprs.items(), objectives, strict=False))
        for seed in range(seeds)
    ]
    runs = pd.DataFrame(rows).reindex(columns=["method", "seed", *COLUMNS])
    runs = runs.assign(group="g", data="g", chance=0.1, failure="")
    measures = ["aupr", "chance", "loss"]
    curves = pd.DataFrame(columns=["group"])
    return Comparison(runs, summarised(runs, measures), paired_tests(runs, measures), curves, 0)


@pytest.mark.parametrize(
    ("comparison", "words"),
    [
        (compared(a=0.3 + RISING, b=0.5 + 2 * RISING), "b wins on AUPR, with 0.570 against 0.335 for a"),
        (compared(a=0.3 + RISING, b=0.5 + 2 * RISING), "(corrected P at most 0.0078, over 8 seeds)"),
        (compared(a=0.3, b=0.5), "not sure: each gives the same at every seed, which is one observation"),
        (compared(6, a=RISING, b=0.1 + RISING, c=0.2 + RISING), "needs 7 seeds at least, and there are 6"),
        (compared(a=[0.1, 0.9], b=[0.8, 0.3]), "b leads on AUPR, with 0.550 against 0.500 for a, but"),
        (compared(a=0.5, b=0.5), "a and b tie on AUPR: 0.500. Chance gives 0.100."),
        (compared(1, a=0.3, b=0.5), "one observation cannot be tested"),
    ],
)
def test_the_verdict_says_who_won_and_how_surely(comparison, words):
    assert words in comparison.verdicts["g"]


def test_losses_under_different_objectives_have_no_best():
    assert compared(objectives=("sse", "sparse"), a=0.5, b=0.3).best("g") == {("a", "aupr")}


def test_the_console_shows_the_loss_and_marks_the_best(capsys):
    _show_means(compared(a=0.5, b=0.3))
    assert [line.split() for line in capsys.readouterr().out.splitlines()[2:5]] == [
        ["mean", "aupr", "↑", "chance", "loss", "↓"],
        ["a", "0.500*", "0.100", "9.00"],
        ["b", "0.300", "0.100", "8.00*"],
    ]


def test_the_page_opens_with_the_winner_and_marks_the_best_values_and_the_better_way():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install chromium")
    comparison = compared(a=0.5 + 2 * RISING, b=0.3 + RISING)
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        tab = browser.new_page(viewport={"width": 390, "height": 700}, offline=True)
        tab.set_content(page(comparison, Study("A study", None)), timeout=180_000)
        verdict, table = tab.locator(".verdict"), tab.locator("table").first
        assert "a wins on AUPR" in verdict.inner_text()
        assert verdict.bounding_box()["y"] < 350
        assert table.locator("th").all_inner_texts() == ["Method", "AUPR\xa0↑", "Chance", "Loss\xa0↓"]
        bold = "cells => cells.filter(c => getComputedStyle(c).fontWeight > 500).map(c => c.innerText)"
        assert [text.split()[0] for text in table.locator("td").evaluate_all(bold)] == ["0.570", "8.00"]
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
