// The result, as payload.py packs it, and what the reader has chosen to look at.

const data = JSON.parse(byId("payload").textContent);
const { genes, model } = data;
const { COLOURS, CURVES, ERRORS, VERBS, MOST_DRAWN, FEW_GENES } = data.appearance;

function rows(columns) {
  const names = Object.keys(columns);
  return (columns[names[0]] ?? []).map((_, row) => Object.fromEntries(names.map((name) => [name, columns[name][row]])));
}

function byGene(table, column) {
  const groups = genes.map(() => []);
  for (const row of table) groups[row[column]].push(row);
  return groups;
}

const edges = rows(data.edges).map((edge, position) => ({ ...edge, position }));
const edgesInto = byGene(edges, "target");
const edgesOutOf = byGene(edges, "regulator");
const fits = new Map(rows(data.fit).map((fit) => [fit.gene, fit]));
const parametersOf = byGene(rows(data.parameters), "target");
const modelEdgesInto = byGene(rows(model?.edges ?? {}), "target");
const modelTargets = new Map(rows(model?.targets ?? {}).map((target) => [target.gene, target]));

const isUndirected = (edge) => edge.direction === "undirected";
const probabilities = data.scoreName === "probability";
const topScore = probabilities ? 1 : (edges[0]?.score ?? 1);
const scoreText = (score) => (probabilities ? score.toFixed(2) : number(score));
const timeText = (time) => `${number(time, 4)} ${data.timeUnit}`.trim();
const byName = new Intl.Collator("en", { numeric: true }).compare;

const packedCurves = atob(data.curves?.steps ?? "");

// Each series' name and times, with this gene's observed, fitted and free-running levels. A gap is null.
function curvesOf(gene) {
  const { series, first, step } = data.curves;
  const kinds = Object.keys(CURVES);
  const samples = series.reduce((count, { times }) => count + times.length, 0);
  const level = (kind, sample) => {
    const at = 2 * ((gene * kinds.length + kind) * samples + sample);
    const steps = packedCurves.charCodeAt(at) + 256 * packedCurves.charCodeAt(at + 1);
    return steps === 0xffff ? null : first[gene] + steps * step[gene];
  };
  let before = 0;
  return series.map(({ name, times }) => {
    const levels = kinds.map((kind, k) => [kind, times.map((_, sample) => level(k, before + sample))]);
    before += times.length;
    return { name, times, ...Object.fromEntries(levels) };
  });
}

const view = { threshold: data.threshold, gene: null, neighboursOnly: false };
const passes = (edge) => edge.score >= view.threshold;

function change(choices) {
  Object.assign(view, choices);
  document.dispatchEvent(new Event("view"));
}

function onView(draw) {
  document.addEventListener("view", draw);
  draw();
}

function choose(gene) {
  change({ gene });
  byId("network").scrollIntoView({ block: "nearest" });
}

const geneButton = (gene) => html("button", { class: "gene", click: () => choose(gene) }, genes[gene]);
const effect = (edge) => html("span", { class: VERBS[edge.sign] }, VERBS[edge.sign]);
const scoreBar = ({ score }) => [scoreText(score), html("span", { class: "bar", style: `--share: ${(100 * score) / topScore}%` })];
