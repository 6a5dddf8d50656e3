// Draws a trace that chc_ref made when the site was built. Nothing here decides anything.
(() => {
  const data = document.getElementById("player-data");
  if (!data) return;
  const { colors, runs } = JSON.parse(data.textContent);
  const part = (name) => document.getElementById(`player-${name}`);
  const [choice, slider, play, svg] = ["run", "slider", "play", "picture"].map(part);
  const WIDTH = 600;
  const color = (label) => (label === undefined ? "#888" : colors[label % colors.length]);
  let timer = null;

  // What is known after some steps.
  function replay(steps) {
    const known = { owners: [], leaders: [], centers: [], labels: [], links: new Map() };
    for (const step of steps) {
      const link = known.links.get(String(step.pair));
      switch (step.step) {
        case "LeaderOpened":
          known.leaders[step.sub_cluster] = known.centers[step.sub_cluster] = step.position;
          known.owners[step.point] = step.sub_cluster;
          break;
        case "PointJoined":
          known.owners[step.point] = step.sub_cluster;
          break;
        case "CenterUpdated":
          known.centers[step.sub_cluster] = step.center;
          break;
        case "LinkStrengthened":
          known.links.set(String(step.pair), { pair: step.pair, weight: step.weight });
          break;
        case "PairMerged":
        case "PairKeptApart":
          link.verdict = step.step;
          break;
        case "ClusterFormed":
          for (const j of step.sub_clusters) known.labels[j] = step.label;
      }
    }
    return known;
  }

  function add(tag, attributes, text = "") {
    const shape = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text;
    svg.append(shape);
  }

  // Fit the points and their radii into the picture.
  function frame({ points, eps }) {
    const range = (axis) => {
      const values = points.map((point) => point[axis]);
      return [Math.min(...values) - eps, Math.max(...values) + eps];
    };
    const [[left, right], [bottom, top]] = [range(0), range(1)];
    const scale = WIDTH / (right - left);
    svg.setAttribute("viewBox", `0 0 ${WIDTH} ${(top - bottom) * scale}`);
    return { scale, place: ([x, y]) => [(x - left) * scale, (top - y) * scale] };
  }

  function draw() {
    const run = runs[choice.selectedIndex];
    const done = run.steps.slice(0, slider.valueAsNumber);
    const step = done.at(-1) ?? { sentence: "The points are taken in order. Press Play or Next." };
    const { owners, leaders, centers, labels, links } = replay(done);
    const { scale, place } = frame(run);
    const colorOf = (j) => color(labels.length ? labels[j] : j);
    const circle = (at, r, style) => add("circle", { cx: place(at)[0], cy: place(at)[1], r, ...style });
    const line = (from, to, style) => {
      const [[x1, y1], [x2, y2]] = [place(from), place(to)];
      add("line", { x1, y1, x2, y2, stroke: "currentColor", ...style });
    };

    svg.replaceChildren();
    leaders.forEach((leader, j) => {
      circle(leader, run.eps * scale, { fill: colorOf(j), stroke: colorOf(j), opacity: 0.15 });
    });
    for (const { pair, weight, verdict } of links.values()) {
      line(centers[pair[0]], centers[pair[1]], {
        "stroke-width": 1 + 1.5 * weight,
        "stroke-dasharray": verdict === "PairKeptApart" ? "3 6" : "none",
        opacity: verdict === "PairMerged" || String(pair) === String(step.pair) ? 0.85 : 0.3,
      });
    }
    run.points.forEach((point, i) => {
      circle(point, 6, { class: "point", fill: colorOf(owners[i]), "data-label": labels[owners[i]] ?? "" });
    });
    centers.forEach((center, j) => {
      const [x, y] = place(center);
      add("path", { d: `M${x - 8} ${y}h16M${x} ${y - 8}v16`, stroke: "currentColor", "stroke-width": 2 });
      add("text", { x: x + 8, y: y - 10, fill: "currentColor", "font-size": 18 }, j);
    });
    if (step.point !== undefined) {
      const point = run.points[step.point];
      const accent = { stroke: "#D55E00", "stroke-width": 3, fill: "none" };
      circle(point, 12, accent);
      for (const j of step.pair ?? [step.own, step.rival, step.sub_cluster]) {
        if (j !== undefined) line(point, centers[j], accent);
      }
    }

    part("sentence").textContent = step.sentence;
    part("count").textContent = `${done.length} / ${run.steps.length}`;
    for (const item of part("code").children) {
      if (item.dataset.step === step.step) item.setAttribute("aria-current", "step");
      else item.removeAttribute("aria-current");
    }
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  }

  function move(by) {
    slider.valueAsNumber += by;
    draw();
    if (slider.value === slider.max) pause();
  }

  function load() {
    pause();
    slider.max = runs[choice.selectedIndex].steps.length;
    slider.value = 0;
    draw();
  }

  for (const { name, eps, threshold } of runs) {
    choice.add(new Option(`${name} (eps ${eps}, threshold ${threshold})`));
  }
  choice.addEventListener("change", load);
  slider.addEventListener("input", () => (pause(), draw()));
  part("back").addEventListener("click", () => (pause(), move(-1)));
  part("next").addEventListener("click", () => (pause(), move(1)));
  play.addEventListener("click", () => {
    if (timer) return pause();
    if (slider.value === slider.max) slider.value = 0;
    play.textContent = "Pause";
    timer = setInterval(() => move(1), slider.max > 100 ? 250 : 1200);
  });
  load();
})();
