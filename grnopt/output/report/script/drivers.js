// What drives the genes from outside: the regulators' estimated activities, and the user's inputs.

const PANEL = [280, 165];

// A figure with a panel for each group of rows, a page at a time.
function pagedFigure(about, groups, legend, draw) {
  const grid = panels();
  const pages = pager(8, (some) => show(grid, some.map(draw)));
  pages.turn(groups);
  return groups.length > 0 && figure({ ...about, controls: pages.node, content: () => tabulated(groups.flatMap((group) => group.at(-1))) }, legend, grid);
}

// Rows of series, time and value, with a panel for each name in one `column`.
function profileFigure(about, columns, column, label) {
  const points = rows(columns);
  const { colour, seriesKey } = seriesColours(points.map((point) => point.series));
  const draw = ([gene, own]) => panel(geneButton(gene), seriesChart(PANEL, own, colour, label));
  return pagedFigure(about, d3.groups(points, (point) => point[column]), seriesKey(), draw);
}

function startActivities() {
  const caption =
    "Each activity is estimated from the regulator's targets in the prior, and not from its own transcript. " +
    "It runs from 0 at its lowest to 1 at its highest, with a 90% band. The clearest switches come first.";
  show("activity-figure", profileFigure({ name: "activities", title: "Activities over time", caption }, data.activities, "regulator", "activity"));
}

function activityFigure(gene) {
  const points = rows(data.activities ?? {}, "regulator", gene);
  const { colour, seriesKey } = seriesColours(points.map((point) => point.series));
  const about = { name: "gene-activity", title: "Activity", content: () => tabulated(points) };
  return points.length > 0 && figure(about, seriesKey(), seriesChart([400, 170], points, colour, "activity"));
}

function startInputs() {
  const draw = ([input, target, own]) => {
    const [doses, levels] = [own.map((point) => point.dose), own.map((point) => point.level)];
    const marks = (x, y) => line(doses, levels, x, y, COLOURS.fitted);
    return panel(geneButton(target), chart(PANEL, { range: extent(doses), label: labels[input] }, { range: extent(levels), label: "level at rest" }, marks));
  };
  const caption = "The level at which the model lets each target rest under a steady dose, with its other regulators at their starting levels. The largest effects come first.";
  show(
    "input-figures",
    profileFigure({ name: "inputs", title: "Profiles" }, data.profiles, "input", "value"),
    pagedFigure({ name: "dose-responses", title: "Dose responses", caption }, d3.flatGroup(rows(data.doses), (point) => point.input, (point) => point.target), null, draw),
  );
}
