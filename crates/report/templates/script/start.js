// Joins the data to the pictures.

document.querySelectorAll("figure").forEach((figure, index) => {
  const [{ panels, layouts }, hidden] = [figures[index], new Set()];
  figure.querySelectorAll("svg").forEach((svg, size) => {
    const layers = [...svg.querySelectorAll("g.plot")];
    const own = panels.map((panel, at) => {
      return { panel, layout: layouts[size][at], svg, hidden, layer: panel.plot ? (layers.shift() ?? null) : null };
    });
    views.push(...own);
    if (own.length > 0) svg.setAttribute("tabindex", "0");
    followPointer(svg, own);
    followKeys(svg, own);
  });
  followLegend(figure, hidden);
});
for (const hint of document.querySelectorAll(".hint")) hint.removeAttribute("hidden");
find("#zoom button").addEventListener("click", () => showPeriod(null, ""));
addEventListener(
  "pointerdown",
  (event) => (event.target instanceof Element && event.target.closest("figure")) || hideTip(),
);
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  hideTip();
  showPeriod(null, "");
});
