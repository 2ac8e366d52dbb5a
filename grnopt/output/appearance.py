"""What the report, the plots and the terminal show alike."""

from collections import Counter
from collections.abc import Iterable
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np
import pandas as pd

from grnopt.interfaces.network import Network
from grnopt.results.result import ResultData

#: What an edge of each sign says.
EFFECTS = {
    "directed": {1: "activates", -1: "represses", 0: "affects"},
    "undirected": {1: "moves with", -1: "moves against", 0: "is linked to"},
}
#: Apart for colour-blind readers too.
COLOURS = {
    "activates": "#1769aa",
    "represses": "#d1501f",
    "affects": "#6b7480",
    "moves with": "#2f9e8f",
    "moves against": "#b0559f",
    "is linked to": "#a08a3c",
    "observed": "#1d2530",
    "fitted": "#0f9d7a",
    "free_running": "#8a4fc7",
    "predicted": "#d1501f",
    "other": "#b4bcc6",
}
SERIES_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
CURVES = {"observed": "observed", "fitted": "fitted", "free_running": "running free"}
#: Each kind of error, with the rival's that it is compared with, and its name.
ERRORS = {
    "error": ("rival_error", "as fitted"),
    "free_running_error": ("rival_error", "running free"),
    "held_out_error": ("held_out_rival_error", "held out"),
}
LIKELY = 0.5
#: Scores that only rank have no natural threshold, so a drawing starts with this many edges for each gene.
EDGES_PER_GENE = 1.5
#: A drawing with more edges than this cannot be read.
MOST_DRAWN = 300
#: Up to this many genes, those with no edge are drawn too.
FEW_GENES = 30
#: The fewest and the most edges that are held of a large network.
HELD = 20_000, 100_000


def score_name(result: ResultData) -> str:
    return "probability" if result.run.get("probabilities") else "score"


def score_text(result: ResultData, score: float) -> str:
    """Rounded down, so that no score seems to pass a threshold that it fails."""
    exact = Decimal(str(score))
    if result.run.get("probabilities"):
        return str(exact.quantize(Decimal("0.001"), ROUND_FLOOR))
    return f"{float(Context(3, ROUND_FLOOR).plus(exact)):g}"


def labels(result: ResultData, genes: Iterable[str]) -> list[str]:
    """Each gene's symbol if it has one, with its identifier if another gene has that symbol too."""
    shown = [(gene, result.symbols.get(gene) or gene) for gene in genes]
    uses = Counter(result.symbols.values())
    return [name if name == gene or uses[name] < 2 else f"{name} ({gene})" for gene, name in shown]


def is_undirected(edges: Network) -> pd.Series:
    return edges.direction == "undirected" if "direction" in edges else pd.Series(False, edges.index)


def links(network: Network) -> Network:
    """The edges, less the second of each undirected pair, which a network lists both ways."""
    pairs = network[is_undirected(network)]
    ends = pd.DataFrame(np.sort(pairs[["regulator", "target"]].to_numpy(), axis=1), pairs.index)
    return network.drop(index=pairs.index[ends.duplicated()]) if len(pairs) else network


def effects(edges: Network) -> pd.Series:
    directed, undirected = (edges.sign.map(words) for words in EFFECTS.values())
    return directed.mask(is_undirected(edges), undirected)


def usual_threshold(result: ResultData) -> float:
    """The least score of the edges that are drawn at first. Edges that a method has chosen are all drawn."""
    if result.run.get("probabilities") or result.network.empty:
        return LIKELY
    edges, genes = links(result.network), result.run.get("modelled", len(result.genes))
    chosen = "direction" in edges
    count = MOST_DRAWN if chosen else min(round(EDGES_PER_GENE * genes), MOST_DRAWN)
    return float(edges.score.head(count).min())


def leading(edges: Network, threshold: float) -> Network:
    """What a page or a graph file holds: the edges that pass, and the next, within `HELD`."""
    return edges.head(int(np.clip((edges.score >= threshold).sum() + 1, *HELD)))


def gene_errors(fit: pd.DataFrame, validation: pd.DataFrame | None) -> pd.DataFrame:
    """The fit's table, with each gene's mean errors on held-out data. One divergence makes them infinite."""
    if validation is not None:
        errors = _with_rival(validation)[["error", "rival_error"]].fillna(np.inf)
        fit = fit.join(errors.groupby(validation.gene).mean().add_prefix("held_out_"), on="gene")
    return _with_rival(fit)


def _with_rival(table: pd.DataFrame) -> pd.DataFrame:
    """In a result of format 1, the only rival is the flat line."""
    return table.assign(rival_error=table.get("rival_error", table.flat_error))
