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
    """Score a network against a gold standard: AUPR, AUROC and sign accuracy.

    Only the pairs that the run's --regulators allowed count.
    """
    scores = grnopt.load(folder).score(gold, within_gold=within_gold)
    if as_json:
        echo(json.dumps(scores))
        return
    chance = {"aupr": f"  (chance {scores.pop('chance'):.3g})", "auroc": "  (chance 0.5)"}
    for name, value in scores.items():
        shown = "no signed edge in common" if value is None else f"{value:.3f}"
        show(f"{name:<14}{shown}{chance.get(name, '')}")
