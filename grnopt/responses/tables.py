"""The tables of responding genes and of their modules."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import sparray

from grnopt.data.dataset import Dataset
from grnopt.data.units import Units, filled
from grnopt.data.wording import listed
from grnopt.responses.candidates import credible_set, enriched, followed
from grnopt.responses.means import LogMeans
from grnopt.responses.modules import modules_of, timing
from grnopt.responses.significance import false_discovery_rates, p_values

#: The network names a module's regulators if their edges to its genes have this mean probability.
SHARED = 0.25
NAMES_SHOWN = 12
MODULE_COLUMNS = [
    "module",
    "genes",
    "series",
    "change",
    "onset",
    "peak",
    "candidates",
    "regulators",
    "regulons",
]


@dataclass(frozen=True, eq=False)
class Responses:
    """Each gene's `fdr`, the `order` of the genes by significance, and how many lead it by `responding`."""

    logs: LogMeans
    fdr: np.ndarray
    order: np.ndarray
    responding: int

    @classmethod
    def of(cls, data: Dataset, threshold: float) -> "Responses":
        logs = LogMeans.of(data)
        p = p_values(logs)
        fdr = false_discovery_rates(p)
        order = np.lexsort((-np.fmax.reduce(np.abs(logs.changes)), p))
        return cls(logs, fdr, order, int((fdr <= threshold).sum()))

    @cached_property
    def names(self) -> np.ndarray:
        return np.array(self.logs.data.genes, dtype=object)

    @cached_property
    def module(self) -> np.ndarray:
        """Each gene's module, or 0 if it does not respond."""
        module, responders = np.zeros(len(self.fdr), dtype=int), self.order[: self.responding]
        module[responders] = modules_of(self.logs.changes[:, responders].T)
        return module

    def genes(self, constant: Sequence[str]) -> pd.DataFrame:
        """gene, change, fdr and module, most significant first, and last the genes that are `constant`."""
        changes = np.nan_to_num(self.logs.changes)
        largest = changes[np.abs(changes).argmax(axis=0), np.arange(len(self.fdr))]
        table = pd.DataFrame({"gene": self.names, "change": largest, "fdr": self.fdr, "module": self.module})
        flat = pd.DataFrame(
            {"gene": np.array(constant, dtype=object), "change": 0.0, "fdr": 1.0, "module": 0}
        )
        return pd.concat([table.iloc[self.order], flat], ignore_index=True)

    def changes(self) -> pd.DataFrame:
        """series, time, gene and the log2 fold `change` of each responding gene."""
        series, responders = self.logs.data.series, self.order[: self.responding]
        times = np.concatenate([part.times for part in series])
        names = np.repeat(
            np.array([part.name for part in series], dtype=object), [len(p.times) for p in series]
        )
        return pd.DataFrame(
            {
                "series": np.tile(names, len(responders)),
                "time": np.tile(times, len(responders)),
                "gene": np.repeat(self.names[responders], len(times)),
                "change": self.logs.changes[: len(times), responders].T.ravel().round(3),
            }
        )

    def modules(
        self,
        regulators: Collection[str],
        edges: pd.DataFrame | None,
        regulons: tuple[Sequence[str], sparray] | None,
    ) -> pd.DataFrame:
        """A row for each module, with its timing in the series where it moves most.

        Its regulators are those that the probable `edges` give it or, failing that, the responding
        `regulators` whose timing fits. `regulons` has names, and a matrix `[regulator, gene]`.
        """
        data, spans = self.logs.data, self.logs.spans
        courses = [
            filled(p.times, self.logs.changes[span]) for p, span in zip(data.series, spans, strict=True)
        ]
        changes = np.nan_to_num(np.vstack(courses))
        steps = np.concatenate([np.diff(part.times, prepend=part.times[0]) for part in data.series])
        offered = np.flatnonzero((self.module > 0) & pd.Index(self.names).isin(regulators))
        responses = followed(steps / Units.of(data).time, changes[:, offered])

        def shown(names: Sequence[str]) -> str:
            return listed((data.symbols.get(name, name) for name in names), NAMES_SHOWN)

        rows = []
        for number in range(1, self.module.max() + 1):
            members = self.module == number
            course = changes[:, members].mean(axis=1)
            span, part = max(
                zip(spans, data.series, strict=True), key=lambda pair: np.abs(course[pair[0]]).max()
            )
            # A module of one gene says nothing of that gene as its own regulator.
            others = ~members[offered] | (members.sum() > 1)
            candidates = [] if edges is None else _shared_regulators(edges, self.names[members])
            candidates = candidates or list(
                self.names[offered[others][credible_set(course, responses[..., others])]]
            )
            rich = [regulons[0][place] for place in enriched(members, regulons[1])] if regulons else []
            change = course[span][np.abs(course[span]).argmax()]
            when = timing(part.times, course[span])
            rows.append(
                (
                    number,
                    members.sum(),
                    part.name,
                    change,
                    *when,
                    len(candidates),
                    shown(candidates),
                    shown(rich),
                )
            )
        return pd.DataFrame(rows, columns=MODULE_COLUMNS)


def _shared_regulators(edges: pd.DataFrame, genes: np.ndarray) -> list[str]:
    shares = edges[edges.target.isin(genes)].groupby("regulator").score.sum() / len(genes)
    return list(shares[shares >= SHARED].sort_values(ascending=False, kind="stable").index)
