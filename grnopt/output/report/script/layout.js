// Where the genes lie, and the ways that edges take between them. A box has a centre x, y, a width and a height.

// How far a cubic Bézier curve's two control points lie to the side, gentlest first.
const OFFSETS = [0, 25, -25, 50, -50, 80, -80, 120, -120, 180, -180];
const BENDS = d3.sort(d3.cross(OFFSETS, OFFSETS), ([a, b]) => Math.abs(a) + Math.abs(b) + Math.abs(a - b));
const REACH = 0.75 * d3.max(OFFSETS);
const CLEARANCE = 6;

const inside = (box, [x, y], margin) => Math.abs(x - box.x) < box.width / 2 + margin && Math.abs(y - box.y) < box.height / 2 + margin;

// Moves the boxes. Those that have a place already start from it.
function layOut(boxes, links) {
  const radius = (box) => box.width / 2 + 12;
  const springs = links.filter(({ source, target }) => source !== target).map(({ source, target }) => ({ source, target }));
  d3.forceSimulation(boxes)
    .force("edges", d3.forceLink(springs).distance(({ source, target }) => radius(source) + radius(target) + Math.min(560 / boxes.length, 70)))
    .force("apart", d3.forceManyBody().strength(-Math.min(300 + 6000 / boxes.length, 1100)))
    .force("x", d3.forceX().strength(0.1))
    .force("y", d3.forceY().strength(0.15))
    .stop()
    // Genes first pass through each other, which untangles them, and only then make room.
    .tick(70)
    .force("clear", d3.forceCollide(radius))
    .alpha(0.4)
    .tick(70);
}

function bezier(corners, count) {
  return d3.range(count + 1).map((k) => {
    const [t, s] = [k / count, 1 - k / count];
    const [a, b, c, d] = [s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t];
    return [0, 1].map((side) => a * corners[0][side] + b * corners[1][side] + c * corners[2][side] + d * corners[3][side]);
  });
}

// The points of an edge, from box to box. One that passed under a gene would read as a path through it, so it
// takes the gentlest bend that clears them all, or the best of so many `tries`. `shift` parts it from its reverse.
function route({ source, target, shift }, boxes, tries) {
  const [dx, dy] = [target.x - source.x, target.y - source.y];
  const length = Math.hypot(dx, dy);
  const aside = (share, offset) => [source.x + share * dx - (offset * dy) / length, source.y + share * dy + (offset * dx) / length];
  const loop = [-40, 40].map((x) => [source.x + x, source.y - source.height - 35]);
  const corners = ([a, b]) => [[source.x, source.y], ...(length ? [aside(1 / 3, a + shift), aside(2 / 3, b + shift)] : loop), [target.x, target.y]];
  const distance = (box) => Math.abs((box.x - source.x) * dy - (box.y - source.y) * dx) / (length || 1) - box.width;
  const around = { x: source.x + dx / 2, y: source.y + dy / 2, width: Math.abs(dx), height: Math.abs(dy) };
  const near = boxes.filter((box) => box !== source && box !== target && distance(box) < REACH && inside(around, [box.x, box.y], REACH + box.width));
  const blocked = (point) => near.some((box) => inside(box, point, CLEARANCE));
  let [best, fewest] = [BENDS[0], Infinity];
  for (const bend of BENDS.slice(0, tries)) {
    const count = d3.sum(bezier(corners(bend), Math.ceil(length / 9) + 8), blocked);
    if (count < fewest) [best, fewest] = [bend, count];
    if (!count) break;
  }
  const points = bezier(corners(best), Math.ceil(length / 2) + 40).filter((point) => !inside(source, point, 1) && !inside(target, point, 3));
  return points.length > 1 ? points : corners(best).slice(1, 3);
}
