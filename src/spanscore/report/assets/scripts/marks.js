// One line of text with its mentions marked.
const DEEPEST = 12, MOST_UNPLACED = 60;

function mark(span, part = "") {
  const node = element("mark", `${span.kind} ${part}`.trim());
  node.classList.toggle("wanted", Boolean(span.isWanted));
  node.title = [span.type, spaced(span.kind), span.confidence != null && `confidence ${span.confidence}`].filter(Boolean).join(" · ");
  return node;
}

function label(span) {
  const node = element("bdi", "label", span.type);
  if (span.saysKind && span.kind !== "correct") node.dataset.kind = spaced(span.kind);
  if (span.confidence == null) return [node];
  return [node, element("span", "sureness", span.confidence)];
}

// By majority, because dir="auto" goes by the first letter, which is often a Latin name.
function isRightToLeft(value) {
  const letters = value.match(/\p{L}/gu) ?? [];
  const script = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
  return 2 * letters.filter((letter) => script.test(letter)).length > letters.length;
}

const extentOf = (span) => [span.pieces[0][0], span.pieces.at(-1)[1]];

// A mention with gaps is one outline with one label, around a mark for each of its fragments.
function stretchesOf(span) {
  if (!span.pieces.length) return [];
  const [start, end] = extentOf(span);
  if (span.pieces.length === 1) return [{ span, start, end }];
  return [{ span, start, end, part: "gapped" }, ...span.pieces.map(([start, end]) => ({ span, start, end, part: "fragment" }))];
}

// Nested spans become nested marks. A span that crosses another is closed and opened again.
function markedLine(characters, spans, from, to) {
  const root = element("div", "text"), text = (start, end) => characters.slice(start, end).join("");
  root.dir = isRightToLeft(text(from, to)) ? "rtl" : "ltr";
  const stretches = spans.flatMap(stretchesOf).filter(({ start, end }) => start < to && end > from)
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const edges = [...new Set([from, to, ...stretches.flatMap(({ start, end }) => [start, end])])]
    .filter((edge) => from <= edge && edge <= to).sort((a, b) => a - b);
  const open = [], innermost = () => open.at(-1)?.node ?? root;
  if (from > 0) root.append("… ");
  for (const [at, end] of edges.slice(1).entries()) {
    const start = edges[at];
    const active = stretches.filter((stretch) => stretch.start <= start && start < stretch.end).slice(0, DEEPEST);
    let kept = 0;
    while (kept < open.length && open[kept].stretch === active[kept]) kept++;
    open.length = kept;
    for (const stretch of active.slice(kept)) open.push({ stretch, node: innermost().appendChild(mark(stretch.span, stretch.part)) });
    innermost().append(text(start, end));
    for (const { stretch, node } of open) {
      if (stretch.end === end && stretch.part !== "fragment") node.append(...label(stretch.span));
    }
  }
  if (to < characters.length) root.append(" …");
  for (const span of spans.filter(({ pieces }) => !pieces.length && from === 0).slice(0, MOST_UNPLACED)) {
    const node = mark(span);
    node.append(element("i", "", "not placed"), ...label(span));
    root.append(" ", node);
  }
  return root;
}
