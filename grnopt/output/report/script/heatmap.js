// The responding genes' changes as a heat map: a row for each gene, module by module.

const CHANGE = "log2 fold change";
// Up to this many rows have room for their names.
const MOST_NAMED = 40;

// The browser draws a million cells as an image far sooner than as shapes.
function heatImage(genes, series, colour, width, height) {
  const cells = new ImageData(data.changes.series[series].times.length, genes.length);
  let at = 0;
  for (const courses of genes) {
    for (const value of courses[series].change) cells.data.set(colour(value), 4 * at++);
  }
  const small = new OffscreenCanvas(cells.width, cells.height);
  small.getContext("2d").putImageData(cells, 0, 0);
  const canvas = html("canvas", { width: Math.ceil(2 * width), height: 2 * height });
  Object.assign(canvas.getContext("2d"), { imageSmoothingEnabled: false }).drawImage(small, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

function colourBar(shade, limit, x, y) {
  const steps = d3.range(-20, 21).map((step) => svg("rect", { x: x + 3 * step, y, width: 3.4, height: 9, fill: shade((limit * step) / 20) }));
  const ticks = [[-1, `≤ −${limit}`], [0, "0"], [1, `≥ ${limit}`]].map(([end, words]) => svgText(words, { x: x + 60 * end, y: y + 21 }));
  return [steps, ticks, svgText(CHANGE, { x: x - 78, y: y + 9, "text-anchor": "end" })];
}

function heatMap(width) {
  const { genes, series, limit } = data.changes;
  const named = genes.length <= MOST_NAMED;
  const [left, top, height] = [30, 18, named ? Math.min(30 * genes.length, 520) : 500];
  const right = width - (named ? 10 + 6.5 * Math.min(d3.max(genes, (gene) => labels[gene].length), 20) : 2);
  const y = d3.scaleLinear([0, genes.length], [top, top + height]);
  const shade = d3.scaleDiverging([limit, 0, -limit], d3.interpolateRdBu).clamp(true);
  const bytes = (colour) => [...["r", "g", "b"].map((part) => d3.rgb(colour)[part]), 255];
  const pixel = d3.scaleQuantize([-limit, limit], d3.quantize((share) => bytes(shade(limit * (2 * share - 1))), 101)).unknown(bytes(COLOURS.other));

  const courses = genes.map(changesOf);
  const starts = d3.cumsum([0, ...series.map(({ times }) => times.length)]);
  const gap = Math.min(6, 100 / series.length);
  const x = d3.scaleLinear([0, starts.at(-1)], [left, right + gap]);
  const blocks = series.map(({ name, times }, k) => {
    const [begin, room] = [x(starts[k]), x(times.length) - left - gap];
    const image = svg("image", { x: begin, y: top, width: room, height, preserveAspectRatio: "none" });
    image.setAttributeNS(d3.namespaces.xlink, "xlink:href", heatImage(courses, k, pixel, room, height));
    const every = Math.ceil((30 * times.length) / room);
    const title = [seriesText(name), name].find((words) => 6 * words.length < room + gap);
    const tick = (time, column) => column % every === 0 && svgText(number(time), { x: begin + ((column + 0.5) * room) / times.length, y: top + height + 13 });
    return [image, title && svgText(title, { x: begin + room / 2, y: top - 6 }), room > 30 && times.map(tick)];
  });

  const groups = d3.groups(d3.range(genes.length), (row) => responses.get(genes[row]).module).map(([module, own]) => {
    const [from, to] = [y(own[0]), y(own.at(-1) + 1)];
    return [
      svg("path", { class: "frame", d: `M${left - 2} ${from + 1}h-3V${to - 1}h3` }),
      svg("line", { x1: left, x2: right, y1: to, y2: to, stroke: "white" }),
      to - from > 9 && svgText(module, { x: left - 8, y: (from + to) / 2 + 4, "text-anchor": "end" }),
    ];
  });

  const hint = svg("title");
  const geneAt = (event) => genes[Math.max(0, Math.min(Math.floor(y.invert(d3.pointer(event)[1])), genes.length - 1))];
  const pointing = { click: (event) => choose(geneAt(event)), pointermove: (event) => show(hint, labels[geneAt(event)]) };
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${top + height + 64}`, role: "img", "aria-label": "Heat map of the responding genes" },
    svg("g", { class: "choice", ...pointing }, hint, blocks.map(([image]) => image)),
    blocks.map(([, ...words]) => words),
    groups,
    named && genes.map((gene, row) => svgText(labels[gene], { x: right + 4, y: y(row + 0.5) + 4, "text-anchor": "start" })),
    svgText("module", { x: 0, y: top - 6, "text-anchor": "start", style: "font-size: 9px" }),
    svgText(timeLabel, { x: (left + right) / 2, y: top + height + 28 }),
    colourBar(shade, limit, width / 2 + 50, top + height + 38),
  );
}
