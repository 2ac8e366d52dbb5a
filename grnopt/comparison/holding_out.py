"""Split a gold standard by its targets: some are given as the prior, and the others are scored."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from grnopt.errors import InputError
from grnopt.readers.files import grid_of


def read_groups(source: str | Path | Mapping[str, object]) -> dict[str, object]:
    """Each gene's group, from a table whose first two columns hold them."""
    if isinstance(source, Mapping):
        return dict(source)
    grid = grid_of(source)
    rows = np.arange(len(grid.text))
    if grid.text.shape[1] < 2:
        raise InputError(f"hold_out_groups: {grid.name} needs two columns, a gene and its group.")
    return {
        gene: group for gene, group in zip(grid.words(rows, 0), grid.words(rows, 1), strict=True) if group
    }


def held_out(gold: pd.DataFrame, share: float, groups: Mapping[str, object], seed: int) -> list[str]:
    """The targets to score. Each group is drawn with probability `share`, and one at least goes each way.

    A gene in no group is a group of its own.
    """
    targets = np.array(sorted(set(gold.target[gold.regulator != gold.target])), dtype=object)
    if groups and not groups.keys() & set(targets):
        raise InputError(
            "hold_out_groups names no target of the gold standard. Put genes in its first column."
        )
    group, names = pd.factorize(pd.Series([(gene in groups, groups.get(gene, gene)) for gene in targets]))
    if len(names) < 2:
        raise InputError("hold_out needs a gold standard with two targets, or two groups of them, at least.")
    draws = np.random.default_rng(seed).random(len(names))
    drawn = np.argsort(draws)[: np.clip((draws < share).sum(), 1, len(names) - 1)]
    return targets[np.isin(group, drawn)].tolist()
