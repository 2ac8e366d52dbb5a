// Building blocks. Text reaches the page only as text nodes, so a name can never become markup.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(id, ...children) {
  byId(id).replaceChildren();
  filled(byId(id), {}, children);
}

const quiet = (...children) => html("p", { class: "quiet" }, children);
const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function number(value, digits = 3) {
  const size = Math.abs(value);
  const plain = size === 0 || (size >= 1e-4 && size < 1e6);
  const rounded = Number(value.toPrecision(digits));
  return (plain ? String(rounded) : rounded.toExponential().replace("+", "")).replaceAll("-", "−");
}

// The first few items, and a button for more.
function shortened(items, count, draw) {
  const box = html("div", {}, draw(items.slice(0, count)));
  const more = () => box.replaceWith(shortened(items, count * 5, draw));
  if (items.length > count) box.append(html("button", { class: "more quiet", click: more }, `${whole(items.length - count)} more`));
  return box;
}

// Calls `draw` with one page of the items, and keeps the buttons in the element `id`.
function paged(id, items, size, draw, first = 0) {
  const last = Math.min(first + size, items.length);
  const button = (label, sign, to, allowed) =>
    html("button", { "aria-label": label, disabled: allowed ? null : "", click: () => paged(id, items, size, draw, to) }, sign);
  show(
    id,
    html("span", { class: "quiet" }, items.length ? `${whole(first + 1)}–${whole(last)} of ${whole(items.length)}` : "none"),
    items.length > size && [button("Previous", "‹", first - size, first > 0), button("Next", "›", last, last < items.length)],
  );
  draw(items.slice(first, last));
}
