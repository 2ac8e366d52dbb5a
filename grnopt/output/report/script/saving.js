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

// One drawing of all the charts and words in an element, each where it lies.
function snapshot(picture) {
  const frame = picture.getBoundingClientRect();
  const placed = ({ x, y, width, height }) => ({ x: x - frame.x + MARGIN, y: y - frame.y + MARGIN, width, height });
  const charts = [...picture.querySelectorAll("svg:not(svg svg)")].map((chart) => filled(painted(chart), placed(chart.getBoundingClientRect()), []));
  const words = [];
  for (const walker = document.createTreeWalker(picture, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    const [node, range] = [walker.currentNode, document.createRange()];
    range.selectNode(node);
    const { x, y, height } = placed(range.getClientRects()[0] ?? {});
    const { color, fontSize, fontWeight } = getComputedStyle(node.parentElement);
    const look = { fill: color, "font-size": fontSize, "font-weight": fontWeight, style: "white-space: pre" };
    if (height && node.data.trim() && !node.parentElement.closest("svg, .unsaved")) words.push(svg("text", { x, y: y + 0.8 * height, ...look }, node.data));
  }
  const [width, height] = [frame.width, frame.height].map((side) => Math.ceil(side) + 2 * MARGIN);
  const drawing = svg("svg", { width, height, "font-family": FONT }, svg("rect", { width, height, fill: "white" }), charts, words);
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
