// The threshold's slider. A point is a threshold, its place in the chart, three figures and a count.
function thresholdSlider(root) {
  const { points, start, best } = JSON.parse(root.dataset.slider);
  const slider = root.querySelector("input"), marker = root.querySelector(".at");
  const cells = root.querySelectorAll(".threshold td");

  function show(threshold) {
    const [, place, figures, kept] = points.findLast(([own]) => own >= threshold) ?? [0, null, ["–", "0.00", "0.00"], 0];
    [threshold, ...figures, kept].forEach((value, at) => { cells[at].textContent = value; });
    slider.value = threshold;
    slider.setAttribute("aria-valuetext", `${threshold}: precision ${figures[0]}, recall ${figures[1]}`);
    marker.setAttribute("visibility", place ? "visible" : "hidden");
    ["cx", "cy"].forEach((name, at) => marker.setAttribute(name, place?.[at] ?? 0));
  }

  slider.addEventListener("input", () => show(Number(slider.value)));
  root.querySelector("button").addEventListener("click", () => show(best));
  show(start);
}
