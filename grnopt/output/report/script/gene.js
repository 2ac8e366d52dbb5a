// The panel beside the network: one gene's response, regulators, targets, equation, fit and parameters.

const titled = (title, ...content) => [html("h3", {}, title), content];

function hubs() {
  const directed = selection().kept.filter((edge) => !isUndirected(edge));
  const ranked = d3.sort(d3.rollups(directed, (own) => own.length, (edge) => edge.regulator), ([, count]) => -count);
  const row = ([gene, count]) => html("tr", {}, cell(geneButton(gene)), numberCell(counted(count, "target")));
  return [
    html("h2", {}, "Choose a gene"),
    quiet(`Click one, or search, to see its regulators and targets${model ? ", its equation and its fit" : ""}.`),
    ranked.length > 0 && titled("Regulators of these edges", shortened(ranked, 15, (some) => table(some.map(row)))),
  ];
}

// The edges that pass the threshold or are in the equation, and for comparison the best of the rest.
function partners(id, own, partner, modelled = []) {
  const remark = (edge) => "prior" in edge && html("td", { class: "quiet", title: edge.support }, edge.prior);
  const row = (edge) => html("tr", { class: passes(edge) ? null : "faded" }, cell(geneButton(partner(edge))), cell(effect(edge)), remark(edge), numberCell(scoreBar(edge)));
  const last = own.findLastIndex((edge) => modelled.includes(edge.regulator));
  const count = Math.min(Math.max(own.filter(passes).length, last) + 1, 6);
  return html("div", { id }, own.length ? shortened(own, count, (some) => table(some.map(row))) : quiet("None."));
}

function neighbours(gene) {
  const [into, outOf] = [edgesOf(gene, "target"), edgesOf(gene, "regulator")];
  const [regulators, targets] = [into, outOf].map((own) => own.filter((edge) => !isUndirected(edge)));
  const together = d3.sort([...into, ...outOf].filter(isUndirected), (edge) => -edge.score);
  const heading = (title, own) => [title, html("span", { class: "quiet" }, `: ${whole(d3.sum(own, passes))} at this threshold`)];
  return [
    isMeasured(gene) && titled(heading("Regulators", regulators), partners("regulators", regulators, (edge) => edge.regulator, modelRegulatorsOf(gene))),
    !isEstimated(gene) && titled(heading("Targets", targets), partners("targets", targets, (edge) => edge.target)),
    together.length > 0 && titled("Associated, with no known direction", partners("together", together, (edge) => edge.regulator + edge.target - gene)),
  ];
}

// Why the equation and the picture may name different regulators.
function differences(gene) {
  const inNetwork = (regulator) => model.networkNames[regulator] ?? regulator;
  const modelled = modelRegulatorsOf(gene).map(inNetwork).filter((regulator) => regulator !== gene && !isEstimated(regulator));
  const estimated = modelRegulatorsOf(gene).filter(isEstimated);
  const drawn = edgesOf(gene, "target").filter((edge) => passes(edge) && !isUndirected(edge)).map((edge) => edge.regulator);
  const named = (genes) => d3.map(genes, (other) => labels[other]).join(", ");
  const [more, fewer] = [d3.difference(modelled, drawn), d3.difference(drawn, modelled, [gene])];
  return html(
    "div",
    { id: "differences" },
    estimated.length > 0 && quiet(`Not measured, but estimated from the data, and held as given in predictions: ${named(estimated)}.`),
    more.size > 0 && quiet(`In the equation, but not drawn as a regulator: ${named(more)}. The model also keeps terms whose edges are below the slider's threshold or have no known direction, since they help it fit.`),
    fewer.size > 0 && quiet(`Drawn, but not in the equation: ${named(fewer)}. The model keeps only the regulators that its fit needs.`),
  );
}

function fitOf(gene) {
  const courses = curvesOf(gene).filter((course) => course.observed.some((level) => level != null));
  const range = levelRange(courses);
  const size = [[400, 170], [200, 130]][courses.length - 1] ?? [135, 92];
  const errors = [...Object.entries(ERRORS).map(([error, [, name]]) => [error, name]), ["rival_error", "for the rival with no network"]];
  const fit = fits.get(gene) ?? {};
  const said = errors.filter(([error]) => error in fit).map(([error, name]) => `${fit[error] == null ? "no value" : percent(fit[error])} ${name}`);
  const about = { name: "gene-fit", title: "Fit", caption: said.length > 0 && `Error: ${said.join(", ")}.`, content: () => savedCurves([gene]) };
  const draw = (some) => panels(some.map((course) => panel(seriesText(course.name), courseChart(size, course, range))));
  return courses.length > 0 && figure(about, curveKey(), shortened(courses, 6, draw));
}

function parameterTable(own) {
  const bounded = "lower" in data.parameters;
  const end = (value, unbounded) => (value == null ? unbounded : number(value));
  const row = ({ regulator, parameter, value, lower, upper, determined }) =>
    html(
      "tr",
      { class: determined === false ? "undetermined" : null },
      cell(parameter),
      cell(labels[regulator]),
      numberCell(number(value)),
      bounded && [numberCell(`${end(lower, "−∞")} to ${end(upper, "∞")}`), cell(determined ? "" : "?")],
    );
  const head = html("tr", {}, html("th"), html("th", {}, "regulator"), ["value", ...(bounded ? ["90% interval"] : [])].map((name) => html("th", { class: "number" }, name)));
  return [
    shortened(own, 18, (some) => table(head, some.map(row))),
    own.some(({ determined }) => determined === false) && html("p", { class: "quiet undetermined" }, "? The data does not determine this value."),
  ];
}

function identity(gene) {
  if (isInput(gene)) return "An input: it drives genes from outside, and has no equation.";
  if (isEstimated(gene)) return "An unmeasured cause, whose course was estimated from the data.";
  if (!isMeasured(gene)) return "Its own level was not measured.";
  return data.setAside.includes(gene) ? "Its level never changes, so it was set aside." : responseWords(gene);
}

function genePanel(gene) {
  const close = () => {
    change({ gene: null, alone: false });
    byId("search").focus({ preventScroll: true });
  };
  const unfitted = curvesOf(gene).length ? "None was fitted, so simulations keep its starting level." : "None: it is not among the model's genes.";
  return [
    html("h2", {}, html("span", { id: "gene-name", tabindex: -1 }, labels[gene]), html("button", { class: "quiet", click: close }, "close")),
    quiet(!labels[gene].includes(names[gene]) && `${names[gene]}. `, identity(gene)),
    neighbours(gene),
    activityFigure(gene),
    model && isMeasured(gene) && titled("Equation", modelTargets.has(gene) ? [equation(gene), differences(gene)] : quiet(unfitted)),
    fitOf(gene) || responseFigure(gene),
    modelTargets.has(gene) && titled("Parameters", parameterTable(parametersOf(gene))),
    model?.knockable.includes(gene) && titled("To predict its knockout", html("pre", {}, knockoutCommand(gene)), quiet("Run it in this report's folder.")),
  ];
}

function startGenePanel() {
  onView(SELECTING, () => show("gene", view.gene == null ? hubs() : genePanel(view.gene)));
  onView(["gene"], () => (byId("gene").scrollTop = 0));
}
