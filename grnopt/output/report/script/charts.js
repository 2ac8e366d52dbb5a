// Small SVG charts, and their keys.

const FONT = "Arial, Liberation Sans, sans-serif";

const extent = (values) => d3.extent(values).map((end, k) => end ?? k);

// A range that spans all the `main` values, and as much of the `others` as leaves those readable.
function widened(main, others) {
  const [[low, high], [least, most]] = [extent(main), extent([...main, ...others])];
  return [Math.max(least, low - (high - low) / 2), Math.min(most, high + (high - low) / 2)];
}

const svgText = (words, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, words);

// An axis maps values to pixels, with a margin at both ends.
function axis({ range, log = false, text = (value) => number(value, 5) }, from, to) {
  const [low, high] = range.map(log ? Math.log10 : Number);
  const margin = 0.05 * (high - low) || 0.1 * Math.abs(low) || 1;
  const ends = [low - margin, high + margin];
  const count = Math.max(2, Math.round(Math.abs(to - from) / 60));
  const scale = log ? d3.scaleLog(ends.map((end) => 10 ** end), [from, to]) : d3.scaleLinear(ends, [from, to]);
  const decades = log ? d3.ticks(...ends, count).filter(Number.isInteger).map((power) => 10 ** power) : [];
  const round = [count, 2 * count].map((wanted) => d3.ticks(...scale.domain(), wanted)).find((ticks) => ticks.length > 1);
  return Object.assign(scale, { marks: decades.length > 1 ? decades : (round ?? []), text });
}

// `marks` gets the two axes, and returns what to draw between them.
function chart([width, height], horizontal, vertical, marks) {
  const bottom = height - (horizontal.label ? 32 : 16);
  const y = axis(vertical, bottom, 2);
  const left = (vertical.label ? 24 : 5) + 7 * Math.max(2, ...y.marks.map((tick) => y.text(tick).length));
  const x = axis(horizontal, left, width - 4);
  const box = { x: left, y: 0, width: width - left, height: bottom };
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${vertical.label ?? "level"} against ${horizontal.label ?? "time"}` },
    y.marks.map((tick) => [
      svg("line", { class: "grid", x1: left, x2: width, y1: y(tick), y2: y(tick) }),
      svgText(y.text(tick), { x: left - 4, y: Math.max(y(tick) + 4, 9), "text-anchor": "end" }),
    ]),
    svg("path", { class: "frame", d: `M${left} 0V${bottom}H${width}` }),
    x.marks.map((tick) => svgText(x.text(tick), { x: Math.min(x(tick), width - 3.6 * x.text(tick).length), y: bottom + 13 })),
    horizontal.label && svgText(horizontal.label, { x: (left + width) / 2, y: height - 3 }),
    vertical.label && svgText(vertical.label, { transform: `translate(10 ${bottom / 2}) rotate(-90)` }),
    svg("svg", { ...box, viewBox: Object.values(box).join(" ") }, marks(x, y)),
  );
}

const stroke = (d, colour, dashed) => svg("path", { class: "line", stroke: colour, "stroke-dasharray": dashed ? "4 3" : null, d });
const line = (xs, ys, x, y, colour, dashed) => stroke(d3.line((_, k) => x(xs[k]), y).defined((value) => value != null).digits(1)(ys), colour, dashed);

function band(xs, lower, upper, x, y, colour) {
  const area = d3.area((_, k) => x(xs[k]), y, (_, k) => y(upper[k])).defined((value, k) => value != null && upper[k] != null);
  return svg("path", { class: "band", fill: colour, d: area.digits(1)(lower) });
}

const panel = (title, drawing) => html("figure", {}, html("figcaption", {}, title), drawing);
const panels = (...content) => html("div", { class: "panels" }, content);

// Each entry is a name and its mark, which is 24 wide and 12 high.
const key = (entries) => html("div", { class: "key" }, entries.filter(Boolean).map(([name, mark]) => html("span", {}, svg("svg", { width: 24, height: 12 }, mark), name)));
const lineMark = (colour, dashed) => stroke("M0 6H24", colour, dashed);
const patchMark = (colour) => svg("rect", { class: "band", width: 24, height: 12, fill: colour });

// A colour for each of the first series. Any others are grey.
function seriesColours(named) {
  const series = [...new Set(named)];
  const few = series.length > SERIES_COLOURS.length ? series.slice(0, SERIES_COLOURS.length - 1) : series;
  const colour = d3.scaleOrdinal(few, SERIES_COLOURS).unknown(COLOURS.other);
  const entries = [...few.map((name) => [seriesText(name), lineMark(colour(name))]), few.length < series.length && ["other series", lineMark(COLOURS.other)]];
  return { colour, seriesKey: () => key(entries) };
}

// Rows of series, time and value, and perhaps lower and upper, as a line for each series.
function seriesChart(size, points, colour, label, range = extent(points.flatMap((point) => [point.value, point.lower, point.upper]))) {
  const courses = d3.groups(points, (point) => point.series).reverse();
  return chart(size, { range: extent(points.map((point) => point.time)), label: timeLabel }, { range, label }, (x, y) =>
    courses.map(([series, own]) => {
      const [times, values, lower, upper] = ["time", "value", "lower", "upper"].map((name) => own.map((point) => point[name]));
      return [colour(series) !== COLOURS.other && band(times, lower, upper, x, y, colour(series)), line(times, values, x, y, colour(series))];
    }),
  );
}

// Courses, as `curvesOf` gives them, with a row for each time.
const tidy = (gene, courses, kinds) =>
  courses.flatMap((course) =>
    course.times.map((time, k) => ({ gene, series: course.name, time, ...Object.fromEntries(kinds.map((kind) => [kind, course[kind][k] && Number(course[kind][k].toPrecision(4))])) })),
  );
