"""The network as a networkx graph, and as GraphML."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from grnopt.interfaces.network import Network
from grnopt.output.appearance import VERBS
from grnopt.output.markup import xml_text

if TYPE_CHECKING:
    from networkx import DiGraph

from grnopt.results.result import ResultData

#: GraphML's type for each kind of column, and a value as Java reads it.
TYPES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "f": ("double", lambda value: f"{value:.9g}".replace("inf", "Infinity")),
    "i": ("int", str),
    "b": ("boolean", lambda value: str(value).lower()),
}
TEXT = ("string", lambda value: xml_text(str(value)))


def to_networkx(result: ResultData) -> "DiGraph":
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
    keys, cells = [], []
    for key, (label, column) in enumerate(columns.items()):
        kind, spelling = TYPES.get(column.dtype.kind, TEXT)
        keys.append(f'<key id="e{key}" for="edge" attr.name="{xml_text(str(label))}" attr.type="{kind}"/>')
        cells.append(_cells(column, f'<data key="e{key}">', spelling))
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '<key id="name" for="node" attr.name="name" attr.type="string"/>',
        *keys,
        '<graph id="grnopt" edgedefault="directed">',
        *(f'<node id="{name}"><data key="name">{name}</data></node>' for name in text.values()),
        *(
            f'<edge source="{text[regulator]}" target="{text[target]}">{"".join(row)}</edge>'
            for regulator, target, *row in zip(edges.regulator, edges.target, *cells, strict=True)
        ),
        "</graph>\n</graphml>\n",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")


def _cells(column: pd.Series, tag: str, spelling: Callable[[Any], str]) -> np.ndarray:
    """Each distinct value is spelt once. A gap has the code -1, and gets no element."""
    codes, values = pd.factorize(column.map(str, na_action="ignore") if column.dtype == object else column)
    return np.array([*(f"{tag}{spelling(value)}</data>" for value in values.tolist()), ""], dtype=object)[
        codes
    ]
