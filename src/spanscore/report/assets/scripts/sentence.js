// One sentence in a list: where it stands, and a marked line for each annotation.
const LONGEST = 2000, CONTEXT = 150, MOST_EXCERPTS = 60;

function placeOf(run, index) {
  const { ids, lines, file } = data.shared[run.places], id = ids?.[index];
  const parts = [id != null && `id ${id}`, lines?.[index] && `${file} ${lines[index]}`];
  return parts.filter(Boolean).join(" · ") || `sentence ${index + 1}`;
}

// `lines` have a name, a text and spans. `wanted` are the items asked for, with a side for each line.
function sentenceItem(run, index, lines, wanted, remarks) {
  const texts = lines.map((line) => [...line.text]), isLong = texts[0].length > LONGEST && wanted.length > 0;
  const about = [placeOf(run, index), ...remarks, isLong && wanted.length > MOST_EXCERPTS && `first ${MOST_EXCERPTS} of ${wanted.length}`];

  // A whole document is shown as excerpts around the mentions that the filters ask for.
  function range(excerpt, at) {
    const hasOwnText = lines[at].text !== lines[0].text;
    const span = [hasOwnText && excerpt?.sides[at], ...excerpt?.sides ?? []].find((side) => side?.pieces?.length);
    if (!span) return [0, Math.min(texts[at].length, LONGEST)];
    const [start, end] = extentOf(span);
    return [Math.max(start - CONTEXT, 0), Math.min(end + CONTEXT, start + LONGEST, texts[at].length)];
  }

  for (const { sides } of wanted) for (const span of sides) if (span) span.isWanted = true;
  const item = element("li", "", element("small", "about", about.filter(Boolean).join(" · ")));
  for (const excerpt of isLong ? wanted.slice(0, MOST_EXCERPTS) : [null]) {
    for (const [at, line] of lines.entries()) {
      item.append(element("small", "who", line.name), markedLine(texts[at], line.spans, ...range(excerpt, at)));
    }
  }
  return item;
}
