// Every gene's curves, its error beside that of a rival with no network, and the search's progress.

const STIMULUS = "#f6c945";

const levelRange = (courses) => widened(courses.flatMap((course) => course.observed), courses.flatMap((course) => [...course.fitted, ...course.free_running]));

function courseChart(size, course, range, label) {
  const { times, observed } = course;
  return chart(size, { range: extent(times), label }, { range }, (x, y) => {
    const [begin, end] = (model?.stimulus ?? [0, 0]).map(x);
    return [
      end > begin && svg("rect", { class: "band", fill: STIMULUS, x: begin, width: end - begin, y: 0, height: size[1] }),
      ["fitted", "free_running"].map((kind) => line(times, course[kind], x, y, COLOURS[kind], kind === "free_running")),
      observed.map((level, k) => level != null && svg("circle", { fill: COLOURS.observed, cx: x(times[k]), cy: y(level), r: size[0] > 200 ? 2.4 : 1.6 })),
    ];
  });
}

const curveKey = () =>
  key([
    [CURVES.observed, svg("circle", { cx: 12, cy: 6, r: 3, fill: COLOURS.observed })],
    [CURVES.fitted, lineMark(COLOURS.fitted)],
    [CURVES.free_running, lineMark(COLOURS.free_running, true)],
    model?.stimulus && ["stimulus", patchMark(STIMULUS)],
  ]);

const savedCurves = (genes) => tabulated(genes.flatMap((gene) => tidy(gene, curvesOf(gene), Object.keys(CURVES))));

function startCurves() {
  const grid = panels();
  const draw = ({ gene, free_running_error: error }) => {
    const courses = curvesOf(gene);
    const note = html("span", { class: "quiet" }, error == null ? " diverges" : ` ${percent(error)} running free`);
    return panel([geneButton(gene), note], courseChart([280, 165], courses[view.series], levelRange(courses), timeLabel));
  };
  let page = [];
  const pages = pager(12, (some) => show(grid, (page = some).map(draw)));
  const about = { name: "curves", title: "Curves", controls: [byId("curve-controls"), pages.node], content: () => savedCurves(page.map((fit) => fit.gene)) };
  show("series", data.curves.series.map(({ name }, value) => html("option", { value, selected: name === modules[0]?.series ? "" : null }, name)));
  show("curves", figure(about, curveKey(), grid));
  bind("series", "series");
  bind("order", "order");

  const badness = (fit) => fit.free_running_error ?? 1e300 * (1 + (fit.error ?? 1));
  const fdr = (fit) => responses.get(fit.gene)?.fdr ?? 1;
  const ranks = { name: () => 0, significance: fdr, worst: (fit) => -badness(fit), best: badness };
  const order = (a, b) => ranks[view.order](a) - ranks[view.order](b) || byName(labels[a.gene], labels[b.gene]);
  onView(["series"], () => show(grid, page.map(draw)));
  onView(["order"], () => pages.turn(d3.sort(fits.values(), order)));
}

function errorFigure(error, [rival, name]) {
  const known = [...fits.values()].filter((fit) => fit[error] != null && fit[rival] != null);
  if (!known.length) return null;
  const widest = d3.max(known, (fit) => fit[rival]);
  const top = Math.min(Math.max(widest, d3.max(known, (fit) => fit[error])), 3 * widest);
  const text = (share) => `${number(100 * share)}%`;
  const plot = chart([360, 250], { range: [0, widest], text, label: "error of the rival" }, { range: [0, top], text, label: "error of the model" }, (x, y) => [
    line([0, widest], [0, widest], x, y, COLOURS.affects, true),
    known.map((fit) => {
      const look = { class: "choice", fill: COLOURS[fit[error] < fit[rival] ? "activates" : "represses"], r: known.length > 500 ? 1.3 : 3.5 };
      return svg("circle", { ...look, cx: x(fit[rival]), cy: y(Math.min(fit[error], top)), click: () => choose(fit.gene) }, svg("title", {}, labels[fit.gene]));
    }),
  ]);
  const better = known.filter((fit) => fit[error] < fit[rival]).length;
  const caption = `The model beats the rival for ${whole(better)} of ${counted(fits.size, "gene")}: those under the dashes.`;
  return figure({ name: error, title: `Each gene, ${name}`, caption, content: () => ({ columns: ["gene", error, rival], items: known }) }, plot);
}

function historyFigure() {
  const steps = rows(data.history);
  if (steps.length < 2) return null;
  const [evaluations, loss] = [steps.map((step) => step.evaluations), steps.map((step) => step.loss)];
  const vertical = { range: extent(loss), log: extent(loss)[0] > 0, label: "best loss" };
  const plot = chart([360, 250], { range: extent(evaluations), label: "evaluations" }, vertical, (x, y) => line(evaluations, loss, x, y, COLOURS.activates));
  const caption = "If the loss still falls at the end, a longer search may fit better.";
  return figure({ name: "search", title: "The search", caption, content: () => tabulated(steps) }, plot);
}

function startFit() {
  startCurves();
  show("diagnostics", Object.entries(ERRORS).map(([error, about]) => errorFigure(error, about)), historyFigure());
}
