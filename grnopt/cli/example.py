"""`grnopt example`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import grnopt
from grnopt.cli.console import show
from grnopt.errors import InputError


def example(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write it.")] = Path("example"),
    rnaseq: Annotated[
        bool, Option("--rnaseq", help="Write RNA-seq counts, a sample sheet and a prior.")
    ] = False,
) -> None:
    """Simulate a small network to try: its time courses, and its true edges."""
    from grnopt.data.spreadsheet import write_table

    if rnaseq:
        paths = grnopt.datasets.simulate_rnaseq().write(folder)
        show(f"Wrote {', '.join(map(str, paths))}.")
        return
    course, truth = folder / "course.csv", folder / "truth.tsv"
    if course.exists() or truth.exists():
        raise InputError(f"{folder} already holds {course.name} or {truth.name}. Give another folder.")
    simulated = grnopt.datasets.example()
    wide = simulated.data.tidy().pivot_table("value", ["series", "time"], "gene", sort=False)
    folder.mkdir(parents=True, exist_ok=True)
    write_table(wide.round(4).reset_index(), course, separator=",")
    write_table(simulated.network[["regulator", "target", "sign"]], truth)
    show(f"Wrote {course} and {truth}.")
