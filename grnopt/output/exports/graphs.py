"""The network as a networkx graph, and as GraphML."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from grnopt.interfaces.network import Network
from grnopt.output.appearance import effects, labels
from grnopt.output.markup import xml_text
from grnopt.results.result import ResultData

if TYPE_CHECKING:
    from networkx import DiGraph

#: GraphML's type for each kind of column, and a value as Java reads it.
TYPES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "f": ("double", lambda value: f"{value:.9g}".replace("inf", "Infinity")),
    "i": ("int", str),
    "b": ("boolean", lambda value: str(value).lower()),
}
TEXT = ("string", lambda value: xml_text(str(value)))


def to_networkx(result: ResultData) -> "DiGraph":
    """Every gene with its symbol and response, and every scored edge with the network's columns."""
    import networkx

    graph, edges = networkx.DiGraph(), result.network
    for node, values in _nodes(result).to_dict("index").items():
        graph.add_node(node, **{name: value for name, value in values.items() if not pd.isna(value)})
    attributes = edges.drop(columns=["regulator", "target"]).to_dict("records")
    graph.add_edges_from(zip(edges.regulator, edges.target, attributes, strict=True))
    return graph


def write_graphml(result: ResultData, edges: Network, path: Path) -> None:
    """Cytoscape labels nodes by `name`, and styles edges by `interaction`.

    Importing networkx takes longer than a small run takes to write all its files.
    """
    nodes = _nodes(result)
    nodes.insert(0, "name", labels(result, nodes.index))
    if result.symbols:
        nodes.insert(1, "gene", nodes.index)
    text = {node: xml_text(node) for node in nodes.index}
    node_keys, node_data = _attributes(nodes, "node")
    columns = edges.drop(columns=["regulator", "target"]).assign(interaction=effects(edges))
    edge_keys, edge_data = _attributes(columns, "edge")
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *node_keys,
        *edge_keys,
        '<graph id="grnopt" edgedefault="directed">',
        *(f'<node id="{name}">{data}</node>' for name, data in zip(text.values(), node_data, strict=True)),
        *(
            f'<edge source="{text[regulator]}" target="{text[target]}">{data}</edge>'
            for regulator, target, data in zip(edges.regulator, edges.target, edge_data, strict=True)
        ),
        "</graph>\n</graphml>\n",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")


def _nodes(result: ResultData) -> pd.DataFrame:
    """The genes, and then the regulators that are none: inputs, and those that were not measured."""
    nodes = pd.DataFrame(index=list(dict.fromkeys([*result.genes, *result.network.regulator.unique()])))
    if result.symbols:
        nodes["symbol"] = nodes.index.map(result.symbols.get)
    if result.responses is not None:
        responses = result.responses.set_index("gene")[["change", "fdr", "module"]]
        nodes = nodes.join(responses.astype({"module": "Int64"}))
    return nodes


def _attributes(table: pd.DataFrame, kind: str) -> tuple[list[str], list[str]]:
    """The keys of the table's columns, and each row's data."""
    keys, cells = [], []
    for number, (label, column) in enumerate(table.items()):
        key, (form, spelling) = f"{kind[0]}{number}", TYPES.get(column.dtype.kind, TEXT)
        keys.append(f'<key id="{key}" for="{kind}" attr.name="{xml_text(str(label))}" attr.type="{form}"/>')
        cells.append(_cells(column, f'<data key="{key}">', spelling))
    return keys, list(map("".join, zip(*cells, strict=True)))


def _cells(column: pd.Series, tag: str, spelling: Callable[[Any], str]) -> np.ndarray:
    """Each distinct value is spelt once. A gap has the code -1, and gets no element."""
    codes, values = pd.factorize(column.map(str, na_action="ignore") if column.dtype == object else column)
    elements = [*(f"{tag}{spelling(value)}</data>" for value in values.tolist()), ""]
    return np.array(elements, dtype=object)[codes]
