// The error browser of one run. A button's data-show holds a query, with any of these keys:
// kind and type set the controls; side (0 or 1) is the side that must have the type and the slice;
// cell is a row and column of the matrix; mentions are each side's text and type;
// group is the number of a slice of the sentences.
function errorBrowser() {
  const kind = byId("kind"), scopeButton = byId("scope");
  let run, scope = {};

  function matrixIndex(span) {
    if (!span) return -1;
    const index = run.matrix.indexOf(span.type);
    return index < 0 ? run.matrix.length : index;
  }

  function isInSlice(span) {
    const at = run.slices.findIndex(([name]) => name === scope.slice[0]);
    return run.slices[at][1][span.slices[at]] === scope.slice[1];
  }

  function isMention(span, side, index) {
    const { tokens, separator } = data.shared[run.text], [text, type] = scope.mentions.slice(2 * side);
    if (!span) return type === null;
    return span.type === type && tokens[index].slice(span.start, span.end).join(separator) === text;
  }

  function wants(pair, index) {
    if (kind.value === "errors" ? pair.kind === "correct" : ![pair.kind, "all"].includes(kind.value)) return false;
    if (scope.group !== undefined && run.groups[index] !== scope.group) return false;
    const type = browser.type(), sides = scope.side === undefined ? pair.sides : [pair.sides[scope.side]];
    return sides.some((span) => span && (!type || span.type === type) && (!scope.slice || isInSlice(span)))
      && (!scope.cell || pair.sides.every((span, side) => matrixIndex(span) === scope.cell[side]))
      && (!scope.mentions || pair.sides.every((span, side) => isMention(span, side, index)));
  }

  const browser = sentenceBrowser("", 25, {
    wants,
    keeps: () => kind.value === "all" && !browser.type() && !scope.label,
    remark: (pair) => pair.kind === "correct" ? "" : spaced(pair.kind),
    read(index) {
      const items = pairsOf(run, index);
      const predicted = { name: "predicted", spans: sideOf(items, 1), tokens: run.tags?.[index] };
      return { items, lines: [{ name: "gold", spans: sideOf(items, 0) }, predicted] };
    },
  });

  function narrow(query) {
    scope = query;
    scopeButton.hidden = !query.label;
    scopeButton.replaceChildren(element("bdi", "", query.label ?? ""), " ✕");
  }

  kind.append(...data.kinds.map((name) => new Option(spaced(name), name)));
  kind.addEventListener("change", browser.filter);
  scopeButton.addEventListener("click", () => { narrow({}); browser.filter(); kind.focus(); });
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-show]");
    if (!button) return;
    narrow(JSON.parse(button.dataset.show));
    kind.value = scope.kind;
    browser.open(scope.type);
  });
  return (chosen) => {
    run = chosen;
    narrow({});
    browser.use(run, run.types);
  };
}
