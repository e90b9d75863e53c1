"use strict";
// Users' text reaches the page only through textContent, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 25, ROW = 7, LONGEST = 400, CONTEXT = 30, MOST_SHOWN = 60, DEEPEST = 12;
const [runSelect, kindSelect, typeSelect, search, list, count, previous, next] =
  ["run", "kind", "type", "search", "sentences", "count", "previous", "next"]
    .map((id) => document.getElementById(id));
let run, text, matches = [], page = 0;

function element(tag, className, content) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  if (content !== undefined) node.textContent = content;
  return node;
}

const kindName = (kind) => kind.replace("_", " ");
const folded = (value) => value.normalize("NFKC").toLowerCase();

function pairsOf(index) {
  const flat = run.pairs[index], pairs = [];
  for (let at = 0; at < flat.length; at += ROW) {
    const side = (from) => flat[from + 2] < 0 ? null
      : { start: flat[from], end: flat[from + 1], type: flat[from + 2], kind: data.kinds[flat[at]] };
    pairs.push({ kind: data.kinds[flat[at]], sides: [side(at + 1), side(at + 4)] });
  }
  return pairs;
}

function isWanted(pair) {
  const kind = kindSelect.value, type = typeSelect.selectedIndex - 1;
  const kindFits = kind === "all" || (kind === "errors" ? pair.kind !== "correct" : pair.kind === kind);
  return kindFits && (type < 0 || pair.sides.some((span) => span && span.type === type));
}

function filter() {
  const query = folded(search.value.trim());
  const takesAll = kindSelect.value === "all" && typeSelect.selectedIndex === 0;
  if (query && text.tokens) text.folded ??= text.tokens.map((row) => folded(row.join(text.separator)));
  matches = [];
  for (let index = 0; index < run.pairs.length; index++) {
    if (query && !text.folded?.[index].includes(query)) continue;
    if (takesAll || pairsOf(index).some(isWanted)) matches.push(index);
  }
  show(0);
}

function mark(span) {
  const node = element("mark", span.kind);
  node.title = kindName(span.kind);
  return node;
}

// Nested spans become nested marks. A span that crosses another is closed and opened again.
function line(tokens, spans, from, to) {
  const root = element("div", "text");
  root.dir = isRightToLeft(tokens.slice(from, to).join("")) ? "rtl" : "ltr";
  spans.sort((a, b) => a.start - b.start || b.end - a.end);
  const open = [], top = () => open.at(-1)?.node ?? root;
  if (from > 0) root.append("… ");
  for (let at = from; at < to; at++) {
    const active = spans.filter((span) => span.start <= at && at < span.end).slice(0, DEEPEST);
    let kept = 0;
    while (kept < open.length && open[kept].span === active[kept]) kept++;
    open.length = kept;
    if (at > from) top().append(text.separator);
    for (const span of active.slice(kept)) open.push({ span, node: top().appendChild(mark(span)) });
    top().append(tokens[at]);
    for (const { span, node } of open) {
      if (span.end === at + 1) node.append(element("bdi", "label", run.types[span.type]));
    }
  }
  if (to < tokens.length) root.append(" …");
  for (const span of spans.filter((own) => own.start === own.end).slice(0, MOST_SHOWN)) {
    const node = mark(span);
    node.append(element("i", "", "not placed"), element("bdi", "label", run.types[span.type]));
    root.append(" ", node);
  }
  return root;
}

// By majority, because dir="auto" goes by the first letter, which is often a Latin name.
function isRightToLeft(value) {
  const letters = value.match(/\p{L}/gu) ?? [];
  const script = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
  return 2 * letters.filter((letter) => script.test(letter)).length > letters.length;
}

function sentence(index) {
  const pairs = pairsOf(index), spans = pairs.flatMap((pair) => pair.sides.filter(Boolean));
  const size = spans.reduce((most, span) => Math.max(most, span.end), 0);
  const tokens = text.tokens?.[index] ?? Array(Math.min(size, 1e6)).fill("·");
  const wanted = pairs.filter(isWanted);
  let ranges = [[0, tokens.length]];
  if (tokens.length > LONGEST) {
    // A whole document is shown as excerpts around the mentions that the filters ask for.
    ranges = wanted.slice(0, MOST_SHOWN).map(({ sides }) => sides[0] ?? sides[1]).map((span) =>
      [Math.max(span.start - CONTEXT, 0), Math.min(span.end + CONTEXT, span.start + LONGEST, tokens.length)]);
    if (!ranges.length) ranges = [[0, LONGEST]];
  }
  const item = element("li");
  const errors = [...new Set(pairs.map((pair) => pair.kind).filter((kind) => kind !== "correct"))];
  const about = [`sentence ${text.ids?.[index] ?? index}`, errors.map(kindName).join(", ")];
  if (tokens.length > LONGEST && wanted.length > MOST_SHOWN) about.push(`first ${MOST_SHOWN} of ${wanted.length}`);
  item.append(element("small", "about", about.filter(Boolean).join(" · ")));
  for (const [from, to] of ranges) {
    ["gold", "predicted"].forEach((name, side) => {
      const own = pairs.map((pair) => pair.sides[side])
        .filter((span) => span && span.start < to + (span.start === span.end) && span.end >= from);
      item.append(element("small", "", name), line(tokens, own, from, to));
    });
  }
  return item;
}

function show(number) {
  page = number;
  const first = page * PAGE, last = Math.min(first + PAGE, matches.length);
  list.replaceChildren(...matches.slice(first, last).map(sentence));
  count.textContent = matches.length
    ? `${first + 1}–${last} of ${matches.length.toLocaleString("en")} sentences` : "No sentence matches.";
  previous.disabled = page === 0;
  next.disabled = last >= matches.length;
}

function chooseRun() {
  run = data.runs[runSelect.value];
  text = data.texts[run.text];
  for (const article of document.querySelectorAll("article")) article.hidden = article.dataset.run !== runSelect.value;
  const chosen = typeSelect.selectedIndex > 0 ? typeSelect.value : null;
  typeSelect.replaceChildren(new Option("any type", ""), ...run.types.map((name) => new Option(name, name)));
  typeSelect.selectedIndex = run.types.indexOf(chosen) + 1;
  filter();
}

const toBrowser = () => document.getElementById("browser").scrollIntoView();
for (const kind of data.kinds) {
  kindSelect.append(new Option(kindName(kind), kind));
  document.getElementById("legend").append(element("mark", kind, kindName(kind)));
}
for (const button of document.querySelectorAll("button[data-kind]")) {
  button.addEventListener("click", () => { kindSelect.value = button.dataset.kind; filter(); toBrowser(); });
}
runSelect.addEventListener("change", chooseRun);
kindSelect.addEventListener("change", filter);
typeSelect.addEventListener("change", filter);
search.addEventListener("input", filter);
previous.addEventListener("click", () => { show(page - 1); toBrowser(); });
next.addEventListener("click", () => { show(page + 1); toBrowser(); });
chooseRun();
