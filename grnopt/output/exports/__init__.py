"""The network in the forms that other tools read."""

from pathlib import Path

from grnopt.data.spreadsheet import protected
from grnopt.output.appearance import leading, usual_threshold
from grnopt.output.exports.graphs import to_networkx, write_graphml
from grnopt.results.result import ResultData

__all__ = ["to_networkx", "write_exports"]

#: DREAM's list holds the best this many edges. `network.tsv` has them all.
MOST_EDGES = 100_000


def write_exports(result: ResultData, folder: Path) -> None:
    """GraphML for Cytoscape, and DREAM's list: regulator, target and score, with no header."""
    best = result.network.head(MOST_EDGES)
    write_graphml(result, leading(result.network, usual_threshold(result)), folder / "network.graphml")
    listed = best[best.regulator != best.target]
    listed = listed[["regulator", "target"]].map(protected).assign(score=listed.score)
    listed.to_csv(folder / "dream.tsv", sep="\t", header=False, index=False, lineterminator="\n")
