// The table of edges, and their scores by rank.

const EDGE_COLUMNS = ["regulator", "target", "score", "sign"];

function savedEdges(items) {
  const symbols = data.symbols.length ? ["regulator_symbol", "target_symbol"] : [];
  const named = (edge) => ({ ...edge, regulator_symbol: data.symbols[edge.regulator], target_symbol: data.symbols[edge.target] });
  return { columns: [...Object.keys(data.edges), ...symbols], items: items.map(named) };
}

function startEdgeTable() {
  const further = Object.keys(data.edges).filter((name) => !EDGE_COLUMNS.includes(name) && data.edges[name].levels?.join("") !== "");
  const byScore = { title: data.scoreName, show: scoreBar, numeric: true };
  const columns = [
    geneColumn("regulator"),
    { title: "effect", compare: (a, b) => byName(effectOf(a), effectOf(b)), show: effect },
    geneColumn("target"),
    byScore,
    ...further.map((name) => valueColumn(name, data.edges)),
  ];
  const { nodes, list } = listing({ name: "edges", columns, first: byScore, direction: -1, controls: byId("edge-filter"), saved: savedEdges });
  show("edge-table", nodes);
  bind("edge-filter", "filter", { alone: false });
  onView(SELECTING, () => {
    const { kept, words } = selection();
    show("listed", words);
    list(kept);
  });
}

function startScoreChart() {
  const count = data.complete;
  if (!count) return;
  const ranks = [...new Set(d3.range(400).map((k) => Math.round(count ** (k / 399))))];
  const scores = ranks.map((rank) => edges[rank - 1].score);
  const horizontal = { range: [1, Math.max(count, 4)], log: count > 200, label: "rank" };
  const plot = html("div");
  const caption = "A sharp drop sets supported edges apart from the rest. The dashed line is the slider's threshold.";
  show("scores", figure({ name: "scores", title: "Edges by rank", caption }, plot));
  onView(["threshold"], () =>
    show(plot, chart([330, 240], horizontal, { range: extent([0, topScore, ...scores]), label: data.scoreName }, (x, y) => [
      line(ranks, scores, x, y, COLOURS.activates),
      line(horizontal.range, [view.threshold, view.threshold], x, y, COLOURS.affects, true),
    ])),
  );
}
