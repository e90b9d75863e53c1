// What the reader has chosen to see. It lives in the address, so Back, reload and a link keep it.
const address = (() => {
  const read = () => new URLSearchParams(location.hash.slice(1));
  const listeners = [];
  let values = read();
  const announce = () => listeners.forEach((listener) => listener());
  addEventListener("popstate", () => { values = read(); announce(); });
  return {
    get: (name) => values.get(name) ?? "",
    // An empty value removes its name. Typing `replaces`, so that Back does not undo each letter.
    set(changes, { replaces = false } = {}) {
      for (const [name, value] of Object.entries(changes)) value ? values.set(name, value) : values.delete(name);
      // The frame of the app or a Space has no address.
      if (location.protocol !== "about:") history[replaces ? "replaceState" : "pushState"](null, "", `#${values}`);
      announce();
    },
    // Calls `show` now, and whenever one of the names changes.
    follow(names, show) {
      let shown;
      const listener = () => {
        const now = JSON.stringify(names.map(this.get));
        if (now === shown) return;
        shown = now;
        show();
      };
      listeners.push(listener);
      listener();
    },
  };
})();

// Gives a select a value, or its first option if it has no such one.
function choose(select, value) {
  select.selectedIndex = Math.max([...select.options].findIndex((option) => option.value === value), 0);
  return select.value;
}
