// Hiding and isolating series.

/** @type {(figure: Element, hidden: Set<number?>) => void} */
function followLegend(figure, hidden) {
  const entries = [...figure.querySelectorAll("g[data-key]")];
  const keyOf = (/** @type {Element} */ entry) => Number(entry.getAttribute("data-key"));
  const choose = (/** @type {number} */ key, /** @type {boolean} */ alone) => {
    const others = entries.map(keyOf).filter((other) => other !== key);
    if (alone) {
      const isAlone = !hidden.has(key) && others.every((other) => hidden.has(other));
      hidden.clear();
      if (!isAlone) for (const other of others) hidden.add(other);
    } else if (!hidden.delete(key)) {
      hidden.add(key);
    }
    for (const entry of entries) entry.setAttribute("aria-pressed", String(!hidden.has(keyOf(entry))));
    views.filter((view) => view.hidden === hidden).forEach(redraw);
  };
  for (const entry of entries) {
    if (!(entry instanceof SVGElement)) continue;
    for (const [name, value] of Object.entries({ tabindex: "0", role: "button", "aria-pressed": "true" }))
      entry.setAttribute(name, value);
    entry.addEventListener("click", (event) => choose(keyOf(entry), event.shiftKey));
    entry.addEventListener("dblclick", () => choose(keyOf(entry), true));
    entry.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(keyOf(entry), event.shiftKey);
    });
  }
}
