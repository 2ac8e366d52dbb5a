"""`grnopt score`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import grnopt
from grnopt.cli.console import show


def score(
    folder: Annotated[Path, Argument(metavar="DIR", help="A result folder.")],
    gold: Annotated[Path, Argument(help="The true edges.")],
    within_gold: Annotated[
        bool, Option("--within-gold", help="Keep only the gold standard's own regulators and targets.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score a network against a gold standard: AUPR, AUROC and sign accuracy."""
    scores = grnopt.load(folder).score(gold, within_gold=within_gold)
    if as_json:
        echo(json.dumps(scores))
        return
    for name, value in scores.items():
        show(f"{name:<14}{'no signed edge in common' if value is None else f'{value:.3f}'}")
