"""How well a network matches a gold standard."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnopt.data.names import aliases
from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.interfaces.network import Network
from grnopt.readers.edges import read_edges
from grnopt.readers.files import Tabular

PAIR = ["regulator", "target"]


def score(
    network: Network,
    gold: pd.DataFrame,
    genes: Sequence[str],
    *,
    within_gold: bool = False,
    regulators: Iterable[str] | None = None,
    targets: Iterable[str] | None = None,
) -> dict[str, float | None]:
    """AUPR and its value by chance, AUROC and sign accuracy, over pairs of `genes` without self-edges.

    `gold` lists the true edges, less any rows whose `probability` is 0. An absent pair scores 0, and
    ties are grouped. Only pairs from `regulators` to `targets` count, and both are `genes` by default. A
    regulator that is no gene, such as an input, counts if the gold standard names it. `within_gold` keeps
    only the gold standard's own regulators and targets. Sign accuracy is over the true edges that both
    tables sign, and None if there are none.
    """
    _require_columns(network, [*PAIR, "score"], "The network")
    _require_columns(gold, PAIR, "The gold standard")
    if pd.api.types.infer_dtype(network.score) in ("string", "mixed", "mixed-integer"):
        raise InputError('The network has text under "score". Give each edge a number, the best the highest.')
    return Pairs.of(gold, genes, within_gold, regulators, targets).score(network)


def read_gold(source: Tabular, names: Collection[str], symbols: Mapping[str, str]) -> pd.DataFrame:
    """The edges of a gold standard, in which an alias stands for each of the `names` that it means."""
    known = aliases(names, symbols)
    edges = read_edges(source, known=known)
    for end in PAIR:
        if any(known.get(name, [name]) != [name] for name in edges[end].unique()):
            edges = edges.assign(**{end: [known.get(name, [name]) for name in edges[end]]}).explode(end)
    return edges.drop_duplicates(PAIR, ignore_index=True)


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs that are judged, and the `true` edges among them."""

    regulators: frozenset[str]
    targets: frozenset[str]
    true: pd.DataFrame

    @classmethod
    def of(
        cls,
        gold: pd.DataFrame,
        genes: Iterable[str],
        within_gold: bool,
        regulators: Iterable[str] | None = None,
        targets: Iterable[str] | None = None,
    ) -> "Pairs":
        genes = frozenset(genes)
        sources = genes if regulators is None else frozenset(regulators)
        ends = genes if targets is None else genes.intersection(targets)
        true = _between(gold[gold.probability != 0] if "probability" in gold else gold, sources, genes)
        if within_gold:
            sources, ends = frozenset(true.regulator), ends.intersection(true.target)
        else:
            sources &= genes.union(gold.regulator)
        return cls(sources, ends, true[true.target.isin(ends)])

    def __len__(self) -> int:
        return len(self.regulators) * len(self.targets) - len(self.regulators & self.targets)

    def judged(self, network: Network) -> pd.DataFrame:
        """The network's edges among these pairs. `truth` is the true sign, or NaN for a false edge."""
        found = _between(network[network.score > 0], self.regulators, self.targets)
        found = found[[*PAIR, "score"]].assign(sign=found.get("sign", 0)).fillna({"sign": 0})
        return found.merge(self.true[PAIR].assign(truth=self.true.get("sign", 0)), how="left")

    def score(self, network: Network) -> dict[str, float | None]:
        true, pairs = len(self.true), len(self)
        if not 0 < true < pairs:
            raise InputError(
                f"The gold standard holds {true} of the {pairs} pairs of these regulators and targets, so a "
                "ranking cannot be scored. Check that it names the same genes as the data and --regulators."
            )
        found = self.judged(network)
        # Pairs that are not listed form one last tie, so no table of all pairs is needed.
        ties = found.groupby("score").truth.agg(["count", "size"])[::-1]
        hits = np.r_[0, ties["count"].cumsum(), true]
        calls = np.r_[0, ties["size"].cumsum(), pairs]
        signed = found[(found.sign != 0) & (found.truth.fillna(0) != 0)]
        return {
            "aupr": float(np.diff(hits / true) @ (hits[1:] / calls[1:])),
            "chance": true / pairs,
            "auroc": float(np.trapezoid(hits / true, (calls - hits) / (pairs - true))),
            "sign_accuracy": float((signed.sign == signed.truth).mean()) if len(signed) else None,
        }


def _require_columns(table: pd.DataFrame, names: list[str], what: str) -> None:
    if missing := [name for name in names if name not in table]:
        raise InputError(
            f"{what} lacks {quoted(missing)}. Give a table with the columns {quoted(names)}, "
            'and optionally "sign".'
        )


def _between(edges: pd.DataFrame, regulators: frozenset[str], targets: frozenset[str]) -> pd.DataFrame:
    kept = edges.regulator.isin(regulators) & edges.target.isin(targets) & (edges.regulator != edges.target)
    return edges[kept].drop_duplicates(PAIR)
