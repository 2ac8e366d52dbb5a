// The panel beside the network: one gene's regulators, equation, fit, parameters and targets.

const table = (...content) => html("table", {}, content);
const cell = (...content) => html("td", {}, content);
const numberCell = (...content) => html("td", { class: "number" }, content);
const titled = (title, ...content) => [html("h3", {}, title), content];

function hubs() {
  const counts = edgesOutOf.map((own, gene) => ({ gene, count: own.filter(passes).length }));
  const ranked = counts.filter(({ count }) => count).sort((a, b) => b.count - a.count);
  const row = ({ gene, count }) => html("tr", {}, cell(geneButton(gene)), numberCell(counted(count, "target")));
  return [
    html("h2", {}, "Choose a gene"),
    quiet(`Click one in the network, or search, to see its regulators${model ? ", equation and fit" : " and targets"}.`),
    titled("Regulators at this threshold", ranked.length ? shortened(ranked, 15, (some) => table(some.map(row))) : quiet("None. Move the slider to the left to see weaker edges.")),
  ];
}

// The edges that pass the threshold or are in the equation, and for comparison the best of the rest.
function partners(own, end, modelled = []) {
  const row = (edge) => html("tr", { style: passes(edge) ? null : "opacity: .55" }, cell(geneButton(edge[end])), cell(effect(edge)), numberCell(scoreBar(edge)));
  const last = own.findLastIndex((edge) => modelled.some(({ regulator }) => regulator === edge.regulator));
  const count = Math.min(Math.max(own.filter(passes).length, last) + 1, 8);
  return own.length ? shortened(own, count, (some) => table(some.map(row))) : quiet("None.");
}

function fitOf(gene) {
  const courses = curvesOf(gene).filter((course) => course.observed.some((level) => level != null));
  const range = levelRange(courses);
  const size = [[400, 170], [200, 130]][courses.length - 1] ?? [135, 92];
  const panel = (course) => html("figure", {}, html("figcaption", {}, /^\d+$/.test(course.name) && "series ", course.name), courseChart(size, course, range));
  const errors = [...Object.entries(ERRORS).map(([error, [, name]]) => [error, name]), ["flat_error", "for a flat line"]];
  const fit = fits.get(gene) ?? {};
  const said = errors.filter(([error]) => error in fit).map(([error, name]) => `${fit[error] == null ? "no value" : percent(fit[error])} ${name}`);
  return courses.length > 0 && titled(
    "Fit",
    curveKey(),
    shortened(courses, 6, (some) => html("div", { class: "panels" }, some.map(panel))),
    said.length > 0 && quiet(`Error: ${said.join(", ")}.`),
  );
}

function parameterTable(own) {
  const bounded = "lower" in data.parameters;
  const end = (value, unbounded) => (value == null ? unbounded : number(value));
  const row = ({ regulator, parameter, value, lower, upper, determined }) =>
    html(
      "tr",
      { class: determined === false ? "undetermined" : null },
      cell(parameter),
      cell(genes[regulator]),
      numberCell(number(value)),
      bounded && [numberCell(`${end(lower, "−∞")} to ${end(upper, "∞")}`), cell(determined ? "" : "?")],
    );
  const head = html("tr", {}, html("th"), html("th", {}, "regulator"), ["value", ...(bounded ? ["90% interval"] : [])].map((name) => html("th", { class: "number" }, name)));
  return [
    shortened(own, 18, (some) => table(head, some.map(row))),
    own.some(({ determined }) => determined === false) && html("p", { class: "quiet undetermined" }, "? The data does not determine this value."),
  ];
}

function genePanel(gene) {
  const modelled = modelTargets.has(gene);
  return [
    html("h2", {}, html("span", { id: "gene-name" }, genes[gene]), html("button", { class: "quiet", click: () => change({ gene: null }) }, "close")),
    data.setAside.includes(gene) && quiet("Its level never changes, so it was set aside."),
    titled("Regulators", html("div", { id: "regulators" }, partners(edgesInto[gene], "regulator", modelEdgesInto[gene]))),
    model && titled("Equation", modelled ? equation(gene) : quiet("None was fitted, so simulations keep its starting level.")),
    data.curves && fitOf(gene),
    modelled && titled("Parameters", parameterTable(parametersOf[gene])),
    titled("Targets", partners(edgesOutOf[gene], "target")),
  ];
}

function startGenePanel() {
  let before;
  onView(() => {
    show("gene", view.gene == null ? hubs() : genePanel(view.gene));
    if (view.gene !== before) byId("gene").scrollTop = 0;
    before = view.gene;
  });
}
