// Draws the steps that chc_ref recorded. Nothing here decides anything.

// Okabe and Ito's palette, which stays distinct under colour blindness.
const COLORS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#C9B900"];
// Past those, hues that are a golden angle apart never repeat.
const colorOf = (n) => (n >= 0 ? (COLORS[n] ?? `hsl(${(n * 137.5) % 360} 60% ${n % 2 ? 35 : 65}%)`) : "#888");
const MOST_NUMBERED = 25; // with more points, only the points and centres in question get numbers
const ASPECT = 3 / 4;
const SIDES = [[0, 15], [0, -15], [16, 0], [-16, 0]];

// What is known after some steps.
function replay(steps) {
  const known = { owners: [], leaders: [], centers: [], labels: [], links: new Map() };
  for (const step of steps) {
    switch (step.step) {
      case "LeaderOpened":
        known.leaders[step.sub_cluster] = step.position;
        known.owners[step.point] = step.sub_cluster;
        break;
      case "PointJoined":
        known.owners[step.point] = step.sub_cluster;
        break;
      case "CenterUpdated":
        known.centers[step.sub_cluster] = step.center;
        break;
      case "LinkStrengthened": // on a stream, a verdict stands while the link grows
        known.links.set(String(step.pair), { ...step, step: known.links.get(String(step.pair))?.step ?? step.step });
        break;
      case "PairMerged":
      case "PairKeptApart":
        known.links.set(String(step.pair), step);
        break;
      case "ClusterFormed":
        for (const j of step.sub_clusters) known.labels[j] = step.label;
    }
    if (step.labels) known.labels = [...step.labels];
  }
  return known;
}

// The part of the plane to show, and the grain to which positions in it are rounded.
function frameAround(points, margin = 1.4) {
  const range = (axis) => {
    const values = points.length ? points.map((point) => point[axis]) : [0, 8];
    return [Math.min(...values), Math.max(...values)];
  };
  const [[left, right], [bottom, top]] = [range(0), range(1)];
  const extent = Math.max(right - left, (top - bottom) / ASPECT) || 8; // one place has none
  const width = margin * Math.max(extent, 1e-5);
  return {
    left: (left + right - width) / 2,
    top: (bottom + top + width * ASPECT) / 2,
    width,
    grain: Number(`1e${Math.floor(Math.log10(width / 100))}`),
  };
}

const rounded = (value, grain) => Number((Math.round(value / grain) * grain).toPrecision(15));

function addShape(svg, tag, attributes, text = "") {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return svg.appendChild(shape);
}

// A pen that takes positions in the plane. It draws in pixels, so text has one size on any screen.
function penFor(svg, frame) {
  const scale = svg.clientWidth / frame.width;
  const place = ([x, y]) => [(x - frame.left) * scale, (frame.top - y) * scale];
  const taken = []; // where the marks and labels are, in pixels
  return {
    scale,
    keepClear: (at) => taken.push(place(at)),
    // Writes beside a mark, on the first side that has room, or else on the roomiest.
    label(at, text, kind) {
      const [x, y] = place(at);
      const room = ([dx, dy]) => Math.min(14, ...taken.map(([u, v]) => Math.hypot(x + dx - u, y + dy - v)));
      const [dx, dy] = SIDES.reduce((best, side) => (room(side) > room(best) ? side : best));
      taken.push([x + dx, y + dy]);
      this.text(at, [dx, dy + 4], text, kind);
    },
    circle(at, r, style) {
      const [cx, cy] = place(at);
      addShape(svg, "circle", { cx, cy, r: Math.min(r, 1e5), ...style });
    },
    line(from, to, style) {
      const [[x1, y1], [x2, y2]] = [place(from), place(to)];
      addShape(svg, "line", { x1, y1, x2, y2, ...style });
    },
    cross(at) {
      addShape(svg, "path", { class: "center", d: `M${place(at)}m-6 0h12m-6 -6v12` });
    },
    text(at, [dx, dy], text, kind) {
      const [x, y] = place(at);
      addShape(svg, "text", { x: x + dx, y: y + dy, class: kind }, text);
    },
  };
}

function drawGrid(pen, { left, top, width, grain }) {
  const [right, bottom] = [left + width, top - width * ASPECT];
  const gap = [10, 20, 50, 100, 200].map((n) => n * grain).find((each) => each > width / 8);
  const ticks = (low, high) => {
    const first = Math.ceil(low / gap);
    const count = Math.floor(high / gap) - first + 1;
    return Array.from({ length: count }, (_, i) => rounded((first + i) * gap, grain));
  };
  // Numbers stay clear of the picture's edges and of each other.
  for (const x of ticks(left, right)) {
    pen.line([x, bottom], [x, top], { class: "grid" });
    if (x > left + width / 14 && x < right - width / 10) pen.text([x, bottom], [3, -4], x, "tick");
  }
  for (const y of ticks(bottom, top)) {
    pen.line([left, y], [right, y], { class: "grid" });
    if (y > bottom + width / 20 && y < top - width / 20) pen.text([left, y], [3, -3], y, "tick");
  }
}

// Draws what `steps` have done to the points. `current` is the step to mark, `picked` the point.
function drawScene(svg, frame, { points, eps, steps, mode }, current = {}, picked = null) {
  const { owners, leaders, centers, labels, links } = replay(steps);
  const pen = penFor(svg, frame);
  // On a stream the clusters are numbered afresh after each point, so each takes the colour of its oldest sub-cluster.
  const onStream = (j) => (j in labels ? labels.indexOf(labels[j]) : j);
  const color = (j) => colorOf(mode === "stream" ? onStream(j) : labels.length ? labels[j] : j);
  const inQuestion = current.pair ?? current.sub_clusters ?? [current.own, current.rival, current.sub_cluster];

  svg.replaceChildren();
  drawGrid(pen, frame);
  leaders.forEach((at, j) => pen.circle(at, eps * pen.scale, { class: "disc", color: color(j) }));
  if (current.pair) pen.line(...current.pair.map((j) => centers[j]), { class: "marked" });
  for (const { pair, weight, step } of links.values()) {
    const style = { class: `link ${step}`, "stroke-width": Math.min(1 + weight, 6) };
    pen.line(...pair.map((j) => centers[j]), style);
  }
  if (current.point in points) {
    for (const j of inQuestion.filter((each) => each !== undefined)) {
      pen.line(points[current.point], centers[j] ?? leaders[j], { class: "distance" });
    }
    pen.circle(points[current.point], 10, { class: "distance" });
  }
  points.forEach((at, i) => {
    const leads = i in owners && owners.indexOf(owners[i]) === i;
    const style = { color: color(owners[i]), "data-label": labels[owners[i]] ?? "" };
    pen.circle(at, points.length > 100 ? 3 : 5, { class: `point ${leads ? "leader" : mode === "stream" && !(i in owners) ? "to-come" : ""}`, ...style });
  });
  if (picked in points) pen.circle(points[picked], 13, { class: "picked" });
  centers.forEach(pen.cross);

  // Numbers come last, so that nothing hides them.
  [...points, ...centers].forEach(pen.keepClear);
  points.forEach((at, i) => {
    if (points.length <= MOST_NUMBERED || i === current.point) pen.label(at, i, "number");
  });
  centers.forEach((at, j) => {
    if (points.length <= MOST_NUMBERED || inQuestion.includes(j)) pen.label(at, `c${j}`, "name");
  });
}

for (const svg of document.querySelectorAll("svg[data-run]")) {
  const run = JSON.parse(svg.dataset.run);
  new ResizeObserver(() => drawScene(svg, frameAround(run.points), run)).observe(svg);
}
