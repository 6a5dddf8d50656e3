// Plays the runs of CHC() that support/watching.py recorded, with the pen of scene.js.

for (const box of document.querySelectorAll(".watch")) {
  const { frames, corners, events } = JSON.parse(box.querySelector("script").textContent);
  const [svg, button, scrubber, count, list] = ["svg", "button", "input", "output", "ol"].map((tag) => box.querySelector(tag));
  const frame = frameAround(corners, 1.1);
  let player;

  function draw() {
    const { at, dots, links, centers } = frames[scrubber.value];
    const pen = penFor(svg, frame);
    svg.replaceChildren();
    drawGrid(pen, frame);
    for (const [a, b, width] of links) pen.line(dots[a], dots[b], { class: "link", "stroke-width": 0.5 + 4 * width });
    for (const [x, y, weight, label] of dots) {
      const style = { class: "point", color: colorOf(label), opacity: Math.min(0.2 + weight, 1), "data-label": label };
      pen.circle([x, y], 2 + Math.sqrt(weight), style);
    }
    for (const [label, center] of Object.entries(centers)) {
      pen.cross(center);
      pen.label(center, label, "name");
    }
    count.value = `${at.toLocaleString("en")} points`;
    events.forEach(([when], i) => list.children[i].classList.toggle("to-come", when > at));
  }

  function pause() {
    player = clearTimeout(player);
    button.textContent = "Play";
  }

  function play() {
    scrubber.valueAsNumber += 1;
    draw();
    if (scrubber.value === scrubber.max) return pause();
    button.textContent = "Pause";
    player = setTimeout(play, 200);
  }

  scrubber.max = frames.length - 1;
  scrubber.addEventListener("input", () => (pause(), draw()));
  button.addEventListener("click", () => {
    if (player) return pause();
    if (scrubber.value === scrubber.max) scrubber.value = 0;
    play();
  });
  for (const [when, sentence] of events) {
    const jump = Object.assign(document.createElement("button"), { type: "button", textContent: sentence });
    list.appendChild(document.createElement("li")).append(jump);
    jump.addEventListener("click", () => {
      scrubber.value = frames.findIndex(({ at }) => at >= when);
      pause();
      draw();
    });
  }
  new ResizeObserver(draw).observe(svg);
}
