"""What the report costs to write, and how quickly it answers in headless Chromium.

It measures default runs on DREAM4 and on a simulated genome, or else the result folders that are given.
"""

import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import best_seconds

import grnopt
from grnopt.output.report import write_report

PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def results():
    if folders := sys.argv[1:]:
        return map(grnopt.load, folders)
    genome = grnopt.datasets.load("rnaseq", genes=20_000, regulators=1200)
    runs = [(grnopt.datasets.load(f"dream4-{genes}-1").data, None) for genes in (10, 100)]
    runs += [(genome.data, None), (genome.data, genome.prior)]
    return (grnopt.infer(data, prior=prior) for data, prior in runs)


def answers(page, path, gene):
    """Seconds from each action until it is on the screen."""

    def opening():
        # The page would otherwise keep its view.
        page.goto("about:blank")
        page.goto(path.as_uri())

    def sliding():
        page.press("#threshold", "PageDown")

    def searching():
        page.fill("#search", gene)
        page.press("#search", "Enter")

    def painted(action):
        action()
        page.evaluate(PAINTED)

    return best_seconds(*(partial(painted, action) for action in (opening, sliding, searching)), rounds=2)


def main():
    print("genes  write s  share of the run  page MB  open s  slider s  search s")
    with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        path = Path(folder) / "report.html"
        for result in results():
            # A run writes its report once, so there is no warm-up.
            began = time.perf_counter()
            write_report(result, path.parent)
            seconds = time.perf_counter() - began
            opening, sliding, searching = answers(page, path, result.network.target[0])
            print(
                f"{len(result.genes):5}  {seconds:7.2f}  {seconds / result.run['timings']['total']:16.1%}  "
                f"{path.stat().st_size / 1e6:7.1f}  {opening:6.2f}  {sliding:8.2f}  {searching:8.2f}"
            )


if __name__ == "__main__":
    main()
