"""Draw the pictures of the pages for researchers. Run it from the repository's root, with GRNOPT_DATA set."""

from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np

import grnopt
from grnopt.comparison.figures import box_plots, palette

BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#777777"
EXAMPLE = grnopt.datasets.load("example")
plt.rcParams |= {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def panels(count=1, width=7.5, height=2.4, **how):
    return plt.subplots(1, count, figsize=(width, height), layout="constrained", **how)


def box(axes, x, y, text, colour=BLUE):
    style = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": colour}
    return axes.text(x, y, text, ha="center", va="center", bbox=style)


def arrow(axes, start, end, colour=GREY):
    style = {"arrowstyle": "->", "color": colour, "patchA": start, "patchB": end}
    axes.annotate("", end.get_position(), start.get_position(), arrowprops=style)


def parts():
    figure, axes = panels(height=2.1)
    axes.set(xlim=(-0.4, 4.4), ylim=(-1.3, 1.4))
    axes.axis("off")
    texts = (
        "data",
        "screen\nscores the edges",
        "strategy\nfits the parameters",
        "stages\nrefine the fit",
        "result",
    )
    places = -0.1, 0.85, 2.05, 3.2, 4.1
    row = [
        box(axes, x, 0, text, BLUE if "\n" in text else GREY) for x, text in zip(places, texts, strict=True)
    ]
    sides = (
        (1.45, 1, "model\nthe equations"),
        (2.65, 1, "objective\nthe misfit"),
        (2.05, -1, "hooks\nwatch and steer"),
    )
    for start, end in [*pairwise(row), *((box(axes, *side), row[2]) for side in sides)]:
        arrow(axes, start, end)
    return figure


def forms():
    figure, both = panels(2, height=1.7)
    for axes, title in zip(both, ("decoupled: each gene alone", "coupled: one simulation"), strict=True):
        axes.set(xlim=(-0.6, 1.6), ylim=(-0.4, 1.4), title=title)
        axes.axis("off")
    for y, (regulator, target) in enumerate(("BA", "AB")):
        arrow(
            both[0],
            box(both[0], 0, y, f"measured {regulator}", GREY),
            box(both[0], 1, y, f"simulated {target}"),
        )
    ends = box(both[1], 0, 0.5, "simulated A"), box(both[1], 1, 0.5, "simulated B")
    for start, end in (ends, ends[::-1]):
        style = {"arrowstyle": "->", "color": GREY, "connectionstyle": "arc3,rad=-0.6"}
        style |= {"patchA": start, "patchB": end}
        both[1].annotate("", end.get_position(), start.get_position(), arrowprops=style)
    return figure


def shrinkage():
    figure, axes = panels(width=4.5, height=2.6)
    exponents = [
        grnopt.infer(EXAMPLE.data, stages=[stage], jobs=1).parameters.query("parameter == 'n'").value
        for stage in ("none", "shrinkage")
    ]
    axes.plot(np.array(exponents), "o-", color=BLUE, alpha=0.6, ms=4, lw=1)
    axes.set(xlim=(-0.3, 1.3), ylabel="Hill exponent of each edge")
    axes.set_xticks([0, 1], ["least squares", "after shrinkage"])
    return figure


def coupled():
    genes = ["lexA", "polB", "recA", "umuDC", "uvrA", "uvrD"]
    data = grnopt.datasets.load("sos", series="Exp1", genes=genes).data
    figure, both = panels(2, sharey=True)
    for axes, stage, title in zip(
        both, ("none", "coupled"), ("fitted gene by gene", "after coupled"), strict=True
    ):
        curves = grnopt.infer(data, method="pio", stages=[stage], jobs=1).curves.query("gene == 'recA'")
        axes.plot(curves.time, curves.observed, ".", color=GREY, label="measured")
        axes.plot(curves.time, curves.fitted, color=BLUE, label="fitted")
        axes.plot(curves.time, curves.free_running, "--", color=ORANGE, label="running free")
        axes.set(title=title, xlabel="minutes", ylim=(0, 1.5 * curves.observed.max()))
        if not np.isfinite(curves.free_running).all():
            axes.text(
                0.95, 0.9, "running free, it diverges", color=ORANGE, ha="right", transform=axes.transAxes
            )
    both[0].set_ylabel("recA promoter activity")
    both[1].legend()
    return figure


def sensitivity():
    """A made-up parameter, whose loss is a parabola."""
    figure, (left, right) = panels(2)
    values = np.linspace(-3, 3, 500)
    loss = 1 + 0.35 * (values - 1.5) ** 2
    left.axhline(3, color=GREY, lw=0.8)
    for kept, colour, label in ((loss <= 3, BLUE, "accepted"), (loss > 3, ORANGE, "rejected")):
        left.plot(values[kept], loss[kept], ".", ms=2, color=colour)
        right.plot(values, kept.cumsum() / kept.sum(), color=colour, label=label)
    left.set(xlabel="a kinetic order", ylabel="loss over the best loss")
    right.set(xlabel="the same order", ylabel="cumulative share")
    right.legend()
    return figure


def comparison():
    methods = {"bayes": {"fit": False}, "correlation": {}, "micorps": {}}
    data = {"hill networks": {"load": "hill", "genes": 10, "grid": {"seed": list(range(7))}}}
    runs = grnopt.compare({"seeds": 1, "methods": methods, "data": data}, jobs=1).runs
    figure = box_plots(runs, "aupr", palette(list(methods)))
    figure.axes[0].set_xlabel("AUPR")
    return figure


def hold_out():
    figure, axes = panels(width=6, height=1.7)
    regulator, target = np.nonzero(np.random.default_rng(0).random((5, 20)) < 0.25)
    axes.plot(target, regulator, "s", color="black", ms=5)
    for span, colour, text in (((-0.5, 15.5), BLUE, "given as the prior"), ((15.5, 19.5), ORANGE, "scored")):
        axes.axvspan(*span, color=colour, alpha=0.15, lw=0)
        axes.text(np.mean(span), 4.8, text, color=colour, ha="center")
    axes.set(xticks=[], yticks=[], xlabel="targets", ylabel="regulators", xlim=(-0.5, 19.5), ylim=(-0.5, 4.5))
    return figure


def simulators():
    names = "hill", "s-system", "stochastic", "unregulated"
    figure, row = panels(len(names), height=1.9)
    for axes, name in zip(row, names, strict=True):
        series = grnopt.datasets.load(name).data.series[0]
        axes.plot(series.times, series.levels[:, :5] / series.levels[:, :5].max(axis=0), lw=1)
        axes.set(title=name, xlabel="time", ylim=(0, 1.05), yticks=[0, 1])
    row[0].set_ylabel("level over its peak")
    return figure


def s_system_pathways():
    data = grnopt.datasets.load("s-system", system="kikuchi").data
    return grnopt.infer(data, method="s-system", jobs=1).plot.added("pathways")


def hill_signs():
    figure, both = panels(2, width=6, height=2, sharey=True)
    level = np.linspace(0, 3, 200)
    for n, colour in ((1, GREY), (2, BLUE), (5, ORANGE)):
        both[0].plot(level, level**n / (1 + level**n), color=colour, label=f"n = {n}")
        both[1].plot(level, 1 / (1 + level**n), color=colour, label=f"n = {n}")
    for axes, title in zip(both, ("activating", "repressing"), strict=True):
        axes.set(title=title, xlabel="regulator over its threshold")
    both[0].set_ylabel("H")
    both[1].legend()
    return figure


def phase():
    figure, axes = panels(width=5.2, height=1.9)
    time = np.linspace(0, 2, 200)
    axes.plot(time, np.sin(2 * np.pi * time), color=BLUE, label="regulator")
    axes.plot(time, np.sin(2 * np.pi * (time - 0.125)), color=ORANGE, label="target")
    axes.annotate(
        "", (0.25, 1.15), (0.375, 1.15), arrowprops={"arrowstyle": "<->", "shrinkA": 0, "shrinkB": 0}
    )
    axes.text(0.42, 1.15, "a phase of 45°", va="center")
    axes.set(xlabel="time, in periods", ylabel="level", yticks=[], ylim=(-1.1, 1.4))
    figure.legend(loc="outside right center")
    return figure


def precision_recall():
    figure, axes = panels(width=5.2, height=2.6)
    for method, colour in (("bayes", BLUE), ("forest", GREEN), ("correlation", ORANGE)):
        network = grnopt.infer(EXAMPLE.data, method=method, fit=False, jobs=1).network
        found = grnopt.among(network, EXAMPLE.network).cumsum()
        axes.plot(
            found / len(EXAMPLE.network), found / (1 + np.arange(len(found))), color=colour, label=method
        )
    genes = len(EXAMPLE.data.genes)
    axes.axhline(len(EXAMPLE.network) / (genes * (genes - 1)), color=GREY, ls=":", label="chance")
    axes.set(xlabel="recall: share of the true edges found", ylabel="precision: share that is true")
    figure.legend(loc="outside right center")
    return figure


if __name__ == "__main__":
    for draw in (
        parts, forms, shrinkage, coupled, sensitivity, comparison, hold_out, simulators, s_system_pathways,
        hill_signs, phase, precision_recall,
    ):  # fmt: skip
        draw().savefig(f"docs/images/{draw.__name__.replace('_', '-')}.png", dpi=90)
