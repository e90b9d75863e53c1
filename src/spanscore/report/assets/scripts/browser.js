// A filtered list of sentences, a page at a time, with the counts of what it found.
const folded = (value) => value.normalize("NFKC").toLowerCase();

// `view.read(index)` gives a sentence's items and lines, and `view.wants(item, index)` filters items.
// `view.keeps(index)` shows a sentence although it has none, and `view.remark(item)` describes one.
function sentenceBrowser(prefix, pageSize, view) {
  const [type, search, found, list, count, previous, next] =
    ["type", "search", "found", "sentences", "count", "previous", "next"].map((id) => byId(prefix + id));
  let run, matches = [], page = 0;
  const wantedIn = (items, index) => items.filter((item) => view.wants(item, index));

  function mentionsText(query, index) {
    const text = data.shared[run.text], id = data.shared[run.places].ids?.[index];
    text.folded ??= text.tokens?.map((row) => folded(row.join(text.separator)));
    return text.folded?.[index].includes(query) || (id != null && folded(String(id)) === query);
  }

  function filter() {
    const query = folded(search.value.trim());
    let mentions = 0;
    matches = [];
    for (let index = 0; index < run.pairs.length; index++) {
      if (query && !mentionsText(query, index)) continue;
      const wanted = wantedIn(view.read(index).items, index).length;
      if (wanted || view.keeps?.(index)) matches.push(index);
      mentions += wanted;
    }
    found.textContent = `${counted(mentions, "mention")} in ${counted(matches.length, "sentence")}`;
    show(0);
  }

  function item(index) {
    const { items, lines } = view.read(index), wanted = wantedIn(items, index);
    const remarks = [...new Set(wanted.map(view.remark))].filter(Boolean).join(", ");
    return sentenceItem(run, index, lines, wanted, [remarks]);
  }

  function show(number) {
    page = number;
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

  type.addEventListener("change", filter);
  search.addEventListener("input", filter);
  previous.addEventListener("click", () => { show(page - 1); reveal(); });
  next.addEventListener("click", () => { show(page + 1); reveal(); });
  return {
    filter,
    type: () => type.value || null,
    use(newRun, types) {
      const chosen = type.value;
      run = newRun;
      type.replaceChildren(new Option("any type", ""), ...types.map((name) => new Option(name, name)));
      type.selectedIndex = types.indexOf(chosen) + 1;
      filter();
    },
    // Other filters would hide some of the mentions that the clicked number counted.
    open(name) {
      type.value = name ?? "";
      search.value = "";
      filter();
      reveal();
    },
  };
}
