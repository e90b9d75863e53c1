// Starts the parts that this page has.
const browseErrors = errorBrowser(), runSelect = byId("run");

function chooseRun() {
  const chosen = runSelect?.value ?? "0";
  for (const part of document.querySelectorAll("[data-runs]")) part.hidden = !part.dataset.runs.split(" ").includes(chosen);
  browseErrors(data.runs[chosen]);
}

runSelect?.addEventListener("change", chooseRun);
chooseRun();
if (byId("differences")) showDifferences();
document.querySelectorAll("[data-slider]").forEach(thresholdSlider);
document.querySelectorAll("[data-suspects]").forEach(showSuspects);

// In a frame, a link to a part of this page would load the page around it.
for (const link of document.querySelectorAll(".contents a")) {
  link.addEventListener("click", (event) => {
    const target = byId(link.hash.slice(1));
    event.preventDefault();
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  });
}

// A table takes the keyboard's focus only while it has to be scrolled.
const scrolled = new ResizeObserver((entries) => {
  for (const { target } of entries) target.tabIndex = target.scrollWidth > target.clientWidth ? 0 : -1;
});
for (const box of document.querySelectorAll(".scroll")) scrolled.observe(box);

// The app and the Spaces show this page in a frame, which they fit to it.
if (parent !== window) {
  new ResizeObserver(() => parent.postMessage({ reportHeight: document.body.offsetHeight }, "*")).observe(document.body);
}
