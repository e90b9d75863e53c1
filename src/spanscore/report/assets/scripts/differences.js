// Where two models differ: what B fixed and broke of A's work, and what both got wrong.
const CHANGES = { fixed: "A is wrong, B is right", broken: "A is right, B is wrong", both_wrong: "neither is right" };
const keyOf = (span) => `${span.start} ${span.end} ${span.type}`;

// An item's sides are the reference and both models' predictions. Its type is the first one's.
function changesOf(a, b) {
  const items = [], add = (change, kinds, sides) => items.push({ change, kinds, sides, type: sides.find(Boolean).type });
  const references = new Map(b.filter((pair) => pair.sides[0]).map((pair) => [keyOf(pair.sides[0]), pair]));
  for (const pair of a.filter((own) => own.sides[0])) {
    const [reference, predicted] = pair.sides, other = references.get(keyOf(reference));
    const [isRight, staysRight] = [pair, other].map((own) => own.kind === "correct");
    Object.assign(reference, { kind: "gold", saysKind: false });
    if (isRight && staysRight) continue;
    add(isRight ? "broken" : staysRight ? "fixed" : "both_wrong", [pair.kind, other.kind], [reference, predicted, other.sides[1]]);
  }
  // A spurious prediction is shared if the other model makes it too, whatever it is paired with there.
  const [ours, theirs] = [a, b].map((pairs) => sideOf(pairs, 1).filter((span) => span.kind !== "correct"));
  const untaken = new Map();
  for (const span of theirs) untaken.set(keyOf(span), [...untaken.get(keyOf(span)) ?? [], span]);
  for (const span of ours) {
    const twin = untaken.get(keyOf(span))?.pop();
    if (span.kind === "spurious" || twin?.kind === "spurious") add(twin ? "both_wrong" : "fixed", ["spurious"], [null, span, twin]);
  }
  for (const span of [...untaken.values()].flat()) {
    if (span.kind === "spurious") add("broken", ["spurious"], [null, null, span]);
  }
  return items;
}

function showDifferences() {
  const isComparable = (a, b) => a !== b && a.group !== null && a.group === b.group && a.text === b.text;
  const options = (fits) => data.runs.flatMap((run, index) => fits(run) ? [new Option(run.label, index)] : []);
  const [first, second, change, kind] = ["a", "b", "change", "kind"].map((id) => byId(`pair-${id}`));
  first.append(...options((run) => data.runs.some((other) => isComparable(run, other))));
  if (!first.length) return;
  let a, b;

  function read(index) {
    const [ours, theirs] = [a, b].map((run) => pairsOf(run, index));
    const line = (name, run, pairs) => ({ name: `${name}: ${run.name}`, spans: sideOf(pairs, 1), tokens: run.tags?.[index] });
    const lines = [{ name: "gold", spans: sideOf(ours, 0) }, line("A", a, ours), line("B", b, theirs)];
    return { items: changesOf(ours, theirs), lines };
  }

  const browser = sentenceBrowser("pair-", 10, {
    read,
    remark: (item) => spaced(item.change),
    wants: (item) => (change.value ? item.change === change.value : item.change !== "both_wrong")
      && (!kind.value || item.kinds.includes(kind.value)) && (!browser.type() || item.type === browser.type()),
  });

  function opener(className, name, type, ...content) {
    const button = element("button", className, ...content);
    button.addEventListener("click", () => { change.value = name; kind.value = ""; browser.open(type); });
    return button;
  }

  function count() {
    [a, b] = [first, second].map((select) => data.runs[select.value]);
    const items = a.pairs.flatMap((_, index) => read(index).items), types = new Map();
    for (const item of items) {
      if (!types.has(item.type)) types.set(item.type, { fixed: 0, broken: 0, both_wrong: 0 });
      types.get(item.type)[item.change]++;
    }
    byId("pair-counts").replaceChildren(...Object.entries(CHANGES).map(([name, meaning]) => {
      const own = items.filter((item) => item.change === name), spurious = own.filter((item) => !item.sides[0]).length;
      return opener(`card ${name}`, name, null, element("span", "", `${spaced(name)}: ${meaning}`),
        element("b", "", own.length), element("small", "", `${counted(own.length - spurious, "reference")}, ${spurious} spurious`));
    }));
    const names = [...types.keys()].sort();
    byId("pair-types").replaceChildren(...names.map((type) => element("tr", "", element("td", "", element("bdi", "", type)),
      ...Object.entries(types.get(type)).map(([name, size]) => element("td", "n", size ? opener("link", name, type, size) : 0)))));
    browser.use(a, names);
  }

  function offerSeconds() {
    const chosen = second.value;
    second.replaceChildren(...options((run) => isComparable(data.runs[first.value], run)));
    second.selectedIndex = Math.max([...second.options].findIndex((option) => option.value === chosen), 0);
    count();
  }

  change.append(...Object.keys(CHANGES).map((name) => new Option(spaced(name), name)));
  kind.append(...data.kinds.slice(1).map((name) => new Option(spaced(name), name)));
  for (const select of [change, kind]) select.addEventListener("change", browser.filter);
  first.addEventListener("change", offerSeconds);
  second.addEventListener("change", count);
  byId("differences").hidden = false;
  offerSeconds();
}
