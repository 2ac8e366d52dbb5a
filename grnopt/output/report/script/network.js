// The interactive network. D3 places the genes, and Cytoscape draws them.

// A gene that is picked out of a large network brings at most this many of its edges.
const MOST_OF_ONE_GENE = 60;
// Among more edges than this, names are too small to read, so a chosen gene is drawn with its own alone.
const CROWD = 200;
const FONT = "system-ui, Liberation Sans, sans-serif";

const graphStyle = [
  ["node", {
    shape: "round-rectangle", width: "data(width)", height: "data(height)", label: "data(label)",
    "font-size": "data(size)", "font-family": FONT, "text-valign": "center", color: COLOURS.observed,
    "background-color": "#f1f4f7", "border-width": 1, "border-color": "#aab5c1",
  }],
  ["node[?regulates]", { "background-color": "#dbe8f5", "border-color": "#6c93b8", "font-weight": "bold" }],
  ["node.chosen", { "background-color": "#16283b", "border-color": "#16283b", color: "white" }],
  ["edge", {
    "curve-style": "bezier", "control-point-step-size": 22, width: "data(width)", opacity: "data(opacity)",
    "line-color": "data(colour)", "target-arrow-color": "data(colour)", "target-arrow-shape": "data(head)",
    "target-distance-from-node": 3, "arrow-scale": 1.1,
  }],
  ["edge[sign = 0]", { "line-style": "dashed" }],
  [".faded", { opacity: 0.3 }],
].map(([selector, style]) => ({ selector, style }));

// The edges to draw, out of how many that qualify. An undirected edge is listed both ways, and drawn once.
function edgesInView() {
  const { gene } = view;
  const drawable = (edge) => passes(edge) && !(isUndirected(edge) && edge.regulator > edge.target);
  const passing = edges.filter(drawable);
  if (gene == null || !(view.neighboursOnly || passing.length > CROWD)) {
    return { drawn: passing.slice(0, MOST_DRAWN), of: passing.length, around: false };
  }
  const own = passing.filter((edge) => edge.regulator === gene || edge.target === gene);
  const incoming = (edge) => Number(edge.target === gene);
  return { drawn: own.sort((a, b) => incoming(b) - incoming(a)).slice(0, MOST_OF_ONE_GENE), of: own.length, around: true };
}

function nodesOf(drawn, around) {
  const shown = new Set(genes.length <= FEW_GENES && !around ? genes.keys() : []);
  for (const edge of drawn) shown.add(edge.regulator).add(edge.target);
  if (view.gene != null) shown.add(view.gene);
  const targets = byGene(drawn, "regulator");
  const ruler = document.createElement("canvas").getContext("2d");
  return [...shown].sort((a, b) => a - b).map((gene) => {
    // In a crowd, the hubs' names stay legible.
    const size = 13 + Math.sqrt(targets[gene].length) * Math.min(shown.size / 40, 5);
    const letters = [...genes[gene]];
    const label = letters.length > 24 ? `${letters.slice(0, 12).join("")}…${letters.slice(-10).join("")}` : genes[gene];
    ruler.font = `bold ${size}px ${FONT}`;
    const width = ruler.measureText(label).width + size;
    return { id: String(gene), gene, label, size, width, height: 1.7 * size, regulates: targets[gene].length > 0 };
  });
}

// An edge that passes under a gene seems to end there, so this force pushes the two apart.
const offTheEdges = (points, links) => () => {
  for (const { source, target } of links) {
    const [dx, dy] = [target.x - source.x, target.y - source.y];
    for (const point of points) {
      const along = ((point.x - source.x) * dx + (point.y - source.y) * dy) / (dx * dx + dy * dy);
      const [x, y] = [point.x - source.x - along * dx, point.y - source.y - along * dy];
      const push = 0.15 * ((point.radius + 10) / Math.hypot(x, y) - 1);
      if (point === source || point === target || !(along > 0 && along < 1 && push > 0 && push < Infinity)) continue;
      for (const [moved, share] of [[point, 1], [source, along - 1], [target, -along]]) {
        moved.vx += share * push * x;
        moved.vy += share * push * y;
      }
    }
  }
};

// Genes that are drawn already start from where they are.
function layOut(nodes, drawn, graph) {
  const points = nodes.map(({ id, width }) => ({ id, radius: width / 2 + 9, ...graph.getElementById(id).position() }));
  const links = drawn.filter((edge) => edge.regulator !== edge.target).map((edge) => ({ source: String(edge.regulator), target: String(edge.target) }));
  const sparse = nodes.length <= FEW_GENES && links.length <= 3 * nodes.length;
  d3.forceSimulation(points)
    .force("edges", d3.forceLink(links).id((point) => point.id).distance((link) => link.source.radius + link.target.radius + Math.min(560 / nodes.length, 70)))
    .force("apart", d3.forceManyBody().strength(-Math.min(300 + 6000 / nodes.length, 1100)))
    .force("x", d3.forceX().strength(0.1))
    .force("y", d3.forceY().strength(0.15))
    .stop()
    // Genes first pass through each other, which untangles them, and only then make room.
    .tick(80)
    .force("clear", d3.forceCollide((point) => point.radius))
    .force("aside", sparse ? offTheEdges(points, links) : null)
    .alpha(0.4)
    .tick(120);
  return points.map(({ x, y }) => ({ x, y }));
}

function edgeElement(edge) {
  const share = Math.max(edge.score / topScore, 0);
  const head = isUndirected(edge) ? "none" : { 1: "triangle", "-1": "tee", 0: "circle" }[edge.sign];
  const look = { colour: COLOURS[VERBS[edge.sign]], head, width: 0.8 + 1.7 * share, opacity: 0.35 + 0.6 * share };
  return { data: { source: String(edge.regulator), target: String(edge.target), sign: edge.sign, ...look } };
}

function startNetwork() {
  const container = byId("graph");
  const graph = cytoscape({ container, style: graphStyle, minZoom: 0.05, maxZoom: 4, autounselectify: true, boxSelectionEnabled: false, userZoomingEnabled: false });
  const zoom = (level) => graph.zoom({ level, renderedPosition: { x: graph.width() / 2, y: graph.height() / 2 } });
  const fitAll = () => {
    graph.fit(20);
    zoom(Math.min(graph.zoom(), 1.5));
  };

  let contents;
  onView(() => {
    const { drawn, of, around } = edgesInView();
    const nodes = nodesOf(drawn, around);
    const wanted = JSON.stringify([nodes.map((node) => node.gene), drawn.map((edge) => edge.position)]);
    if (wanted !== contents) {
      contents = wanted;
      const positions = layOut(nodes, drawn, graph);
      graph.elements().remove();
      graph.add([...nodes.map((node, k) => ({ data: node, position: positions[k] })), ...drawn.map(edgeElement)]);
      fitAll();
    }
    graph.elements().removeClass("faded chosen");
    if (view.gene != null) {
      const chosen = graph.getElementById(String(view.gene)).addClass("chosen");
      graph.elements().difference(chosen.closedNeighborhood()).addClass("faded");
    }
    const some = drawn.length < of ? `The best ${whole(drawn.length)} of ` : "";
    const atLeast = !around && data.complete < data.scored && passes(edges[data.complete - 1]) ? "at least " : "";
    show("drawn", `${some}${atLeast}${counted(of, "edge")}${around ? ` of ${genes[view.gene]}` : ""}`);
  });

  graph.on("tap", ({ target }) => change({ gene: target === graph || target.isEdge() ? null : target.data("gene") }));
  graph.on("mouseover mouseout", "node", ({ type }) => (container.style.cursor = type === "mouseover" ? "pointer" : ""));
  graph.on("resize", fitAll);
  // The wheel scrolls the page until the reader clicks in the network.
  container.addEventListener("pointerdown", () => graph.userZoomingEnabled(true));
  container.addEventListener("mouseleave", () => graph.userZoomingEnabled(false));
  byId("zoom-in").onclick = () => zoom(graph.zoom() * 1.4);
  byId("zoom-out").onclick = () => zoom(graph.zoom() / 1.4);
  byId("zoom-all").onclick = fitAll;
  byId("picture").onclick = () => html("a", { download: "network.png", href: graph.png({ full: true, bg: "white", maxWidth: 3000, maxHeight: 3000 }) }).click();
  return graph;
}
