// What the app and the Spaces do in the browser. Gradio runs this once the page has loaded.
let scored;
const mark = (isStale) => document.body.classList.toggle("stale", isStale);
// An empty control may hold null, "" or [], and that is no change.
const summary = (values) => JSON.stringify(values.map((value) => value?.length === 0 ? null : value || null));
window.spanscoreForm = {
  scored(values) { scored = summary(values); mark(false); },
  edited(values) { mark(scored !== undefined && summary(values) !== scored); },
};

// Downloads come from the page itself, so the server keeps no result.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-saves]");
  if (!link) return;
  const source = link.closest(".outcome").querySelector(link.dataset.saves);
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([source.srcdoc ?? source.textContent]));
});

window.addEventListener("message", ({ source, data }) => {
  const frame = [...document.querySelectorAll(".outcome iframe")].find((candidate) => candidate.contentWindow === source);
  if (frame && data.reportHeight) frame.style.height = `${Number(data.reportHeight) + 2}px`;
});
