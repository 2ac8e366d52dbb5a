// Saves what is on the screen: a picture as SVG or PNG, and rows as TSV.

// Other programs read these as attributes, and know nothing of the page's style sheet.
const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "opacity", "font-size", "font-weight"];
const MARGIN = 10;

function download(name, content) {
  html("a", { download: name, href: content instanceof Blob ? URL.createObjectURL(content) : content }).click();
}

// As in the result's own tables, an apostrophe keeps a spreadsheet from running text as a formula.
function saveRows(name, { columns, items }) {
  const safe = (value) => (typeof value === "string" && /^[=+\-@'\t\r]/.test(value) ? `'${value}` : value);
  const value = (item, column) => (data.nameColumns.includes(column) ? names[item[column]] : item[column]);
  const lines = [columns, ...items.map((item) => columns.map((column) => value(item, column)))];
  download(`${name}.tsv`, new Blob([d3.tsvFormatRows(lines.map((line) => line.map(safe))), "\n"], { type: "text/tab-separated-values" }));
}

function painted(original) {
  const copy = original.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  original.querySelectorAll("*").forEach((node, k) => {
    const style = getComputedStyle(node);
    for (const name of PAINT) copies[k].setAttribute(name, style.getPropertyValue(name));
  });
  return copy;
}

// The charts and the words in an element, each with the box in which it lies.
function contentsOf(picture) {
  const found = [...picture.querySelectorAll("svg:not(svg svg)")].map((chart) => [painted(chart), chart.getBoundingClientRect()]);
  for (const walker = document.createTreeWalker(picture, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    const [node, range] = [walker.currentNode, document.createRange()];
    range.selectNode(node);
    const [box] = range.getClientRects();
    if (!box || !node.data.trim() || node.parentElement.closest("svg, .unsaved")) continue;
    const { color, fontSize, fontWeight } = getComputedStyle(node.parentElement);
    found.push([svg("text", { dy: 0.8 * box.height, fill: color, "font-size": fontSize, "font-weight": fontWeight, style: "white-space: pre" }, node.data), box]);
  }
  return found;
}

function snapshot(picture) {
  const { x, y } = picture.getBoundingClientRect();
  const contents = contentsOf(picture);
  const placed = contents.map(([node, box]) => filled(node, { x: box.x - x + MARGIN, y: box.y - y + MARGIN, width: box.width, height: box.height }, []));
  const width = Math.ceil(d3.max(contents, ([, box]) => box.right) - x) + 2 * MARGIN;
  const height = Math.ceil(d3.max(contents, ([, box]) => box.bottom) - y) + 2 * MARGIN;
  const drawing = svg("svg", { width, height, "font-family": FONT }, svg("rect", { width, height, fill: "white" }), placed);
  // XML cannot hold the control characters that a name may have.
  const text = new XMLSerializer().serializeToString(drawing).replace(/[\0-\b\v\f\x0e-\x1f]/g, "\ufffd");
  return new Blob([text], { type: "image/svg+xml" });
}

async function rasterised(drawing, scale = 3) {
  const image = html("img", { src: URL.createObjectURL(drawing) });
  await image.decode();
  const canvas = new OffscreenCanvas(scale * image.width, scale * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

// Buttons that save a `picture`, and the {columns, items} that `content` returns. Either may be missing.
function saveButtons(name, picture, content) {
  const button = (format, click) => html("button", { click, "aria-label": `Save ${name} as ${format}` }, format);
  return html(
    "span",
    { class: "buttons" },
    picture && button("SVG", () => download(`${name}.svg`, snapshot(picture))),
    picture && button("PNG", async () => download(`${name}.png`, await rasterised(snapshot(picture)))),
    content && button("TSV", () => saveRows(name, content())),
  );
}

const tabulated = (items) => ({ columns: Object.keys(items[0] ?? {}), items });

// A card with a title, a picture, a caption, and the buttons that save it under `name`.
function figure({ name, title, controls, caption, content }, ...picture) {
  const drawn = html("div", { class: "picture" }, picture);
  const head = html("div", { class: "controls" }, html("h3", {}, title), controls, saveButtons(name, drawn, content));
  return html("figure", { class: "card", id: `figure-${name}` }, head, drawn, caption && quiet(caption));
}
