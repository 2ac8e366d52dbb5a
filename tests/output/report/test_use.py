"""What a reader does on the page."""

import re

import numpy as np
import pandas as pd
import pytest

import grnopt

#: For each edge, the genes other than its ends whose boxes it enters.
CROSSED = """() => d3.selectAll("#scene .edge").nodes().flatMap(({__data__: edge, firstChild: path}) => {
    const points = d3.range(0, path.getTotalLength(), 2).map((length) => path.getPointAtLength(length));
    return d3.selectAll("#scene .node").data()
        .filter((box) => box.gene != edge.regulator && box.gene != edge.target)
        .filter((box) => points.some(({x, y}) => inside(box, [x, y], 0)))
        .map((box) => box.label);
})"""


def random_result(genes, regulators, edges, best=1.0):
    rng, names = np.random.default_rng(0), np.array([f"G{k + 1}" for k in range(genes)], dtype=object)
    ends = {"regulator": rng.choice(names[:regulators], edges), "target": rng.choice(names, edges)}
    table = pd.DataFrame(ends | {"score": best * rng.random(edges) ** 4, "sign": rng.choice([1, -1], edges)})
    table = table.drop_duplicates(list(ends)).query("regulator != target")
    table.iloc[0, 2] = 0.7958 * best
    return grnopt.Result(tuple(sorted(names)), grnopt.ranked(table), run={"probabilities": True})


RESULT = random_result(100, 15, 400)
NETWORK = RESULT.network


def pairs(edges):
    return list(zip(edges.regulator, edges.target, strict=True))


def test_picture_table_counts_and_saved_list_agree(opened):
    page = opened(RESULT)

    def agree(edges):
        assert page.drawn() == pairs(page.saved("edges", "TSV")) == pairs(edges)
        assert page.text_content("#edge-table .pager span").endswith(f" of {len(edges)}")
        assert page.text_content("#drawn") == page.text_content("#listed")
        assert page.text_content("#drawn").startswith(f"{len(edges)} edge")

    agree(NETWORK.query("score >= 0.5"))
    page.slide(0.8)
    agree(NETWORK.query("score >= 0.8"))
    page.slide(0.2)
    page.fill("#edge-filter", "g1")
    agree(NETWORK.query("score >= 0.2 and (regulator == 'G1' or target == 'G1')"))
    page.search("G2")
    page.check("#alone")
    agree(own := NETWORK.query("score >= 0.2 and (regulator == 'G2' or target == 'G2')"))
    pd.testing.assert_frame_equal(page.saved("network", "TSV"), own.reset_index(drop=True))


def test_no_score_is_rounded_up_past_a_threshold(opened):
    page = opened(RESULT)
    page.fill("#edge-filter", NETWORK.target[NETWORK.score == 0.7958].item())
    assert "0.795" in page.texts("#edge-table td:nth-child(4)")
    scores = [0.29, 0.8, 0.79999, 1, 0]
    assert page.evaluate("scores => scores.map(scoreText)", scores) == [
        "0.290",
        "0.800",
        "0.799",
        "1.000",
        "0.000",
    ]


def test_the_table_sorts_and_turns_pages_and_keeps_the_focus(opened):
    page, likely = opened(RESULT), NETWORK.query("score >= 0.5")
    page.press("#edge-table [aria-label=Next]", "Enter")
    assert page.texts("#edge-table td:nth-child(1)") == list(likely.regulator[15:30])
    for _ in range(6):
        page.keyboard.press("Enter")
    assert page.texts("#edge-table td:nth-child(3)")[-1] == likely.target.iloc[-1]
    assert page.focused() == "Next"
    page.press("#edge-table th >> text=probability", "Enter")
    assert page.texts("#edge-table td:nth-child(3)") == list(likely.target[::-1][:15])
    assert page.focused() == "probability"
    page.click("#edge-table th >> text=target")
    assert page.texts("#edge-table td:nth-child(3)") == sorted(likely.target, key=lambda g: int(g[1:]))[:15]


def test_the_arrow_keys_walk_the_suggestions_and_the_focus_follows_the_choice(opened):
    page = opened(RESULT)
    page.fill("#search", "nobody")
    assert page.text_content("#matches") == "No such gene"
    page.fill("#search", "g1")
    for key, focused in (("ArrowDown", "G1"), ("ArrowDown", "G10"), ("ArrowDown", "G11"), ("ArrowUp", "G10")):
        page.keyboard.press(key)
        assert page.focused() == focused
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "gene-name"
    assert (page.focused(), page.text_content("#matches")) == ("G10", "")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.focused() == "Find a gene"


def test_after_back_the_controls_and_the_content_are_as_they_were(opened, inferred):
    page = opened(inferred[0])
    page.slide(0.1)
    page.search("=1+1")
    page.check("#alone")
    page.select_option("#series", index=1)
    page.select_option("#order", "worst")
    page.fill("#gene-filter", "lex")

    def state():
        controls = page.eval_on_selector_all("input, select", "all => all.map((c) => [c.value, c.checked])")
        return controls, page.drawn(), [page.inner_html(part) for part in ("#gene", "#curves", "#gene-table")]

    before = state()
    page.goto("about:blank")
    page.go_back()
    assert state() == before


def test_on_a_phone_a_tapped_gene_opens_with_its_name_in_sight(opened, inferred):
    page = opened(inferred[0], width=390)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for place in ("#scene .node", "#edge-table .gene", "#next .gene"):
        page.click(place)
        name = page.locator("#gene-name").bounding_box()
        assert page.locator("nav").bounding_box()["height"] <= name["y"] < 800 - name["height"]


def test_every_gene_is_found_under_any_name_and_saved_as_text(opened, inferred):
    result, page = inferred[0], opened(inferred[0])
    for gene in result.genes:
        page.search(gene)
        assert page.text_content("#gene-name") == gene
    page.slide(0)
    assert "'=1+1" in set(page.saved("edges", "TSV").regulator)
    assert "=1+1" in page.saved("network", "SVG").itertext()
    assert page.locator("img[src=x]").count() == 0


def test_the_saved_picture_has_the_zoom_and_the_key(opened):
    page = opened(RESULT)
    page.click("#zoom-in")
    picture = page.saved("network", "SVG")
    assert picture.find(".//*[@id='scene']").get("transform") == page.get_attribute("#scene", "transform")
    assert {"activates", "represses", page.text_content("#drawn")} <= set(picture.itertext())
    assert picture.find(".//*[@class='node measured regulates']/{*}rect").get("fill") == "rgb(219, 232, 245)"
    assert int.from_bytes(page.saved("network", "PNG")[16:20]) == 3 * int(picture.get("width"))


def test_every_chart_can_be_saved(opened, inferred):
    page = opened(inferred[0])
    page.search("=1+1")
    charts = page.locator("svg[role=img]").count()
    assert page.locator(".picture svg[role=img]").count() == charts - 1
    names = page.eval_on_selector_all("figure.card[id]", "all => all.map((figure) => figure.id.slice(7))")
    assert sum(len(page.saved(name, "SVG").findall("*[@role='img']")) for name in names) == charts - 1


@pytest.mark.parametrize(
    "result", [random_result(9, 9, 70), random_result(30, 10, 90), RESULT], ids=[9, 30, 100]
)
def test_no_edge_runs_through_another_gene(opened, result):
    page = opened(result)
    page.slide(0.05 if result is not RESULT else 0.5)
    assert len(page.drawn()) > 15
    assert page.evaluate(CROSSED) == []


def test_a_gene_can_be_dragged_and_clicked(opened):
    page = opened(RESULT)
    node = page.locator("#scene .node").first
    node.hover()
    before = node.bounding_box()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 40, before["y"])
    page.mouse.up()
    assert node.bounding_box()["x"] == pytest.approx(before["x"] + 40, abs=2)
    node.click()
    assert page.text_content("#gene-name") == node.locator("text").text_content()


def test_where_no_edge_is_likely_the_picture_says_so_and_offers_the_best(opened):
    result = random_result(20, 5, 60, best=0.3)
    page = opened(result)
    assert "no edges with probability ≥ 0.500" in "".join(page.saved("network", "SVG").itertext())
    page.click("#vacancy button")
    assert page.drawn()[:20] == pairs(result.network[:20])
    assert page.is_hidden("#vacancy")


@pytest.mark.parametrize("probabilities", [True, False])
def test_a_result_with_no_edge_says_so(opened, probabilities):
    edges = grnopt.ranked(pd.DataFrame({"regulator": [], "target": []}))
    page = opened(grnopt.Result(("A", "B"), edges, run={"probabilities": probabilities}))
    assert page.text_content("h1").startswith("No ")
    assert page.text_content("#vacancy") == "The method scored no edge."
    page.search("A")
    assert page.text_content("#regulators") == "None."


def test_a_genome_is_drawn_in_part_and_every_gene_can_be_found(opened):
    result = random_result(5000, 200, 60_000)
    page, likely = opened(result), (result.network.score >= 0.5).sum()
    assert len(page.drawn()) == 300
    assert page.text_content("#drawn").startswith(f"The best 300 of {likely:,} edges")
    weakest = result.network.groupby("target").score.max().drop(result.network.regulator).idxmin()
    page.search(weakest)
    page.slide(0)
    assert {target for _, target in page.drawn()} == {weakest}
    assert re.match(rf"at least \d edges of {weakest}", page.text_content("#drawn"))
