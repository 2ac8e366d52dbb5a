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
const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS(d3.namespaces.svg, tag), attributes, children);

// Replaces the children of a node, or of the node with this id.
function show(place, ...children) {
  const node = typeof place === "string" ? byId(place) : place;
  node.replaceChildren();
  return filled(node, {}, children);
}

const quiet = (...children) => html("p", { class: "quiet" }, children);
const table = (...content) => html("table", {}, content);
const cell = (...content) => html("td", {}, content);
const numberCell = (...content) => html("td", { class: "number" }, content);
const joined = (parts, sign) => parts.map((part, k) => [k > 0 && sign, part]);

const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const signed = (value) => d3.format("+.2f")(value);

function number(value, digits = 3) {
  const size = Math.abs(value);
  const plain = size === 0 || (size >= 1e-4 && size < 1e6);
  const rounded = Number(value.toPrecision(digits));
  return (plain ? String(rounded) : rounded.toExponential().replace("+", "")).replaceAll("-", "−");
}

// The first few items, and a button for more, which hands the focus to what it shows.
function shortened(items, count, draw) {
  const more = () => {
    const longer = shortened(items, count * 5, draw);
    box.replaceWith(longer);
    (longer.querySelectorAll("button")[count] ?? longer).focus({ preventScroll: true });
  };
  const button = items.length > count && html("button", { class: "more quiet", click: more }, `${whole(items.length - count)} more`);
  const box = html("div", { tabindex: -1 }, draw(items.slice(0, count)), button);
  return box;
}

// `turn(items)` calls `draw` with their first page. The buttons are never replaced or disabled, so they keep the focus.
function pager(size, draw) {
  let [items, first] = [[], 0];
  const allowed = (step) => first + step >= 0 && first + step < items.length;
  const button = (label, sign, step) => html("button", { "aria-label": label, click: () => allowed(step) && turn(items, first + step) }, sign);
  const [count, back, on] = [html("span", { class: "quiet", role: "status" }), button("Previous", "‹", -size), button("Next", "›", size)];

  function turn(all, to = 0) {
    [items, first] = [all, to];
    const page = items.slice(first, first + size);
    show(count, items.length ? `${whole(first + 1)}–${whole(first + page.length)} of ${whole(items.length)}` : "none");
    [back.ariaDisabled, on.ariaDisabled] = [!allowed(-size), !allowed(size)];
    back.hidden = on.hidden = items.length <= size;
    draw(page);
  }
  return { node: html("span", { class: "pager" }, count, back, on), turn };
}
