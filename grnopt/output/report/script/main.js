// The controls, and the start of everything else.

function startSlider() {
  const slider = byId("threshold");
  const least = probabilities ? 0 : Math.min(0, edges.at(-1)?.score ?? 0);
  Object.assign(slider, { min: least, max: topScore, step: probabilities ? 0.01 : "any", value: view.threshold });
  onView(() => show("threshold-value", scoreText(view.threshold)));
  // A drag sends values faster than a large network can be laid out, so each frame takes only the last.
  let frame;
  slider.oninput = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => change({ threshold: Number(slider.value) }));
  };
}

function startSearch() {
  const search = byId("search");
  const found = () => (search.value.trim() ? matching(search.value).slice(0, 8) : null);
  search.oninput = () => show("matches", found()?.length === 0 ? html("span", { class: "quiet" }, "No such gene") : found()?.map(geneButton));
  search.onkeydown = ({ key }) => {
    if (key === "Enter" && found()?.length) choose(found()[0]);
  };
  onView(() => {
    search.value = "";
    show("matches");
  });
}

for (const button of document.querySelectorAll("nav button")) button.onclick = () => byId(button.dataset.section).scrollIntoView();
byId("neighbours").onchange = ({ target }) => change({ neighboursOnly: target.checked });
startSlider();
startSearch();
startGenePanel();
startEdgeTable();
startScoreChart();
if (data.curves) startFit();
// A name at the top level lets a reader's console, and the tests, reach the drawing.
const graph = startNetwork();
