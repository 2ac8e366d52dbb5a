// A table that sorts, turns pages and saves all its rows.

const ROWS = 15;

const plain = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : typeof value === "number" && !Number.isInteger(value) ? number(value) : value);
const geneColumn = (name) => ({ title: name, compare: (a, b) => byName(labels[a[name]], labels[b[name]]), show: (row) => geneButton(row[name]) });

function valueColumn(name, columns, more = {}) {
  const numeric = !columns[name].levels;
  return { title: name, numeric, compare: (a, b) => d3.ascending(a[name] ?? -Infinity, b[name] ?? -Infinity), show: (row) => plain(row[name]), ...more };
}

// Rows come in the order of the `first` column, in `direction`. `saved` turns them into {columns, items}.
function listing({ name, columns, first, direction, controls, saved }) {
  let [given, ordered, sorted] = [[], [], first];
  const usual = direction;
  const body = html("tbody");
  const row = (item) => html("tr", {}, columns.map((column) => (column.numeric ? numberCell : cell)(column.show(item))));
  const pages = pager(ROWS, (some) => show(body, some.map(row)));
  const headings = columns.map((column) => {
    const click = () => {
      [sorted, direction] = [column, column === sorted ? -direction : column.numeric ? -1 : 1];
      list(given);
    };
    return html("th", { class: column.numeric ? "number" : null }, html("button", { click }, column.title));
  });

  function list(items) {
    given = items;
    ordered = sorted !== first ? items.toSorted((a, b) => direction * sorted.compare(a, b)) : direction === usual ? items : items.toReversed();
    headings.forEach((heading, k) => (heading.ariaSort = columns[k] !== sorted ? null : direction > 0 ? "ascending" : "descending"));
    pages.turn(ordered);
  }

  const head = html("div", { class: "controls" }, controls, pages.node, saveButtons(name, null, () => saved(ordered)));
  return { nodes: [head, html("div", { class: "scroll listing" }, table(html("thead", {}, html("tr", {}, headings)), body))], list };
}
