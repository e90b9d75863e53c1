// The threshold's slider has a stop for each point of the curve, from the lowest threshold up.
// A point is the highest threshold that gives it, a shorter one, three figures and a count.
function thresholdSlider(root) {
  const { points, start, best, lowestPrecision } = JSON.parse(root.querySelector("script").textContent);
  const [slider, typed] = root.querySelectorAll("input"), marker = root.querySelector(".at");
  const cells = root.querySelectorAll(".threshold td"), flag = root.querySelector(".chosen-threshold");
  const NOTHING = [1, "1", "–", "0.00", "0.00", 0];

  function show(text) {
    const threshold = Number(text);
    if (text === "" || !(threshold >= 0 && threshold <= 1)) return;
    const at = points.findIndex(([highest]) => highest >= threshold);
    const [, , precision, recall, ...others] = points[at] ?? NOTHING;
    [precision, recall, ...others].forEach((value, cell) => { cells[cell].textContent = value; });
    if (document.activeElement !== typed) typed.value = text;
    flag.textContent = threshold;
    slider.value = at < 0 ? slider.max : at;
    slider.setAttribute("aria-valuetext", `${text}: precision ${precision}, recall ${recall}`);
    marker.setAttribute("visibility", at < 0 ? "hidden" : "visible");
    marker.setAttribute("cx", recall);
    marker.setAttribute("cy", at < 0 ? 0 : (100 - precision) / (1 - lowestPrecision));
  }

  // Browsers limit how often the address may change, so it follows only once the slider rests.
  const keep = () => address.set({ threshold: typed.value }, { replaces: true });
  slider.max = points.length - 1;
  slider.addEventListener("input", () => { typed.blur(); show(points[slider.value][1]); });
  typed.addEventListener("input", () => show(typed.value));
  for (const input of [slider, typed]) input.addEventListener("change", keep);
  root.querySelector(".best").addEventListener("click", () => { typed.blur(); show(best); keep(); });
  show(start);
  address.follow(["threshold"], () => show(address.get("threshold") || start));
}
