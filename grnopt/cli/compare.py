"""`grnopt compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import grnopt
from grnopt.cli.console import show, show_table
from grnopt.cli.interruption import carrying_on
from grnopt.cli.progress import progress_bars
from grnopt.errors import GrnoptError

if TYPE_CHECKING:
    from grnopt.comparison.standings import Comparison

#: A terminal has room for a few measures. The page has all.
HEADLINES = ("aupr", "chance", "confident_false", "loss", "held_out_error", "seconds")


def compare(
    study: Annotated[Path, Argument(metavar="STUDY.toml", help="The methods, data sets and seeds.")],
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The study's folder.")],
    jobs: Annotated[
        int | None, Option(metavar="N", help="How many cores to use: all unless you say.")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this dask scheduler.")] = None,
    retry_failed: Annotated[bool, Option("--retry-failed", help="Run again what failed before.")] = False,
    force: Annotated[bool, Option("--force", help="Run everything again.")] = False,
) -> None:
    """Compare methods over data sets and seeds.

    Only the runs that the folder lacks are run.
    """
    with carrying_on(), progress_bars() as progress:
        comparison = grnopt.compare(
            study,
            output,
            jobs=jobs,
            scheduler=scheduler,
            retry_failed=retry_failed,
            force=force,
            progress=progress,
        )
    _show_means(comparison)
    runs = comparison.runs
    failed = runs[runs.failure != ""]
    for method, rows in failed.groupby("method", sort=False):
        show(
            f"\n{method} failed in {len(rows)} runs, first on {rows.data.iloc[0]}: {rows.failure.iloc[0]}",
            "yellow",
        )
    if len(failed):
        show("--retry-failed runs those again.", "yellow")
    new = len(runs) - comparison.reused
    show(f"\nRan {new:,} runs, and reused {comparison.reused:,}. See {output / 'report.html'}.")
    if len(failed) == len(runs):
        raise GrnoptError("Every run failed.")


def _show_means(comparison: "Comparison") -> None:
    from grnopt.comparison.measures import arrow, number

    for group, verdict in comparison.verdicts.items():
        means, best = comparison.means(group), comparison.best(group)
        measures = [name for name in comparison.measures or HEADLINES if name in means]
        show(f"\n{group}", "bold")
        show_table(
            ["mean", *(name + arrow(name) for name in measures)],
            [
                [method, *(number(row[name]) + "*" * ((method, name) in best) for name in measures)]
                for method, row in means.iterrows()
            ],
        )
        show(verdict)
    show("\n↑ more is better, ↓ less is better, * the best.", "dim")
