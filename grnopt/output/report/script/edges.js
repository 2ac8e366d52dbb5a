// The table of edges, and their scores by rank.

function startEdgeTable() {
  const plain = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : typeof value === "number" && !Number.isInteger(value) ? number(value) : value);
  const nameOrder = new Map([...genes.keys()].sort((a, b) => byName(genes[a], genes[b])).map((gene, place) => [gene, place]));
  const geneColumn = (end) => ({ title: end, key: (edge) => nameOrder.get(edge[end]), show: (edge) => geneButton(edge[end]) });
  const byScore = { title: data.scoreName, key: (edge) => -edge.position, show: scoreBar, numeric: true };
  const columns = [
    geneColumn("regulator"),
    { title: "effect", key: (edge) => -edge.sign, show: effect },
    geneColumn("target"),
    byScore,
    ...Object.keys(data.edges)
      .filter((name) => !["regulator", "target", "score", "sign"].includes(name))
      .map((name) => ({ title: name, key: (edge) => edge[name] ?? -Infinity, show: (edge) => plain(edge[name]), numeric: true })),
  ];
  let [sorted, direction] = [byScore, -1];

  function heading(column) {
    const click = () => {
      [sorted, direction] = [column, column === sorted ? -direction : column.numeric ? -1 : 1];
      draw();
    };
    const order = column !== sorted ? null : direction > 0 ? "ascending" : "descending";
    return html("th", { class: column.numeric ? "number" : null, "aria-sort": order }, html("button", { click }, column.title));
  }

  function draw() {
    const wanted = new Set(matching(byId("edge-filter").value));
    const kept = edges.filter((edge) => wanted.has(edge.regulator) || wanted.has(edge.target));
    kept.sort((a, b) => direction * ((sorted.key(a) > sorted.key(b)) - (sorted.key(a) < sorted.key(b))));
    const row = (edge) => html("tr", {}, columns.map((column) => (column.numeric ? numberCell : cell)(column.show(edge))));
    paged("edge-pages", kept, 15, (some) => show("edge-table", table(html("tr", {}, columns.map(heading)), some.map(row))));
  }
  byId("edge-filter").oninput = draw;
  draw();
}

function startScoreChart() {
  const count = data.complete;
  const ranks = count ? [...new Set(Array.from({ length: 400 }, (_, k) => Math.round(count ** (k / 399))))] : [];
  const scores = ranks.map((rank) => edges[rank - 1].score);
  const horizontal = { range: [1, Math.max(count, 4)], log: count > 200, label: "rank" };
  onView(() =>
    show("scores", chart([330, 240], horizontal, { range: extent([0, topScore, ...scores]), label: data.scoreName }, (x, y) => [
      line("activates", ranks, scores, x, y),
      line("affects", horizontal.range, [view.threshold, view.threshold], x, y),
    ])),
  );
}

// The genes whose names hold this text: the exact name first, then the shortest.
function matching(text) {
  const wanted = text.trim().toLowerCase();
  const found = [...genes.keys()].filter((gene) => genes[gene].toLowerCase().includes(wanted));
  const distance = (gene) => (genes[gene] === text.trim() ? 0 : genes[gene].length);
  return found.sort((a, b) => distance(a) - distance(b));
}
