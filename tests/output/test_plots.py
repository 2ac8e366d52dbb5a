from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Annotation

import grnopt


@pytest.mark.parametrize("name", ["network", "scores", "errors", "history"])
def test_a_notebook_can_show_each_figure(inferred, name):
    figure = getattr(inferred[0].plot, name)()
    assert isinstance(figure, Figure)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_network_has_an_arrow_or_a_bar_for_each_edge_at_the_threshold():
    edges = {"regulator": list("AABC"), "target": list("BCCD"), "score": [0.9, 0.8, 0.7, 0.1]}
    result = grnopt.Result(tuple("ABCD"), grnopt.ranked(pd.DataFrame(edges | {"sign": [1, -1, -1, 1]})))

    def drawn(figure):
        texts = figure.axes[0].texts
        gene = {text.get_position(): text.get_text() for text in texts if not isinstance(text, Annotation)}
        arrows = [text for text in texts if isinstance(text, Annotation)]
        return [gene[tuple(a.xyann)] + a.arrowprops["arrowstyle"][:3] + gene[tuple(a.xy)] for a in arrows]

    assert drawn(result.plot.network(0.5)) == ["A-|>B", "A|-|C", "B|-|C"]
    assert drawn(result.plot.network(0, gene="D")) == ["C-|>D"]
    assert drawn(result.plot.network(2)) == []


def test_curves_show_the_tables_values_under_any_name(posed):
    result = posed("hill")
    figure = result.plot.curves([r"$\nope$", "=1+1"], "2")
    figure.draw_without_rendering()
    expected = result.curves.query("gene == '=1+1' and series == '2'")
    drawn = [line.get_ydata() for line in figure.axes[1].lines]
    np.testing.assert_array_equal(drawn, expected[["observed", "fitted", "free_running"]].T)


def test_a_plugins_figure_is_an_object_until_it_is_stored(posed, tmp_path):
    figure = Figure()
    result = replace(posed("hill"), findings=grnopt.Findings(figures={"front": lambda: figure}))
    assert result.plot.added("front") is figure
    result.save(tmp_path)
    with pytest.raises(grnopt.InputError, match="only as SVG"):
        grnopt.load(tmp_path).plot.added("front")


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda plot: plot.curves("lexA"), "did you mean"),
        (lambda plot: plot.curves(series="9"), "no series"),
        (lambda plot: plot.network("lex-A"), "Give a number"),
        (lambda plot: plot.network(gene="nobody"), "nobody"),
        (lambda plot: plot.history(), "no search history"),
        (lambda plot: plot.added("front"), "added none"),
        (lambda plot: plot.heatmap(), "no responding gene"),
        (lambda plot: plot.activities(), "no activities"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(posed, draw, message):
    with pytest.raises(grnopt.InputError, match=message):
        draw(posed("hill").plot)


def test_the_heat_map_and_the_modules_show_the_changes_under_the_symbols(responding):
    changes = responding.changes.merge(responding.responses[["gene", "symbol", "module"]])
    axes = responding.plot.heatmap().axes[0]
    first = changes[
        changes.gene == responding.responses.query("module == 1").nlargest(1, "change").gene.item()
    ]
    assert axes.images[0].get_array().shape == (changes.gene.nunique(), len(first))
    np.testing.assert_array_equal(axes.images[0].get_array()[0], first.change)

    panels = responding.plot.modules().axes
    means = changes.query("module == 1 and series == 'treated'").groupby("time").change.mean()
    assert len(panels) == len(responding.modules)
    np.testing.assert_allclose(panels[0].lines[1].get_ydata(), means)
    symbol = responding.symbols[responding.network.regulator[0]]
    assert symbol in [text.get_text() for text in responding.plot.network(0, gene=symbol).axes[0].texts]


def test_activities_and_inputs_are_drawn(regulons, dosed):
    [axes] = regulons.plot.activities("R").axes
    assert (list(axes.lines[0].get_ydata()), len(axes.collections)) == ([-1, 1.5], 1)
    assert dosed.plot.inputs().axes[0].lines[0].get_ydata().max() == 4
