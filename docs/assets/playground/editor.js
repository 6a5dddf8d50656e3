// Turns mouse, touch and keys on the picture into changes of the points.
// `board` has points, frame, mode and picked, and pick(i), removePicked() and edit(points, what).
// `what` names a new edit. Without it, the last edit goes on.

function attachEditor(svg, board) {
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
  const SLACK = 4; // pixels that a press may wander before it is a drag
  const ON_IT = 9; // pixels from a point within which a tap picks it. Further off, it adds one.
  const TRAIL = 14; // pixels between the points of a drawn line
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

  function pointWithin(pixels, event) {
    const [x, y] = under(event);
    const distances = board.points.map((point) => Math.hypot(point[0] - x, point[1] - y));
    const least = Math.min(...distances);
    return (least * svg.clientWidth) / board.frame.width <= pixels ? distances.indexOf(least) : null;
  }

  function add(point, what = "adding a point") {
    board.edit([...board.points, point], what);
    board.pick(board.mode === "stream" ? null : board.points.length - 1);
  }

  // On a stream a drag draws points. In a batch it moves one.
  svg.addEventListener("pointerdown", (event) => {
    const i = pointWithin(event.pointerType === "touch" ? 20 : ON_IT, event);
    const taken = event.button === 0 && (board.mode === "stream" || i !== null);
    press = taken ? { i, x: event.clientX, y: event.clientY, dragged: false } : null;
    if (press) svg.setPointerCapture(event.pointerId);
  });
  // A finger that drags nothing scrolls the page.
  svg.addEventListener("touchstart", (event) => press && event.preventDefault(), { passive: false });
  svg.addEventListener("pointermove", (event) => {
    if (!press || !svg.hasPointerCapture(event.pointerId)) return;
    const moved = Math.hypot(event.clientX - press.x, event.clientY - press.y);
    if (board.mode === "stream") {
      if (moved < TRAIL) return;
      add(under(event), press.dragged ? null : "drawing points");
      press = { x: event.clientX, y: event.clientY, dragged: true };
    } else if (press.dragged || moved >= SLACK) {
      board.edit(board.points.with(press.i, under(event)), press.dragged ? null : "moving a point");
      board.pick(press.i);
      press.dragged = true;
    }
  });
  svg.addEventListener("pointerup", (event) => {
    if (!press || press.dragged) return;
    const i = board.mode === "stream" ? null : pointWithin(ON_IT, event);
    if (i === null) add(under(event));
    else board.pick(i);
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
      board.edit(points.with(picked, snap(x, y)), event.repeat ? null : "moving a point");
    } else if (["Delete", "Backspace"].includes(event.key)) {
      board.removePicked();
    } else {
      return;
    }
    event.preventDefault();
  });
}
