// The playground's state, {points, eps, threshold, mode, step}, to and from text and links.
// Whatever cannot be read throws an Error whose message is for the reader.

const MOST_POINTS = 300;
const LARGEST = 1e9; // beyond this, a double is too coarse to draw small differences

function readNumber(text, name) {
  const shown = text.length > 30 ? `${text.slice(0, 30)}…` : text;
  if (!/^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text)) {
    throw new Error(`${name}: “${shown}” is not a number.`);
  }
  if (Math.abs(text) > LARGEST) throw new Error(`${name}: ${shown} is beyond ±1e9.`);
  return Number(text);
}

function readSetting(text, name) {
  const value = readNumber(text, name);
  if (name === "eps" && value < 1 / LARGEST) throw new Error("eps must be above 0: 1e-9 at least.");
  if (value < 0) throw new Error(`${name} must be 0 or more.`);
  return value;
}

function checkCount(count) {
  if (count > MOST_POINTS) {
    throw new Error(`That makes ${count} points, and the playground takes ${MOST_POINTS}. For more, run chc trace.`);
  }
}

function cellsOf(line, name) {
  const bare = line.replace(/[[\]()"]/g, "").trim().replace(/,$/, "");
  // Beside a semicolon or a tab, as spreadsheets write, a comma is the decimal mark.
  const doubtful = /[;\t]/.test(bare) && bare.match(/(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)/);
  if (doubtful) throw new Error(`${name}: the comma in “${doubtful[0]}” may part thousands. Leave it out, or write a point.`);
  const plain = /[;\t]/.test(bare) ? bare.replace(/(\d),(\d)/g, "$1.$2") : bare;
  return plain.split(/[\s,;]+/).filter(Boolean);
}

function readPoints(text) {
  const lines = text.split(/\n|[)\]], *[([]/); // a Python list may have them all on one
  const rows = lines.map((line, i) => ({ name: `Line ${i + 1}`, cells: cellsOf(line, `Line ${i + 1}`) }));
  const filled = rows.filter(({ cells }) => cells.length);
  const header = filled.length > 1 && filled[0].cells.every((cell) => /^\p{L}/u.test(cell));
  if (header) filled.shift();
  checkCount(filled.length);
  return filled.map(({ name, cells }) => {
    const point = cells.map((cell) => readNumber(cell, name));
    if (point.length !== 2) throw new Error(`${name}: a point needs two numbers, not ${point.length}.`);
    return point;
  });
}

const writePoints = (points) => points.map((point) => point.join(", ")).join("\n");

function writeLink({ points, eps, threshold, mode, step }) {
  return `#mode=${mode}&eps=${eps}&threshold=${threshold}&step=${step}&points=${points.join(";")}`;
}

// What a link leaves out is taken from `usual`.
function readLink(hash, usual) {
  const fields = new URLSearchParams(hash.slice(1));
  const [eps, threshold, step] = ["eps", "threshold", "step"].map((name) => readSetting(fields.get(name) ?? String(usual[name] ?? 0), name));
  const points = fields.has("points") ? readPoints(fields.get("points").replaceAll(";", "\n")) : usual.points;
  return { points, eps, threshold, mode: fields.get("mode") === "stream" ? "stream" : "batch", step: Math.floor(step) };
}
