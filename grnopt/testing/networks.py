"""What screens and methods hand back."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from grnopt.interfaces.findings import Findings
from grnopt.interfaces.network import COLUMNS, Network
from grnopt.testing.demands import require


def require_network(network: Network, genes: Sequence[str]) -> None:
    require(set(COLUMNS) <= set(network), f"A network needs the columns {', '.join(COLUMNS)}.")
    require({*network.regulator, *network.target} <= set(genes), "Its network names unknown genes.")
    require(not network.duplicated(["regulator", "target"]).any(), "Its network lists an edge twice.")
    require(
        (np.isfinite(network.score) & (network.score >= 0)).all(),
        "Scores must be finite and at least 0, which is the score of an absent pair.",
    )
    require(network.sign.isin([-1, 0, 1]).all(), "A sign must be 1, -1, or 0 for unknown.")


def require_findings(findings: Findings) -> None:
    require(
        all(isinstance(table, pd.DataFrame) for table in findings.tables.values()),
        "Its findings' tables must be DataFrames.",
    )
    require(
        all(map(callable, findings.figures.values())),
        "Its findings' figures must be functions that return a Matplotlib Figure.",
    )
