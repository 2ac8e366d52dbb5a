// What the model predicts when a regulator is knocked out or an input is left out, and the commands for more.

// In single quotes, a shell takes any name as it is.
const shellWord = (text) => (/^[\w.=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function knockoutCommand(gene) {
  const option = names[gene].startsWith("-") ? shellWord(`--knockout=${names[gene]}`) : `--knockout ${shellWord(names[gene])}`;
  return `grnopt simulate . ${option} --top 10${model.bands ? " --bands" : ""}`;
}

function predictionPanel([gene, own]) {
  const [times, usual, value] = ["time", "unperturbed", "value"].map((name) => own.map((point) => point[name]));
  const [lower, upper] = ["change_lower", "change_upper"].map((end) => own.map((point) => (point[end] == null ? null : point.unperturbed + point[end])));
  const most = d3.greatest(own, (point) => Math.abs(point.change));
  const size = most.unperturbed > 0 && most.value >= 0 ? d3.format("+,.0%")(most.change / most.unperturbed) : number(most.change);
  const unsure = model.bands && !(most.change_lower * most.change_upper > 0);
  const note = html("span", { class: "quiet" }, ` ${size} at ${timeText(most.time)}${unsure ? ", unsure" : ""}`);
  const plot = chart(PANEL, { range: extent(times), label: timeLabel }, { range: widened([...usual, ...value], [...lower, ...upper]), label: "level" }, (x, y) => [
    band(times, lower, upper, x, y, COLOURS.predicted),
    line(times, usual, x, y, COLOURS.affects, true),
    line(times, value, x, y, COLOURS.predicted),
  ]);
  return panel([geneButton(gene), note], plot);
}

function startPredictions() {
  const predictions = d3.group(rows(data.predictions), (point) => point.regulator);
  const what = (gene) => (isInput(gene) ? `no ${labels[gene]}` : `${labels[gene]} knocked out`);
  const picture = html("div");
  const own = () => predictions.get(Number(view.perturbed));
  const caption = `The genes that change most.${model.bands ? " The band holds 90% of the predictions of other models that fit the data. A change is unsure if its band reaches the unchanged level." : ""}`;
  show("perturbed", d3.map(predictions.keys(), (gene) => html("option", { value: gene }, what(gene))));
  show("prediction", figure({ name: "prediction", title: "Predicted levels", controls: byId("perturbed"), caption, content: () => tabulated(own()) }, picture));
  bind("perturbed", "perturbed");
  onView(["perturbed"], () => {
    const [{ regulator, series }] = own();
    const legend = key([
      [`${seriesText(series)}, unchanged`, lineMark(COLOURS.affects, true)],
      [`with ${what(regulator)}`, lineMark(COLOURS.predicted)],
      model.bands && ["90% band", patchMark(COLOURS.predicted)],
    ]);
    show(picture, legend, panels(d3.groups(own(), (point) => point.gene).map(predictionPanel)));
    show("prediction-command", knockoutCommand(regulator));
  });
}
