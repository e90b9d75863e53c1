// The audit's suspects, with what it would change in their references.
function showSuspects(list) {
  const run = data.runs[list.dataset.of];
  for (const [index, suspicion, references, suggestion, rawText] of JSON.parse(list.dataset.suspects)) {
    const spans = (own, others, kind) => own.map(([start, end, type]) => {
      const stays = others.some((other) => other[0] === start && other[1] === end && other[2] === type);
      return { start, end, type, kind: stays ? "gold" : kind };
    });
    const lines = [
      { name: "gold", spans: spans(references, suggestion, "doubted") },
      { name: "suggested", spans: spans(suggestion, references, "suggested") },
    ];
    const changes = lines.flatMap((line) => line.spans).filter((span) => span.kind !== "gold");
    // The spans of raw text count its characters.
    const text = rawText === null ? undefined : { tokens: [...rawText], separator: "" };
    const remarks = [`suspicion ${suspicion.toFixed(4)}`, !changes.length && "no change is suggested"];
    const item = sentenceItem(run, index, lines, changes.map((span) => ({ sides: [span] })), remarks, text);
    const bar = byId("bar").content.firstElementChild.cloneNode(true);
    bar.lastElementChild.setAttribute("width", `${100 * suspicion}%`);
    item.firstChild.append(bar);
    list.append(item);
  }
}
