// The embedded runs. Users' text reaches the page only through textContent, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const spaced = (name) => name.replace("_", " ");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, ...content) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...content);
  return node;
}

// A pair has a kind and two sides, the reference and the prediction. Either may be null.
function pairsOf(run, index) {
  const flat = run.pairs[index], width = 3 + run.slices.length, pairs = [];
  for (let at = 0; at < flat.length; at += 1 + 2 * width) {
    const kind = data.kinds[flat[at]];
    const side = (from, isPredicted) => flat[from + 2] < 0 ? null : {
      start: flat[from], end: flat[from + 1], type: run.types[flat[from + 2]],
      slices: flat.slice(from + 3, from + width), kind, saysKind: isPredicted || kind === "missed",
    };
    pairs.push({ kind, sides: [side(at + 1, false), side(at + 1 + width, true)] });
  }
  return pairs;
}

const sideOf = (pairs, side) => pairs.map((pair) => pair.sides[side]).filter(Boolean);
