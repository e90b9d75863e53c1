// A filtered list of sentences, a page at a time, with the counts of what it found.
const folded = (value) => value.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
const foldedTexts = [];

// `view.use()` takes up the address, and gives the run and its types; `view.names` are what it reads there.
// `view.read(index)` gives a sentence's items and lines, and `view.wants(item, index)` filters items.
// `view.keeps(index)` shows a sentence although it has none, and `view.remark(item)` describes one.
function sentenceBrowser(prefix, pageSize, view) {
  const [type, search, found, list, count, previous, next] =
    ["type", "search", "found", "sentences", "count", "previous", "next"].map((id) => byId(prefix + id));
  const [TYPE, TEXT, PAGE] = ["type", "text", "page"].map((name) => prefix + name);
  let run, matches = [], page = 0;
  const wantedIn = (items, index) => items.filter((item) => view.wants(item, index));

  function mentionsText(query, index) {
    const id = data.shared[run.places].ids?.[index];
    foldedTexts[run.text] ??= data.shared[run.text].map(folded);
    return foldedTexts[run.text][index].includes(query) || (id != null && folded(String(id)) === query);
  }

  function filter() {
    const used = view.use(), query = folded(address.get(TEXT).trim());
    run = used.run;
    // A type that only another model has stays chosen, and finds nothing.
    const types = new Set([...used.types, address.get(TYPE)].filter(Boolean));
    type.replaceChildren(new Option("any type", ""), ...[...types].map((name) => new Option(name, name)));
    type.value = address.get(TYPE);
    search.value = address.get(TEXT);
    let mentions = 0;
    matches = [];
    for (let index = 0; index < run.pairs.length; index++) {
      if (query && !mentionsText(query, index)) continue;
      const wanted = wantedIn(view.read(index).items, index).length;
      if (wanted || view.keeps?.(index)) matches.push(index);
      mentions += wanted;
    }
    found.textContent = `${counted(mentions, "mention")} in ${counted(matches.length, "sentence")}`;
  }

  function item(index) {
    const { items, lines } = view.read(index), wanted = wantedIn(items, index);
    const remarks = [...new Set(wanted.map(view.remark))].filter(Boolean).join(", ");
    return sentenceItem(run, index, lines, wanted, [remarks]);
  }

  function show() {
    page = Math.max(Math.min(parseInt(address.get(PAGE)) || 1, Math.ceil(matches.length / pageSize)) - 1, 0);
    const first = page * pageSize, last = Math.min(first + pageSize, matches.length);
    list.replaceChildren(...matches.slice(first, last).map(item));
    count.textContent = matches.length
      ? `${first + 1}–${last} of ${counted(matches.length, "sentence")}` : "No sentence matches.";
    previous.disabled = page === 0;
    next.disabled = last >= matches.length;
    previous.hidden = next.hidden = matches.length <= pageSize;
  }

  function reveal() {
    found.focus({ preventScroll: true });
    found.parentElement.previousElementSibling.scrollIntoView();
  }

  const narrow = (changes, how) => address.set({ ...changes, [PAGE]: "" }, how);
  const turn = (step) => { address.set({ [PAGE]: page + 1 + step }); reveal(); };
  type.addEventListener("change", () => narrow({ [TYPE]: type.value }));
  search.addEventListener("input", () => narrow({ [TEXT]: search.value }, { replaces: address.get(TEXT) !== "" }));
  previous.addEventListener("click", () => turn(-1));
  next.addEventListener("click", () => turn(1));
  const filters = [...view.names, TYPE, TEXT];
  address.follow(filters, filter);
  address.follow([...filters, PAGE], show);
  return {
    narrow,
    // Other filters would hide some of the mentions that the clicked number counted.
    open(name, changes) {
      narrow({ ...changes, [TYPE]: name, [TEXT]: "" });
      reveal();
    },
  };
}
