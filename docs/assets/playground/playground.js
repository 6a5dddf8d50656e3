// Holds the playground's state, and keeps the controls, the picture and the address in step with it.
{
  const part = (name) => document.getElementById(`play-${name}`);
  const { presets, files } = JSON.parse(part("data").textContent);
  const [firstPreset] = Object.values(presets);
  const python = new Python(files);
  const SETTINGS = ["eps", "threshold"];
  const END = 1e6; // a step past the last of any run
  const LEGEND = [
    ["point", "circle", { r: 5, class: "point", color: "#888" }],
    ["a point yet to come", "circle", { r: 5, class: "point to-come", color: "#888" }],
    ["leader", "circle", { r: 5, class: "point leader", color: COLORS[0] }],
    ["within eps of a leader", "circle", { r: 9, class: "disc", color: COLORS[0] }],
    ["centre: c2 is that of sub-cluster 2", "path", { d: "M-6 0h12m-6 -6v12", class: "center" }],
    ["link, thicker by weight", "line", { class: "link", "stroke-width": 3 }],
    ["merged", "line", { class: "link PairMerged", "stroke-width": 3 }],
    ["kept apart", "line", { class: "link PairKeptApart", "stroke-width": 3 }],
    ["the link in question", "line", { class: "marked" }],
    ["the point in question, and its distances", "circle", { r: 8, class: "distance" }],
    ["the picked point", "circle", { r: 8, class: "picked" }],
  ];

  // {points, eps, threshold, mode, step}, the frame shown, and `edits`, which names those that led here
  let state;
  let run = firstPreset.batch; // the newest recording: a state, perhaps an earlier one, with its steps
  let player, linkTimer, writtenPoints;
  let picked = null;
  let recording = false;
  let sliding = false;

  const keyOf = ({ points, eps, threshold, mode }) => JSON.stringify([points, eps, threshold, mode]);
  const presetName = () => Object.keys(presets).find((name) => keyOf(presets[name][state.mode]) === keyOf(state));
  const isCurrent = () => keyOf(run) === keyOf(state);
  // Python answers in moments, so meanwhile the last run stays, and the picture does not flicker.
  const shown = () => (isCurrent() || (recording && python.ready) ? run : { ...state, steps: [] });
  const steps = () => shown().steps;
  const position = () => Math.min(state.step, steps().length);
  const say = (text) => (part("status").textContent = text);

  // Runs an action on what the reader gave, and says in `place` what is wrong with that.
  function checking(place, action) {
    try {
      part(place).textContent = "";
      action();
    } catch (error) {
      part(place).textContent = error.message;
    }
  }

  function draw() {
    const done = steps().slice(0, position());
    const current = done.at(-1) ?? {};
    const finished = done.length > 0 && done.length === steps().length;
    drawScene(part("picture"), state.frame, { ...shown(), steps: done }, finished ? {} : current, picked);
    document.getElementById("play").ariaBusy = recording;
    part("step").max = steps().length;
    part("step").value = done.length;
    part("count").textContent = `${done.length} / ${steps().length}`;
    part("remove").disabled = picked === null;
    const start = steps().length ? "The points are taken in order. Press Play or Next." : "";
    const count = current.labels ? new Set(current.labels).size : finished && current.label + 1;
    const result = !count ? "" : state.mode === "stream" ? ` Clusters now: ${count}.` : ` That makes ${count} in all.`;
    part("sentence").textContent = (current.sentence ?? start) + result;
    for (const button of part("stages").children) {
      button.disabled = !steps().some((step) => step.stage === button.value);
      button.ariaCurrent = button.value === current.stage ? "step" : null;
    }
    showCode(current);
  }

  function showCode({ function: name = "join_or_lead", line }) {
    part("code").querySelector("[aria-current]")?.removeAttribute("aria-current");
    for (const listing of part("code").children) listing.hidden = listing.dataset.function !== name;
    const acting = part("code").querySelector(`[data-function=${name}] [data-line="${line}"]`);
    if (!acting) return;
    acting.ariaCurrent = "step";
    acting.parentNode.scrollTop = acting.offsetTop - 0.7 * acting.parentNode.clientHeight;
  }

  // Records until the run is that of the newest state. Changes made meanwhile wait their turn.
  async function record() {
    if (recording) return;
    recording = true;
    part("failed").hidden = true;
    try {
      while (!isCurrent()) {
        const asked = state;
        part("starting").hidden = python.ready;
        draw();
        run = { ...asked, steps: await python.record(asked) };
      }
    } catch {
      part("failed").hidden = false;
    }
    part("starting").hidden = true;
    recording = false;
    draw();
  }

  function show(next) {
    pause();
    state = next;
    const { grain, width } = state.frame;
    Object.assign(part("eps-slider"), { step: grain, min: grain, max: rounded(width / 2, grain) });
    for (const name of SETTINGS) part(name).value = part(`${name}-slider`).value = state[name];
    part("mode").value = document.getElementById("play").dataset.mode = state.mode;
    part("preset").value = presetName() ?? "";
    // What the reader has typed stays, until the points themselves change.
    if (writtenPoints !== writePoints(state.points)) {
      part("text").value = writtenPoints = writePoints(state.points);
      part("problem").textContent = "";
    }
    part("undo").disabled = !state.edits.length;
    part("undo").textContent = `Undo ${state.edits.at(-1) ?? ""}`;
    say("");
    // A preset needs no Python, so it does not wait for it.
    run = presets[presetName()]?.[state.mode] ?? run;
    record();
    draw();
  }

  const writeAddress = () => history.replaceState(state, "", writeLink(state));

  // Browsers limit how often the address may change, so it waits for a rest or a gesture's end.
  function followInAddress() {
    clearTimeout(linkTimer);
    linkTimer = setTimeout(writeAddress, 200);
  }

  // Each new edit is an entry in the history, so Back undoes it. A whole drag is one edit.
  function change(changes, what) {
    const next = { ...state, step: END, ...changes };
    if (what) {
      writeAddress();
      next.edits = [...state.edits, what];
      history.pushState(next, "", writeLink(next));
    }
    show(next);
    followInAddress();
  }

  const framed = ({ points, eps, threshold, mode, step }) => ({ points, eps, threshold, mode, step, frame: frameAround(points) });

  function restore() {
    clearTimeout(linkTimer);
    const before = state?.edits ?? [];
    picked = null;
    show(history.state?.edits ? history.state : (state ?? { ...framed({ ...firstPreset.batch, step: 0 }), edits: [] }));
    if (before.length > state.edits.length) say(`Undone: ${before.slice(state.edits.length).join(", ")}.`);
    if (history.state?.edits || !location.hash.includes("=")) return history.replaceState(state, "");
    try {
      show({ ...framed(readLink(location.hash, firstPreset.batch)), edits: [] });
    } catch (error) {
      say(`This link cannot be used. ${error.message}`);
    }
  }

  function goTo(step) {
    state = { ...state, step: Math.max(0, step) };
    draw();
    followInAddress();
  }

  function pause() {
    player = clearTimeout(player);
    part("play").textContent = "Play";
  }

  function play() {
    goTo(position() + 1);
    if (position() === steps().length) return pause();
    part("play").textContent = "Pause";
    player = setTimeout(play, part("speed").value);
  }

  function jump(step) {
    pause();
    goTo(step);
  }

  const board = {
    get points() { return state.points; },
    get frame() { return state.frame; },
    get mode() { return state.mode; },
    get picked() { return picked; },
    pick(i) {
      picked = i;
      part("picture").ariaLabel = i === null ? "The points" : `Point ${i} at ${state.points[i]}`;
      draw();
    },
    edit(points, what) {
      if (points.length > MOST_POINTS) return checking("status", () => checkCount(points.length));
      change({ points }, what);
    },
    removePicked() {
      if (picked === null) return;
      const points = state.points.toSpliced(picked, 1);
      board.pick(null);
      change({ points }, "removing a point");
    },
  };
  attachEditor(part("picture"), board);

  const on = (name, event, action) => part(name).addEventListener(event, action);
  on("back", "click", () => jump(position() - 1));
  on("next", "click", () => jump(position() + 1));
  on("step", "input", () => jump(part("step").valueAsNumber));
  on("play", "click", () => {
    if (player) return pause();
    if (position() === steps().length) goTo(0);
    play();
  });
  for (const button of part("stages").children) {
    button.addEventListener("click", () => jump(steps().findIndex((step) => step.stage === button.value) + 1));
  }
  on("preset", "change", () => {
    picked = null;
    change(framed({ ...presets[part("preset").value][state.mode], step: 0 }), "picking a preset");
  });
  on("mode", "change", () => change({ mode: part("mode").value, step: 0 }, "changing the mode"));
  on("undo", "click", () => history.back());
  on("fit", "click", () => change({ frame: frameAround(state.points), step: state.step }, "zooming"));
  on("wider", "click", () => {
    const { left, top, width } = state.frame;
    change({ frame: frameAround([[left, top], [left + width, top - width * ASPECT]]), step: state.step }, "zooming");
  });
  on("retry", "click", record);
  for (const name of SETTINGS) {
    on(name, "change", () => checking("status", () => change({ [name]: readSetting(part(name).value, name) }, `changing ${name}`)));
    on(`${name}-slider`, "input", ({ target }) => {
      change({ [name]: target.valueAsNumber }, sliding ? null : `changing ${name}`);
      sliding = true;
    });
  }
  for (const end of ["pointerup", "keyup", "touchend"]) {
    document.getElementById("play").addEventListener(end, () => {
      sliding = false;
      writeAddress();
    });
  }
  on("paste", "click", () => checking("problem", () => {
    const points = readPoints(part("text").value);
    const frame = frameAround(points);
    picked = writtenPoints = null;
    change({ points, frame }, "pasting points");
    if (state.eps < frame.width / 100 || state.eps > frame.width / 2) {
      say(`eps is still ${state.eps}. For these points, the paper advises about ${rounded(frame.width / 14, frame.grain)}.`);
    }
    part("picture").scrollIntoView({ block: "center" });
  }));
  on("remove", "click", board.removePicked);
  on("clear", "click", () => {
    board.pick(null);
    change({ points: [] }, "clearing the points");
  });

  for (const name of Object.keys(presets)) part("preset").add(new Option(name));
  part("preset").add(Object.assign(new Option("Your own run", ""), { disabled: true }));
  for (const [meaning, tag, style] of LEGEND) {
    const item = part("legend").appendChild(document.createElement("li"));
    addShape(addShape(item, "svg", { viewBox: "-10 -10 20 20" }), tag, { x1: -10, x2: 10, ...style });
    item.append(meaning);
  }
  addEventListener("popstate", restore);
  restore();
  new ResizeObserver(draw).observe(part("picture"));
}
