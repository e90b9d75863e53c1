// Where two models differ: what B fixed and broke of A's work, and what both got wrong.
const CHANGES = { fixed: "A is wrong, B is right", broken: "A is right, B is wrong", both_wrong: "neither is right" };

// An item's sides are the reference and both models' predictions. Its type is the first one's.
function changesOf(a, b) {
  const items = [], add = (change, kinds, sides) => items.push({ change, kinds, sides, type: sides.find(Boolean).type });
  const references = new Map(b.filter((pair) => pair.sides[0]).map((pair) => [pair.sides[0].key, pair]));
  for (const pair of a.filter(({ sides }) => sides[0])) {
    const [reference, predicted] = pair.sides, other = references.get(reference.key);
    const [isRight, staysRight] = [pair, other].map(({ kind }) => kind === "correct");
    Object.assign(reference, { kind: "gold", saysKind: false });
    if (isRight && staysRight) continue;
    add(isRight ? "broken" : staysRight ? "fixed" : "both_wrong", [pair.kind, other.kind], [reference, predicted, other.sides[1]]);
  }
  // A spurious prediction is shared if the other model makes it too, whatever it is paired with there.
  const [ours, theirs] = [a, b].map((pairs) => sideOf(pairs, 1).filter((span) => span.kind !== "correct"));
  const untaken = new Map();
  for (const span of theirs) untaken.set(span.key, [...untaken.get(span.key) ?? [], span]);
  for (const span of ours) {
    const twin = untaken.get(span.key)?.pop();
    if (span.kind === "spurious" || twin?.kind === "spurious") add(twin ? "both_wrong" : "fixed", ["spurious"], [null, span, twin]);
  }
  for (const span of [...untaken.values()].flat()) {
    if (span.kind === "spurious") add("broken", ["spurious"], [null, null, span]);
  }
  return items;
}

function showDifferences(root) {
  const isComparable = (a, b) => a !== b && a.group !== null && a.group === b.group && a.text === b.text;
  const options = (fits) => data.runs.flatMap((run, index) => fits(run) ? [new Option(run.label, index)] : []);
  const selects = ["a", "b", "change", "kind"].map((id) => byId(`pair-${id}`)), [first, second, change, kind] = selects;
  first.append(...options((run) => data.runs.some((other) => isComparable(run, other))));
  if (!first.length) return;
  let a, b, types, browser;

  function read(index) {
    const [ours, theirs] = [a, b].map((run) => pairsOf(run, index));
    const line = (name, run, pairs) => predictedLine(run, index, sideOf(pairs, 1), `${name}: ${run.name}`);
    return { items: changesOf(ours, theirs), lines: [goldLine(a, index, sideOf(ours, 0)), line("A", a, ours), line("B", b, theirs)] };
  }

  function opener(className, name, type, ...content) {
    const button = element("button", className, ...content);
    button.addEventListener("click", () => browser.open(type, { [change.id]: name, [kind.id]: "" }));
    return button;
  }

  function count() {
    a = data.runs[choose(first, address.get(first.id))];
    second.replaceChildren(...options((run) => isComparable(a, run)));
    b = data.runs[choose(second, address.get(second.id))];
    const items = a.pairs.flatMap((_, index) => read(index).items), byType = new Map();
    for (const item of items) {
      if (!byType.has(item.type)) byType.set(item.type, { fixed: 0, broken: 0, both_wrong: 0 });
      byType.get(item.type)[item.change]++;
    }
    byId("pair-counts").replaceChildren(...Object.entries(CHANGES).map(([name, meaning]) => {
      const changed = items.filter((item) => item.change === name), spurious = changed.filter((item) => !item.sides[0]).length;
      return opener(`card ${name}`, name, null, element("span", "", `${spaced(name)}: ${meaning}`),
        element("b", "", changed.length), element("small", "", `${counted(changed.length - spurious, "reference")}, ${spurious} spurious`));
    }));
    types = [...byType.keys()].sort();
    byId("pair-types").replaceChildren(...types.map((type) => element("tr", "", element("td", "", element("bdi", "", type)),
      ...Object.entries(byType.get(type)).map(([name, size]) => element("td", "n", size ? opener("link", name, type, size) : 0)))));
  }

  change.append(...Object.keys(CHANGES).map((name) => new Option(spaced(name), name)));
  kind.append(...data.kinds.slice(1).map((name) => new Option(spaced(name), name)));
  root.hidden = false;
  address.follow([first.id, second.id], count);
  browser = sentenceBrowser("pair-", 5, {
    names: selects.map((select) => select.id),
    read,
    use() {
      for (const select of [change, kind]) choose(select, address.get(select.id));
      return { run: a, types };
    },
    remark: (item) => spaced(item.change),
    wants: (item) => (change.value ? item.change === change.value : item.change !== "both_wrong")
      && (!kind.value || item.kinds.includes(kind.value)) && ["", item.type].includes(address.get("pair-type")),
  });
  for (const select of selects) select.addEventListener("change", () => browser.narrow({ [select.id]: select.value }));
}
