// What responds, when, and with what else: the heat map, the modules, and the table of genes.

const responses = d3.index(rows(data.responses), (response) => response.gene);
const modules = rows(data.modules);
const changeColours = seriesColours(data.changes?.series.map(({ name }) => name) ?? []);
const changePoints = (gene) => tidy(gene, changesOf(gene), ["change"]);

function responseWords(gene) {
  const { change: size, fdr, module } = responses.get(gene) ?? {};
  if (module == null) return null;
  const figures = `its largest ${CHANGE} is ${signed(size)}, at a false discovery rate of ${number(fdr ?? 1, 2)}`;
  return module ? `It responds with module ${module}: ${figures}.` : `It shows no significant response: ${figures}.`;
}

function responseFigure(gene) {
  const points = changePoints(gene);
  const plot = seriesChart([400, 170], points.map((point) => ({ ...point, value: point.change })), changeColours.colour, CHANGE);
  return points.length > 0 && figure({ name: "gene-response", title: "Response", content: () => tabulated(points) }, changeColours.seriesKey(), plot);
}

function moduleRow({ module, genes: count, series, change: size, onset, peak, candidates, regulators, regulons }, points) {
  const members = [...responses.values()].filter((response) => response.module === module);
  const list = () => {
    change({ module: String(module), geneFilter: "" });
    byId("gene-table").scrollIntoView({ block: "nearest" });
    byId("module").focus({ preventScroll: true });
  };
  const fact = (name, ...words) => html("p", {}, html("span", { class: "quiet" }, `${name}: `), words);
  const where = data.changes.series.length > 1 ? ` in ${seriesText(series)}` : "";
  return html(
    "div",
    { class: "module" },
    panel(`Module ${module}: ${counted(count, "gene")}`, seriesChart([230, 125], points, changeColours.colour, "log2 change")),
    html(
      "div",
      { class: "unsaved" },
      html("p", {}, html("b", {}, `${size > 0 ? "Rises" : "Falls"} ${number(2 ** Math.abs(size), 2)}-fold`), `${where}. Onset ${timeText(onset, 2)}, peak ${timeText(peak)}.`),
      fact("Genes", joined(members.slice(0, 4).map(({ gene }) => geneButton(gene)), ", "), count > 4 && [" ", html("button", { class: "more quiet", click: list }, `all ${whole(count)}`)]),
      regulons && fact("Enriched regulons", html("b", {}, regulons)),
      fact(candidates > 1 ? `${whole(candidates)} candidate regulators` : "Candidate regulator", regulators || "none"),
    ),
  );
}

function startModules() {
  const means = rows(data.moduleMeans);
  const box = html("div");
  const pages = pager(4, (some) => show(box, some.map((module) => moduleRow(module, means.filter((point) => point.module === module.module)))));
  const caption =
    "A module's genes change in the same way, and each line is their mean. The onset is the time halfway to the peak. " +
    "Candidates are the module's likely regulators in the network or, failing those, all whose timing fits, which the data cannot tell apart.";
  show("modules", figure({ name: "modules", title: "Modules", controls: pages.node, caption, content: () => tabulated(modules) }, changeColours.seriesKey(), box));
  pages.turn(modules);

  const about = {
    name: "heat-map",
    title: `${counted(data.changes.genes.length, "responding gene")}`,
    caption: `Each row is a gene, against its first sample${data.changes.series.length > 1 ? " in the series that moves least" : ""}. Red is up, blue is down, and grey is a gap. Click a row to see its gene.`,
    content: () => tabulated(data.changes.genes.flatMap(changePoints)),
  };
  show("heat-map", figure(about, heatMap(innerWidth > 0 && innerWidth < 600 ? 340 : 520)));
}

function startGeneTable() {
  const column = (name, more) => valueColumn(name, data.responses, more);
  const byFdr = column("fdr", { title: "false discovery rate", show: ({ fdr }) => number(fdr ?? 1, 2) });
  const columns = [
    geneColumn("gene"),
    ...(data.symbols.length ? [{ title: "identifier", compare: (a, b) => byName(names[a.gene], names[b.gene]), show: ({ gene }) => names[gene] }] : []),
    column("change", { title: `largest ${CHANGE}`, show: (row) => signed(row.change) }),
    byFdr,
    column("module", { show: ({ module }) => module || "" }),
  ];
  const saved = (items) => tabulated(items.map((item) => ({ gene: item.gene, ...(data.symbols.length && { symbol: data.symbols[item.gene] }), ...item })));
  const { nodes, list } = listing({ name: "genes", columns, first: byFdr, direction: 1, controls: byId("gene-controls"), saved });
  show("gene-table", nodes);
  const options = [["", "all genes"], ["any", "responding genes"], ...modules.map(({ module }) => [module, `module ${module}`])];
  show("module", options.map(([value, words]) => html("option", { value }, words)));
  bind("module", "module");
  bind("gene-filter", "geneFilter");
  onView(["module", "geneFilter"], () => {
    const wanted = view.geneFilter.trim() && filtered(view.geneFilter);
    const inModule = (module) => !view.module || (view.module === "any" ? module > 0 : module === Number(view.module));
    list([...responses.values()].filter(({ gene, module }) => inModule(module) && (!wanted || wanted.has(gene))));
  });
}
