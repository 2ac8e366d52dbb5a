"""`grnopt suggest`."""

import json
import warnings
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import grnopt
from grnopt.cli.console import console, show, show_table

SHOWN_EDGES = 4


def suggest(
    folder: Annotated[Path, Argument(metavar="DIR", help="A result folder.")],
    count: Annotated[int, Option("-n", "--count", metavar="N", help="How many knockouts to rank.")] = 5,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every edge.")] = False,
) -> None:
    """Rank the knockouts that would tell the most about the network."""
    from grnopt.output.appearance import labels

    result = grnopt.load(folder)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        table = result.suggest(count)
    if as_json:
        keys = ("regulator", "target", "probability")
        edges = [[dict(zip(keys, edge, strict=True)) for edge in edges] for edges in table.edges]
        echo(json.dumps(table.assign(edges=edges).to_dict("records")))
    elif table.empty:
        show("No knockout is left that would decide an edge.")
    else:
        genes = [*table.gene, *(edge[1] for edges in table.edges for edge in edges[:SHOWN_EDGES])]
        label = dict(zip(genes, labels(result, genes), strict=True))
        rows = [
            (rank, label[row.gene], f"{row.bits:.2f}", _listed(row.edges, label))
            for rank, row in enumerate(table.itertuples(), 1)
        ]
        show_table(["", "knock out", "bits", "edges it would decide (probability now)"], rows)
        show("\nBits measure the doubt about a gene's targets: an edge of probability 0.5 counts one bit.")
        show("Measure each mutant at steady state, and add the table to `grnopt infer` with --knockouts.")
    for warning in table.attrs["warnings"]:
        console(stderr=as_json).print(f"Warning: {warning}", style="yellow", soft_wrap=True)


def _listed(edges: list[tuple[str, str, float]], label: dict[str, str]) -> str:
    shown = [
        f"{label[regulator]}->{label[target]} ({probability:.2g})"
        for regulator, target, probability in edges[:SHOWN_EDGES]
    ]
    return ", ".join(shown) + (f" and {len(edges) - SHOWN_EDGES:,} more" if len(edges) > SHOWN_EDGES else "")
