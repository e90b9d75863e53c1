// One line of text with its mentions marked.
const DEEPEST = 12, MOST_UNPLACED = 60;

function mark(span) {
  const node = element("mark", span.kind);
  node.classList.toggle("wanted", Boolean(span.isWanted));
  node.title = spaced(span.kind);
  return node;
}

function label(span) {
  const node = element("bdi", "label", span.type);
  if (span.saysKind && span.kind !== "correct") node.dataset.kind = spaced(span.kind);
  return node;
}

// By majority, because dir="auto" goes by the first letter, which is often a Latin name.
function isRightToLeft(value) {
  const letters = value.match(/\p{L}/gu) ?? [];
  const script = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
  return 2 * letters.filter((letter) => script.test(letter)).length > letters.length;
}

// Nested spans become nested marks. A span that crosses another is closed and opened again.
function markedLine(tokens, separator, spans, from, to) {
  const root = element("div", "text");
  root.dir = isRightToLeft(tokens.slice(from, to).join("")) ? "rtl" : "ltr";
  const placed = spans.filter((span) => span.start < to && span.end > from)
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const open = [], top = () => open.at(-1)?.node ?? root;
  if (from > 0) root.append("… ");
  for (let at = from; at < to; at++) {
    const active = placed.filter((span) => span.start <= at && at < span.end).slice(0, DEEPEST);
    let kept = 0;
    while (kept < open.length && open[kept].span === active[kept]) kept++;
    open.length = kept;
    if (at > from) top().append(separator);
    for (const span of active.slice(kept)) open.push({ span, node: top().appendChild(mark(span)) });
    top().append(tokens[at]);
    for (const { span, node } of open) if (span.end === at + 1) node.append(label(span));
  }
  if (to < tokens.length) root.append(" …");
  const unplaced = spans.filter((span) => span.start === span.end && from <= span.start && span.start <= to);
  for (const span of unplaced.slice(0, MOST_UNPLACED)) {
    const node = mark(span);
    node.append(element("i", "", "not placed"), label(span));
    root.append(" ", node);
  }
  return root;
}
