"""The network: an arrow activates, and a bar represses."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

from grnopt.data.wording import counted
from grnopt.interfaces.network import Network
from grnopt.output.appearance import COLOURS, FEW_GENES, MOST_DRAWN, VERBS
from grnopt.output.plots.canvas import literal, new_figure

HEADS = {1: "-|>", -1: "|-|,widthA=0,widthB=0.35", 0: "->"}
LINES = {1: "-", -1: "-", 0: "--"}
#: Distances follow the paths between genes up to this many steps, so that separate groups stay near.
FARTHEST = 6


def draw_network(edges: Network, genes: Sequence[str], rule: str) -> Figure:
    undirected = edges.get("direction", "") == "undirected"
    edges = edges.assign(undirected=undirected)[~(undirected & (edges.regulator > edges.target))]
    drawn = edges.head(MOST_DRAWN)
    graph = nx.DiGraph()
    graph.add_nodes_from(genes if len(genes) <= FEW_GENES else ())
    graph.add_edges_from(zip(drawn.regulator, drawn.target, strict=True))

    side = float(np.clip(1.15 * len(graph) ** 0.5, 5, 18))
    figure = new_figure(side, side)
    axes = figure.subplots()
    some = f"The best {len(drawn)} of " if len(drawn) < len(edges) else ""
    axes.set(title=f"{some}{counted(len(edges), 'edge')} with {rule}", xlim=(-1.1, 1.1), ylim=(-1.1, 1.1))
    axes.set_axis_off()

    places, boxes = _layout(graph), {}
    for gene, (x, y) in places.items():
        box = {"boxstyle": "round", "fc": "#dbe8f5" if graph.out_degree[gene] else "#f1f4f7", "ec": "#8fa3b6"}
        size = 10 if len(graph) <= FEW_GENES else 7
        label = axes.text(x, y, literal(gene), ha="center", va="center", size=size, bbox=box, zorder=2)
        boxes[gene] = label.get_bbox_patch()
    for edge in drawn.itertuples():
        bend = 0.15 if graph.has_edge(edge.target, edge.regulator) else 0.06
        arrow: dict[str, Any] = {
            "arrowstyle": "-" if edge.undirected else HEADS[edge.sign],
            "connectionstyle": f"arc3,rad={bend}",
        }
        arrow |= {"color": COLOURS[VERBS[edge.sign]], "linestyle": LINES[edge.sign], "shrinkB": 4}
        arrow |= {"patchA": boxes[edge.regulator], "patchB": boxes[edge.target], "mutation_scale": 12}
        if edge.regulator == edge.target:
            arrow |= {"connectionstyle": "arc,angleA=60,angleB=120,armA=40,armB=40,rad=12"}
        axes.annotate("", places[edge.target], places[edge.regulator], arrowprops=arrow, zorder=1)
    for sign, verb in VERBS.items():
        axes.plot([], [], LINES[sign], color=COLOURS[verb], label=verb if sign else "sign unknown")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _layout(graph: nx.DiGraph) -> dict[str, tuple[float, float]]:
    steps = dict(nx.shortest_path_length(graph.to_undirected(as_view=True)))
    apart = {
        gene: {other: min(steps[gene].get(other, FARTHEST), FARTHEST) ** 0.6 for other in graph}
        for gene in graph
    }
    return {gene: (x, y) for gene, (x, y) in nx.kamada_kawai_layout(graph, apart).items()}
