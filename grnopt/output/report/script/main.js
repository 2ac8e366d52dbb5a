// The network's controls, and the start of everything else.

const SUGGESTIONS = 8;

function startSlider() {
  const slider = byId("threshold");
  const least = probabilities ? 0 : Math.min(0, edges.at(-1)?.score ?? 0);
  Object.assign(slider, { min: least, max: topScore, step: probabilities ? 0.01 : "any" });
  onView(["threshold"], () => {
    slider.value = view.threshold;
    show("threshold-value", scoreText(view.threshold));
  });
  // A drag sends values faster than a large network can be laid out, so each frame takes only the last.
  let frame;
  slider.oninput = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => change({ threshold: roundedDown(slider.valueAsNumber) }));
  };
}

function startSearch() {
  const [search, matches] = [byId("search"), byId("matches")];
  const clear = () => {
    search.value = "";
    show(matches);
    return search;
  };
  search.oninput = () => {
    const found = Object.values(matching(search.value)).flat().slice(0, SUGGESTIONS);
    show(matches, search.value.trim() !== "" && (found.length ? found.map(geneButton) : html("span", { class: "quiet" }, "No such gene")));
  };
  byId("finder").onkeydown = (event) => {
    const stops = [search, ...matches.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
    else if (event.key === "Enter" && event.target === search) stops[1]?.click();
    else if (event.key === "Escape") clear().focus();
    else return;
    event.preventDefault();
  };
  onView(["gene"], clear);
}

for (const button of document.querySelectorAll("[data-section]")) button.onclick = () => byId(button.dataset.section).scrollIntoView();
for (const button of document.querySelectorAll("[data-gene]")) button.onclick = () => choose(names.indexOf(button.dataset.gene));
for (const button of document.querySelectorAll("[data-image]")) {
  button.onclick = () => download(`${button.dataset.image}.svg`, button.closest("figure").querySelector("img").src);
}
bind("alone", "alone", { filter: "" });
startSlider();
startSearch();
startGenePanel();
startNetwork();
startEdgeTable();
startScoreChart();
// The page has only the sections that the result can fill.
const starts = {
  prior: () => bind("prior", "prior"),
  modules: startModules,
  "gene-table": startGeneTable,
  "activity-figure": startActivities,
  "input-figures": startInputs,
  prediction: startPredictions,
  curves: startFit,
};
for (const [id, start] of Object.entries(starts)) if (byId(id)) start();
