"""The paper's three kinds of figure."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from grnopt import Network
from grnopt_micorps.analysis import Associations, KeptPairs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, RED, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#777777"
GROUPS = {"APG": "Authentic", "QPG": "Questionable", "UPG": "Unauthentic"}
# More labels than this cannot be read.
MOST_DRAWN = 30


def _figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def group_sizes(analysis: Associations) -> "Figure":
    """Each group's size against both thresholds, with the Pareto front."""
    figure = _figure(12, 4)
    for axes, (group, sizes) in zip(figure.subplots(1, 3, sharey=True), analysis.sizes.items(), strict=True):
        steps = np.arange(1, len(sizes) + 1) / len(sizes)
        # In a genome the chosen network is a thousandth of the pairs.
        logarithmic = len(analysis.pairs) < analysis.sweep.count and group != "UPG"
        norm = "symlog" if logarithmic else "linear"
        mesh = axes.pcolormesh(
            steps * np.log2(analysis.sweep.bins), steps, sizes.T, norm=norm, rasterized=True
        )
        figure.colorbar(mesh, label="pairs")
        front = analysis.front[:: len(analysis.front) // 500 + 1]
        marks = {
            "markerfacecolor": "white",
            "markeredgecolor": "black",
            "markeredgewidth": 0.5,
            "linestyle": "",
        }
        axes.plot(front.mi, front.r, marker="o", markersize=4, label="Pareto front", **marks)
        axes.plot(*analysis.centroid, marker="s", markersize=7, label="centroid", **marks)
        axes.plot(
            *analysis.thresholds(), "*", color=RED, markeredgecolor="white", markersize=15, label="chosen"
        )
        axes.set(title=f"{GROUPS[group]} ({group})", xlabel="MI threshold (bits)")
    figure.axes[0].set_ylabel("|r| threshold")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def gain_sweep(selection: KeptPairs, gains: np.ndarray) -> "Figure":
    """How many kept pairs lead, lag or have no direction, against the gain threshold."""
    figure = _figure(6.5, 4)
    axes = figure.subplots()
    leaders = np.array([selection.directions(gain).leader for gain in gains])
    for leader, label, colour in (
        (1, "first gene leads", BLUE),
        (-1, "first gene lags", RED),
        (0, "undirected", GREEN),
    ):
        axes.plot(gains, np.sum(leaders == leader, axis=1), color=colour, label=label)
    axes.axvline(selection.analysis.options.gain, color=GREY, linestyle=":", label="chosen")
    axes.set(xlabel="gain threshold", ylabel="kept pairs")
    axes.legend(frameon=False)
    return figure


def one_for_each_pair(network: Network) -> pd.DataFrame:
    """Each pair's first edge, and whether the pair is listed `both_ways`."""
    pair = pd.Series(list(map(frozenset, zip(network.regulator, network.target, strict=True))), dtype=object)
    return network.assign(both_ways=pair.duplicated(keep=False))[~pair.duplicated()]


def labelled_network(network: Network) -> "Figure":
    """The strongest pairs, each labelled with its associativity and phase."""
    edges = one_for_each_pair(network)
    drawn = edges[:MOST_DRAWN]
    figure = _figure(*[min(9, 4 + len(drawn) / 6)] * 2)
    axes = figure.subplots()
    share = (
        f"The strongest {len(drawn)} of {len(edges):,}" if len(drawn) < len(edges) else f"All {len(edges)}"
    )
    axes.set_title(f"{share} associations")
    axes.set_axis_off()
    place = _layout(drawn)
    axes.scatter(np.real(list(place.values())), np.imag(list(place.values())), s=0)
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": GREY}
    text: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}
    nodes = {
        gene: axes.text(at.real, at.imag, gene, bbox=box, fontsize=8, zorder=7, **text)
        for gene, at in place.items()
    }
    taken = list(place.values())
    for edge in drawn.itertuples():
        start, end = place[edge.regulator], place[edge.target]
        colour = {1: BLUE, -1: RED, 0: GREY}[edge.sign]
        head = "-" if edge.both_ways else "-|>"
        arrow: dict[str, Any] = {
            "arrowstyle": head,
            "color": colour,
            "linestyle": ":" if edge.direction == "undirected" else "-",
        }
        arrow |= {
            "patchA": nodes[edge.regulator].get_bbox_patch(),
            "patchB": nodes[edge.target].get_bbox_patch(),
        }
        axes.annotate("", (end.real, end.imag), (start.real, start.imag), arrowprops=arrow, zorder=5)
        # The label goes where its line has most room.
        spots = start + np.linspace(0.2, 0.8, 13) * (end - start)
        taken.append(spot := spots[np.abs(spots[:, None] - taken).min(axis=1).argmax()])
        label = f"{edge.associativity:.1f}" + ("" if np.isnan(edge.phase) else f", {round(edge.phase)}°")
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        axes.text(spot.real, spot.imag, label, color=colour, bbox=backing, fontsize=7, zorder=6, **text)
    for label, colour, style in (
        ("rise and fall together", BLUE, "-"),
        ("move oppositely", RED, "-"),
        ("no direction", GREY, ":"),
    ):
        axes.plot([], [], color=colour, linestyle=style, label=label)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _layout(edges: Network) -> dict[str, complex]:
    """Distances follow the paths between genes, but are capped, so that separate groups stay near."""
    import networkx as nx

    graph = nx.Graph(zip(edges.regulator, edges.target, strict=True))
    steps = dict(nx.shortest_path_length(graph))
    apart = {gene: {other: min(steps[gene].get(other, 4), 4) ** 0.6 for other in graph} for gene in graph}
    return {gene: complex(*at) for gene, at in nx.kamada_kawai_layout(graph, apart).items()}
