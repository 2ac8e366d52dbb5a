"""The network as a networkx graph, and as GraphML."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from xml.sax.saxutils import escape

from grnopt.interfaces.network import Network

if TYPE_CHECKING:
    from networkx import DiGraph

    from grnopt.results.result import Result

VERBS = {1: "activates", -1: "represses", 0: "affects"}


def to_networkx(result: "Result") -> "DiGraph":
    """Every gene, and every scored edge with the network's columns as its attributes."""
    import networkx

    graph = networkx.DiGraph()
    graph.add_nodes_from(result.genes)
    edges = result.network
    attributes = edges.drop(columns=["regulator", "target"]).to_dict("records")
    graph.add_edges_from(zip(edges.regulator, edges.target, attributes, strict=True))
    return graph


def write_graphml(genes: Sequence[str], edges: Network, path: Path) -> None:
    """Cytoscape labels nodes by `name`, and styles edges by `interaction`.

    Importing networkx takes longer than a small run takes to write all its files.
    """
    text = {gene: escape(gene, {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}) for gene in genes}
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '<key id="name" for="node" attr.name="name" attr.type="string"/>',
        '<key id="score" for="edge" attr.name="score" attr.type="double"/>',
        '<key id="sign" for="edge" attr.name="sign" attr.type="int"/>',
        '<key id="interaction" for="edge" attr.name="interaction" attr.type="string"/>',
        '<graph id="grnopt" edgedefault="directed">',
        *(f'<node id="{name}"><data key="name">{name}</data></node>' for name in text.values()),
        *(
            f'<edge source="{text[regulator]}" target="{text[target]}"><data key="score">{score}</data>'
            f'<data key="sign">{sign}</data><data key="interaction">{VERBS[sign]}</data></edge>'
            for regulator, target, score, sign in zip(
                edges.regulator, edges.target, edges.score, edges.sign, strict=True
            )
        ),
        "</graph>\n</graphml>\n",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")
