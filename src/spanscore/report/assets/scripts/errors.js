// The error browser of one run. A button's data-show holds a query, with any of these keys:
// kind and type set the controls; side (0 or 1) is the side that must have the type and the slice;
// cell is each side's type in the matrix, with null for none and true for its "(others)";
// mentions are each side's text and type; group is a slice of the sentences.
// Queries use names and not numbers, so that they hold for another model too.
function errorBrowser() {
  const kind = byId("kind"), scopeButton = byId("scope");
  let run, scope;

  function use() {
    run = data.runs[address.get("run")] ?? data.runs[0];
    choose(kind, address.get("kind"));
    try {
      scope = JSON.parse(address.get("only")) ?? {};
    } catch {
      scope = {};
    }
    scopeButton.hidden = !scope.label;
    scopeButton.replaceChildren(element("bdi", "", scope.label ?? ""), " ✕");
    return { run, types: run.types };
  }

  function isInSlice(span) {
    const at = run.slices.findIndex(([name]) => name === scope.slice[0]);
    return at >= 0 && run.slices[at][1][span.slices[at]] === scope.slice[1];
  }

  function isInCell(span, side) {
    const type = scope.cell[side];
    return type === true ? span && !run.matrix.includes(span.type) : (span?.type ?? null) === type;
  }

  function isMention(span, side) {
    const [text, type] = scope.mentions.slice(2 * side);
    return span ? span.type === type && span.name === text : type === null;
  }

  function wants(pair, index) {
    if (kind.value === "errors" ? pair.kind === "correct" : ![pair.kind, "all"].includes(kind.value)) return false;
    if (scope.group !== undefined && data.shared[run.groups]?.[index] !== scope.group) return false;
    const type = address.get("type"), sides = scope.side === undefined ? pair.sides : [pair.sides[scope.side]];
    return sides.some((span) => span && (!type || span.type === type) && (!scope.slice || isInSlice(span)))
      && (!scope.cell || pair.sides.every(isInCell)) && (!scope.mentions || pair.sides.every(isMention));
  }

  function read(index) {
    const items = pairsOf(run, index);
    return { items, lines: [goldLine(run, index, sideOf(items, 0)), predictedLine(run, index, sideOf(items, 1), "predicted")] };
  }

  kind.append(...data.kinds.map((name) => new Option(spaced(name), name)));
  const browser = sentenceBrowser("", 25, {
    names: ["run", "kind", "only"], use, read, wants,
    keeps: () => kind.value === "all" && !address.get("type") && !scope.label,
    remark: (pair) => pair.kind === "correct" ? "" : spaced(pair.kind),
  });
  kind.addEventListener("change", () => browser.narrow({ kind: kind.value }));
  scopeButton.addEventListener("click", () => { browser.narrow({ only: "" }); kind.focus(); });
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-show]");
    if (!button) return;
    const { kind, type, run = address.get("run"), ...only } = JSON.parse(button.dataset.show);
    browser.open(type, { run, kind, only: only.label && JSON.stringify(only) });
  });
}
