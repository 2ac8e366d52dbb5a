"""What `infer` says when it is done."""

from pathlib import Path
from typing import TYPE_CHECKING

from grnopt.cli.console import show, show_table

if TYPE_CHECKING:
    from grnopt import Result

TOP_EDGES = 10
SIGNS = {1: "activates", -1: "represses", 0: "affects"}
FITTED = " {error} as fitted, {free_running_error} running free, {flat_error} for a flat line"
HELD_OUT = " {held_out_error} on held-out data, {held_out_flat_error} for a flat line"


def show_summary(result: "Result", folder: Path) -> None:
    show("\n".join([*result.run["data"], *result.findings.notes]))
    top = result.network.head(TOP_EDGES)
    show(f"\nThe best {len(top)} of {len(result.network):,} scored edges:", "bold")
    show_table(
        ["regulator", "", "target", "probability" if result.run["probabilities"] else "score"],
        [(edge.regulator, SIGNS[edge.sign], edge.target, f"{edge.score:.3f}") for edge in top.itertuples()],
    )
    if errors := {name: _share(value) for name, value in result.run["losses"].items()}:
        show("\nMean error, as a share of each gene's highest level:", "bold")
        show(FITTED.format_map(errors))
        if "held_out_error" in errors:
            show(HELD_OUT.format_map(errors))
    if result.intervals is not None:
        determined = result.intervals.determined
        show(f"The data determines {determined.sum():,} of the {len(determined):,} parameters.")
    for warning in result.findings.warnings:
        show(f"\n{warning}", "yellow")
    show(f"\nOpen {folder / 'report.html'}.")


def _share(error: float | None) -> str:
    return "diverged" if error is None else f"{error:.1%}"
