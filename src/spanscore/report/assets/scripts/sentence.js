// One sentence in a list: where it stands, and a marked line for each annotation.
const LONGEST = 400, CONTEXT = 30, MOST_EXCERPTS = 60;

function placeOf(run, index) {
  const { ids, lines, file } = data.shared[run.places], id = ids?.[index];
  const parts = [id != null && `id ${id}`, lines?.[index] && `${file} ${lines[index]}`];
  return parts.filter(Boolean).join(" · ") || `sentence ${index}`;
}

function textOf(run, index) {
  const { tokens, separator } = data.shared[run.text];
  return { tokens: tokens?.[index], separator };
}

// `lines` have a name, spans and perhaps tokens of their own. `wanted` are the items asked for.
function sentenceItem(run, index, lines, wanted, remarks, text = textOf(run, index)) {
  const size = lines.flatMap((line) => line.spans).reduce((most, span) => Math.max(most, span.end), 0);
  const tokens = text.tokens ?? Array.from({ length: Math.min(size, 1e6) }, (_, at) => at);
  const about = [placeOf(run, index), ...remarks];
  let ranges = [[0, Math.min(tokens.length, LONGEST)]];
  if (tokens.length > LONGEST && wanted.length) {
    // A whole document is shown as excerpts around the mentions that the filters ask for.
    ranges = wanted.slice(0, MOST_EXCERPTS).map(({ sides }) => sides.find(Boolean)).map((span) =>
      [Math.max(span.start - CONTEXT, 0), Math.min(span.end + CONTEXT, span.start + LONGEST, tokens.length)]);
    if (wanted.length > MOST_EXCERPTS) about.push(`first ${MOST_EXCERPTS} of ${wanted.length}`);
  }
  for (const { sides } of wanted) for (const span of sides) if (span) span.isWanted = true;
  const item = element("li", "", element("small", "about", about.filter(Boolean).join(" · ")));
  for (const [from, to] of ranges) {
    for (const line of lines) {
      const marked = markedLine(line.tokens ?? tokens, text.separator, line.spans, from, to);
      item.append(element("small", "who", line.name), marked);
    }
  }
  return item;
}
