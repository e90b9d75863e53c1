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
// A side's `pieces` are the stretches of characters that it covers, and `key` is its identity.
function pairsOf(run, index) {
  return run.pairs[index].map(([kindNumber, ...sides]) => {
    const kind = data.kinds[kindNumber];
    const mention = ([type, key, pieces, slices, confidence, name], isPredicted) => ({
      type: run.types[type], key: `${key ?? pieces} ${run.types[type]}`, pieces, slices, confidence, name,
      kind, saysKind: isPredicted || kind === "missed",
    });
    return { kind, sides: sides.map((side, at) => side && mention(side, at === 1)) };
  });
}

const sideOf = (pairs, side) => pairs.map((pair) => pair.sides[side]).filter(Boolean);

// Where the data has no tokens, each side's tags stand in for the text.
const goldLine = (run, index, spans) => ({ name: "gold", spans, text: data.shared[run.text][index] });
const predictedLine = (run, index, spans, name) => ({ name, spans, text: (run.tags ?? data.shared[run.text])[index] });
