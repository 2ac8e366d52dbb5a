"""Headless Chromium. Every test fails on a console message, a dialog or a request."""

import shutil
from functools import cache
from io import BytesIO
from xml.etree import ElementTree

import pandas as pd
import pytest

from grnopt.output.report import page as report_html

html_of = cache(report_html)


class Reader:
    """A Playwright page, with what a reader does on it."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def search(self, name):
        self.fill("#search", name)
        self.press("#search", "Enter")

    def slide(self, value):
        self.fill("#threshold", str(value))
        self.evaluate("new Promise(requestAnimationFrame)")

    def texts(self, selector):
        return self.locator(selector).all_text_contents()

    def drawn(self):
        """The regulator and target of each edge in the picture."""
        ends = "nodes => nodes.map(({__data__: edge}) => [names[edge.regulator], names[edge.target]])"
        return list(map(tuple, self.eval_on_selector_all("#scene .edge", ends)))

    def focused(self):
        return self.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent")

    def saved(self, name, kind):
        with self.expect_download() as download:
            self.click(f"[aria-label='Save {name} as {kind}']")
        content = download.value.path().read_bytes()
        if kind == "TSV":
            return pd.read_csv(BytesIO(content), sep="\t", keep_default_na=False)
        return ElementTree.fromstring(content) if kind == "SVG" else content


@pytest.fixture(scope="module")
def tab():
    """One tab for many tests, since a new one costs more than a page does."""
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        try:
            launched = driver.chromium.launch(executable_path=shutil.which("chromium"))
        except playwright.Error:
            pytest.skip("install chromium")
        page = launched.new_page(offline=True)
        # A busy machine is no failure.
        page.set_default_timeout(60_000)
        yield page
        launched.close()


@pytest.fixture
def opened(tab, tmp_path):
    path, trouble = tmp_path / "page.html", []
    listeners = {
        event: lambda what: trouble.append(str(what)) for event in ("console", "pageerror", "dialog")
    }
    listeners["request"] = lambda r: (
        r.url.startswith((path.as_uri(), "data:", "blob:")) or trouble.append(r.url)
    )
    for event, listener in listeners.items():
        tab.on(event, listener)

    def show(shown, width=1300):
        path.write_text(shown if isinstance(shown, str) else html_of(shown), encoding="utf-8")
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri())
        return Reader(tab)

    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []
