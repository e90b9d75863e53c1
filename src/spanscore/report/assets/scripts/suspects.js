// The audit's suspects, to accept or reject. Each has the task that `data patch` takes if it is accepted.
const SUSPECTS_PER_PAGE = 10;

// The decisions outlast a reload, wherever the browser lets this page store them.
function storedDecisions(key) {
  let decisions = {};
  try {
    decisions = JSON.parse(localStorage.getItem(key)) ?? {};
  } catch { /* a frame has no storage */ }
  return [decisions, () => {
    try {
      localStorage.setItem(key, JSON.stringify(decisions));
    } catch { /* as above */ }
  }];
}

function showSuspects(root) {
  const { suspects, digest } = JSON.parse(root.querySelector("script").textContent);
  const run = data.runs[root.dataset.runs.split(" ")[0]], [decisions, store] = storedDecisions(`spanscore-${digest}`);
  const [list, more, tally, download] = ["ol", ".more", ".tally", ".download"].map((part) => root.querySelector(part));
  const decided = (decision) => suspects.filter(({ index }) => decisions[index] === decision);

  function count() {
    const [accepted, rejected] = ["accepted", "rejected"].map((decision) => decided(decision).length);
    tally.textContent = `${accepted} accepted, ${rejected} rejected, ${suspects.length - accepted - rejected} to review`;
    download.disabled = !accepted;
  }

  function choices(index, item) {
    const buttons = Object.entries({ accepted: "Accept", rejected: "Reject" }).map(([decision, name]) => {
      const button = element("button", "", name);
      button.value = decision;
      button.addEventListener("click", () => {
        decisions[index] = decisions[index] === decision ? undefined : decision;
        store();
        update();
      });
      return button;
    });
    function update() {
      for (const button of buttons) button.setAttribute("aria-pressed", decisions[index] === button.value);
      item.dataset.decision = decisions[index] ?? "";
      count();
    }
    update();
    return element("div", "choices", ...buttons);
  }

  function suspectItem({ index, suspicion, references, suggestion, task }) {
    const spans = (mentions, others, kind) => mentions.map(([start, end, type]) => {
      const stays = others.some((other) => other[0] === start && other[1] === end && other[2] === type);
      return { pieces: [[start, end]], type, kind: stays ? "gold" : kind };
    });
    const lines = [
      { name: "gold", text: task.data.text, spans: spans(references, suggestion, "doubted") },
      { name: "suggested", text: task.data.text, spans: spans(suggestion, references, "suggested") },
    ];
    const changes = lines.flatMap((line) => line.spans).filter((span) => span.kind !== "gold");
    const item = sentenceItem(run, index, lines, changes.map((span) => ({ sides: [span] })), [`suspicion ${suspicion}`]);
    item.append(choices(index, item));
    return item;
  }

  function showMore() {
    const shown = list.children.length;
    list.append(...suspects.slice(shown, shown + SUSPECTS_PER_PAGE).map(suspectItem));
    more.hidden = list.children.length === suspects.length;
  }

  more.addEventListener("click", showMore);
  download.addEventListener("click", () => {
    const tasks = JSON.stringify(decided("accepted").map(({ task }) => task), null, 1);
    const link = Object.assign(element("a"), { download: "reviewed.json", href: URL.createObjectURL(new Blob([tasks])) });
    link.click();
  });
  showMore();
}
