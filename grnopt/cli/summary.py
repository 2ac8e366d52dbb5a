"""What `infer` says when it is done."""

from pathlib import Path
from typing import TYPE_CHECKING

from grnopt.cli.console import show, show_table

if TYPE_CHECKING:
    from grnopt import Result

TOP_EDGES = 10
SIGNS = {1: "activates", -1: "represses", 0: "affects"}


def show_summary(result: "Result", folder: Path) -> None:
    show("\n".join([*result.run["data"], *result.findings.notes]))
    top = result.network.head(TOP_EDGES)
    show(f"\nThe best {len(top)} of {len(result.network):,} scored edges:", "bold")
    show_table(
        ["regulator", "", "target", "probability" if result.run["probabilities"] else "score"],
        [(edge.regulator, SIGNS[edge.sign], edge.target, f"{edge.score:.2f}") for edge in top.itertuples()],
    )
    if errors := result.run["losses"]:
        fitted, free, flat = (
            "diverged" if errors[name] is None else f"{errors[name]:.1%}"
            for name in ("error", "free_running_error", "flat_error")
        )
        show("\nMean error, as a share of each gene's highest level:", "bold")
        show(f" {fitted} as fitted, {free} running free, {flat} for a flat line")
    for warning in result.findings.warnings:
        show(f"\n{warning}", "yellow")
    show(f"\nWrote {folder} in {result.run['timings']['total']:.1f} s.")
