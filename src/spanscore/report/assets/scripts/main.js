// Starts the parts that this page has.
const each = (selector, start) => document.querySelectorAll(selector).forEach((node) => start(node));

each("#run", (select) => {
  select.addEventListener("change", () => address.set({ run: select.value, page: "" }));
  address.follow(["run"], () => {
    const chosen = choose(select, address.get("run"));
    each("[data-runs]", (part) => { part.hidden = !part.dataset.runs.split(" ").includes(chosen); });
  });
});
each("#browser", errorBrowser);
if (!byId("browser")) each("[data-show]", (button) => Object.assign(button, { disabled: true, title: "" }));
each("#differences", showDifferences);
each(".charts", thresholdSlider);
each(".review", showSuspects);
each("table.sortable", makeSortable);
each(".scroll", (box) => scrolled.observe(box));

// A link to a part would replace the view in the address and, in a frame, load the page around it.
each("a[href^='#']", (link) => link.addEventListener("click", (event) => {
  event.preventDefault();
  address.set(link.dataset.run ? { run: link.dataset.run } : {});
  const target = byId(link.hash.slice(1));
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}));

// Selecting works everywhere, while the clipboard's own interface is closed to frames.
each(".command button", (button) => button.addEventListener("click", () => {
  getSelection().selectAllChildren(button.previousElementSibling);
  if (document.execCommand("copy")) button.textContent = "Copied";
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
}));

// Someone who was sent a link to a view starts there. After a reload, the browser keeps the place.
if (performance.getEntriesByType("navigation")[0]?.type === "navigate" && ["kind", "type", "text"].some(address.get)) {
  byId("browser")?.scrollIntoView();
}

// The app and the Spaces show this page in a frame, which they fit to it.
if (parent !== window) {
  new ResizeObserver(() => parent.postMessage({ reportHeight: document.body.offsetHeight }, "*")).observe(document.body);
}
