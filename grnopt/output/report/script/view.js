// What the reader has chosen to look at. The controls and the content both follow it, also after Back.

// Among more edges than this, names are too small to read, so a chosen gene is shown with its own alone.
const CROWD = 200;

const firstView = { threshold: roundedDown(data.threshold), gene: null, alone: false, filter: "", prior: "" };
// A page that was written anew has another stamp, and other genes.
const view = { ...firstView, ...(history.state?.stamp === data.stamp && history.state.view) };
const passes = (edge) => edge.score >= view.threshold;
const listeners = [];

function change(choices) {
  Object.assign(view, choices);
  for (const { keys, draw } of listeners) if (keys.some((key) => key in choices)) draw();
  history.replaceState({ stamp: data.stamp, view }, "");
}

// Draws now, and whenever one of these choices changes.
function onView(keys, draw) {
  listeners.push({ keys, draw });
  draw();
}

// Makes a control set one choice and follow it. `others` are set with it.
function bind(id, key, others = {}) {
  const control = byId(id);
  const property = { checkbox: "checked", range: "valueAsNumber" }[control.type] ?? "value";
  view[key] ??= control[property];
  control.oninput = () => change({ [key]: control[property], ...others });
  onView([key], () => (control[property] = view[key]));
}

// The one list of edges that the picture, the table, the counts and the saved files all show.
const SELECTING = Object.keys(firstView);

function selection() {
  const alone = view.alone && view.gene != null;
  const filter = view.filter.trim();
  const genes = alone ? new Set([view.gene]) : filter ? filtered(filter) : null;
  const touches = (edge) => !genes || genes.has(edge.regulator) || genes.has(edge.target);
  const kept = edges.filter((edge) => passes(edge) && touches(edge) && (!view.prior || edge.prior === view.prior));

  const partial = data.complete < data.scored && passes(edges[data.complete - 1]);
  const count = `${partial ? "at least " : ""}${counted(kept.length, `${view.prior} edge`.trim())}`;
  const whose = alone ? ` of ${labels[view.gene]}` : filter ? ` of “${filter}”` : "";
  return { kept, narrowed: genes != null, words: `${count}${whose} with ${data.scoreName} ≥ ${scoreText(view.threshold)}` };
}

function choose(gene) {
  const alone = view.alone || d3.sum(edges, passes) > CROWD;
  change({ gene, alone, filter: alone ? "" : view.filter });
  byId("explorer").scrollIntoView({ block: "nearest" });
  // On a narrow screen the panel lies under the picture.
  const panel = byId("gene");
  if (panel.offsetTop > byId("stage").offsetTop) panel.scrollIntoView();
  byId("gene-name").focus();
}

const geneButton = (gene) => html("button", { class: "gene", title: labels[gene] === names[gene] ? null : names[gene], click: () => choose(gene) }, labels[gene]);
const effect = (edge) => html("span", { style: `color: ${COLOURS[effectOf(edge)]}` }, effectOf(edge));
const scoreBar = ({ score }) => [scoreText(score), html("span", { class: "bar", style: `--share: ${(100 * score) / topScore}%` })];
