"""A network is a table of edges, best first: regulator, target, score, sign, and any further columns."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from grnopt.errors import PluginError

Network: TypeAlias = pd.DataFrame
COLUMNS = ["regulator", "target", "score", "sign"]


def ranked(edges: pd.DataFrame) -> Network:
    """Put edges in order: by score, then by name. An edge scores 1 and has sign 0 unless it says."""
    signs = np.sign(np.nan_to_num(np.asarray(edges.get("sign", 0), dtype=float)))
    edges = edges.assign(score=edges.get("score", 1.0), sign=signs).astype({"score": float, "sign": int})
    edges = edges.sort_values(["score", "regulator", "target"], ascending=[False, True, True])
    return edges[COLUMNS + [name for name in edges if name not in COLUMNS]].reset_index(drop=True)


def among(edges: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """For each edge, whether the others have one with its regulator and target."""
    ours, theirs = (
        zip(each.regulator.tolist(), each.target.tolist(), strict=True) for each in (edges, others)
    )
    return np.fromiter(map(set(theirs).__contains__, ours), bool, len(edges))


def network_from_matrix(
    regulators: Sequence[str], targets: Sequence[str], score: np.ndarray, sign: np.ndarray
) -> Network:
    """The edges of `score[regulator, target]` that are above 0, without self-edges."""
    if not np.shape(score) == np.shape(sign) == (shape := (len(regulators), len(targets))):
        raise PluginError(
            f"Scores and signs must be [regulator, target], of shape {shape}, and are {np.shape(score)} and "
            f"{np.shape(sign)}."
        )
    row, column = np.nonzero(score > 0)
    edges = pd.DataFrame(
        {
            "regulator": np.array(regulators, dtype=object)[row],
            "target": np.array(targets, dtype=object)[column],
            "score": score[row, column],
            "sign": np.sign(sign[row, column]),
        }
    )
    return ranked(edges[edges.regulator != edges.target])
