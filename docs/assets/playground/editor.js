// Turns mouse, touch and keys on the picture into changes of the points.
// `board` has points, frame and picked, and pick(i), removePicked() and edit(points, isNewEdit).

function attachEditor(svg, board) {
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
  const SLACK = 4; // pixels that a press may wander before it is a drag
  let press = null;

  // The point of the frame's grain that is nearest to (x, y), inside the frame.
  function snap(x, y) {
    const { left, top, width, grain } = board.frame;
    const within = (value, low, high) => rounded(Math.min(Math.max(value, low), high), grain);
    return [within(x, left, left + width), within(y, top - width * ASPECT, top)];
  }

  function under({ clientX, clientY }) {
    const { left, top, width } = board.frame;
    const box = svg.getBoundingClientRect();
    const scale = width / box.width;
    return snap(left + (clientX - box.left) * scale, top - (clientY - box.top) * scale);
  }

  function pointNear(event) {
    const [x, y] = under(event);
    const distances = board.points.map((point) => Math.hypot(point[0] - x, point[1] - y));
    const least = Math.min(...distances);
    const pixels = event.pointerType === "touch" ? 20 : 9;
    return (least * svg.clientWidth) / board.frame.width <= pixels ? distances.indexOf(least) : null;
  }

  function add(point) {
    board.edit([...board.points, point], true);
    board.pick(board.points.length - 1);
  }

  svg.addEventListener("pointerdown", (event) => {
    const i = event.button === 0 ? pointNear(event) : null;
    press = i === null ? null : { i, x: event.clientX, y: event.clientY, dragged: false };
    if (!press) return;
    svg.setPointerCapture(event.pointerId);
    board.pick(i);
  });
  // A finger on a point drags it. Anywhere else it scrolls the page.
  svg.addEventListener("touchstart", (event) => press && event.preventDefault(), { passive: false });
  svg.addEventListener("pointermove", (event) => {
    if (!press || !svg.hasPointerCapture(event.pointerId)) return;
    if (!press.dragged && Math.hypot(event.clientX - press.x, event.clientY - press.y) < SLACK) return;
    board.edit(board.points.with(press.i, under(event)), !press.dragged);
    press.dragged = true;
  });
  svg.addEventListener("click", (event) => press || add(under(event)));

  svg.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return; // Alt+Left is the browser's Back
    const { points, picked, frame } = board;
    const stride = frame.width / 40;
    if (event.key === " ") {
      board.pick(points.length ? ((picked ?? -1) + 1) % points.length : null);
    } else if (event.key === "Enter") {
      const [x, y] = points[picked] ?? [frame.left + frame.width / 2, frame.top - (frame.width * ASPECT) / 2];
      add(snap(x + 2 * stride, y));
    } else if (event.key in ARROWS && picked !== null) {
      const [x, y] = points[picked].map((value, axis) => value + stride * ARROWS[event.key][axis]);
      board.edit(points.with(picked, snap(x, y)), !event.repeat);
    } else if (["Delete", "Backspace"].includes(event.key)) {
      board.removePicked();
    } else {
      return;
    }
    event.preventDefault();
  });
}
