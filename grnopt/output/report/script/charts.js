// Small SVG charts.

function extent(values) {
  const known = values.filter((value) => value != null);
  return known.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [known[0] ?? 0, known[0] ?? 1]);
}

function roundTicks(low, high, count) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const options = [0.5, 1, 2, 5, 10].map((factor) => {
    const [step, first] = [factor * power, Math.ceil(low / (factor * power))];
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
  });
  const usable = options.filter((ticks) => ticks.length > 1);
  return usable.find((ticks) => ticks.length <= count + 1) ?? usable.at(-1) ?? [];
}

// An axis maps values to pixels, with a margin at both ends.
function axis({ range, log = false, text = (value) => number(value, 5) }, from, to) {
  const warp = log ? Math.log10 : (value) => value;
  let [low, high] = range.map(warp);
  const margin = 0.05 * (high - low) || 0.1 * Math.abs(low) || 1;
  [low, high] = [low - margin, high + margin];
  const count = Math.max(2, Math.round(Math.abs(to - from) / 55));
  const decades = log ? roundTicks(low, high, count).filter(Number.isInteger).map((power) => 10 ** power) : [];
  const ticks = decades.length > 1 ? decades : log ? roundTicks(10 ** low, 10 ** high, count) : roundTicks(low, high, count);
  return Object.assign((value) => from + ((warp(value) - low) / (high - low)) * (to - from), { ticks, text });
}

// `marks` gets the two axes, and returns what to draw between them.
function chart([width, height], horizontal, vertical, marks) {
  const bottom = height - (horizontal.label ? 32 : 16);
  const y = axis(vertical, bottom, 2);
  const left = (vertical.label ? 24 : 5) + 7 * Math.max(2, ...y.ticks.map((tick) => y.text(tick).length));
  const x = axis(horizontal, left, width - 4);
  const text = (words, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, words);
  const box = { x: left, y: 0, width: width - left, height: bottom };
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img" },
    y.ticks.map((tick) => [
      svg("line", { class: "grid", x1: left, x2: width, y1: y(tick), y2: y(tick) }),
      text(y.text(tick), { x: left - 4, y: Math.max(y(tick) + 4, 9), "text-anchor": "end" }),
    ]),
    svg("path", { class: "frame", d: `M${left} 0V${bottom}H${width}` }),
    x.ticks.map((tick) => text(x.text(tick), { x: Math.min(x(tick), width - 3.6 * x.text(tick).length), y: bottom + 13 })),
    horizontal.label && text(horizontal.label, { x: (left + width) / 2, y: height - 3 }),
    vertical.label && text(vertical.label, { transform: `translate(10 ${bottom / 2}) rotate(-90)` }),
    svg("svg", { ...box, viewBox: Object.values(box).join(" ") }, marks(x, y)),
  );
}

function line(kind, xs, ys, x, y) {
  const moves = ys.map((value, k) => (value == null ? "" : `${ys[k - 1] == null ? "M" : "L"}${x(xs[k]).toFixed(1)} ${y(value).toFixed(1)}`));
  return svg("path", { class: `line ${kind}`, d: moves.join("") });
}

// The levels that a gene's charts span: all of the data, and as much of the curves as leaves it readable.
function levelRange(courses) {
  const [low, high] = extent(courses.flatMap((course) => course.observed));
  const [least, most] = extent(courses.flatMap((course) => [...course.observed, ...course.fitted, ...course.free_running]));
  return [Math.max(least, low - (high - low) / 2), Math.min(most, high + (high - low) / 2)];
}

function courseChart(size, course, range, label) {
  const { times, observed } = course;
  return chart(size, { range: extent(times), label }, { range }, (x, y) => {
    const [begin, end] = (model?.stimulus ?? [0, 0]).map(x);
    return [
      end > begin && svg("rect", { class: "stimulus", x: begin, width: end - begin, y: 0, height: size[1] }),
      ["fitted", "free_running"].map((kind) => line(kind, times, course[kind], x, y)),
      observed.map((level, k) => level != null && svg("circle", { class: "observed", cx: x(times[k]), cy: y(level), r: size[0] > 200 ? 2.4 : 1.6 })),
    ];
  });
}

function curveKey() {
  const signs = { observed: "●", fitted: "━", free_running: "╍" };
  const entries = Object.entries(CURVES).map(([kind, name]) => html("span", { class: kind }, `${signs[kind]} ${name}`));
  return html("span", { class: "key" }, entries, model?.stimulus && html("span", { class: "undetermined" }, "▒ stimulus"));
}
