"""What the user's regulators and prior require (1), forbid (-1) or leave to the data (0)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnopt import Dataset, Knowledge

RULES = {"required": 1, "forbidden": -1}


@dataclass(frozen=True, eq=False)
class Constraints:
    """Only the first `regulators` genes regulate, and the first `inputs` of those are no targets.

    `table` gives rule and sign by regulator and target.
    """

    regulators: int
    inputs: int
    table: pd.DataFrame
    #: The prior's rows that are uncertain.
    unused: int

    @classmethod
    def of(cls, data: Dataset, knowledge: Knowledge, inputs: int) -> "Constraints":
        columns = ["regulator", "target", "sign", "probability", "rule"]
        prior = pd.DataFrame(columns=columns) if knowledge.prior is None else knowledge.prior
        # MICORPS cannot weigh a probability, but an edge that is stated for certain is a rule.
        rule = prior.rule.map(RULES).fillna(prior.probability.map({1.0: 1, 0.0: -1}))
        ends = {end: prior[end].map(data.index) for end in columns[:2]}
        table = pd.DataFrame(ends | {"rule": rule, "sign": prior.sign}).dropna().astype(int)
        table = table[table.regulator != table.target].set_index(columns[:2])
        return cls(len({*knowledge.regulators, *data.genes[:inputs]}), inputs, table, int(rule.isna().sum()))

    def for_edges(self, regulator: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each edge's rule, and its known sign or 0."""
        rule, sign = (
            self.table.reindex(pd.MultiIndex.from_arrays([regulator, target]), fill_value=0).to_numpy().T
        )
        return np.where(
            (rule == 0) & ((regulator >= self.regulators) | (target < self.inputs)), -1, rule
        ), sign

    def for_pairs(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """A pair is required if either direction is, and forbidden if both are."""
        return np.maximum(self.for_edges(first, second)[0], self.for_edges(second, first)[0])

    def required_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        edges = self.table.index[self.table.rule > 0].to_frame().to_numpy(np.int32)
        first, second = np.unique(np.sort(edges), axis=0).T.copy()
        return first, second
