// Every gene's curves, its error beside a flat line's, and the search's progress.

function startCurves() {
  const shown = [...fits.values()].sort((a, b) => byName(genes[a.gene], genes[b.gene]));
  const label = data.timeUnit ? `time (${data.timeUnit})` : "time";

  function panel({ gene, free_running_error: error }) {
    const courses = curvesOf(gene);
    const note = html("span", { class: "quiet", style: "font-weight: normal" }, error == null ? " diverges" : ` ${percent(error)} running free`);
    const course = courses[byId("series").selectedIndex];
    return html("figure", {}, html("figcaption", {}, geneButton(gene), note), courseChart([280, 165], course, levelRange(courses), label));
  }

  const badness = (fit) => fit.free_running_error ?? 1e300 * (1 + (fit.error ?? 1));
  let page = [];
  const drawPage = (some) => show("curves", (page = some).map(panel));
  function drawAll() {
    const direction = Number(byId("order").value);
    paged("curve-pages", [...shown].sort((a, b) => direction * (badness(a) - badness(b))), 12, drawPage);
  }
  show("series", data.curves.series.map(({ name }) => html("option", {}, name)));
  show("curve-key", curveKey());
  byId("series").onchange = () => drawPage(page);
  byId("order").onchange = drawAll;
  drawAll();
}

function errorFigure(title, error, flat) {
  const known = [...fits.values()].filter((fit) => fit[error] != null && fit[flat] != null);
  if (!known.length) return null;
  const widest = extent(known.map((fit) => fit[flat]))[1];
  const top = Math.min(Math.max(widest, extent(known.map((fit) => fit[error]))[1]), 3 * widest);
  const text = (share) => `${number(100 * share)}%`;
  const plot = chart([360, 250], { range: [0, widest], text, label: "error of a flat line" }, { range: [0, top], text, label: "error of the model" }, (x, y) => [
    line("affects", [0, widest], [0, widest], x, y),
    known.map((fit) => {
      const look = { class: `choice ${fit[error] < fit[flat] ? "activates" : "represses"}`, r: known.length > 500 ? 1.3 : 3.5 };
      const place = { cx: x(fit[flat]), cy: y(Math.min(fit[error], top)) };
      return svg("circle", { ...look, ...place, click: () => choose(fit.gene) }, svg("title", {}, genes[fit.gene]));
    }),
  ]);
  const better = known.filter((fit) => fit[error] < fit[flat]).length;
  const words = `The model beats a flat line for ${whole(better)} of ${counted(fits.size, "gene")}: those under the dashes.`;
  return html("figure", { class: "card" }, html("figcaption", {}, title), plot, quiet(words));
}

function historyFigure() {
  const { evaluations = [], loss } = data.history;
  if (evaluations.length < 2) return null;
  const vertical = { range: extent(loss), log: extent(loss)[0] > 0, label: "best loss" };
  const plot = chart([360, 250], { range: extent(evaluations), label: "evaluations" }, vertical, (x, y) => line("activates", evaluations, loss, x, y));
  return html("figure", { class: "card" }, html("figcaption", {}, "The search"), plot, quiet("If the loss still falls at the end, a longer search may fit better."));
}

function startFit() {
  startCurves();
  const errors = Object.entries(ERRORS).map(([error, [flat, name]]) => errorFigure(`Each gene, ${name}`, error, flat));
  show("diagnostics", errors, historyFigure());
}
