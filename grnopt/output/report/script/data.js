// The result, as the payload packs it. A gene, an input or an unmeasured regulator is its position in `names`.

const data = JSON.parse(byId("payload").textContent);
const { names, model } = data;
const { COLOURS, CURVES, ERRORS, EFFECTS, SERIES_COLOURS, MOST_DRAWN, FEW_GENES } = data.appearance;
const labels = names.map((name, gene) => data.labels[gene] || name);
const isMeasured = (gene) => gene < data.measured;
const isEstimated = (gene) => gene >= data.findable;
const isInput = (gene) => data.inputs.includes(gene);

// A table's rows, or only those that have a `value` in one `column`. Text comes as codes into its `levels`.
function rows(columns, column, value) {
  const entries = Object.entries(columns).map(([name, { values, levels }]) => [name, levels ? (row) => levels[values[row]] : (row) => values[row]]);
  const positions = d3.range(Object.values(columns)[0]?.values.length ?? 0);
  const wanted = column ? positions.filter((row) => columns[column].values[row] === value) : positions;
  return wanted.map((row) => {
    const found = {};
    for (const [name, at] of entries) found[name] = at(row);
    return found;
  });
}

const edges = rows(data.edges);
const edgesOf = (gene, end) => edges.filter((edge) => edge[end] === gene);
const fits = d3.index(rows(data.fit), (fit) => fit.gene);
const parametersOf = (gene) => rows(data.parameters, "target", gene);
const modelRegulatorsOf = (gene) => rows(model?.edges ?? {}, "target", gene).map((edge) => edge.regulator);
const modelTargets = d3.index(rows(model?.targets ?? {}), (target) => target.gene);

const isUndirected = (edge) => edge.direction === "undirected";
const effectOf = (edge) => EFFECTS[isUndirected(edge) ? "undirected" : "directed"][edge.sign];
const probabilities = data.scoreName === "probability";
const topScore = probabilities ? 1 : (edges[0]?.score ?? 1);
const timeText = (time, digits = 4) => `${number(time, digits)} ${data.timeUnit}`.trim();
const timeLabel = data.timeUnit ? `time (${data.timeUnit})` : "time";
const seriesText = (name) => (/^\d+$/.test(name) ? `series ${name}` : name);
const byName = new Intl.Collator("en", { numeric: true }).compare;

// Scores are rounded down, so that none seems to pass a threshold that it fails.
function roundedDown(score) {
  const unit = probabilities ? 1e-3 : 10 ** (Math.floor(Math.log10(Math.abs(score) || 1)) - 2);
  const nearest = Number((Math.round(score / unit) * unit).toPrecision(3));
  return nearest <= score ? nearest : Number((nearest - unit).toPrecision(3));
}
const scoreText = (score) => (probabilities ? roundedDown(score).toFixed(3) : number(roundedDown(score)));

// Arrays come as 16-bit steps, of which the last marks a gap.
function unpacked(text) {
  const bytes = atob(text);
  return (at) => {
    const steps = bytes.charCodeAt(2 * at) + 256 * bytes.charCodeAt(2 * at + 1);
    return steps === 0xffff ? null : steps;
  };
}

// For a `packed` array [gene, kind, sample]: each series' name and times, with a gene's values of each kind.
function coursesIn(packed) {
  if (!packed) return () => [];
  const { series, kinds, first, step } = packed;
  const [steps, samples] = [unpacked(packed.steps), d3.sum(series, ({ times }) => times.length)];
  const places = new Map(packed.genes.map((gene, place) => [gene, place]));
  return (gene) => {
    const place = places.get(gene);
    const value = (kind, sample) => {
      const count = steps((place * kinds.length + kind) * samples + sample);
      return count == null ? null : first[place] + count * step[place];
    };
    let before = 0;
    return place == null ? [] : series.map(({ name, times }) => {
      const course = { name, times };
      kinds.forEach((kind, k) => (course[kind] = times.map((_, sample) => value(k, before + sample))));
      before += times.length;
      return course;
    });
  };
}
const curvesOf = coursesIn(data.curves);
const changesOf = coursesIn(data.changes);

// The genes of this name or symbol, whatever its case. Those that merely contain it follow, shortest first.
function matching(text) {
  const wanted = text.trim().toLowerCase();
  const spellings = (gene) => [names[gene], data.symbols[gene] || names[gene]];
  const found = d3.range(data.findable).filter((gene) => labels[gene].toLowerCase().includes(wanted) || names[gene].toLowerCase().includes(wanted));
  const same = found.filter((gene) => spellings(gene).includes(text.trim()));
  const exact = same.length ? same : found.filter((gene) => spellings(gene).some((name) => name.toLowerCase() === wanted));
  return { exact, partial: d3.sort(d3.difference(found, exact), (gene) => labels[gene].length) };
}

// What a filter keeps: a whole name means that gene alone.
function filtered(text) {
  const { exact, partial } = matching(text);
  return new Set(exact.length ? exact : partial);
}
