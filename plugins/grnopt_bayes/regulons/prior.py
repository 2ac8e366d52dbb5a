"""The user's prior as matrices over the genome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

#: A prior of many regulators is silent on genes that nobody studied. One of far fewer than this is silent
#: on genes that others regulate, and those are then examples of what is not a target.
BROAD = 8


@dataclass(frozen=True, eq=False)
class Prior:
    """`strength[gene, regulator]` is a listed edge's probability, and `sign` its sign if it has one.

    `own[regulator]` is the regulator's gene, or -1. The `studied` genes are those to learn from.
    """

    regulators: np.ndarray
    own: np.ndarray
    strength: csr_array
    sign: csr_array
    studied: np.ndarray

    @classmethod
    def of(cls, edges: pd.DataFrame, genes: pd.Index, rng: np.random.Generator) -> "Prior":
        regulator, names = pd.factorize(edges.regulator.to_numpy(object), sort=True)
        places, shape = (genes.get_indexer(edges.target), regulator), (len(genes), len(names))
        strength, sign = (
            csr_array((edges[name].to_numpy(np.float32), places), shape) for name in ("probability", "sign")
        )
        studied = (strength.sum(axis=1) > 0) | (rng.random(len(genes)) < np.exp(-((len(names) / BROAD) ** 2)))
        return cls(names, genes.get_indexer(names), strength, sign, np.flatnonzero(studied))

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many targets each regulator has."""
        return (self.strength > 0).sum(axis=0).astype(np.float32)

    @cached_property
    def totals(self) -> np.ndarray:
        """The same, with each target counted by its strength."""
        return self.strength.sum(axis=0)
