// The picture of the network, which the reader can zoom, move and rearrange.

// An edge's head points along x, and ends at the origin.
const HEADS = { activates: "M0 0L-9 -4.2V4.2Z", represses: "M0 -6V6H-2.4V-6Z", affects: "M0 0a3.2 3.2 0 0 0 -6.4 0a3.2 3.2 0 0 0 6.4 0" };
const NODE_KINDS = { input: "input", unmeasured: "not measured" };
// Where no edge is likely, the reader is offered this many of the best.
const BEST_OFFERED = 20;

const nodeKind = (gene) => (isMeasured(gene) ? "measured" : isInput(gene) ? "input" : "unmeasured");
const ruler = document.createElement("canvas").getContext("2d");

function boxesOf(drawn, narrowed, before) {
  const shown = new Set(data.measured <= FEW_GENES && drawn.length && !narrowed ? d3.range(data.measured) : []);
  for (const edge of drawn) shown.add(edge.regulator).add(edge.target);
  const targets = d3.rollup(drawn.filter((edge) => !isUndirected(edge)), (own) => own.length, (edge) => edge.regulator);
  return d3.sort(shown).map((gene) => {
    // In a crowd, the hubs' names stay legible.
    const size = 13 + Math.sqrt(targets.get(gene) ?? 0) * Math.min(shown.size / 60, 4);
    const letters = [...labels[gene]];
    const label = letters.length > 24 ? `${letters.slice(0, 12).join("")}…${letters.slice(-10).join("")}` : labels[gene];
    ruler.font = `bold ${size}px ${FONT}`;
    const { x, y } = before.get(gene) ?? {};
    return { gene, label, size, x, y, width: ruler.measureText(label).width + size, height: 1.7 * size, regulates: targets.has(gene) };
  });
}

function nodeShape({ gene, label, size, width, height, regulates }) {
  return svg(
    "g",
    { class: `node ${nodeKind(gene)}${regulates ? " regulates" : ""}`, click: () => choose(gene) },
    svg("title", {}, names[gene]),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 5 }),
    svgText(label, { y: 0.35 * size, style: `font-size: ${size}px` }),
  );
}

// The line and head of an edge along these points.
function edgeShape(points, kind, width, dashed) {
  const colour = COLOURS[kind];
  const [[x, y], [x0, y0]] = [points.at(-1), points.at(-3) ?? points[0]];
  const shaft = kind === "activates" ? points.filter(([px, py]) => Math.hypot(px - x, py - y) > 5) : points;
  const corners = shaft.filter((_, k) => k % 4 === 0 || k === shaft.length - 1);
  const transform = `translate(${x} ${y}) rotate(${(180 / Math.PI) * Math.atan2(y - y0, x - x0)})`;
  return [
    svg("path", { d: d3.line().digits(1)(corners), fill: "none", stroke: colour, "stroke-width": width, "stroke-dasharray": dashed ? "5 3" : null }),
    kind in HEADS && svg("path", { class: "head", d: HEADS[kind], fill: colour, transform }),
  ];
}

function networkKey(drawn) {
  const mark = (kind, dashed) => edgeShape([[0, 6], [12, 6], [23, 6]], kind, 1.6, dashed);
  const kinds = new Set(["activates", "represses", ...drawn.map(effectOf)]);
  const nodes = d3.intersection(Object.keys(NODE_KINDS), drawn.map((edge) => nodeKind(edge.regulator)));
  return key([
    ...d3.map(kinds, (kind) => [kind === "affects" ? "sign unknown" : kind, mark(kind)]),
    "prior" in data.edges && ["new: not in the prior", mark("other", true)],
    ...d3.map(nodes, (kind) => [NODE_KINDS[kind], svg("g", { class: `node ${kind}` }, svg("rect", { x: 1, y: 1, width: 22, height: 10, rx: 3 }))]),
  ]);
}

// What stands in the picture's place when it has no edge.
function vacancy(words) {
  const weaker = edges.filter((edge) => !passes(edge));
  const lower = () => {
    change({ threshold: roundedDown(weaker.slice(0, BEST_OFFERED).at(-1).score), alone: false, filter: "", prior: "" });
    byId("threshold").focus();
  };
  const [best] = edges;
  return [
    html("p", {}, html("b", {}, best ? `There are ${words.replace(/^0/, "no")}.` : "The method scored no edge.")),
    best && !passes(best) && [
      quiet(`The best, at ${scoreText(best.score)}: ${labels[best.regulator]} ${effectOf(best)} ${labels[best.target]}.`),
      html("button", { class: "plain unsaved", click: lower }, `Show the best ${counted(Math.min(weaker.length, BEST_OFFERED), "edge")} anyway`),
    ],
  ];
}

function startZoom(frame, scene) {
  // The wheel and one finger scroll the page. The wheel zooms once the reader has clicked in the picture.
  let clicked = false;
  const allowed = (event) => (event.type === "wheel" ? clicked || event.ctrlKey : (event.touches?.length ?? 2) > 1 && !event.button);
  const zoom = d3.zoom().scaleExtent([0.03, 5]).filter(allowed).on("zoom", ({ transform }) => scene.setAttribute("transform", transform));
  const picture = d3.select(frame).on("pointerdown", () => (clicked = true)).on("mouseleave", () => (clicked = false)).call(zoom);
  const fitAll = () => {
    const [{ x, y, width, height }, room] = [scene.getBBox(), frame.getBoundingClientRect()];
    const scale = Math.min(1.5, (room.width - 24) / width, (room.height - 24) / height);
    const centred = d3.zoomIdentity.translate(room.width / 2, room.height / 2).scale(scale).translate(-x - width / 2, -y - height / 2);
    if (scale > 0) picture.call(zoom.transform, centred);
  };
  zoom.extent(() => [[0, 0], [frame.clientWidth, frame.clientHeight]]);
  byId("zoom-in").onclick = () => picture.call(zoom.scaleBy, 1.4);
  byId("zoom-out").onclick = () => picture.call(zoom.scaleBy, 1 / 1.4);
  byId("zoom-all").onclick = fitAll;
  new ResizeObserver(fitAll).observe(frame);
  return fitAll;
}

function startNetwork() {
  const scene = byId("scene");
  const fitAll = startZoom(byId("graph"), scene);
  let [boxes, links] = [new Map(), []];

  function place(moved = links) {
    const all = [...boxes.values()];
    for (const box of all) box.shape.setAttribute("transform", `translate(${box.x} ${box.y})`);
    for (const link of moved) {
      const { edge, shape } = link;
      const points = route(link, all, Math.ceil(6000 / links.length));
      show(shape, edgeShape(points, effectOf(edge), 0.8 + 1.4 * Math.max(edge.score / topScore, 0), edge.prior === "new"));
    }
  }

  const dragging = d3.drag().clickDistance(4).on("drag", ({ x, y, subject: box }) => {
    Object.assign(box, { x, y });
    place(links.filter(({ source, target }) => source === box || target === box));
  });

  function draw(drawn, narrowed) {
    boxes = d3.index(boxesOf(drawn, narrowed, boxes), (box) => box.gene);
    const pairs = new Set(drawn.map((edge) => `${edge.regulator} ${edge.target}`));
    links = drawn.map((edge) => {
      const shift = pairs.has(`${edge.target} ${edge.regulator}`) ? 10 : 0;
      return { edge, shift, source: boxes.get(edge.regulator), target: boxes.get(edge.target), shape: svg("g", { class: "edge" }) };
    });
    for (const link of links) d3.select(link.shape).datum(link.edge);
    for (const box of boxes.values()) d3.select((box.shape = nodeShape(box))).datum(box).call(dragging);
    layOut([...boxes.values()], links);
    // An edge that finds no way round a gene is seen to cross over it.
    show(scene, d3.map(boxes.values(), (box) => box.shape), links.map((link) => link.shape));
    place();
    fitAll();
  }

  function highlight(gene) {
    const own = new Set(links.filter(({ edge }) => edge.regulator === gene || edge.target === gene));
    const near = new Set([...own].flatMap(({ source, target }) => [source, target]));
    for (const link of links) link.shape.classList.toggle("faded", own.size > 0 && !own.has(link));
    for (const box of boxes.values()) {
      box.shape.classList.toggle("faded", own.size > 0 && !near.has(box));
      box.shape.classList.toggle("chosen", box.gene === gene);
    }
  }

  show("network-saving", saveButtons("network", byId("network-picture"), () => savedEdges(selection().kept)));
  onView(SELECTING, () => {
    const { kept, narrowed, words } = selection();
    const drawn = kept.slice(0, MOST_DRAWN);
    show("network-key", networkKey(drawn));
    if (drawn.length !== links.length || drawn.some((edge, k) => edge !== links[k].edge)) draw(drawn, narrowed);
    highlight(view.gene);
    show("drawn", drawn.length < kept.length ? `The best ${whole(drawn.length)} of ${words}` : words);
    show("vacancy", !drawn.length && vacancy(words)).hidden = drawn.length > 0;
  });
}
