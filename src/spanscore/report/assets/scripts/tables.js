// Sorts a table by the column whose heading is chosen. Its totals stay at the bottom.
function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells], body = table.tBodies[0];
  const words = new Intl.Collator(undefined, { numeric: true });

  function sort(heading) {
    const direction = heading.ariaSort === "ascending" ? -1 : 1, isNumeric = heading.matches(".n");
    const text = (row) => row.cells[heading.cellIndex].textContent.trim();
    const number = (row) => parseFloat(text(row).replace(/^\[|,(?=\d)/g, ""));
    const byNumber = (a, b) => isNaN(number(a)) - isNaN(number(b)) || direction * (number(a) - number(b)) || 0;
    body.append(...[...body.rows].sort(isNumeric ? byNumber : (a, b) => direction * words.compare(text(a), text(b))));
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = direction > 0 ? "ascending" : "descending";
  }

  for (const heading of headings.filter((cell) => !cell.matches(".axis"))) {
    const button = element("button", "sort", ...heading.childNodes);
    button.title = "Sort by this column";
    button.addEventListener("click", () => sort(heading));
    heading.append(button);
  }
}

// A table takes the keyboard's focus only while it has to be scrolled.
const scrolled = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    target.tabIndex = target.scrollWidth > target.clientWidth || target.scrollHeight > target.clientHeight ? 0 : -1;
  }
});
