"""The user's prior as matrices over the genome."""

from collections.abc import Iterable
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

    regulators: pd.Index
    own: np.ndarray
    strength: csr_array
    sign: csr_array
    studied: np.ndarray

    @classmethod
    def of(
        cls, edges: pd.DataFrame, genes: pd.Index, others: Iterable[str], rng: np.random.Generator
    ) -> "Prior":
        """`others` are regulators to score, although they have no edges."""
        listed = edges.regulator.unique()
        names = pd.Index(sorted({*listed, *others}))
        places, shape = (
            (genes.get_indexer(edges.target), names.get_indexer(edges.regulator)),
            (len(genes), len(names)),
        )
        strength, sign = (
            csr_array((edges[name].to_numpy(np.float32), places), shape) for name in ("probability", "sign")
        )
        sign.eliminate_zeros()
        studied = (strength.sum(axis=1) > 0) | (
            rng.random(len(genes)) < np.exp(-((len(listed) / BROAD) ** 2))
        )
        return cls(names, genes.get_indexer(names), strength, sign, np.flatnonzero(studied))

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many targets each regulator has."""
        return (self.strength > 0).sum(axis=0).astype(np.float32)

    @cached_property
    def totals(self) -> np.ndarray:
        """The sum of each regulator's strengths."""
        return self.strength.sum(axis=0)

    @cached_property
    def squares(self) -> np.ndarray:
        return (self.strength**2).sum(axis=0)

    @cached_property
    def usual(self) -> float:
        """The mean strength of a listed edge."""
        return float(self.totals.sum() / self.sizes.sum())

    @cached_property
    def degrees(self) -> np.ndarray:
        """How many regulators each gene has."""
        return (self.strength > 0).sum(axis=1)

    @cached_property
    def effort(self) -> np.ndarray:
        """Each gene's degree over the mean one: some genes are studied more, or have longer promoters."""
        return np.where(self.degrees > 0, self.degrees / self.degrees[self.degrees > 0].mean(), 1)

    @cached_property
    def rates(self) -> np.ndarray:
        """The share of the studied genes that each regulator has."""
        return self.sizes / len(self.studied)

    def possible(self, genes: np.ndarray) -> np.ndarray:
        """All pairs `[gene, regulator]` but those of a gene with itself."""
        return genes[:, None] != self.own
