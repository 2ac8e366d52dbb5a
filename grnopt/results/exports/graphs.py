"""The network as a networkx graph, and as GraphML."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from grnopt.interfaces.network import Network
from grnopt.results.appearance import VERBS
from grnopt.results.markup import xml_text

if TYPE_CHECKING:
    from networkx import DiGraph

    from grnopt.results.result import Result

TYPES = {"f": "double", "i": "int", "b": "boolean"}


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
    text = {gene: xml_text(gene) for gene in genes}
    columns = edges.drop(columns=["regulator", "target"]).assign(interaction=edges.sign.map(VERBS))
    keys, rows = [], [""] * len(edges)
    for label, column in columns.items():
        key, kind = xml_text(str(label)), TYPES.get(column.dtype.kind, "string")
        keys.append(f'<key id="edge-{key}" for="edge" attr.name="{key}" attr.type="{kind}"/>')
        rows = [
            f'{row}<data key="edge-{key}">{_spelt(value)}</data>' if known else row
            for row, value, known in zip(rows, column.tolist(), column.notna(), strict=True)
        ]
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '<key id="name" for="node" attr.name="name" attr.type="string"/>',
        *keys,
        '<graph id="grnopt" edgedefault="directed">',
        *(f'<node id="{name}"><data key="name">{name}</data></node>' for name in text.values()),
        *(
            f'<edge source="{text[regulator]}" target="{text[target]}">{row}</edge>'
            for regulator, target, row in zip(edges.regulator, edges.target, rows, strict=True)
        ),
        "</graph>\n</graphml>\n",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")


def _spelt(value: object) -> str:
    """As Java reads it."""
    if isinstance(value, float):
        return repr(value).replace("inf", "Infinity")
    return str(value).lower() if isinstance(value, int) else xml_text(str(value))
