"""What `infer` says when it is done."""

from pathlib import Path
from typing import TYPE_CHECKING

from grnopt.cli.console import show, show_table

if TYPE_CHECKING:
    from grnopt import Result

TOP = 10
TOP_MODULES = 5
TOP_REGULATORS = 3
ERRORS = {
    "error": "as fitted",
    "free_running_error": "running free: simulated from the starting levels alone",
    "rival_error": "for its rival, the best guess that uses no network",
    "held_out_error": "on held-out data",
    "held_out_rival_error": "for the rival on held-out data",
}


def show_summary(result: "Result", folder: Path) -> None:
    from grnopt.output.report.overview import Overview

    overview = Overview(result)
    show("\n".join(result.run["data"]))
    show(f"\n{overview.headline}.", "bold")
    show(overview.lead)
    if overview.responses_first:
        _show_responses(result)
    if len(overview.edges) or not overview.responses_first:
        _show_edges(result)
    if losses := result.run["losses"]:
        show("\nThe model's mean error, as a share of each gene's highest level:", "bold")
        show("\n".join(f"{_share(losses[key]):>6} {text}" for key, text in ERRORS.items() if key in losses))
    if result.intervals is not None:
        determined = result.intervals.determined
        show(f"The data determines {determined.sum():,} of the {len(determined):,} parameters.")
    show("\n".join(["", *(f"- {note}" for note in overview.notes)]))
    for warning in result.findings.warnings:
        show(f"\nWarning: {warning}", "yellow")
    show(f"\nOpen {folder / 'report.html'}.")


def _show_responses(result: "Result") -> None:
    assert result.modules is not None
    top = result.modules.head(TOP_MODULES)
    enriched = bool(top.regulons.any())
    show(
        f"\nThe largest {len(top)} of the modules:" if len(top) < len(result.modules) else "\nThe modules:",
        "bold",
    )
    rows = [
        (
            row.module,
            f"{row.genes:,}",
            f"{row.change:+.1f}",
            f"{row.onset:.3g}",
            f"{row.peak:.4g}",
            row.regulons if enriched else _first(row.regulators, row.candidates),
        )
        for row in top.itertuples()
    ]
    drivers = "enriched regulons" if enriched else "possible regulators"
    show_table(["module", "genes", "log2 change", "onset", "peak", drivers], rows)
    show(
        "A module's genes change in the same way. Its onset is the time halfway to its peak.\n"
        + (
            "An enriched regulon has more of its known targets in the module than chance would give."
            if enriched
            else "Any of the possible regulators would fit it: the data cannot tell them apart."
        )
    )


def _first(regulators: str, count: int) -> str:
    shown = regulators.split(", ")[:TOP_REGULATORS]
    return ", ".join(shown) + (f" and {count - len(shown):,} more" if count > len(shown) else "")


def _show_edges(result: "Result") -> None:
    from grnopt.output.appearance import effects, labels, links, score_name, score_text

    edges = links(result.network)
    top = edges.head(TOP)
    show(f"\nThe best {len(top)} of {len(edges):,} scored edges:", "bold")
    columns = {
        "regulator": labels(result, top.regulator),
        "": effects(top),
        "target": labels(result, top.target),
        score_name(result): [score_text(result, score) for score in top.score],
    } | ({"prior": top.prior} if "prior" in top else {})
    show_table(list(columns), zip(*columns.values(), strict=True))


def _share(error: float | None) -> str:
    return "diverged" if error is None else f"{error:.1%}"
