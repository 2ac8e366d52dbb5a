"""The network: an arrow activates, and a bar represses."""

from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

from grnopt.data.wording import counted
from grnopt.interfaces.network import Network
from grnopt.output.appearance import COLOURS, FEW_GENES, MOST_DRAWN, effects
from grnopt.output.plots.canvas import literal, new_figure

HEADS = {"activates": "-|>", "represses": "|-|,widthA=0,widthB=0.35", "affects": "->"}
#: Distances follow the paths between genes up to this many steps, so that separate groups stay near.
FARTHEST = 6
#: How far an edge may bend, gentlest first, to pass this many inches from the centre of every other gene.
BENDS, CLEARANCE = np.array([0.08, 0.18, -0.18, 0.3, -0.3, 0.45, -0.45]), 0.3


def draw_network(edges: Network, genes: Sequence[str], labels: Mapping[str, str], rule: str) -> Figure:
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
        label = axes.text(
            x, y, literal(labels[gene]), ha="center", va="center", size=size, bbox=box, zorder=2
        )
        boxes[gene] = label.get_bbox_patch()
    inches = {gene: complex(*place) * side / 2.4 for gene, place in places.items()}
    for edge in drawn.assign(effect=effects(drawn), new=drawn.get("prior", "") == "new").itertuples():
        arrow: dict[str, Any] = {
            "arrowstyle": HEADS.get(edge.effect, "-"),
            "connectionstyle": f"arc3,rad={_bend(edge.regulator, edge.target, inches)}",
        }
        arrow |= {"color": COLOURS[edge.effect], "linestyle": "--" if edge.new else "-", "shrinkB": 4}
        arrow |= {"patchA": boxes[edge.regulator], "patchB": boxes[edge.target], "mutation_scale": 12}
        if edge.regulator == edge.target:
            arrow |= {"connectionstyle": "arc,angleA=60,angleB=120,armA=40,armB=40,rad=12"}
        # An edge that finds no way round a gene is seen to cross over it.
        axes.annotate("", places[edge.target], places[edge.regulator], arrowprops=arrow, zorder=3)
    for effect in dict.fromkeys(["activates", "represses", *effects(drawn)]):
        axes.plot([], [], color=COLOURS[effect], label="sign unknown" if effect == "affects" else effect)
    if "prior" in edges:
        axes.plot([], [], "--", color=COLOURS["other"], label="new: not in the prior")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _bend(regulator: str, target: str, places: Mapping[str, complex]) -> float:
    """Matplotlib's arc3 is a quadratic Bézier curve, whose control point lies `rad` lengths to the right."""
    start, end, t = places[regulator], places[target], np.linspace(0, 1, 30)[:, None]
    others = np.array([np.inf, *(place for gene, place in places.items() if gene not in (regulator, target))])
    points = start + (end - start) * (t - 2j * t * (1 - t) * BENDS)
    clearances = np.abs(points[..., None] - others).min(axis=(0, 2))
    return float(BENDS[np.minimum(clearances, CLEARANCE).argmax()])


def _layout(graph: nx.DiGraph) -> dict[str, tuple[float, float]]:
    steps = dict(nx.shortest_path_length(graph.to_undirected(as_view=True)))
    apart = {
        gene: {other: min(steps[gene].get(other, FARTHEST), FARTHEST) ** 0.6 for other in graph}
        for gene in graph
    }
    return {gene: (x, y) for gene, (x, y) in nx.kamada_kawai_layout(graph, apart).items()}
